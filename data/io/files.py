"""Reading text, and writing files whole or not at all."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from clusterability.data.errors import ClusterabilityError

AnyPath = str | os.PathLike[str]
PACKAGE = Path(__file__).parent.parent

# A spreadsheet runs a cell that starts like this. An apostrophe in front makes it text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


@contextmanager
def reading(path: AnyPath) -> Iterator[None]:
    """Turn the failures of opening and decoding a file into messages."""
    try:
        yield
    except OSError as error:
        raise ClusterabilityError(f"{path}: cannot be read ({error.strerror or error}).") from None
    except UnicodeError as error:
        raise ClusterabilityError(
            f"{path}: cannot be decoded ({error}). Text is read as UTF-8 unless --encoding, or `encoding` "
            "in the study file, names another, such as cp1252 or utf-16."
        ) from None
    except LookupError as error:
        if type(error) is not LookupError:
            raise
        raise ClusterabilityError(f"{path}: {error}. Try utf-8, cp1252, latin-1 or utf-16.") from None


def read_text(path: AnyPath, encoding: str = "utf-8") -> str:
    with reading(path):
        return Path(path).read_text(encoding).removeprefix("\ufeff")


@contextmanager
def replacing(path: AnyPath) -> Iterator[Path]:
    """A scratch path that takes the place of `path` once the block ends without error."""
    target = Path(path)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=target.parent, prefix=".part-") as folder:
            scratch = Path(folder, target.name)
            yield scratch
            scratch.replace(target)
    except OSError as error:
        raise ClusterabilityError(f"{path}: cannot be written ({error.strerror or error}).") from None


def write_text(path: AnyPath, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, "utf-8", newline="\n")


def unguard(text: str) -> str:
    """Undo what `csv_text` does to text that a spreadsheet would run."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _guard(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def csv_text(frame: pd.DataFrame, separator: str = ",") -> str:
    """A frame as CSV, unrounded, with no cell that a spreadsheet would take for a formula."""
    words = {name: frame[name].map(_guard) for name in frame.select_dtypes(exclude=["number", "bool"])}
    safe = frame.assign(**words).rename(columns=_guard)
    return str(safe.to_csv(index=False, sep=separator, lineterminator="\n"))


def write_csv(frame: pd.DataFrame, path: AnyPath) -> None:
    """Write a frame as CSV that is safe in a spreadsheet and that this package reads back unchanged."""
    write_text(path, csv_text(frame))
