"""Agglomerative trees: cutting them, and Ward's partitions with their silhouettes."""

from collections.abc import Iterable

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn import config_context
from sklearn.metrics import silhouette_score

from .arrays import Floats, Ints, relabel

MAX_TREE = 10_000  # usages; the distances between this many take 1.2 GB
LARGEST_K = 10


def k_range(n: int) -> range:
    return range(2, min(n - 1, LARGEST_K) + 1)


def tree(distances: Floats, method: str) -> Floats:
    return np.asarray(linkage(squareform(distances, checks=False), method))


def cut(merges: Floats, k: int) -> Ints:
    """Exactly k clusters, even where merges tie in height."""
    if k > len(merges):
        return np.arange(len(merges) + 1)
    return relabel(fcluster(merges, k, "maxclust_monocrit", monocrit=np.arange(len(merges), dtype=float)))


def silhouette(distances: Floats, labels: Ints) -> float:
    with config_context(assume_finite=True, skip_parameter_validation=True):
        return float(silhouette_score(distances, labels, metric="precomputed"))


def ward_silhouettes(distances: Floats, ks: Iterable[int]) -> dict[int, float]:
    merges = tree(distances, "ward")
    return {k: silhouette(distances, cut(merges, k)) for k in ks}
