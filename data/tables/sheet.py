"""The one table reader: CSV, TSV, xlsx and JSON Lines as people save them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import isfinite, isnan
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clusterability.data.errors import ClusterabilityError, count, listing, note, warn
from clusterability.data.files import AnyPath, read_text, suffix
from clusterability.data.runs import as_path
from clusterability.data.writing import unguard

from . import records
from .cells import (
    GROUPED,
    clean,
    decimal_marks,
    header_key,
    identifier,
    is_error,
    is_no_answer,
    is_number,
    merged_tenths,
    rounded_ids,
    ungrouped_ids,
)
from .cells import MISSING as MISSING
from .delimited import TOP, find_header, text_rows
from .headers import (
    Columns,
    describe,
    find_column,
    header_row,
    lacking,
    no_header,
    split_columns,
    stated_columns,
)
from .workbook import UNSAVED, workbook_rows

SUFFIXES = (".csv", ".tsv", ".xlsx", *records.SUFFIXES)

MAX_LINES = 5_000_000


class NoRows(ClusterabilityError):
    """An empty table, which a data set may have for a word that nobody has annotated yet."""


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
        if (
            header is not None
            and header_key(header) not in self.cells
            and not self.several(name)
        ):
            warn(f"{self.path}: has no column '{header}', which was named for {name}.")
        return find_column(name, self.cells, self.stated)

    def header(self, name: str) -> str:
        """The header, as written, of the column with this role; "" if there is none."""
        return self.headers.get(self._key(name) or "", "")

    def several(self, role: str) -> list[str]:
        """The headers that the user named for one role as A,B,C."""
        keys = [
            header_key(name)
            for name in self.stated.get(header_key(role), "").split(",")
        ]
        return (
            [self.headers[key] for key in keys]
            if len(keys) > 1 and set(keys) <= set(self.cells)
            else []
        )

    def fits(self, layout: Sequence[str]) -> bool:
        """Whether each of these roles has a column of its own."""
        return not lacking(layout, self.cells, self.stated)

    def others(self, *names: str) -> list[str]:
        """The headers, as written, besides those of these roles."""
        taken = {self._key(name) for name in names} | {
            header_key(name) for name in names
        }
        return [header for key, header in self.headers.items() if key not in taken]

    def only(self, rows: Sequence[int]) -> "Sheet":
        cells: dict[str, Sequence[str]] = {
            key: [self.cells[key][row] for row in rows] for key in self.cells
        }
        return replace(self, cells=cells, lines=[self.lines[row] for row in rows])

    def filled_down(self, role: str) -> "Sheet":
        """The sheet with a name on every row, if each is typed once at the top of its rows."""
        key = self._key(role)
        cells = [cell.strip() for cell in self.raw(role)] if key else [""]
        typed = [cell for cell in cells if cell]
        # A name that was only forgotten here and there is not guessed.
        if (
            not key
            or not cells[0]
            or 3 * len(typed) > 2 * len(cells)
            or any(a == b for a, b in pairwise(typed))
        ):
            return self
        note(
            f"{self.path}: an empty '{self.headers[key]}' is read as the one above it."
        )
        for row in range(1, len(cells)):
            cells[row] = cells[row] or cells[row - 1]
        return replace(self, cells={**self.cells, key: cells})

    def error(self, row: int, message: str) -> ClusterabilityError:
        return ClusterabilityError(f"{self.path}, line {self.lines[row]}: {message}")

    def raw(self, name: str) -> Sequence[str]:
        key = self._key(name) or name
        if key in self._unsaved:
            raise self.error(
                self.cells[key].index(UNSAVED),
                f"'{name}' has formulas with no saved value ({self.cells[key].count(UNSAVED):,} of "
                f"{len(self.lines):,}). Open the workbook in a spreadsheet, recalculate it and save it.",
            )
        return self.cells[key]

    def first(self, name: str) -> str:
        """A column's top cell, to tell what the column holds."""
        return self.cells[self._key(name) or name][0].strip()

    def text(self, name: str, *, optional: bool = False) -> list[str]:
        cells = self.raw(name)
        words = {cell: unguard(clean(cell)) for cell in dict.fromkeys(cells)}
        for cell, word in words.items():
            if not optional and not word:
                raise self.error(
                    cells.index(cell), f"'{name}' is empty. Fill it in on every row."
                )
            if not optional and is_error(word):
                raise self.error(
                    cells.index(cell),
                    f"'{name}' is '{word}', a spreadsheet's error value.",
                )
            if "\n" in word or "\r" in word:
                raise self.error(
                    cells.index(cell),
                    f"'{name}' runs over several lines. Is a quote unclosed?",
                )
        return [words[cell] for cell in cells]

    def ids(self, name: str) -> list[str]:
        words = self.text(name)
        ids = {word: identifier(word) for word in set(words)}
        gaps = {word for word in ids if word.casefold() in MISSING}
        if gaps and all(ids[word].isdigit() for word in ids.keys() - gaps):
            self.require(
                (word not in gaps for word in words), name, "an id, on every row"
            )
        rounded = rounded_ids(ids)
        if rounded:
            row = next(row for row, word in enumerate(words) if word in rounded)
            raise self.error(
                row,
                f"'{name}' is '{words[row]}', a long id that a spreadsheet has rounded, so different ids may "
                "have become one. Go back to the original, and import that column as text.",
            )
        self._warn_of_tenths(name, set(ids))
        ids |= ungrouped_ids(ids)
        return [ids[word] for word in words]

    def labels(self, name: str) -> list[str]:
        """Sense labels; "" for an empty cell, R's NA, a dash or an error value. NIL may name a sense."""
        words = self.text(name, optional=True)
        marks = [word for word in words if is_no_answer(word) and not word.isalpha()]
        self._warn_of_marks(name, marks)
        self._warn_of_tenths(name, set(words))
        gaps = {"NA", *marks}
        return ["" if word in gaps else identifier(word) for word in words]

    def numbers(self, name: str, *, missing: Iterable[str] = ()) -> NDArray[np.float64]:
        """A numeric column, with NaN for empty cells, `NA` and the like, and the words in `missing`."""
        cells, gaps = self.raw(name), MISSING | {word.casefold() for word in missing}
        values, marks = {}, set()
        for cell in dict.fromkeys(cells):
            word = unguard(cell.strip())
            if word.casefold() in gaps:
                values[cell] = np.nan
            elif is_number(word) and isfinite(
                number := float(word.replace("−", "-").replace(",", "."))
            ):
                values[cell] = number
            elif is_no_answer(word):
                values[cell] = np.nan
                marks.add(cell)
            else:
                raise self.error(
                    cells.index(cell),
                    f"'{name}' holds '{word[:60]}'. It takes plain numbers, with no unit or thousands "
                    "separator, NA or empty cells.",
                )
        self._warn_of_marks(name, [cell.strip() for cell in cells if cell in marks])
        self._require_decimals(
            name, [cell for cell, value in values.items() if not isnan(value)]
        )
        return np.array([values[cell] for cell in cells])

    def require(self, valid: Iterable[object], name: str, what: str) -> None:
        """Refuse the first row that is not valid."""
        for row, good in enumerate(valid):
            if not good:
                raise self.error(
                    row,
                    f"'{name}' is '{self.raw(name)[row].strip()}'. It must be {what}.",
                )

    def require_unique(
        self, keys: Iterable[object], names: Sequence[str], what: str
    ) -> None:
        seen: dict[object, int] = {}
        for row, key in enumerate(keys):
            first = seen.setdefault(key, row)
            if first != row:
                raise self.error(
                    row,
                    f"{what} '{names[row]}' is listed twice (first on line {self.lines[first]}). Keep one.",
                )

    def _warn_of_marks(self, name: str, marks: Sequence[str]) -> None:
        if marks:
            shown = listing(dict.fromkeys(marks), 3)
            warn(
                f"{self.path}: '{name}' has no answer in {count(len(marks), 'cell')} ({shown})."
            )

    def _warn_of_tenths(self, name: str, ids: set[str]) -> None:
        for word in merged_tenths(ids)[:1]:
            warn(
                f"{self.path}: '{name}' has {word} and {word}1 but no {word}0, which a spreadsheet turns "
                f"into {word}. If so, go back to the original, and import that column as text."
            )

    def _require_decimals(self, name: str, numbers: Sequence[str]) -> None:
        """Refuse 1.200, unless other numbers show that it is no thousand and two hundred."""
        doubtful = [cell for cell in numbers if GROUPED.fullmatch(cell.strip())]
        if not doubtful:
            return
        marks = decimal_marks(numbers)
        whole = [cell.strip(" +−-") for cell in numbers if cell.strip(" +−-").isdigit()]
        # Whatever writes the decimal 1.200 also writes 870.000, and not 870.
        padded = any(cell.strip().endswith("0") for cell in doubtful)
        if not marks and not (whole and (padded or max(map(len, whole)) == 3)):
            marks = self._marks
            if (
                not marks
                and self.separator == ","
                and all("." in cell for cell in doubtful)
            ):
                warn(
                    f"{self.path}: read '{doubtful[0].strip()}' in '{name}' as a decimal, not as thousands."
                )
                return
        for cell in doubtful:
            word = cell.strip()
            if marks != {word[-4]}:
                raise self.error(
                    self.raw(name).index(cell),
                    f"'{word}' in '{name}' could be a decimal or have a thousands separator. "
                    f"Write {word[:-4]}{word[-3:]} or {word}0.",
                )

    @cached_property
    def _marks(self) -> set[str]:
        return decimal_marks(
            {cell for column in self.cells.values() for cell in set(column)}
        )

    @cached_property
    def _unsaved(self) -> set[str]:
        return {
            key
            for key, column in self.cells.items()
            if not self.separator and UNSAVED in column
        }


def read_sheet(
    path: AnyPath,
    *layouts: Sequence[str],
    encoding: str = "utf-8",
    columns: Columns | None = None,
) -> Sheet:
    """Read the table under the first row that has all the roles of one of `layouts`.

    `columns` gives the header of a role, where it is none of the usual ones.
    """
    path, stated = as_path(path), stated_columns(columns)
    if suffix(path) == ".xlsx":
        separator, rows = "", workbook_rows(path, layouts, stated)
    elif suffix(path) in (".xls", ".ods", ".numbers"):
        raise ClusterabilityError(
            f"{path}: {suffix(path)} files are not read. Save it as .xlsx or .csv."
        )
    else:
        text = read_text(path, encoding, newline="")
        if max(text.count("\n"), text.count("\r")) > MAX_LINES:
            raise ClusterabilityError(
                f"{path}: a table may have {MAX_LINES:,} lines at most. Split it."
            )
        if records.is_json(path, text):
            separator, rows = "", records.record_rows(path, text)
        else:
            separator, rows = text_rows(path, text, layouts, stated)
    rows = [(line, cells) for line, cells in rows if any(map(str.strip, cells))]
    if not rows:
        raise NoRows(
            f"{path}, line 1: the file is empty. Expected {describe(layouts[0])}."
        )
    start = header_row(rows, layouts, stated)
    if start is None:
        raise no_header(path, rows, layouts, stated)
    if start:
        warn(f"{path}: skipped {count(start, 'line')} above the header.")
    line, header = rows[start]
    body = [row for row in rows[start + 1 :] if row[1] != header]
    if not body:
        raise NoRows(f"{path}, line {line}: the table has a header and no rows.")
    headers, cells = split_columns(path, rows[start], body, separator)
    return Sheet(
        path, headers, cells, [number for number, _ in body], separator, stated
    )


def has_header(
    path: AnyPath,
    *layouts: Sequence[str],
    encoding: str = "utf-8",
    columns: Columns | None = None,
) -> bool:
    """Whether a text file is a table with one of these layouts."""
    found = find_header(
        read_text(path, encoding, most=TOP), layouts, stated_columns(columns)
    )
    if found is None:
        return False
    # A list of words may well start with `word` or `target`.
    keys = [header_key(cell) for cell in found[1][1]]
    return len(keys) > 1 or any(
        keys == [header_key(name) for name in names] for names in layouts
    )


def is_table(path: AnyPath) -> bool:
    """Whether the file's name says that it is a table."""
    return suffix(path) in SUFFIXES
