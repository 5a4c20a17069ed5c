"""Progress on standard error, for runs that last."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

T = TypeVar("T")
_SECONDS_BETWEEN_LINES = 5


def track(items: Iterable[T], label: str, total: int) -> Iterator[T]:
    """Yield the items, with a bar on a terminal and an occasional line in a log."""
    console = Console(stderr=True)
    if console.is_terminal:
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        bar = Progress(*columns, console=console, transient=True, redirect_stdout=False)
        with bar:
            yield from bar.track(items, total=total, description=label)
        return
    last_line = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            print(f"{label}: {done:,} of {total:,}", file=sys.stderr, flush=True)
            last_line = time.monotonic()
