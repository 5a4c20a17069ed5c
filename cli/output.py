"""What a command prints and writes: results, notices and errors."""

import codecs
import errno
import logging
import os
import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import typer

from clusterability.data.errors import ClusterabilityError, ClusterabilityWarning
from clusterability.data.runs import Run, guarded, require_apart

from .options import named_path

if TYPE_CHECKING:
    from clusterability.reports.render.grid import Grid
    from clusterability.reports.render.layout import AnyLayout
    from clusterability.reports.render.report import Report

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def show(text: str, stream: TextIO | None) -> None:
    """Print. If the stream is closed or cut short, the run goes on to its files."""
    if stream is None or stream.closed:
        return
    try:
        _print(text, stream)
    except OSError as error:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
        if stream is sys.stdout and error.errno in _NO_ROOM:
            raise ClusterabilityError(
                f"Standard output cannot be written ({error.strerror})."
            ) from None


def _print(text: str, stream: TextIO) -> None:
    encoding = codecs.lookup(stream.encoding or "utf-8").name
    if encoding != "utf-8":
        # As a hyphen, a minus sign survives whichever code page the reader assumes.
        text = text.replace("−", "-")
    if encoding == "utf-8" or stream.isatty():
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding) + "\n")
    else:
        # Windows gives redirected output a code page that lacks most scripts.
        stream.buffer.write(f"{text}\n".encode("utf-8", "backslashreplace"))
    stream.flush()


class _Notices(logging.Handler):
    """Prints each notice once."""

    def __init__(self) -> None:
        super().__init__()
        self._printed: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        self._once(record.getMessage())

    def warning(self, message: object, *_: object, **__: object) -> None:
        self._once(f"Warning: {message}")

    def _once(self, text: str) -> None:
        if text not in self._printed:
            self._printed.add(text)
            show(text, sys.stderr)


@contextmanager
def reporting(*, carry_on: bool = False) -> Iterator[Run]:
    """One run: guard its inputs, print its notices, and exit with 2 after a mistake."""
    notices = _Notices()
    logger = logging.getLogger("clusterability")
    logger.setLevel(logging.INFO)
    earlier_handlers = logger.handlers
    logger.handlers = [notices]
    try:
        with (
            guarded() as run,
            warnings.catch_warnings(action="always", category=ClusterabilityWarning),
            _room_for_scratch_files(),
        ):
            warnings.showwarning = notices.warning
            yield run
    except ClusterabilityError as error:
        show(f"Error: {error}", sys.stderr)
        if not carry_on:
            raise typer.Exit(2) from None
    finally:
        logger.handlers = earlier_handlers


@contextmanager
def _room_for_scratch_files() -> Iterator[None]:
    """Libraries write scratch files too, and the writer does not see those fail."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise ClusterabilityError(
            f"{error.filename or tempfile.gettempdir()}: cannot be written "
            f"({error.strerror}). Make room there, or name another folder in TMPDIR."
        ) from None


def check_output(
    path: Path | None,
    inputs: Iterable[Path | str | None] = (),
    formats: Sequence[str] = (),
) -> None:
    """Refuse a wrong output before the work, and keep the run from reading it later.

    `inputs` are paths, or NAME=FILE as text. `formats` defaults to those of tables.
    """
    from clusterability.data.writing import extension, require_writable
    from clusterability.reports.render.formats import FORMATS

    if path is None:
        return
    extension(path, formats or FORMATS)
    for name in filter(None, inputs):
        require_apart([path], [named_path(name)[1] if isinstance(name, str) else name])
    require_writable(path)


def emit(
    result: "Grid | Sequence[Grid] | Report",
    path: Path | None = None,
    layout: "AnyLayout | None" = None,
) -> None:
    """Write to `path`, or else print. Without a `layout`, it is the first table's."""
    from clusterability.reports.render.formats import write_tables
    from clusterability.reports.render.plain import terminal

    if path:
        write_tables(result, path, layout)
    elif isinstance(result, Sequence):
        show("\n".join(map(terminal, result)), sys.stdout)
    else:
        show(terminal(result), sys.stdout)
