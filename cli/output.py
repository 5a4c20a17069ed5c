"""What a command prints and writes: results, notices and errors."""

import errno
import logging
import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import typer

from .options import named_path

if TYPE_CHECKING:
    from clusterability.data.runs import Run
    from clusterability.reports.render.report import Report
    from clusterability.reports.render.table import Table


def show(text: str, stream: TextIO | None) -> None:
    """Print what the stream can take. If it is closed or cut short, the run goes on to write its files."""
    if stream is None or stream.closed:
        return
    encoding = stream.encoding or "utf-8"
    try:
        print(
            text.encode(encoding, "backslashreplace").decode(encoding),
            file=stream,
            flush=True,
        )
    except OSError as error:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
        if stream is sys.stdout and error.errno == errno.ENOSPC:
            from clusterability.data import ClusterabilityError

            raise ClusterabilityError(
                f"Standard output cannot be written ({error.strerror})."
            ) from None


class _Notices(logging.Handler):
    """Prints each notice once."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        self.once(record.getMessage())

    def once(self, text: str) -> None:
        if text not in self._seen:
            self._seen.add(text)
            show(text, sys.stderr)


@contextmanager
def reporting(*, carry_on: bool = False) -> Iterator["Run"]:
    """One run: its inputs are guarded and its notices printed. A mistake is printed, and exits with 2."""
    from clusterability.data import ClusterabilityError, ClusterabilityWarning
    from clusterability.data.runs import guarded

    notices, logger = _Notices(), logging.getLogger("clusterability")
    logger.setLevel(logging.INFO)
    earlier, logger.handlers = logger.handlers, [notices]
    try:
        with (
            guarded() as run,
            warnings.catch_warnings(action="always", category=ClusterabilityWarning),
        ):
            warnings.showwarning = lambda message, *_, **__: notices.once(
                f"Warning: {message}"
            )
            yield run
    except ClusterabilityError as error:
        show(f"Error: {error}", sys.stderr)
        if not carry_on:
            raise typer.Exit(2) from None
    finally:
        logger.handlers = earlier


def check_output(
    path: Path | None,
    inputs: Iterable[Path | str | None] = (),
    formats: Sequence[str] = (),
) -> None:
    """Refuse an output that cannot be right before the work, and keep the run from reading it later.

    `inputs` are paths, or NAME=FILE as text. `formats` defaults to those of tables.
    """
    from clusterability.data import ClusterabilityError
    from clusterability.data.runs import require_apart, will_write

    if path is None:
        return
    if not formats:
        from clusterability.reports.render.formats import FORMATS

        formats = [f".{name}" for name in FORMATS]
    if path.suffix.lower() not in formats:
        raise ClusterabilityError(
            f"{path}: the extension names the format. Use one of {', '.join(formats)}."
        )
    require_apart(
        [path],
        [
            named_path(name)[1] if isinstance(name, str) else name
            for name in inputs
            if name
        ],
    )
    will_write(path)


def emit(
    result: "Table | Sequence[Table] | Report",
    path: Path | None = None,
    layout: str | None = None,
) -> None:
    from clusterability.reports.render.formats import terminal, write_tables
    from clusterability.reports.render.table import Table

    tables = [result] if isinstance(result, Table) else result
    if path:
        write_tables(tables, path, layout or "article")
    else:
        show(
            "\n".join(map(terminal, tables))
            if isinstance(tables, Sequence)
            else terminal(tables),
            sys.stdout,
        )
