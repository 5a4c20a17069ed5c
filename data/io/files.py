"""Reading text, and writing files whole or not at all."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import pandas as pd

from clusterability.data.errors import ClusterabilityError

from .runs import AnyPath as AnyPath
from .runs import as_path, will_read

PACKAGE = Path(__file__).parent.parent

_COMPRESSED: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# A spreadsheet runs a cell that starts like this. An apostrophe in front makes it text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


@contextmanager
def reading(path: AnyPath) -> Iterator[None]:
    """Note an input of the run, and turn the failures of opening and decoding it into messages."""
    will_read(path)
    try:
        yield
    except OSError as error:
        raise ClusterabilityError(f"{path}: cannot be read ({error.strerror or error}).") from None
    except (EOFError, zlib.error, lzma.LZMAError) as error:
        raise ClusterabilityError(f"{path}: is damaged or cut short ({error}).") from None
    except UnicodeError as error:
        raise ClusterabilityError(
            f"{path}: cannot be decoded ({error}). Text is read as UTF-8 unless --encoding, or `encoding` "
            "in the study file, names another, such as cp1252 or utf-16."
        ) from None
    except LookupError as error:
        if type(error) is not LookupError:
            raise
        raise ClusterabilityError(f"{path}: {error}. Try utf-8, cp1252, latin-1 or utf-16.") from None


def unpacked(path: AnyPath) -> Path:
    """The path without its `.gz`, `.bz2` or `.xz`."""
    path = Path(path)
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


def suffix(path: AnyPath) -> str:
    """The extension that names a file's format: `.csv` for `a.CSV.gz`."""
    return unpacked(path).suffix.lower()


@contextmanager
def opened(path: AnyPath, encoding: str | None = None, *, newline: str | None = None) -> Iterator[IO[Any]]:
    """A file to read, unpacked as it goes: text in this encoding, or else bytes."""
    open_file = _COMPRESSED.get(Path(path).suffix.lower(), open)
    mode = "rb" if encoding is None else "rt"
    with reading(path), open_file(as_path(path), mode, encoding=encoding, newline=newline) as file:
        yield file


def read_text(path: AnyPath, encoding: str = "utf-8", *, newline: str | None = None) -> str:
    with opened(path, encoding, newline=newline) as file:
        return str(file.read()).removeprefix("\ufeff")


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
