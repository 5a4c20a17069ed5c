"""The exact solver against listing every partition, in exact arithmetic."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

from clusterability import clustering
from clusterability.clustering.kmeans.exact import ExactKMeans


def partitions(items):
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [[items[0]], *rest]
        for index in range(len(rest)):
            yield [*rest[:index], [items[0], *rest[index]], *rest[index + 1 :]]


def loss(points, clusters):
    parts = (points[cluster] for cluster in clusters)
    return sum(
        int((x**2).sum()) - Fraction(int((x.sum(axis=0) ** 2).sum()), len(x))
        for x in parts
    )


def worst_pair_ratio(points, clusters):
    home = {usage: index for index, cluster in enumerate(clusters) for usage in cluster}
    pairs = [
        (home[a] == home[b], np.linalg.norm(points[a] - points[b]))
        for a, b in combinations(home, 2)
    ]
    return min(d for same, d in pairs if not same) / max(d for same, d in pairs if same)


@pytest.mark.parametrize(
    "seed",
    [*range(12), *(pytest.param(n, marks=pytest.mark.slow) for n in range(12, 60))],
)
def test_agrees_with_brute_force(seed):
    random = np.random.default_rng(seed)
    n = int(random.integers(3, 9))
    # Few small counts make ties and duplicates common.
    points = random.integers(0, random.integers(2, 5), size=(n, random.integers(1, 5)))
    solver = ExactKMeans(squareform(pdist(points, "sqeuclidean")))
    every = [
        (loss(points, clusters), clusters) for clusters in partitions(list(range(n)))
    ]
    for k in range(1, n):
        best = min(value for value, clusters in every if len(clusters) == k)
        assert solver.loss(k) == pytest.approx(float(best), abs=1e-12)
        labels = solver.labels(k)
        assert (
            loss(points, [np.flatnonzero(labels == label) for label in range(k)])
            == best
        )
        if k > 1 and best:
            tied = [
                clusters
                for value, clusters in every
                if len(clusters) == k and value == best
            ]
            assert solver.worst_pair_ratio(k) == pytest.approx(
                max(worst_pair_ratio(points, c) for c in tied)
            )


@pytest.mark.slow
def test_sixteen_usages_that_share_nothing_tie_in_every_partition():
    table = clustering.measure(
        {
            "S": pd.DataFrame(
                {
                    "lemma": "x",
                    "instance": range(16),
                    "substitute": list("abcdefghijklmnop"),
                }
            )
        }
    )
    values = table[~table.selected].pivot(index="k", columns="metric", values="value")
    k = values.index.to_numpy()
    assert k.tolist() == list(range(2, 11))
    assert table.exact.all()
    # Any k clusters of 16 orthogonal unit vectors lose 16 - k.
    np.testing.assert_allclose(
        values[["SEP", "VR", "WPR"]].T, [(16 - k) / (17 - k), (k - 1) / (16 - k), k / k]
    )


def test_seventeen_usages_are_not_called_exact():
    frame = pd.DataFrame(
        {
            "lemma": "x",
            "instance": range(17),
            "substitute": list("ab") * 8 + ["c"],
            "count": range(1, 18),
        }
    )
    table = clustering.measure({"S": frame}).dropna(subset="value")
    assert table.groupby("metric").exact.any().to_dict() == {
        "VR": False,
        "SEP": False,
        "WPR": False,
        "ncs": True,
    }
