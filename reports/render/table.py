"""One format-neutral table. Numbers stay numbers until `Column.cell` prints them."""

import re
import unicodedata
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import pandas as pd

from clusterability.data.errors import ClusterabilityError
from clusterability.data.files import AnyPath

from .layout import AnyLayout
from .prose import Part, prose_parts

LEVELS = (0.05, 0.01, 0.001)
OPPOSITE = "† Opposite to the expected direction."
GAP = "–"

_LABELS = {"substitute_set": "set", "rho": "ρ", "p_value": "p"}
# The columns that this module adds to a frame have this control character in their keys, and no name does.
_OURS = "\x1f"
_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")
_LONGEST_SLUG = 60

Row = Mapping[Any, Any]


@dataclass(frozen=True)
class Cell:
    text: str
    mark: str = ""  # stars and daggers
    bold: bool = False
    target: tuple[int, int] = (0, 0)  # the part of `text` that stands out
    prose: bool = False  # it is set like a header, as "Adjusted R²" is

    def parts(self) -> list[Part]:
        if self.prose:
            return prose_parts(self.text)
        (start, end), look = self.target, "b" if self.bold else ""
        parts = [
            (self.text[:start], look),
            (self.text[start:end], "b"),
            (self.text[end:], look),
        ]
        return [(part, look) for part, look in parts if part]


@dataclass(frozen=True)
class Column:
    """`key`, `stars` (a p-value), `bold`, `dagger` and `target` name columns of the table's rows.

    A value may be a ready `Cell`, for a column whose rows are printed in different ways.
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
    levels: tuple[float, ...] = (
        LEVELS  # a p-value gets a star for each that it is below
    )

    @property
    def numeric(self) -> bool:
        return self.right or self.digits is not None

    @property
    def name(self) -> str:
        """The key, without what `spread` or `intervals` added to it."""
        return self.key.removeprefix(_OURS).partition(_OURS)[0]

    @property
    def keys(self) -> tuple[str, str, str, str, str]:
        return self.key, self.stars, self.bold, self.dagger, self.target

    def cell(self, row: Row) -> Cell:
        value: Any = row.get(self.key)
        if isinstance(value, Cell):
            return value
        if not isinstance(value, str) and pd.isna(value):
            return Cell(GAP if self.numeric else "")
        mark = (
            stars(row[self.stars], self.levels)
            if _true(row, self.stars, zero=True)
            else ""
        )
        if _true(row, self.dagger):
            mark += "†"
        cell = Cell(self._text(value), mark, _true(row, self.bold))
        if _true(row, self.target):
            start, end = (
                len(_CONTROLS.sub(" ", value[:place]).lstrip())
                for place in row[self.target]
            )
            return replace(cell, target=(start, end))
        return cell

    def _text(self, value: Any) -> str:
        if isinstance(value, str):
            return one_line(value)
        if self.digits is None:
            return f"{value:z.12g}".replace("-", "−")
        if self.any_size and 0 < abs(value) < 10**-self.digits:
            return f"{value:.1e}".replace("-", "−")
        return "< 0.001" if self.is_p and value < 0.001 else number(value, self.digits)

    def under(self, group: str) -> "Column":
        """This column in a frame that `spread` has widened."""
        key, stars, bold, dagger, target = (
            f"{key}{_OURS}{group}" if key else "" for key in self.keys
        )
        return replace(
            self,
            group=group,
            key=key,
            stars=stars,
            bold=bold,
            dagger=dagger,
            target=target,
        )


K = Column("k", "k", right=True)
INTERVAL = Column(f"{_OURS}interval", "95% interval", right=True)


class Result(NamedTuple):
    """A reported value that a paper's prose can cite."""

    key: str
    value: object
    text: str


@dataclass(frozen=True, repr=False, eq=False)
class Table:
    """A table for print. It shows in a notebook, and `save` writes it in any format.

    `frame` is the tidy data, which the CSV holds; `shown` is its layout for print, if that differs.
    """

    name: str
    caption: str
    frame: pd.DataFrame
    columns: Sequence[Column]
    shown: pd.DataFrame | None = None
    notes: Sequence[str] = ()
    stub: int = 1  # leading columns that name a row; they are repeated wherever the table is split
    number: str = ""  # in the paper
    bold: str = ""  # what bold cells are: it ends the sentence "Bold marks ..."
    rules: Sequence[int] = ()  # rows with a line above them
    results: Sequence[Result] = ()  # from `keyed`, for numbers.tex

    @property
    def headed(self) -> bool:
        return any(column.header or column.group for column in self.columns)

    @cached_property
    def cells(self) -> list[list[Cell]]:
        rows = records(self.frame if self.shown is None else self.shown)
        return [[column.cell(row) for column in self.columns] for row in rows]

    def groups(
        self, columns: Sequence[int] | None = None
    ) -> list[tuple[str, list[int]]]:
        """Runs of columns under one heading; a column under none is a run of its own."""
        chosen = range(len(self.columns)) if columns is None else columns
        runs = groupby(chosen, lambda index: self.columns[index].group or index)
        return [
            (name if isinstance(name, str) else "", list(run)) for name, run in runs
        ]

    def footnote(self, bold: str = "Bold") -> str:
        """The notes, and the legend of every kind of mark. `bold` is how the format shows a bold cell."""
        notes = [f"{bold} marks {self.bold}."] if self.bold else []
        notes += self.notes
        notes += [legend(column.levels) for column in self.columns if column.stars]
        if any("†" in cell.mark for row in self.cells for cell in row):
            notes.append(OPPOSITE)
        return one_line(" ".join(dict.fromkeys(notes)))

    def save(self, path: AnyPath, layout: AnyLayout = "article") -> None:
        """Write the table in the format that the extension names: tex, html, docx, typ, md or csv.

        `layout` is "article", "acl", or a paper's own widths: `{"column": "7.7cm", "page": "16cm"}`.
        """
        from .formats import write_tables

        write_tables([self], path, layout)

    def __repr__(self) -> str:
        from .formats import terminal

        return terminal(self)

    def _repr_html_(self) -> str:
        from .html import fragment

        return fragment(self)


def records(frame: pd.DataFrame) -> list[Row]:
    """The frame's rows, several times faster than `to_dict`."""
    names = frame.columns.tolist()
    return [
        dict(zip(names, values, strict=True))
        for values in frame.to_numpy(object).tolist()
    ]


def _true(row: Row, key: str, *, zero: bool = False) -> bool:
    return bool(key and pd.notna(row.get(key)) and (zero or row[key]))


def one_line(text: str) -> str:
    """Without line breaks and control characters, which no format can hold in a cell."""
    return _CONTROLS.sub(" ", text).strip()


def number(value: float, digits: int) -> str:
    if pd.isna(value):
        return GAP
    return (f"{value:z.{digits}f}" if abs(value) < 1e9 else f"{value:.2e}").replace(
        "-", "−"
    )


def stars(p_value: float, levels: Sequence[float] = LEVELS) -> str:
    return "*" * sum(bool(p_value < level) for level in levels)


def legend(levels: Sequence[float] = LEVELS) -> str:
    """What the stars mean."""
    parts = [
        f"{'*' * times} p < {level:g}"
        for times, level in enumerate(sorted(levels, reverse=True), 1)
    ]
    return f"{', '.join(parts)}." if parts else ""


def bootstrap_note(samples: int) -> str:
    return f"Intervals are percentiles of {samples:,} bootstrap samples of the lemmas."


def text(*keys: str) -> list[Column]:
    return [Column(key, _LABELS.get(key, key.replace("_", " "))) for key in keys]


def numbers(digits: int, *keys: str) -> list[Column]:
    return [replace(column, digits=digits) for column in text(*keys)]


def note_column(frame: pd.DataFrame) -> list[Column]:
    """The column of notes, if any row has one."""
    return text("note") if frame["note"].any() else []


def p_column(key: str = "p_value", header: str = "p", group: str = "") -> Column:
    return Column(key, header, 3, group, is_p=True)


def intervals(
    frame: pd.DataFrame, low: str = "conf_low", high: str = "conf_high"
) -> pd.DataFrame:
    """The frame with its two limits printed for the column `INTERVAL`."""
    pairs = zip(frame[low], frame[high], strict=True)
    printed = [
        GAP if pd.isna(a) else f"[{number(a, 2)}, {number(b, 2)}]" for a, b in pairs
    ]
    return frame.assign(**{INTERVAL.key: printed})


def spread(
    frame: pd.DataFrame, rows: list[str], by: str, columns: Sequence[Column]
) -> tuple[pd.DataFrame, list[Column]]:
    """One row per `rows`, and `columns` once for each value of `by`, all in order of first appearance."""
    if frame.duplicated([*rows, by]).any():
        raise ValueError(f"Several rows have the same {', '.join(rows)} and {by}.")
    keys = {key for column in columns for key in column.keys if key in frame}
    places = frame.groupby(rows, sort=False, dropna=False).ngroup()
    wide: dict[int, dict[str, Any]] = {}
    for place, row in zip(places, records(frame), strict=True):
        values = {f"{key}{_OURS}{row[by]}": row[key] for key in keys}
        wide.setdefault(place, {name: row[name] for name in rows}).update(values)
    groups = [str(group) for group in frame[by].unique()]
    names = [
        *rows,
        *(f"{key}{_OURS}{group}" for group in groups for key in sorted(keys)),
    ]
    return pd.DataFrame(wide.values(), columns=names), [
        c.under(group) for group in groups for c in columns
    ]


def keyed(frame: pd.DataFrame, key: str, columns: Sequence[Column]) -> list[Result]:
    """Each row's values in `columns`, as printed, under a key filled in from the row.

    The key "{gold}/{metric}" and the column `rho` give "Umid/SEP/rho". An empty part of a key is dropped.
    """
    results = []
    for row in records(frame):
        filled = (part.format_map(row) for part in key.split("/"))
        parts = [part for part in map(one_line, filled) if part]
        for column in columns:
            name = "/".join([*parts, column.name])
            results.append(Result(name, row[column.key], column.cell(row).text))
    return results


def slug(name: str) -> str:
    """An ASCII name, fit for a file and a LaTeX label on any system, that depends on `name` alone.

    Where letters are lost, as in another script or a very long name, a checksum of the name follows.
    """
    letters = unicodedata.normalize("NFKD", name)
    words = re.sub(r"[^A-Za-z0-9]+", "-", letters.encode("ascii", "ignore").decode())
    plain = words[:_LONGEST_SLUG].strip("-")
    lost = any(
        not sign.isascii() and unicodedata.category(sign)[0] in "LNS"
        for sign in letters
    )
    if plain and plain == words.strip("-") and not lost:
        return plain
    return f"{plain or 'x'}-{zlib.crc32(letters.encode()):08x}"


def slugs(names: Sequence[str]) -> dict[str, str]:
    """Each name's slug. Two that would share their files are refused: a counter would let them swap."""
    owners: dict[str, str] = {}
    for name in names:
        other = owners.setdefault(slug(name).lower(), name)
        if other != name:
            raise ClusterabilityError(
                f"The names '{other}' and '{name}' would share the file name '{slug(name)}'. Rename one, "
                "so that they differ in a letter or digit."
            )
    return {name: slug(name) for name in names}
