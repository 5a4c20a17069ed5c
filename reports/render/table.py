"""`Table`, and everything that the code which builds one needs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from clusterability.data.runs import AnyPath

from .cells import (
    ADDED,
    GAP,
    LEVELS,
    Cell,
    Column,
    Row,
    legend,
    number,
    records,
    stars,
)
from .formats import write_tables
from .grid import OPPOSITE, Grid, Result
from .layout import AnyLayout
from .names import slug, slugs
from .plain import terminal
from .prose import one_line

__all__ = [
    "GAP",
    "INTERVAL",
    "LEVELS",
    "OPPOSITE",
    "Cell",
    "Column",
    "K",
    "Result",
    "Row",
    "Table",
    "bootstrap_note",
    "intervals",
    "keyed",
    "legend",
    "note_column",
    "number",
    "numbers",
    "one_line",
    "p_column",
    "records",
    "slug",
    "slugs",
    "spread",
    "stars",
    "text",
]

K = Column("k", "k", right=True)
INTERVAL = Column(f"{ADDED}interval", "95% interval", right=True)
_HEADERS = {"substitute_set": "set", "rho": "ρ", "p_value": "p"}


class Table(Grid):
    """A table for print. It shows in a notebook, and `save` writes it in any format.

    Attributes
    ----------
    frame : DataFrame
        The tidy data, unrounded.
    caption : str
    layout : str or dict
        The page of the study that the table comes from.
    """

    def save(self, path: AnyPath, layout: AnyLayout | None = None) -> None:
        """Write the table in the format that the extension names.

        Parameters
        ----------
        path : path
            Ends in .tex, .html, .docx, .typ, .md or .csv. A file that is there is
            first kept under a numbered name, unless it is our own unedited output.
        layout : str or dict, optional
            "article", "acl", or a paper's own widths, such as
            ``{"column": "7.7cm", "page": "16cm"}``. By default, the table's own.

        Examples
        --------
        >>> from pathlib import Path
        >>> from tempfile import TemporaryDirectory
        >>> from clusterability import reports
        >>> table = reports.as_table(pd.DataFrame({"Umid": [0.2216]}))
        >>> with TemporaryDirectory() as folder:
        ...     table.save(Path(folder, "umid.md"))
        ...     Path(folder, "umid.md").read_text().splitlines()
        ['|   Umid |', '|-------:|', '|  0.222 |']
        """
        write_tables([self], path, layout)

    def __repr__(self) -> str:
        return terminal(self)

    def _repr_html_(self) -> str:
        from .html import fragment

        return fragment(self)


def bootstrap_note(samples: int) -> str:
    return f"Intervals are percentiles of {samples:,} bootstrap samples of the lemmas."


def text(*keys: str) -> list[Column]:
    return [Column(key, _HEADERS.get(key, key.replace("_", " "))) for key in keys]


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
    printed = [
        GAP if pd.isna(lower) else f"[{number(lower, 2)}, {number(upper, 2)}]"
        for lower, upper in zip(frame[low], frame[high], strict=True)
    ]
    return frame.assign(**{INTERVAL.key: printed})


def spread(
    frame: pd.DataFrame, rows: list[str], by: str, columns: Sequence[Column]
) -> tuple[pd.DataFrame, list[Column]]:
    """One row per `rows`, and `columns` once for each value of `by`.

    Both are in order of first appearance.
    """
    if frame.duplicated([*rows, by]).any():
        raise ValueError(f"Several rows have the same {', '.join(rows)} and {by}.")
    keys = sorted(
        {key for column in columns for key in column.keys.values() if key in frame}
    )
    row_numbers = frame.groupby(rows, sort=False, dropna=False).ngroup()
    wide_rows: dict[int, dict[str, Any]] = {}
    for row_number, row in zip(row_numbers, records(frame), strict=True):
        wide_row = wide_rows.setdefault(row_number, {name: row[name] for name in rows})
        for key in keys:
            wide_row[f"{key}{ADDED}{row[by]}"] = row[key]
    names = list(rows)
    wide_columns = []
    for group in map(str, frame[by].unique()):
        names += [key + ADDED + group for key in keys]
        wide_columns += [column.under(group) for column in columns]
    return pd.DataFrame(wide_rows.values(), columns=names), wide_columns


def keyed(frame: pd.DataFrame, key: str, columns: Sequence[Column]) -> list[Result]:
    """Each row's values in `columns`, as printed, under a key filled in from the row.

    The key "{gold}/{metric}" and the column `rho` give "Umid/SEP/rho". An empty part
    of a key is dropped.
    """
    results = []
    for row in records(frame):
        parts = [one_line(part.format_map(row)) for part in key.split("/")]
        for column in columns:
            name = "/".join(filter(None, [*parts, column.name]))
            results.append(Result(name, row[column.key], column.cell(row).text))
    return results
