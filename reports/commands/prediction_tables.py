"""The table that `predict` and `rank` print."""

import pandas as pd

from clusterability.reports.render.table import (
    INTERVAL,
    Column,
    K,
    Table,
    intervals,
    note_column,
    number,
    numbers,
    text,
)


def predictions(frame: pd.DataFrame) -> Table:
    first, remarks = frame.iloc[0], frame["note"].str.split("; ")
    shared = [
        part for part in remarks.iloc[0] if part and len(frame) > 1 and all(part in row for row in remarks)
    ]
    shown = intervals(frame, "pred_low", "pred_high")
    shown["note"] = ["; ".join(part for part in row if part not in shared) for row in remarks]
    columns = [*text("lemma"), *numbers(0, "n"), K, Column("value", first["metric"], 3)]
    columns += [
        Column("predicted", first["gold"], 2),
        INTERVAL,
        Column("rank", f"rank of {first['out_of']}", 0),
    ]
    notes = [
        "The rank places a prediction among the lemmas that the model was fitted on, with 1 the most "
        f"partitionable. The model's leave-one-out R² is {number(first['loo_r_squared'], 2)}.",
        *(f"For every lemma, {part}." for part in shared),
    ]
    caption = f"Predicted {first['gold']}, the most partitionable first."
    return Table(
        "predictions", caption, frame, [*columns, *text("advice"), *note_column(shown)], shown, notes
    )
