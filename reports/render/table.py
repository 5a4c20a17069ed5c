"""One format-neutral table. Numbers stay numbers until `Column.cell` prints them."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from clusterability.analysis.correlations.ranks import BOOTSTRAPS

STARS = {0.05: "*", 0.01: "**", 0.001: "***"}
LEGEND = ", ".join(f"{stars} p < {level}" for level, stars in STARS.items()) + "."
OPPOSITE = "† Opposite to the expected direction."
GAP = "–"

_LABELS = {"substitute_set": "set", "rho": "ρ", "p_value": "p"}


@dataclass(frozen=True)
class Cell:
    text: str
    mark: str = ""
    bold: bool = False


@dataclass(frozen=True)
class Column:
    """`key`, `stars` (a p-value), `bold` and `dagger` name columns of the table's rows."""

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

    @property
    def numeric(self) -> bool:
        return self.right or self.digits is not None

    def cell(self, row: Mapping[str, Any]) -> Cell:
        value: Any = row.get(self.key)
        if isinstance(value, str):
            text = " ".join(value.split())
        elif pd.isna(value):
            return Cell(GAP if self.numeric else "")
        elif self.digits is None:
            text = f"{value:g}"
        elif self.any_size and 0 < abs(value) < 10**-self.digits:
            text = f"{value:.1e}".replace("-", "−")
        else:
            text = "< 0.001" if self.is_p and value < 0.001 else number(value, self.digits)
        mark = stars(row.get(self.stars, 1)) + "†" * _true(row.get(self.dagger))
        return Cell(text, mark, _true(row.get(self.bold)))

    def under(self, group: str) -> "Column":
        """This column in a frame that `spread` has widened."""
        keys = {
            name: f"{key}|{group}"
            for name in ("key", "stars", "bold", "dagger")
            if (key := getattr(self, name))
        }
        return replace(self, group=group, **keys)  # type: ignore[arg-type]


K = Column("k", "k", right=True)
INTERVAL = Column("interval", "95% interval", right=True)
BOOTSTRAP = f"Intervals are percentiles of {BOOTSTRAPS:,} bootstrap samples of the lemmas."


@dataclass(frozen=True)
class Table:
    """`frame` is the tidy data, which the CSV holds; `shown` is its layout for print, if that differs."""

    name: str
    caption: str
    frame: pd.DataFrame
    columns: Sequence[Column]
    shown: pd.DataFrame | None = None
    notes: Sequence[str] = ()
    stub: int = 1  # leading columns that name a row; they are repeated wherever the table is split
    number: str = ""  # in the paper

    @cached_property
    def cells(self) -> list[list[Cell]]:
        rows = (self.frame if self.shown is None else self.shown).to_dict("records")
        return [[column.cell(row) for column in self.columns] for row in rows]

    def footnote(self) -> str:
        """The notes, and the legend of every mark that is used."""
        daggers = any("†" in cell.mark for row in self.cells for cell in row)
        legends = [LEGEND] * any(column.stars for column in self.columns) + [OPPOSITE] * daggers
        return " ".join(filter(None, [*self.notes, *legends]))


def _true(value: Any) -> bool:
    return bool(pd.notna(value) and value)


def number(value: float, digits: int) -> str:
    if pd.isna(value):
        return GAP
    return (f"{value:z.{digits}f}" if abs(value) < 1e9 else f"{value:.2e}").replace("-", "−")


def stars(p_value: float) -> str:
    return max((mark for level, mark in STARS.items() if p_value < level), default="")


def text(*keys: str) -> list[Column]:
    return [Column(key, _LABELS.get(key, key.replace("_", " "))) for key in keys]


def numbers(digits: int, *keys: str) -> list[Column]:
    return [replace(column, digits=digits) for column in text(*keys)]


def note_column(frame: pd.DataFrame) -> list[Column]:
    """The column of notes, if any row has one."""
    return text("note") if frame["note"].any() else []


def p_column(key: str = "p_value", header: str = "p", group: str = "") -> Column:
    return Column(key, header, 3, group, is_p=True)


def intervals(frame: pd.DataFrame, low: str = "conf_low", high: str = "conf_high") -> pd.DataFrame:
    """The frame with its two limits printed in a column `interval`."""
    pairs = zip(frame[low], frame[high], strict=True)
    return frame.assign(
        interval=[GAP if pd.isna(a) else f"[{number(a, 2)}, {number(b, 2)}]" for a, b in pairs]
    )


def spread(
    frame: pd.DataFrame, rows: list[str], by: str, columns: Sequence[Column]
) -> tuple[pd.DataFrame, list[Column]]:
    """One row per `rows`, and `columns` once for each value of `by`, all in order of first appearance."""
    wide, spread_columns = frame[rows].drop_duplicates(), []
    for group, part in frame.groupby(by, sort=False):
        part = part.set_index(rows).add_suffix(f"|{group}").reset_index()
        wide = wide.merge(part, on=rows, how="left", validate="1:1")
        spread_columns += [column.under(str(group)) for column in columns]
    return wide, spread_columns


def slugs(names: Sequence[str]) -> dict[str, str]:
    """A different ASCII name for each, fit for a file and a LaTeX label on any system."""
    found: dict[str, str] = {}
    for name in names:
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        slug = re.sub(r"[^A-Za-z0-9]+", "-", plain)[:60].strip("-") or "x"
        while slug.lower() in map(str.lower, found.values()):
            slug += "-2"
        found[name] = slug
    return found
