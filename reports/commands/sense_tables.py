"""The tables that `discriminate` prints."""

from dataclasses import replace

import pandas as pd

from clusterability.data.errors import listing
from clusterability.reports.render.table import Column, Table, numbers, text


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
