"""The one table reader: CSV, TSV and xlsx as people save them."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clusterability.data.errors import ClusterabilityError, count, listing, warn

from .cells import clean, header_key, identifier, is_number
from .files import AnyPath, opened, read_text, suffix, unguard
from .headers import (
    HEADER_WITHIN,
    Columns,
    Layouts,
    Row,
    describe,
    find_column,
    header_row,
    lacking,
    no_header,
    stated_columns,
)

SUFFIXES = (".csv", ".tsv", ".xlsx")
MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"})

_ERRORS = ("#DIV/0!", "#REF!", "#VALUE!", "#NAME?")
_ROW_NAMES = re.compile(r"|unnamed:0|x|\.\.\.1")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
# Word Usage Graph files, known by these headers, keep every quotation mark as text.
_NEVER_QUOTED = frozenset({"indexestargettoken", "identifier1"})


@dataclass(frozen=True)
class Sheet:
    """A table's cells as text, by role or header. Every complaint names the file and line."""

    path: Path
    headers: dict[str, str]
    cells: dict[str, Sequence[str]]
    lines: list[int]
    separator: str
    stated: Columns  # the headers that the user named, by role

    def __contains__(self, name: str) -> bool:
        return self._key(name) is not None

    def _key(self, name: str) -> str | None:
        header = self.stated.get(header_key(name))
        if header is not None and header_key(header) not in self.cells:
            warn(f"{self.path}: has no column '{header}', which was named for {name}.")
        return find_column(name, self.cells, self.stated)

    def header(self, name: str) -> str:
        """The header, as written, of the column with this role; "" if there is none."""
        return self.headers.get(self._key(name) or "", "")

    def fits(self, layout: Sequence[str]) -> bool:
        """Whether each of these roles has a column of its own."""
        return not lacking(layout, self.cells, self.stated)

    def only(self, rows: Sequence[int]) -> "Sheet":
        cells = {key: [column[row] for row in rows] for key, column in self.cells.items()}
        return replace(self, cells=cells, lines=[self.lines[row] for row in rows])

    def error(self, row: int, message: str) -> ClusterabilityError:
        return ClusterabilityError(f"{self.path}, line {self.lines[row]}: {message}")

    def others(self, *names: str) -> list[str]:
        """The headers, as written, besides those of these roles."""
        taken = {self._key(name) for name in names} | {header_key(name) for name in names}
        return [header for key, header in self.headers.items() if key not in taken]

    def raw(self, name: str) -> Sequence[str]:
        return self.cells[self._key(name) or name]

    def text(self, name: str, *, optional: bool = False) -> list[str]:
        cells = self.raw(name)
        words = {cell: unguard(clean(cell)) for cell in dict.fromkeys(cells)}
        for cell, word in words.items():
            if not word and not optional:
                raise self.error(cells.index(cell), f"'{name}' is empty. Fill it in on every row.")
            if "\n" in word:
                raise self.error(cells.index(cell), f"'{name}' runs over several lines. Is a quote unclosed?")
        return [words[cell] for cell in cells]

    def ids(self, name: str) -> list[str]:
        words = self.text(name)
        ids = {word: identifier(word) for word in set(words)}
        gaps = {word for word in ids if word.casefold() in MISSING or word in _ERRORS}
        if gaps and all(ids[word].isdigit() for word in ids.keys() - gaps):
            self.require((word not in gaps for word in words), name, "an id, on every row")
        return [ids[word] for word in words]

    def labels(self, name: str) -> list[str]:
        """Sense labels; "" where the cell is empty or R's NA."""
        return ["" if word == "NA" else identifier(word) for word in self.text(name, optional=True)]

    def numbers(self, name: str, *, missing: Iterable[str] = ()) -> NDArray[np.float64]:
        """A numeric column, with NaN for empty cells, `NA` and the like, and the words in `missing`."""
        cells, gaps = self.raw(name), MISSING | {word.casefold() for word in missing}
        values = {}
        for cell in dict.fromkeys(cells):
            word = cell.strip().replace("−", "-")
            if word.casefold() in gaps:
                values[cell] = np.nan
            elif not is_number(word) or np.isinf(number := float(word.replace(",", "."))):
                raise self.error(
                    cells.index(cell), f"'{name}' holds '{word}'. It takes plain numbers, NA or empty cells."
                )
            elif _GROUPED.fullmatch(word) and word[-4] not in self._decimal_marks:
                raise self.error(
                    cells.index(cell),
                    f"'{word}' in '{name}' could be a decimal or have a thousands separator. "
                    f"Write {word[:-4]}{word[-3:]} or {word}0.",
                )
            else:
                values[cell] = number
        return np.array([values[cell] for cell in cells])

    def require(self, valid: Iterable[object], name: str, what: str) -> None:
        """Refuse the first row that is not valid."""
        for row, good in enumerate(valid):
            if not good:
                raise self.error(row, f"'{name}' is '{self.raw(name)[row].strip()}'. It must be {what}.")

    def require_unique(self, keys: Iterable[object], names: Sequence[str], what: str) -> None:
        seen: dict[object, int] = {}
        for row, key in enumerate(keys):
            if (first := seen.setdefault(key, row)) != row:
                raise self.error(
                    row,
                    f"{what} '{names[row]}' is listed twice (first on line {self.lines[first]}). Keep one.",
                )

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """The marks that this file's unambiguous numbers use; failing those, the point outside `;` files."""
        words = {cell.strip() for column in self.cells.values() for cell in set(column)}
        plain = [word for word in words if is_number(word) and not _GROUPED.fullmatch(word)]
        marks = {mark for mark in ".," if any(mark in word for word in plain)}
        if len(marks) == 1:
            return marks
        return set() if self.separator == ";" else {"."}


def read_sheet(
    path: AnyPath, *layouts: Sequence[str], encoding: str = "utf-8", columns: Columns | None = None
) -> Sheet:
    """Read the table under the first row that has all the roles of one of `layouts`.

    `columns` gives the header of a role, where it is none of the usual ones.
    """
    path, stated = Path(path), stated_columns(columns)
    if suffix(path) == ".xlsx":
        separator, rows = "", _workbook_rows(path, layouts, stated)
    elif suffix(path) in (".xls", ".ods", ".numbers"):
        raise ClusterabilityError(f"{path}: {path.suffix} files are not read. Save it as .xlsx or .csv.")
    else:
        separator, rows = _text_rows(path, read_text(path, encoding), layouts, stated)
    rows = [(line, cells) for line, cells in rows if any(cell.strip() for cell in cells)]
    if not rows:
        raise ClusterabilityError(f"{path}, line 1: the file is empty. Expected {describe(layouts[0])}.")
    start = header_row(rows, layouts, stated)
    if start is None:
        raise no_header(path, rows[:HEADER_WITHIN], layouts, stated)
    if start:
        warn(f"{path}: skipped {count(start, 'line')} above the header.")
    line, header = rows[start]
    body = [row for row in rows[start + 1 :] if row[1] != header]
    if not body:
        raise ClusterabilityError(f"{path}, line {line}: the table has a header and no rows.")
    return _assemble(path, line, header, body, separator, stated)


def has_header(
    path: AnyPath, *layouts: Sequence[str], encoding: str = "utf-8", columns: Columns | None = None
) -> bool:
    """Whether a text file is a table with one of these layouts."""
    stated = stated_columns(columns)
    for _, rows in _splittings(read_text(path, encoding)):
        start = header_row(rows, layouts, stated)
        if start is not None:
            cells = [header_key(cell) for cell in rows[start][1]]
            # A list of words may well start with `word` or `target`.
            return len(cells) > 1 or any(cells == [header_key(name) for name in names] for names in layouts)
    return False


def is_table(path: AnyPath) -> bool:
    """Whether the file's name says that it is a table."""
    return suffix(path) in SUFFIXES


def _splittings(text: str) -> Iterator[tuple[str, list[Row]]]:
    """The top lines, split at each separator in turn."""
    filled = ((number, line) for number, line in enumerate(io.StringIO(text), 1) if line.strip())
    top = [(number, line[:100_000]) for number, line in islice(filled, HEADER_WITHIN)]
    for separator in "\t;,|":
        yield (
            separator,
            [(n, next(csv.reader([line], delimiter=separator, skipinitialspace=True))) for n, line in top],
        )


def _text_rows(path: Path, text: str, layouts: Layouts, stated: Columns) -> tuple[str, list[Row]]:
    found = (mark for mark, top in _splittings(text) if header_row(top, layouts, stated) is not None)
    separator = next(found, None)
    if separator is None and text.strip():
        raise no_header(path, [row for _, top in _splittings(text) for row in top], layouts, stated)
    names = text.partition("\n")[0].split("\t")
    if separator and not _NEVER_QUOTED.intersection(map(header_key, names)):
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
        rows: list[Row] = []
        line = 1
        try:
            for cells in reader:
                rows.append((line, cells))
                line = reader.line_num + 1
        except csv.Error as error:
            # Tab-separated text is often unquoted, with quotation marks that belong to its sentences.
            if separator != "\t" or any(name.startswith('"') for name in names):
                raise ClusterabilityError(f"{path}, line {line}: a quote is misplaced ({error}).") from None
        else:
            return separator, rows
    separator = separator or ","
    return separator, [(number, row.split(separator)) for number, row in enumerate(text.split("\n"), 1)]


def _workbook_rows(path: Path, layouts: Layouts, stated: Columns) -> list[Row]:
    import openpyxl

    def spell(value: object) -> str:
        # The exponent marks a stored number as one that has no thousands separator.
        text = "" if value is None else str(value)
        return f"{text}e0" if isinstance(value, float) and _GROUPED.fullmatch(text) else text

    try:
        with opened(path) as file:
            book = openpyxl.load_workbook(file, data_only=True)
    except (OSError, KeyError, ValueError, SyntaxError, zipfile.BadZipFile) as error:
        raise ClusterabilityError(f"{path}: cannot be read as an xlsx workbook ({error}).") from None
    sheets = {
        sheet.title: [(line, [spell(value) for value in row]) for line, row in enumerate(sheet.values, 1)]
        for sheet in book.worksheets
    }
    found = [title for title, rows in sheets.items() if header_row(rows, layouts, stated) is not None]
    if len(found) > 1:
        raise ClusterabilityError(
            f"{path}: the sheets {listing(found)} each hold a table. Keep one per file."
        )
    return sheets[found[0] if found else book.worksheets[0].title]


def _assemble(
    path: Path, line: int, header: list[str], body: list[Row], separator: str, stated: Columns
) -> Sheet:
    first = [cells[0].strip() for _, cells in body]
    # R's write.table gives the row names no header, so every row is one cell longer.
    if all(len(cells) == len(header) + 1 for _, cells in body) and all(cell.isdigit() for cell in first):
        header = ["", *header]
    width = max(index + 1 for index, name in enumerate(header) if name.strip())
    for number, cells in body:
        if len(cells) < width or any(cell.strip() for cell in cells[width:]):
            raise ClusterabilityError(
                f"{path}, line {number}: found {count(len(cells), 'cell')} under {count(width, 'header')}. "
                f"Give every column a header and a cell, and quote cells that contain {separator!r}."
            )
    headers: dict[str, str] = {}
    columns: dict[str, Sequence[str]] = {}
    for index, column in enumerate(islice(zip(*(cells for _, cells in body), strict=False), width)):
        name = unguard(" ".join(clean(header[index]).split()))
        key = header_key(name)
        if index == 0 and _ROW_NAMES.fullmatch(key) and (not key or _are_row_numbers(first)):
            continue
        if key in columns:
            raise ClusterabilityError(f"{path}, line {line}: the header '{name}' appears twice. Rename one.")
        if key:
            headers[key], columns[key] = name, column
        elif any(cell.strip() for cell in column) and not _are_row_numbers(column):
            raise ClusterabilityError(f"{path}, line {line}: column {index + 1} has values but no header.")
    return Sheet(path, headers, columns, [number for number, _ in body], separator, stated)


def _are_row_numbers(cells: Sequence[str]) -> bool:
    return all(cell.isdigit() for cell in cells) and len(set(cells)) == len(cells)
