"""Rerunning a study whenever one of its files changes."""

import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from .output import reporting, show

_SECONDS_BETWEEN_LOOKS = 0.05


def _stamps(paths: Iterable[Path]) -> dict[Path, int]:
    """When each last changed, or 0. A folder changes when a file comes or goes."""
    stamps = {}
    for path in paths:
        try:
            status = path.stat()
            stamps[path] = max(status.st_mtime_ns, status.st_ctime_ns)
        except OSError:
            stamps[path] = 0
    return stamps


def watch(work: Callable[[], object], study: Path) -> None:
    """Do the work, and again whenever a file that it read changes, until Ctrl-C."""
    seen = _stamps([study.absolute()])
    with suppress(KeyboardInterrupt):
        while True:
            started = time.time_ns()
            with reporting(carry_on=True) as run:
                work()
            # A file that was first read in this run may have been saved since.
            for path, stamp in _stamps(run.inputs - set(seen)).items():
                seen[path] = min(stamp, started)
            show("Watching for changes. Press Ctrl-C to stop.", sys.stderr)
            while _stamps(seen) == seen:
                time.sleep(_SECONDS_BETWEEN_LOOKS)
            # An editor may save in several steps.
            while _stamps(seen) != seen:
                seen = _stamps(seen)
                time.sleep(_SECONDS_BETWEEN_LOOKS)
