"""The one table type, whether it came from text, a workbook, JSON or a data frame."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from clusterability.data.errors import ClusterabilityError, count, listing, note, warn
from clusterability.data.lemmas import join_pos, warn_of_twins
from clusterability.data.writing import unguard

from .cells import (
    DITTO,
    GROUPED,
    MISSING,
    cell_text,
    clean,
    decimal_marks,
    header_key,
    identifier,
    is_error,
    is_no_answer,
    rounded_ids,
    to_number,
    ungrouped_ids,
)
from .headers import Stated, column_advice, find_column, lacking, listed_keys

# A data frame's values become text only when they are read as text.
Column = Sequence[str] | NDArray[Any] | pd.Categorical

_PLAIN_ID = re.compile(r"[0-9]{1,15}")  # needs no check


class NoRows(ClusterabilityError):
    """An empty table, as a data set has for a word that nobody has annotated yet."""


@dataclass(frozen=True)
class Sheet:
    """A table's columns, by role or header. Every complaint names the file and line.

    A column is checked only when it is read, so one that nobody uses stops nothing.
    """

    name: str
    path: Path | None  # None for a data frame
    headers: dict[str, str]  # as written, by key
    cells: dict[str, Column]  # by key
    lines: list[int]
    stated: Stated
    separator: str = ""
    unit: str = "line"  # what `lines` count
    faults: Mapping[str, str] = field(default_factory=dict)  # of unreadable columns
    skipped: list[str] = field(default_factory=list)  # what was left out in reading

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, name: str) -> bool:
        return self._key(name) is not None

    def _key(self, name: str) -> str | None:
        if f"={name}" in self.cells:  # it differs from another header only in case
            return f"={name}"
        return find_column(name, self.cells, self.stated)

    def header(self, name: str) -> str:
        """The header, as written, of the column with this role; "" if there is none."""
        return self.headers.get(self._key(name) or "", "")

    def several(self, role: str) -> list[str]:
        """The headers that the user named for one role as A,B,C."""
        keys = listed_keys(self.stated.get(role, ""), self.cells)
        headers = [self.headers[key] for key in keys if key in self.headers]
        return headers if len(headers) > 1 else []

    def fits(self, layout: Sequence[str]) -> bool:
        """Whether each of these roles has a column of its own."""
        return not lacking(layout, self.cells, self.stated)

    def others(self, *names: str) -> list[str]:
        """The headers, as written, besides those of these roles."""
        taken = {*map(self._key, names), *map(header_key, names)}
        return [header for key, header in self.headers.items() if key not in taken]

    def only(self, rows: Sequence[int]) -> "Sheet":
        cells: dict[str, Column] = {}
        for key, column in self.cells.items():
            if isinstance(column, Sequence):
                cells[key] = [column[row] for row in rows]
            else:
                cells[key] = column[list(rows)]
        return replace(self, cells=cells, lines=[self.lines[row] for row in rows])

    def without(self, *names: str) -> "Sheet":
        """The sheet without the columns of these roles or headers."""
        dropped = set(map(self._key, names))
        headers = {key: self.headers[key] for key in self.headers if key not in dropped}
        cells = {key: self.cells[key] for key in headers}
        return replace(self, headers=headers, cells=cells)

    def assign(self, **columns: Sequence[str]) -> "Sheet":
        """The sheet with these cells for these roles."""
        roles = {header_key(role): role for role in columns}
        cells = {key: columns[role] for key, role in roles.items()}
        return replace(
            self,
            headers=self.headers | roles,
            cells={**self.cells, **cells},
            stated={**self.stated, **roles},
        )

    def filled_down(self, role: str) -> "Sheet":
        """The sheet with a name on every row, if each is typed once above its rows."""
        key = self._key(role)
        if key is None:
            return self
        cells = list(map(str.strip, self.raw(role)))
        typed = list(filter(None, cells))
        # A name that was only forgotten here and there is not guessed.
        mostly_typed = 3 * len(typed) > 2 * len(cells)
        if mostly_typed or not cells[0] or any(a == b for a, b in pairwise(typed)):
            return self
        note(f"{self.name}: an empty '{self.header(role)}' is read as the one above.")
        for row in range(1, len(cells)):
            cells[row] = cells[row] or cells[row - 1]
        return replace(self, cells={**self.cells, key: cells})

    def where(self, row: int) -> str:
        return f"{self.name}, {self.unit} {self.lines[row]}"

    def error(self, row: int, message: str) -> ClusterabilityError:
        return ClusterabilityError(f"{self.where(row)}: {message}")

    def advice(self, role: str, header: str = "HEADER") -> str:
        """The option that gives a column this role."""
        return column_advice(self.name, role, header)

    def column(self, name: str) -> Column:
        key = self._key(name) or name
        if key in self.faults:
            raise ClusterabilityError(self.faults[key])
        return self.cells[key]

    def unchecked(self, name: str) -> Column:
        return self.cells[self._key(name) or name]

    def raw(self, name: str) -> Sequence[str]:
        self.column(name)
        return self.peek(name)

    def peek(self, name: str) -> Sequence[str]:
        """The cells, unchecked, to tell what a column holds."""
        column = self.unchecked(name)
        if isinstance(column, Sequence):
            return column
        return list(map(cell_text, column.tolist()))

    def words(self, name: str) -> list[str]:
        """The cells without surrounding spaces and a written file's apostrophes."""
        cells = self.raw(name)
        words = {cell: clean(cell) for cell in set(cells)}
        if self.path:
            words |= {cell: unguard(words[cell]) for cell in words if "'" in cell}
        return [words[cell] for cell in cells]

    def text(self, name: str, *, optional: bool = False) -> list[str]:
        """Words or phrases, one line each."""
        words = self.words(name)
        for word in dict.fromkeys(words):
            if "\n" in word or "\r" in word:
                problem = "runs over several lines. Is a quote unclosed?"
            elif optional:
                continue
            elif not word:
                problem = "is empty. Fill it in on every row."
                if not self.path:
                    problem += " pandas reads the words null and nan as missing values."
            elif word in DITTO:
                problem = f"is the ditto mark {word}. Write the value out."
            elif is_error(word):
                problem = f"is '{word}', a spreadsheet's error value."
            else:
                continue
            raise self.error(words.index(word), f"'{name}' {problem}")
        return words

    def lemmas(self, *, tag_all: bool = False) -> list[str]:
        """The lemmas, kept apart by a `pos` column if there is one. See `join_pos`."""
        lemmas = self.text("lemma")
        if "pos" in self:
            tags = self.words("pos")
            try:
                lemmas = join_pos(lemmas, tags, tag_all=tag_all)
            except ClusterabilityError as error:
                raise ClusterabilityError(f"{self.name}: {error}") from None
        warn_of_twins(lemmas, self.name)
        return lemmas

    def ids(self, name: str) -> list[str]:
        """Ids. Those that a spreadsheet may have merged are refused."""
        words = self.text(name)
        if all(map(_PLAIN_ID.fullmatch, words)):
            return words
        ids = {word: identifier(word) for word in set(words)}
        gaps = {word for word in ids if word.casefold() in MISSING}
        if gaps and all(ids[word].isdigit() for word in ids.keys() - gaps):
            self.require((word not in gaps for word in words), name, "an id")
        rounded = rounded_ids(ids)
        if rounded:
            row = min(map(words.index, sorted(rounded)[:10]))
            raise self.error(
                row,
                f"'{name}' is '{words[row]}', a long id that a spreadsheet has "
                "rounded, so different ids may have become one. Go back to the "
                "original, and import that column as text.",
            )
        self._refuse_merged_tenths(name, words)
        ids |= ungrouped_ids(ids)
        return [ids[word] for word in words]

    def labels(self, name: str) -> list[str]:
        """Sense labels; "" for NA, a dash or an error value. NIL may name a sense."""
        words = self.text(name, optional=True)
        self.require((word not in DITTO for word in words), name, "written out")
        marks = [word for word in words if is_no_answer(word) and not word.isalpha()]
        self.report_marks(name, marks)
        self._refuse_merged_tenths(name, words)
        gaps = {"NA", *marks}
        return ["" if word in gaps else identifier(word) for word in words]

    def numbers(self, name: str, *, missing: Iterable[str] = ()) -> NDArray[np.float64]:
        """Numbers, with NaN for empty cells, NA and the like, and for `missing`."""
        column = self.column(name)
        gaps = MISSING | {word.casefold() for word in missing}
        is_numeric = isinstance(column, np.ndarray) and column.dtype.kind in "fiub"
        if is_numeric and gaps == MISSING and not np.isinf(column).any():
            return np.array(column, float)
        cells = list(map(str.strip, self.raw(name)))
        values = dict.fromkeys(cells, math.nan)
        marks = set()
        for cell in values:
            word = unguard(cell)
            if word.casefold() in gaps:
                continue
            values[cell] = to_number(word)
            if math.isfinite(values[cell]):
                continue
            if not is_no_answer(word):
                raise self.error(
                    cells.index(cell),
                    f"'{name}' holds '{word[:60]}'. It takes plain numbers, with no "
                    "unit or thousands separator, NA or empty cells.",
                )
            marks.add(cell)
        self.report_marks(name, [cell for cell in cells if cell in marks])
        self._require_decimals(name, cells)
        return np.array([values[cell] for cell in cells])

    def require(self, valid: Iterable[object], name: str, what: str) -> None:
        """Refuse the first row that is not valid."""
        for row, is_valid in enumerate(valid):
            if not is_valid:
                cell = self.words(name)[row]
                raise self.error(row, f"'{name}' is '{cell}'. It must be {what}.")

    def require_unique(
        self, keys: Iterable[object], names: Sequence[str], what: str
    ) -> None:
        first_rows: dict[object, int] = {}
        for row, key in enumerate(keys):
            first = first_rows.setdefault(key, row)
            if first != row:
                raise self.error(
                    row,
                    f"{what} '{names[row]}' is listed twice (first on {self.unit} "
                    f"{self.lines[first]}). Keep one.",
                )

    def require_one_each(
        self, keys: Iterable[object], values: Iterable[str], problem: str
    ) -> None:
        """Refuse a second value for a key, which takes the place of {} in `problem`."""
        first: dict[object, str] = {}
        for row, (key, value) in enumerate(zip(keys, values, strict=True)):
            if value and first.setdefault(key, value) != value:
                raise self.error(row, problem.format(key))

    def report_marks(self, name: str, marks: Sequence[str]) -> None:
        """Count the marks for no answer, which are read as missing values."""
        if marks:
            warn(
                f"{self.name}: '{name}' has no answer in {count(len(marks), 'cell')} "
                f"({listing(dict.fromkeys(marks), 3)})."
            )

    def _refuse_merged_tenths(self, name: str, words: list[str]) -> None:
        """Refuse 1.1 where it also stands for 1.10, whose zero a spreadsheet drops."""
        tenths = [word for word in set(words) if re.fullmatch(r"\d+[.,]\d+", word)]
        if not tenths or any(re.search(r"[.,]\d+0$", word) for word in tenths):
            return
        lemmas = self.peek("lemma") if "lemma" in self else [""] * len(self)
        usages = list(zip(lemmas, words, strict=True))
        times = Counter(usages)
        runs = [usage for usage, _ in groupby(usages)]
        for place, (lemma, first) in enumerate(runs):
            if not re.fullmatch(r"\d+[.,]1", first):
                continue
            seven_to_nine = [(lemma, first[:-1] + digit) for digit in "789"]
            has_later = seven_to_nine[2] in times and (lemma, f"{first}1") in times
            is_repeated = has_later and times[lemma, first] > 1
            if is_repeated or runs[place - 3 : place] == seven_to_nine:
                raise self.error(
                    words.index(first),
                    f"'{name}' goes on after {first[:-1]}9 but has no {first}0, which "
                    f"a spreadsheet turns into {first}, so two ids may have become "
                    "one. Type that column as text, or write ids such as 1_10.",
                )

    def _require_decimals(self, name: str, cells: list[str]) -> None:
        """Refuse 1.200, unless other numbers show that it is no thousand and more."""
        doubtful = list(filter(GROUPED.fullmatch, cells))
        if not doubtful:
            return
        marks = decimal_marks(set(cells))
        unsigned = [cell.lstrip("+−-") for cell in cells]
        digits = set(map(len, filter(str.isdigit, unsigned)))
        # Whatever writes the decimal 1.200 also writes 870.000, and not 870.
        padded = any(cell.endswith("0") for cell in doubtful)
        like_thousands = digits and (padded or max(digits) == 3)
        if not marks and not like_thousands:
            marks = self._decimal_marks
            # Where commas separate cells, a point in every number is a decimal point.
            if not marks and not digits and self.separator == ",":
                marks = {"."}
        for cell in doubtful:
            if marks != {cell[-4]}:
                raise self.error(
                    cells.index(cell),
                    f"'{cell}' in '{name}' could be a decimal or have a thousands "
                    f"separator. Write {cell[:-4]}{cell[-3:]} or {cell}0.",
                )

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """Those of the whole file. A data frame's numbers have none."""
        return decimal_marks(set().union(*self.cells.values())) if self.path else set()
