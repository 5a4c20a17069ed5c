"""The tables that `measure` and `partition` print."""

import pandas as pd

from clusterability.clustering.graphs.rated_usages import summarize_partition
from clusterability.reports.render.table import K, Table, note_column, numbers, text


def measurements(frame: pd.DataFrame) -> Table:
    shown = frame[frame["selected"]]
    columns = [
        *text("lemma", "substitute_set", "metric"),
        *numbers(0, "n"),
        K,
        *numbers(3, "value"),
    ]
    notes = []
    if not shown["exact"].all():
        notes.append(
            f"{(~shown['exact']).sum():,} of these values rest on a partition that is not proven optimal: "
            "k-means above 16 usages, or ratings past the budget. The CSV's column exact says which."
        )
    caption = "Clusterability at each lemma's own k."
    return Table(
        "measurements",
        caption,
        frame,
        columns + note_column(shown),
        shown,
        notes,
        stub=3,
    )


def partition(frame: pd.DataFrame) -> Table:
    """A row per lemma in print, and per usage in the CSV."""
    shown = summarize_partition(frame)
    shown["exact"] = shown["exact"].map({True: "yes", False: "no"})
    columns = [
        *text("lemma"),
        *numbers(0, "n", "aside"),
        K,
        *numbers(2, "entropy", "loss", "bound", "gap"),
        *text("exact"),
    ]
    notes = [
        "Of each lemma's usages, n are in clusters and the others set aside. Entropy is that of the "
        "clusters' sizes, in bits. No partition has a loss below the bound. The CSV has each usage's cluster."
    ]
    return Table(
        "partition",
        "The partition that conflicts least with the ratings.",
        frame,
        columns,
        shown,
        notes,
    )
