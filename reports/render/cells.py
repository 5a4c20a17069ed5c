"""Columns, and the cells that they print. Numbers stay numbers until `Column.cell`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from .prose import Part, one_line, prose_parts

LEVELS = (0.05, 0.01, 0.001)
GAP = "–"
# The keys of the columns that we add to a frame have this sign, and no name does.
ADDED = "\x1f"

_KEY_FIELDS = ("key", "stars", "bold", "dagger", "target")

Row = Mapping[Any, Any]


@dataclass(frozen=True)
class Cell:
    """What a table prints in one place."""

    text: str
    mark: str = ""  # stars and daggers
    bold: bool = False
    target: tuple[int, int] = (0, 0)  # the part of `text` that stands out
    prose: bool = False  # it is set like a header, as "Adjusted R²" is

    def parts(self) -> list[Part]:
        if self.prose:
            return prose_parts(self.text)
        start, end = self.target
        look = "b" if self.bold else ""
        parts = [
            (self.text[:start], look),
            (self.text[start:end], "b"),
            (self.text[end:], look),
        ]
        return [part for part in parts if part[0]]


@dataclass(frozen=True)
class Column:
    """How to print one column of a frame.

    `key`, `stars` (a p-value), `bold`, `dagger` and `target` name columns of the
    frame. A value may be a ready `Cell`, where rows are printed in different ways.
    """

    key: str
    header: str
    digits: int | None = None  # None for text
    group: str = ""
    stars: str = ""
    bold: str = ""
    dagger: str = ""
    right: bool = False  # text that is aligned like numbers
    is_p: bool = False
    any_size: bool = False  # its units are the user's, so a tiny value is no zero
    target: str = ""  # the (start, end) of a sentence's target word
    levels: tuple[float, ...] = LEVELS  # a p-value gets a star for each above it

    @property
    def numeric(self) -> bool:
        return self.right or self.digits is not None

    @property
    def name(self) -> str:
        """The key, without what `spread` or `intervals` added to it."""
        return self.key.removeprefix(ADDED).partition(ADDED)[0]

    @property
    def keys(self) -> dict[str, str]:
        """The columns of the frame that it uses, by the field that names them."""
        keys = {field: getattr(self, field) for field in _KEY_FIELDS}
        return {field: key for field, key in keys.items() if key}

    def cell(self, row: Row) -> Cell:
        value: Any = row.get(self.key)
        if isinstance(value, Cell):
            return value
        if pd.isna(value):
            return Cell(GAP if self.numeric else "")
        mark = ""
        if self.stars and pd.notna(row.get(self.stars)):
            mark = stars(row[self.stars], self.levels)
        if _is_set(row, self.dagger):
            mark += "†"
        start = end = 0
        if _is_set(row, self.target):
            # `one_line` may have shortened the text before the target.
            start, end = (len(one_line(value[:i] + ".")) - 1 for i in row[self.target])
        return Cell(self._text(value), mark, _is_set(row, self.bold), (start, end))

    def _text(self, value: Any) -> str:
        if isinstance(value, str):
            return one_line(value)
        if self.digits is None:
            return _formatted(value, "z.12g")
        if self.any_size and 0 < abs(value) < 10**-self.digits:
            return _formatted(value, ".1e")
        if self.is_p and value < 0.001:
            return "< 0.001"
        return number(value, self.digits)

    def under(self, group: str) -> "Column":
        """This column in a frame that `spread` has widened."""
        keys: dict[str, Any] = {
            field: key + ADDED + group for field, key in self.keys.items()
        }
        return replace(self, group=group, **keys)


def _is_set(row: Row, key: str) -> bool:
    return bool(key and pd.notna(row.get(key)) and row[key])


def _formatted(value: float, specification: str) -> str:
    return format(value, specification).replace("-", "−")


def records(frame: pd.DataFrame) -> list[Row]:
    """The frame's rows, several times faster than `to_dict`."""
    names = frame.columns.tolist()
    rows = frame.to_numpy(object).tolist()
    return [dict(zip(names, row, strict=True)) for row in rows]


def number(value: float, digits: int) -> str:
    if pd.isna(value):
        return GAP
    return _formatted(value, f"z.{digits}f" if abs(value) < 1e9 else ".2e")


def stars(p_value: float, levels: Sequence[float] = LEVELS) -> str:
    return "*" * sum(bool(p_value < level) for level in levels)


def legend(levels: Sequence[float] = LEVELS) -> str:
    """What the stars mean."""
    entries = [
        f"{'*' * times} p < {level:g}"
        for times, level in enumerate(sorted(levels, reverse=True), 1)
    ]
    return ", ".join(entries) + "." if entries else ""
