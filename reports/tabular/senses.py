"""The tables that `discriminate` prints and writes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from clusterability.clustering.text.corpus.sampling import Sample
from clusterability.clustering.text.senses.collocates import Collocate
from clusterability.clustering.text.senses.description import BORDER, with_sentences
from clusterability.clustering.text.senses.methods import Method
from clusterability.data.errors import ClusterabilityError, count, listing
from clusterability.data.usages.senses import read_senses
from clusterability.reports.render.report import Report
from clusterability.reports.render.table import (
    Column,
    Table,
    number,
    numbers,
    slug,
    text,
)

_GUIDE = (
    "Each cluster is a candidate sense, found from the sentences alone. Counts such as (9:1) are the "
    "sentences that have a collocate (within ten words) or a pattern in this cluster, and in the word's "
    "others. A silhouette near 0 means that a cluster runs into its neighbour."
)
_ENTRY = [Column("kind", ""), Column("text", "", target="span")]


def tags_of(
    sample: Sample, paths: Sequence[Path], key: Path | None, reading: Mapping[str, Any]
) -> pd.DataFrame | None:
    """The sense tags of the sampled usages, from the key or from the files themselves, if there are any."""
    if key and (len(paths) > 1 or not sample.marked):
        raise ClusterabilityError(
            f"{key}: a key tags the usages of one file or folder. For running text or several files, write "
            "the usages with -o usages.csv, and give that as FILE."
        )
    if not sample.marked:
        return None
    tags = pd.concat(read_senses(path, key=key, **reading) for path in paths)
    tags = tags[tags["lemma"].isin(sample.usages["lemma"])]
    if key and tags.empty:
        raise ClusterabilityError(
            f"{key}: has no tag for {listing(sample.usages['lemma'].unique(), 3)}."
        )
    return tags if len(tags) else None


def usage_rows(usages: pd.DataFrame, clusters: pd.DataFrame) -> pd.DataFrame:
    """The CSV: each usage with its cluster and its sentence. It can be read again as usages or as a key."""
    rows = with_sentences(usages, clusters).rename(columns={"centrality": "typicality"})
    first = [
        "lemma",
        "instance",
        "method",
        "cluster",
        "sentence",
        "typicality",
        "second_cluster",
    ]
    return rows[[*first, "silhouette", "start", "end"]]


def entries(
    usages: pd.DataFrame, described: pd.DataFrame, methods: Sequence[Method]
) -> Report:
    """A line on each word, and then its draft entry: a table for each cluster of `clustering.describe`."""
    found = dict(list(described.groupby(["lemma", "method"])))
    sizes = usages["lemma"].value_counts().sort_index()
    names = {
        (lemma, method.name): f"{lemma} ({method.name})"
        if len(methods) > 1
        else str(lemma)
        for lemma in sizes.index
        for method in methods
    }
    accounts = [
        f"{name}: {_account(sizes[key[0]], found.get(key))}."
        for key, name in names.items()
    ]
    sections = {
        name: [_sense(row, name) for row in found[key].to_dict("records")]
        for key, name in names.items()
        if key in found and sizes[key[0]] > 1
    }
    opening = [
        *accounts,
        f"Method: {listing(method.name for method in methods)}. {_GUIDE}",
    ]
    if all(method.vectors != "contextual" for method in methods):
        opening.append(
            "Counts of words tell senses apart poorly: --method BERT does far better."
        )
    return Report("Draft entries", {"": "\n".join(opening)}, sections)


def _account(size: int, clusters: pd.DataFrame | None) -> str:
    if size == 1:
        return "one usage, so there is nothing to split"
    if clusters is None or clusters["featureless"].sum() == size:
        return f"{count(size, 'usage')}, with no features to split them by"
    if len(clusters) == 1:
        return f"{count(size, 'usage')}, in which one sense was found"
    return f"{count(size, 'usage')} in {len(clusters)} clusters"


def _sense(cluster: Mapping[Any, Any], word: str) -> Table:
    label = cluster["label"] or "no collocate sets it apart"
    if cluster["featureless"] == cluster["size"]:
        label = "no sense, but the contexts without features"
    caption = f"{word} {cluster['cluster']}: {label} ({count(cluster['size'], 'usage')}, {cluster['share']:.0%})"
    lines = pd.DataFrame(_lines(cluster), columns=["kind", "text", "span"])
    lines["kind"] = lines["kind"].mask(lines["kind"].duplicated(), "")
    return Table(
        f"clusters-{slug(word)}-{cluster['cluster']}", caption, lines, _ENTRY, stub=0
    )


def _lines(
    cluster: Mapping[Any, Any],
) -> Iterator[tuple[str, str, tuple[int, int] | None]]:
    yield (
        "forms",
        ", ".join(f"{form} ({times:,})" for form, times in cluster["forms"]),
        None,
    )
    for kind in ("collocates", "patterns"):
        if cluster[kind]:
            yield (
                kind,
                ", ".join(
                    _counted(each, alone=cluster["share"] == 1)
                    for each in cluster[kind]
                ),
                None,
            )
    for example in cluster["examples"]:
        yield "examples", example.sentence, (example.start, example.end)
    if pd.notna(cluster["silhouette"]):
        border = f"{cluster['borderline']:,} of {cluster['size']:,} on a border (under {BORDER})"
        apart = f"silhouette {number(cluster['silhouette'], 2)}; nearest to {cluster['nearest']:.0f}; {border}"
        yield "separation", apart, None
    for example in sorted(cluster["in_between"], key=lambda each: each.second_cluster):
        kind = f"between {cluster['cluster']} and {example.second_cluster:.0f}"
        yield kind, example.sentence, (example.start, example.end)


def _counted(collocate: Collocate, *, alone: bool) -> str:
    counts = collocate.inside if alone else f"{collocate.inside}:{collocate.outside}"
    return f"{collocate.text} ({counts})"


def scores(frame: pd.DataFrame) -> Table:
    rates = [
        replace(column, header=column.key)
        for column in numbers(
            2, "precision", "recall", "f", "f_strict", "majority", "ari"
        )
    ]
    columns = [*text("lemma", "method"), *numbers(0, "n", "senses", "clusters"), *rates]
    notes = [
        "majority is the f of a single cluster. ari is the adjusted Rand index: 0 by chance, and at most 1."
    ]
    caption = "Agreement of the clusters with the sense tags, in percent."
    return Table("scores", caption, frame, columns, notes=notes, stub=2)


def confusions(frame: pd.DataFrame) -> list[Table]:
    tables = []
    for (lemma, method), cells in frame.groupby(["lemma", "method"], sort=False):
        wide = cells.pivot(
            index=["cluster", "given"], columns="sense", values="usages"
        ).fillna(0)
        columns = [Column(f"sense {sense}", str(sense), 0) for sense in wide]
        columns = [*numbers(0, "cluster"), *columns, Column("given", "given sense")]
        shown = wide.add_prefix("sense ").reset_index()
        tables.append(
            Table(
                "confusion",
                f"Clusters against senses: {lemma}, {method}.",
                cells,
                columns,
                shown,
            )
        )
    return tables
