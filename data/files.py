"""Opening files and reading their text."""

import bz2
import gzip
import io
import lzma
import re
import shlex
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, AnyStr

from .errors import ClusterabilityError
from .runs import AnyPath as AnyPath
from .runs import as_path, will_read

PACKAGE = Path(__file__).parent

SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson")  # of tables
ARRAY_SUFFIXES = (".npz", ".parquet")
MAX_UNPACKED = 250_000_000  # bytes or characters of a compressed file, read whole
MAX_LINE = 10_000_000  # characters, in text that is read a line at a time
ONLY_VECTORS = (
    "Parquet and .npz files are read only as vectors. Save any other table as .csv."
)

_BINARY = re.compile(
    rb"(?!\xff\xfe|\xfe\xff)(%PDF|BZh|.*[\x00-\x08\x0e-\x19])", re.DOTALL
)
_COMPRESSED: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


@contextmanager
def reading(path: AnyPath) -> Iterator[None]:
    """Note an input of the run, and turn a failure to read it into a message."""
    will_read(path)
    try:
        yield
    except OSError as error:
        raise ClusterabilityError(
            f"{path}: cannot be read ({error.strerror or error})."
        ) from None
    except MemoryError:
        raise ClusterabilityError(f"{path}: does not fit in memory.") from None
    except (EOFError, zlib.error, lzma.LZMAError) as error:
        raise ClusterabilityError(
            f"{path}: is damaged or cut short ({error})."
        ) from None
    except UnicodeError as error:
        raise ClusterabilityError(
            f"{path}: cannot be decoded ({error}). Text is read as UTF-8 unless "
            "--encoding names another, such as cp1252 or utf-16. For this file, add "
            f"--encoding {shlex.quote(f'{path}=cp1252')}, or in a study file "
            f'encoding = {{ "{Path(path).name}" = "cp1252" }}.'
        ) from None


def require_encoding(name: object, encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, TypeError, ValueError):
        raise ClusterabilityError(
            f"{name}: unknown encoding '{encoding}'. Try utf-8, cp1252 or utf-16."
        ) from None
    return encoding


def unpacked(path: AnyPath) -> Path:
    """The path without its `.gz`, `.bz2` or `.xz`."""
    path = Path(path)
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


def suffix(path: AnyPath) -> str:
    """The extension that names a file's format: `.csv` for `a.CSV.gz`."""
    return unpacked(path).suffix.lower()


def is_table(path: AnyPath) -> bool:
    """Whether the file's name says that it is a table."""
    return suffix(path) in SUFFIXES


@contextmanager
def opened(
    path: AnyPath, encoding: str | None = None, *, newline: str | None = None
) -> Iterator[IO[Any]]:
    """A file to read, unpacked as it goes: text in this encoding, or else bytes."""
    open_file = _COMPRESSED.get(Path(path).suffix.lower(), open)
    with reading(path), open_file(as_path(path), "rb") as file:
        if encoding is None:
            yield file
            return
        if suffix(path) in ARRAY_SUFFIXES:
            raise ClusterabilityError(f"{path}: {ONLY_VECTORS}")
        if encoding == "utf-8" and _BINARY.match(file.peek(100)[:100]):
            raise ClusterabilityError(
                f"{path}: is not text, or is UTF-16 (add --encoding "
                f"{shlex.quote(f'{path}=utf-16-le')}). A workbook or a compressed file "
                "needs its extension: .xlsx, .gz, .bz2 or .xz. Unpack other archives."
            )
        require_encoding(path, encoding)
        with io.TextIOWrapper(file, encoding, newline=newline) as text:
            yield text


def read_text(
    path: AnyPath,
    encoding: str = "utf-8",
    *,
    newline: str | None = None,
    most: int | None = None,
) -> str:
    """A file's text, or the first `most` characters of it."""
    with opened(path, encoding, newline=newline) as file:
        text: str = file.read(most) if most else read_whole(path, file)
    return text.removeprefix("\ufeff")


def read_whole(path: AnyPath, file: IO[AnyStr]) -> AnyStr:
    """The content. A compressed file or a pipe, whose size is unknown, has a limit."""
    if Path(path).suffix.lower() not in _COMPRESSED and not as_path(path).is_fifo():
        return file.read()
    content = file.read(MAX_UNPACKED)
    if file.read(1):
        raise ClusterabilityError(
            f"{path}: unpacks to over {MAX_UNPACKED:,} bytes. Save it as a plain file."
        )
    return content


def read_lines(path: AnyPath, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Each line with its number, from a file of any size."""
    with opened(path, encoding) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
            if len(line) == MAX_LINE:
                raise ClusterabilityError(
                    f"{path}: has a line of over {MAX_LINE:,} characters. Split it."
                )
            yield number, line.removeprefix("\ufeff")
