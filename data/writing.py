"""Writing files whole or not at all."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from .errors import ClusterabilityError
from .runs import AnyPath, as_path

# A spreadsheet runs a cell that starts like this. An apostrophe in front makes it text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_LONE_RETURN = re.compile(
    r"\r(?!\n)"
)  # is written without quotes, and would end the row


@contextmanager
def replacing(path: AnyPath) -> Iterator[Path]:
    """A scratch path that takes the place of `path` once the block ends without error."""
    target = as_path(path)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=target.parent, prefix=".part-") as folder:
            scratch = Path(folder, target.name)
            yield scratch
            scratch.replace(target)
    except OSError as error:
        raise ClusterabilityError(
            f"{path}: cannot be written ({error.strerror or error})."
        ) from None


def write_text(path: AnyPath, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, "utf-8", newline="\n")


def unguard(text: str) -> str:
    """Undo what `csv_text` does to text that a spreadsheet would run."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _guard(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = _LONE_RETURN.sub("\n", value)
    return f"'{text}" if _FORMULA.match(text) else text


def csv_text(frame: pd.DataFrame, separator: str = ",") -> str:
    """A frame as CSV, unrounded, with no cell that a spreadsheet would take for a formula."""
    safe = frame.copy(deep=False)
    for name, cells in frame.items():
        if cells.dtype.kind == "O" and any(
            _guard(cell) is not cell for cell in cells.tolist()
        ):
            safe[name] = cells.map(_guard)
    header = [str(_guard(name)) for name in frame.columns]
    return str(
        safe.to_csv(index=False, header=header, sep=separator, lineterminator="\n")
    )


def write_csv(frame: pd.DataFrame, path: AnyPath) -> None:
    """Write a frame as CSV that is safe in a spreadsheet and that this package reads back unchanged."""
    write_text(path, csv_text(frame))
