"""The table that `change` prints."""

from dataclasses import replace

import pandas as pd

from clusterability.reports.render.table import (
    INTERVAL,
    Column,
    Table,
    intervals,
    note_column,
    numbers,
    p_column,
    text,
)


def scores(frame: pd.DataFrame) -> Table:
    """The lemmas from the most changed to the least."""
    groups = frame[["group1", "group2"]].drop_duplicates()
    stub = text("lemma", "group1", "group2")
    caption = "Change between each two groups."
    if len(groups) == 1:
        stub = text("lemma")
        caption = "Change from {} to {}.".format(*groups.iloc[0])
    columns = [
        *stub,
        *numbers(0, "n1", "n2"),
        *numbers(2, "graded"),
        INTERVAL,
        p_column(),
        p_column("p_holm", "Holm p"),
        *numbers(0, "binary", "gain", "loss"),
    ]
    notes = [
        "Graded change is the Jensen-Shannon distance between the clusters' shares of "
        "the first group's n1 usages and the second's n2. Chance alone takes it above "
        "0, which the interval and the permutation p allow for. Binary change is a "
        "gain or a loss: a cluster that is rare in one group and frequent in the other."
    ]
    if frame["binary_kept"].notna().any():
        columns.append(Column("binary_kept", "kept", 2))
        notes.append("Kept is the share of resamples with the same binary change.")
    means = numbers(2, "earlier", "later", "compare")
    if frame[["earlier", "later", "compare"]].notna().any(axis=None):
        columns += [replace(column, group="mean rating") for column in means]
        notes.append("Ratings are those within each group, and between the two.")
    columns += note_column(frame)
    rows = intervals(frame).sort_values("graded", ascending=False, kind="stable")
    return Table("change", caption, frame, columns, rows, notes, stub=len(stub))
