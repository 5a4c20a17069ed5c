"""The tables that `measure` and `partition` print."""

import pandas as pd

from clusterability.data.errors import listing
from clusterability.reports.render.table import K, Table, note_column, numbers, text

K_NOTE = "In k, clusters that were never rated apart count as one."
_YES_NO = {True: "yes", False: "no"}


def measurements(frame: pd.DataFrame) -> Table:
    selected = frame[frame["selected"]]
    columns = [
        *text("lemma", "substitute_set", "metric"),
        *numbers(0, "n"),
        K,
        *numbers(3, "value"),
        *note_column(selected),
    ]
    notes = []
    unproven = (~selected["exact"]).sum()
    if unproven:
        notes.append(
            f"{unproven:,} of these values rest on a partition that is not proven "
            "optimal: k-means above 16 usages, or ratings past the budget. The CSV's "
            "column exact says which."
        )
    caption = "Clusterability at each lemma's own k."
    return Table("measurements", caption, frame, columns, selected, notes, stub=3)


def partition(frame: pd.DataFrame) -> Table:
    """A row per lemma in print, and per usage in the CSV."""
    from clusterability.clustering.partitions import summarize_partition

    lemmas = summarize_partition(frame)
    lemmas["gap"] = lemmas["loss"] - lemmas["bound"]
    lemmas["exact"] = lemmas["exact"].map(_YES_NO)
    lemmas["unique"] = lemmas["unique"].map(_YES_NO).fillna("unknown")
    columns = [
        *text("lemma"),
        *numbers(0, "n", "aside", "clusters"),
        K,
        *numbers(2, "entropy", "stability", "loss", "bound", "gap"),
        *text("exact", "unique"),
    ]
    notes = [
        "Of each lemma's usages, n are in clusters and the others set aside.",
        K_NOTE,
        "Entropy is that of the clusters' sizes, in bits. Stability is the mean Rand "
        "index with the partitions of resampled ratings. No partition has a loss below "
        "the bound, and one that is not unique ties with another. The CSV has each "
        "usage's cluster and confidence, and whether it could move at no cost.",
    ]
    caption = "The partition that conflicts least with the ratings."
    usages = frame.drop(columns="resampled", errors="ignore")
    return Table("partition", caption, usages, columns, lemmas, notes)


def senses(frame: pd.DataFrame) -> Table:
    """In print, the clusters that one was never compared with share a row."""
    from clusterability.clustering.partitions import MERGED_SHARE, RELATED_SHARE

    keys = ["lemma", "cluster"]
    rows = frame.assign(other=frame["other"].astype("string").fillna(""))
    never = rows["relation"] == "never compared"
    together = rows[never].groupby(keys).agg("first").drop(columns="merged")
    together["other"] = rows[never].groupby(keys)["other"].agg(listing)
    rows = pd.concat([rows[~never], together.reset_index()])
    columns = [
        *text("lemma"),
        *numbers(0, "cluster", "n"),
        *numbers(2, "stability"),
        *text("other"),
        *numbers(0, "pairs"),
        *numbers(2, "rating", "related", "merged"),
        *text("relation"),
    ]
    notes = [
        "A cluster's stability is its mean Jaccard index with its best match in "
        "resampled ratings. Of the rated pairs between it and the other cluster, "
        "rating is the mean, and related the share at or above the scale's midpoint. "
        f"Two clusters are intertwined if that share is {RELATED_SHARE} or more, or if "
        f"{MERGED_SHARE} or more of the resamples merged them."
    ]
    caption = "Which clusters are distinct, and which intertwined."
    rows = rows.sort_values(keys, kind="stable")
    return Table("senses", caption, frame, columns, rows, notes, stub=4)
