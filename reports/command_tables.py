"""How single commands' results are laid out."""

from dataclasses import replace

import pandas as pd

from clusterability.data.errors import listing

from .table import INTERVAL, Column, Table, intervals, number, numbers, text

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
    first, remarks = frame.iloc[0], frame["note"].str.split("; ")
    shared = [
        part for part in remarks.iloc[0] if part and len(frame) > 1 and all(part in row for row in remarks)
    ]
    shown = intervals(frame, "pred_low", "pred_high")
    shown["note"] = ["; ".join(part for part in row if part not in shared) for row in remarks]
    columns = [*text("lemma"), *numbers(0, "n"), _K, Column("value", first["metric"], 3)]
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
    return Table("predictions", caption, frame, [*columns, *text("advice"), *_note(shown)], shown, notes)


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
