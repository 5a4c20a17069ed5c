"""What a study's tables share: the columns that name a row, and the keys of their values."""

from collections.abc import Sequence

import pandas as pd

from clusterability.reports.render.table import Column, Result, Table, keyed, text

MEASURE = ["substitute_set", "metric"]


def present(frame: pd.DataFrame, *names: str) -> list[str]:
    """Those of the columns that the frame has: only a study of several data sets has `dataset`."""
    return [name for name in names if name in frame]


def results_of(
    frame: pd.DataFrame, rows: Sequence[str], columns: Sequence[Column], label: str = ""
) -> list[Result]:
    """The numbers in `columns`, under keys such as Umid/LEXSUB/SEP/rho, for numbers.tex."""
    parts = [f"{{{name}}}" for name in present(frame, "dataset", "gold", *rows)]
    return keyed(
        frame,
        "/".join([*parts, label]),
        [column for column in columns if column.numeric],
    )


def long_table(
    name: str,
    caption: str,
    frame: pd.DataFrame,
    rows: Sequence[str],
    columns: Sequence[Column],
    *,
    shown: pd.DataFrame | None = None,
    notes: Sequence[str] = (),
    label: str = "",
) -> Table:
    """A row for each of the frame's, named by the columns `rows`. One gold standard goes in the caption."""
    shown = frame if shown is None else shown
    stub = present(frame, "gold", "dataset", *rows)
    if "gold" in frame and frame["gold"].nunique() == 1:
        caption += f": {frame['gold'].iloc[0]}"
        stub.remove("gold")
    results = results_of(shown, rows, columns, label)
    return Table(
        name,
        f"{caption}.",
        frame,
        [*text(*stub), *columns],
        shown,
        notes,
        len(stub),
        results=results,
    )
