"""Clustering context vectors by cosine, into a fixed or a chosen number of clusters."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from clusterability.clustering.arrays import Floats, Ints, Matrix, dense, relabel
from clusterability.clustering.hierarchy import LARGEST_K, cut, tree

from . import overlap
from .bisections import bisections, composites, criterion, kmeans, refine

LINKAGES = {"upgma": "average", "wpgma": "weighted", "ward": "ward"}
QUADRATIC = (*LINKAGES, "centroid")
ALGORITHMS = (*QUADRATIC, "kmeans", "bisections")
STOPPING_RULES = ("pk2", "pk3", "silhouette", "overlap")


def cluster(
    vectors: Matrix,
    algorithm: str,
    clusters: int | str,
    seed: int,
    *,
    blanks_apart: bool = True,
) -> Ints:
    """Clusters numbered from 0, largest first. `clusters` is an upper limit, or a stopping rule.

    All-zero vectors have no direction. With `blanks_apart` they form one cluster of their own, which counts
    toward the limit. Otherwise they are clustered with the rest, at a cosine of 0 with everything.
    """
    unit = normalize(vectors.astype(float))
    blank = ~has_direction(unit)
    apart = blank if blanks_apart else np.zeros_like(blank)
    labels = np.full(len(blank), -1)
    if not blank.all() and clusters != 1:
        distinct = _directions(unit[np.flatnonzero(~blank)]) + int(
            (blank & ~apart).sum()
        )
        unit = unit[np.flatnonzero(~apart)]
        if clusters == "overlap":
            # The first split looks only at how the usages differ, so what they share is taken out.
            centred = normalize(unit - unit.mean(axis=0))
            largest = min(overlap.START, distinct)
            labels[~apart] = overlap.merged(
                unit, _solver(centred, algorithm, largest, seed)(largest)
            )
        elif isinstance(clusters, str):
            largest = min(LARGEST_K + 1, distinct)
            labels[~apart] = _choose(
                unit, _solver(unit, algorithm, largest, seed), largest, clusters
            )
        else:
            largest = min(clusters - 1 if apart.any() else clusters, distinct)
            labels[~apart] = _solver(unit, algorithm, largest, seed)(largest)
    return by_size(labels)


def by_size(labels: Ints) -> Ints:
    labels = relabel(labels)
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]


def has_direction(vectors: Matrix) -> NDArray[np.bool_]:
    return np.asarray(abs(vectors).sum(axis=1) > 0).ravel()


def _directions(unit: Matrix) -> int:
    """How many different vectors there are: identical contexts are never split to make up the number."""
    probe = np.random.default_rng(0).normal(size=unit.shape[1])
    return int(1 + (np.diff(np.sort(unit @ probe)) > 1e-9).sum())


def _solver(
    unit: Matrix, algorithm: str, largest: int, seed: int
) -> Callable[[int], Ints]:
    if largest == 1:
        return lambda _: np.zeros(unit.shape[0], dtype=int)
    if algorithm == "kmeans":
        return lambda k: relabel(kmeans(unit, k, np.random.default_rng(seed)))
    if algorithm == "bisections":
        steps = list(bisections(unit, largest, np.random.default_rng(seed)))
        return lambda k: relabel(
            refine(unit, steps[min(k, len(steps)) - 1], min(k, len(steps)))
        )
    cosines = dense(unit @ unit.T)
    merges = (
        _centroid_tree(cosines)
        if algorithm == "centroid"
        else _linkage_tree(cosines, algorithm)
    )
    return lambda k: cut(merges, k)


def _linkage_tree(cosines: Floats, algorithm: str) -> Floats:
    distances = (
        np.subtract(1, cosines, out=cosines)
        .round(10, out=cosines)
        .clip(0, None, out=cosines)
    )
    return tree(
        np.sqrt(distances, out=distances) if algorithm == "ward" else distances,
        LINKAGES[algorithm],
    )


def _centroid_tree(dots: Floats) -> Floats:
    """Average link in vector space: merge the two clusters whose centroids have the highest cosine."""
    n = len(dots)
    names, sizes, alive, lengths = (
        np.arange(n),
        np.ones(n),
        np.ones(n, dtype=bool),
        np.ones(n),
    )
    partner, closeness, stale = (
        np.zeros(n, dtype=int),
        np.full(n, np.inf),
        np.ones(n, dtype=bool),
    )

    def look(i: int) -> Floats:
        cosines = np.where(alive, dots[i] / (lengths * lengths[i]), -np.inf)
        cosines[i] = -np.inf
        partner[i], closeness[i], stale[i] = cosines.argmax(), cosines.max(), False
        return cosines

    merges = []
    for step in range(n - 1):
        # A stale closeness is an upper bound, so it is looked at again only when it comes out on top.
        while stale[closeness.argmax()]:
            look(int(closeness.argmax()))
        a = int(closeness.argmax())
        b = partner[a]
        merges.append((names[a], names[b], step, sizes[a] + sizes[b]))
        row = dots[a] + dots[b]
        row[a] += row[b]
        dots[a] = dots[:, a] = row
        names[a], sizes[a], lengths[a] = (
            n + step,
            sizes[a] + sizes[b],
            np.sqrt(max(row[a], 1e-18)),
        )
        alive[b], closeness[b] = False, -np.inf
        stale |= (partner == a) | (partner == b)
        cosines = look(a)
        closer = cosines > closeness
        partner[closer], closeness[closer], stale[closer] = a, cosines[closer], False
    return np.array(merges, dtype=float)


def _choose(
    unit: Matrix, solve: Callable[[int], Ints], largest: int, rule: str
) -> Ints:
    partitions = {k: solve(k) for k in range(1, largest + 1)}
    if rule != "silhouette":
        return partitions[
            predicted_k(
                {k: criterion(unit, labels) for k, labels in partitions.items()}, rule
            )
        ]
    ks = [
        k
        for k, labels in partitions.items()
        if k <= LARGEST_K and 0 < labels.max() < len(labels) - 1
    ]
    return partitions[
        max(ks, key=lambda k: silhouettes(unit, partitions[k])[0].mean(), default=1)
    ]


def predicted_k(cr: Mapping[int, float], rule: str) -> int:
    """The k whose PK2 or PK3 is the smallest that is at least 1 and over a standard deviation from the mean.

    If no k stands out so, there is one cluster.
    """
    if rule == "pk2":
        scores = {k: cr[k] / cr[k - 1] for k in cr if k - 1 in cr and k <= LARGEST_K}
    else:
        scores = {
            k: 2 * cr[k] / (cr[k - 1] + cr[k + 1])
            for k in cr
            if k - 1 in cr and k + 1 in cr
        }
    values = list(scores.values())
    if len(values) < 2:
        return 1
    marked = [
        k
        for k, score in scores.items()
        if score >= 1 and abs(score - np.mean(values)) > np.std(values, ddof=1)
    ]
    return min(marked, key=scores.__getitem__, default=1)


def silhouettes(unit: Matrix, labels: Ints) -> tuple[Floats, Ints]:
    """Each usage's silhouette by cosine distance, and its second-best cluster. Needs two clusters.

    This takes linear time, because mean cosines follow from the clusters' sums.
    """
    sizes, rows = np.bincount(labels), np.arange(len(labels))
    totals = sizes - dense(unit @ composites(unit, labels, len(sizes)))
    within = totals[rows, labels] / np.maximum(sizes[labels] - 1, 1)
    totals[rows, labels] = np.inf
    means = (totals / sizes).round(12)
    between = means.min(axis=1)
    scores = (between - within) / np.maximum(np.maximum(within, between), 1e-12)
    return np.where(sizes[labels] > 1, scores, 0), means.argmin(axis=1)
