"""How single commands' results are laid out."""

from dataclasses import replace

import pandas as pd

from clusterability.data.errors import listing

from .table import INTERVAL, Column, Table, intervals, numbers, text

_K = Column("k", "k", right=True)


def _note(frame: pd.DataFrame) -> list[Column]:
    return text("note") * bool(frame["note"].any())


def measurements(frame: pd.DataFrame) -> Table:
    shown = frame[frame["selected"]]
    columns = [
        *text("lemma", "substitute_set", "metric"),
        *numbers(0, "n"),
        _K,
        *numbers(3, "value"),
        *_note(shown),
    ]
    notes = (
        []
        if shown["exact"].all()
        else ["Above 16 usages, k-means is the best of seeded restarts, not exact."]
    )
    return Table(
        "measurements", "Clusterability at each lemma's own k.", frame, columns, shown, notes, stub=3
    )


def gold(frame: pd.DataFrame) -> Table:
    columns = [Column(name, name, 3) for name in frame.columns.drop("lemma")]
    return Table("gold", "Gold standards from raw judgments.", frame, text("lemma") + columns)


def predictions(frame: pd.DataFrame) -> Table:
    first = frame.iloc[0]
    shown = intervals(frame, "pred_low", "pred_high")
    columns = [
        *text("lemma"),
        *numbers(0, "n"),
        _K,
        Column("value", first["metric"], 3),
        Column("predicted", first["gold"], 2),
    ]
    columns += [
        INTERVAL,
        *numbers(0, "rank"),
        *text("advice"),
        *_note(frame),
    ]
    notes = [
        f"Rank 1 of {first['out_of']} is more partitionable than every lemma that the model was fitted on. "
        f"The model's leave-one-out R² is {first['loo_r_squared']:.2f}."
    ]
    return Table(
        "predictions",
        f"Predicted {first['gold']}, the most partitionable first.",
        frame,
        columns,
        shown,
        notes,
    )


def clusters(assignments: pd.DataFrame, described: pd.DataFrame) -> Table:
    """The CSV has one row per usage; the print has one per cluster."""
    shown = described.explode("central")
    for key in ("descriptive", "discriminating"):
        shown[key] = shown[key].map(listing)
    rows = []
    for _, cluster in shown.groupby(level=0):
        first = cluster.iloc[0]
        lines = [(key, first[key]) for key in ("descriptive", "discriminating") if first[key]]
        for place, (kind, line) in enumerate(lines + [("central", line) for line in cluster["central"]]):
            head = first[["lemma", "method", "cluster", "size"]].to_dict()
            rows.append({**(dict.fromkeys(head, "") if place else head), "kind": kind, "text": line})
    columns = [
        *text("lemma", "method"),
        *numbers(0, "cluster", "size"),
        Column("kind", ""),
        Column("text", ""),
    ]
    frame = assignments[["lemma", "instance", "method", "cluster"]]
    return Table(
        "clusters",
        "Clusters, with their labels and most central contexts.",
        frame,
        columns,
        pd.DataFrame(rows),
    )


def scores(frame: pd.DataFrame) -> Table:
    rates = [
        replace(column, header=column.key)
        for column in numbers(2, "precision", "recall", "f", "f_strict", "majority")
    ]
    columns = [*text("lemma", "method"), *numbers(0, "n", "senses"), *rates]
    return Table(
        "scores", "Agreement of the clusters with the sense tags, in percent.", frame, columns, stub=2
    )


def confusions(frame: pd.DataFrame) -> list[Table]:
    tables = []
    for (lemma, method), cells in frame.groupby(["lemma", "method"], sort=False):
        wide = cells.pivot(index=["cluster", "given"], columns="sense", values="usages").fillna(0)
        columns = [Column(f"sense {sense}", sense, 0) for sense in wide]
        columns = [*numbers(0, "cluster"), *columns, Column("given", "given sense")]
        shown = wide.add_prefix("sense ").reset_index()
        tables.append(
            Table("confusion", f"Clusters against senses: {lemma}, {method}.", cells, columns, shown)
        )
    return tables
