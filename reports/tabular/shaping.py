"""What a study's tables share: the columns that name a row, and the keys of values."""

from collections.abc import Sequence

import pandas as pd

from clusterability.analysis.frame import ModelFrame
from clusterability.reports.render.table import Column, Result, Table, keyed, text

MEASURE = ["substitute_set", "metric"]


def present(frame: pd.DataFrame, *names: str) -> list[str]:
    """Those of the columns that a result has. One data set has no `dataset`."""
    return [name for name in names if name in frame]


def direction_note(frame: ModelFrame, gold: str) -> str:
    end = "High" if frame.direction(gold) > 0 else "Low"
    return f"{end} {gold} means partitionable."


def results_of(
    frame: pd.DataFrame, rows: Sequence[str], columns: Sequence[Column], label: str = ""
) -> list[Result]:
    """The numbers for numbers.tex, under keys such as Umid/LEXSUB/SEP/rho."""
    parts = [f"{{{name}}}" for name in present(frame, "dataset", "gold", *rows)]
    numeric = [column for column in columns if column.numeric]
    return keyed(frame, "/".join([*parts, label]), numeric)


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
    """A row for each of the frame's, named by the columns `rows`.

    If there is one gold standard, it goes in the caption.
    """
    shown = frame if shown is None else shown
    stub = present(frame, "gold", "dataset", *rows)
    if "gold" in frame and frame["gold"].nunique() == 1:
        caption += f": {frame['gold'].iloc[0]}"
        stub.remove("gold")
    results = results_of(shown, rows, columns, label)
    columns = [*text(*stub), *columns]
    return Table(
        name, f"{caption}.", frame, columns, shown, notes, len(stub), results=results
    )
