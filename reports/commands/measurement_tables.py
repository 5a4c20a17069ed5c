"""The table that `measure` prints."""

import pandas as pd

from clusterability.reports.render.table import (
    K,
    Table,
    note_column,
    numbers,
    text,
)


def measurements(frame: pd.DataFrame) -> Table:
    shown = frame[frame["selected"]]
    columns = [
        *text("lemma", "substitute_set", "metric"),
        *numbers(0, "n"),
        K,
        *numbers(3, "value"),
        *note_column(shown),
    ]
    notes = (
        []
        if shown["exact"].all()
        else ["Above 16 usages, k-means is the best of seeded restarts, not exact."]
    )
    return Table(
        "measurements", "Clusterability at each lemma's own k.", frame, columns, shown, notes, stub=3
    )
