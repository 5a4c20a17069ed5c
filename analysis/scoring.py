"""Scoring discovered clusters against sense tags, as Purandare and Pedersen (2004) do."""

from collections.abc import Hashable, Iterator
from math import nan

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import linear_sum_assignment
from scipy.special import comb

from clusterability.analysis.correlations.ranks import Array
from clusterability.data.errors import ClusterabilityError, count, warn
from clusterability.data.tables.frames import require_columns

SMALLEST_PERCENT = 2
COLUMNS = [
    "lemma",
    "method",
    "n",
    "senses",
    "precision",
    "recall",
    "f",
    "f_strict",
    "majority",
    "ari",
    "clusters",
]


def _tagged(
    clusters: pd.DataFrame, senses: pd.DataFrame
) -> Iterator[tuple[tuple[Hashable, ...], pd.DataFrame]]:
    """Each lemma and method's usages, with the most frequent of each usage's tags."""
    clusters = require_columns(
        clusters, ["lemma", "instance", "method"], "The clusters table", "cluster"
    )
    tags = require_columns(senses, ["lemma", "instance", "sense"], "The senses table")
    tags = tags[["lemma", "instance", "sense"]].drop_duplicates()
    tags["times"] = tags.groupby(["lemma", "sense"])["sense"].transform("size")
    tags = tags.sort_values(
        ["times", "sense"], ascending=[False, True]
    ).drop_duplicates(["lemma", "instance"])
    rows = clusters[["lemma", "instance", "method", "cluster"]].merge(
        tags, on=["lemma", "instance"], how="left"
    )
    if rows["sense"].isna().all():
        raise ClusterabilityError(
            "No clustered usage has a sense tag, so there is nothing to score."
        )
    if untagged := len(
        rows[rows["sense"].isna()].drop_duplicates(["lemma", "instance"])
    ):
        warn(f"The scores leave out {count(untagged, 'usage')} with no sense tag.")
    yield from rows.dropna(subset="sense").groupby(["lemma", "method"], sort=False)


def _cells(rows: pd.DataFrame) -> pd.DataFrame:
    """The usages of each cluster (rows) and sense (columns)."""
    return rows.groupby(["cluster", "sense"]).size().unstack(fill_value=0)


def _adjusted_rand(cells: Array) -> float:
    both, in_cluster, in_sense, pairs = (
        float(comb(sizes, 2).sum())
        for sizes in (cells, cells.sum(axis=1), cells.sum(axis=0), cells.sum())
    )
    expected = in_cluster * in_sense / max(pairs, 1)
    most = (in_cluster + in_sense) / 2
    return (both - expected) / (most - expected) if most - expected > 1e-9 else nan


def _assign(rows: pd.DataFrame) -> tuple[dict[int, str], Array]:
    """The one-to-one senses of clusters that give the most hits; and which usages are in kept clusters."""
    kept = 100 * rows["cluster"].map(
        rows["cluster"].value_counts()
    ) >= SMALLEST_PERCENT * len(rows)
    table = _cells(rows[kept])
    hits = table.to_numpy()
    # Among equal hits take the smaller clusters, and give no sense without a hit, so numbering cannot matter.
    worth = np.where(
        hits > 0, hits * (len(rows) + 1) - hits.sum(axis=1, keepdims=True), 0
    )
    pairs = zip(*linear_sum_assignment(worth, maximize=True), strict=True)
    return {
        table.index[i]: table.columns[j] for i, j in pairs if hits[i, j]
    }, kept.to_numpy()


def score(
    clusters: pd.DataFrame, senses: pd.DataFrame, *, test: bool = False
) -> pd.DataFrame:
    """Score `clustering.discriminate`'s clusters against `data.read_senses`' tags, in percent.

    Clusters under 2% of a lemma's `n` usages are discarded, and the rest get one sense each. `recall` is
    hits over all usages. `precision` is hits over the usages in clusters that got a sense, and gives `f`;
    `f_strict` counts all kept clusters instead. `majority` is the score of a single cluster, and an `f`
    below it found little. `ari` is the adjusted Rand index of all the `clusters`, not in percent: 0 by chance
    and for a single cluster, 1 for the tags' own partition, and missing where both are trivial. `test` adds
    `p_value`: a one-sided paired t test of each usage's correctness against the majority sense's.

    >>> sizes = {(0, "a"): 40, (0, "b"): 5, (1, "a"): 5, (1, "b"): 20, (2, "a"): 18, (2, "b"): 10}
    >>> cells = [cell for cell, size in sizes.items() for _ in range(size)] + [(3, "a"), (4, "b")]
    >>> rows = pd.DataFrame(cells, columns=["cluster", "sense"])
    >>> rows = rows.assign(lemma="word", method="mine", instance=range(100))
    >>> score(rows, rows)[["f", "f_strict", "majority"]].round(2).values.tolist()
    [[70.59, 60.61, 64.0]]
    """
    scores = []
    for key, rows in _tagged(clusters, senses):
        given, kept = _assign(rows)
        right = (rows["cluster"].map(given) == rows["sense"]).to_numpy(
            dtype=bool, na_value=False
        )
        common = (rows["sense"] == rows["sense"].mode()[0]).to_numpy()
        n, hits, labelled = (
            len(rows),
            100 * right.sum(),
            rows["cluster"].isin(given).sum(),
        )
        rates = (
            hits / labelled if labelled else nan,
            hits / n,
            2 * hits / (labelled + n),
            2 * hits / (kept.sum() + n),
        )
        gain = right.astype(int) - common
        p_value = (
            stats.ttest_1samp(gain, 0, alternative="greater").pvalue
            if np.ptp(gain)
            else nan
        )
        cells = _cells(rows).to_numpy()
        found, senses_seen = cells.shape
        scores.append(
            (
                *key,
                n,
                senses_seen,
                *rates,
                100 * common.mean(),
                _adjusted_rand(cells),
                found,
                p_value,
            )
        )
    table = pd.DataFrame(scores, columns=[*COLUMNS, "p_value"])
    return table if test else table[COLUMNS]


def confusion(clusters: pd.DataFrame, senses: pd.DataFrame) -> pd.DataFrame:
    """The `usages` per `lemma`, `method`, `cluster` and `sense`, and the sense `given` to the cluster."""
    cells = []
    for key, rows in _tagged(clusters, senses):
        given = _assign(rows)[0]
        sizes = rows.groupby(["cluster", "sense"]).size().reset_index().to_numpy(object)
        cells += [
            (*key, cluster, sense, size, given.get(cluster, ""))
            for cluster, sense, size in sizes
        ]
    return pd.DataFrame(
        cells, columns=["lemma", "method", "cluster", "sense", "usages", "given"]
    )


def scores_as_gold(scores: pd.DataFrame) -> pd.DataFrame:
    """A gold table with `f_METHOD` for each method, and `gain_METHOD`: its lead over the majority sense."""
    wide = scores.assign(gain=scores["f"] - scores["majority"]).pivot(
        index="lemma", columns="method", values=["f", "gain"]
    )
    return wide.set_axis(
        [f"{pair[0]}_{pair[1]}" for pair in wide.columns], axis=1
    ).reset_index()
