"""Agglomerative trees: cutting them, and Ward's partitions with their silhouettes."""

from collections.abc import Iterable

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from .arrays import Floats, Ints, relabel

MAX_TREE = 10_000  # usages; the distances between this many take 1.2 GB
LARGEST_K = 10


def k_range(n: int) -> range:
    return range(2, min(n - 1, LARGEST_K) + 1)


def tree(distances: Floats, method: str) -> Floats:
    return np.asarray(linkage(squareform(distances, checks=False), method))


def cut(merges: Floats, k: int) -> Ints:
    """Exactly k clusters, even where merges tie in height."""
    # SciPy's `fcluster` checks the whole tree at every call, which takes ten times as long as this.
    n = len(merges) + 1
    parent, made = np.arange(2 * n - 1), np.arange(max(n - k, 0))
    parent[merges[made, :2].astype(int)] = n + made[:, None]
    for _ in range(n.bit_length()):
        parent = parent[parent]
    return relabel(parent[:n])


def silhouette_widths(distances: Floats, labels: Ints) -> Floats:
    """How much nearer each usage is to its own cluster than to the next: -1 to 1, and 0 for a singleton.

    scikit-learn's gives the same numbers, but its input checks take twenty times as long as the sums.
    """
    rows, sizes = np.arange(len(labels)), np.bincount(labels)
    sums = distances @ np.eye(len(sizes))[labels]
    own = sums[rows, labels] / np.maximum(sizes[labels] - 1, 1)
    sums[rows, labels] = np.inf
    nearest = (sums / sizes).min(axis=1)
    larger = np.maximum(own, nearest)
    widths = np.zeros(len(rows))
    np.divide(
        nearest - own, larger, out=widths, where=(larger > 0) & (sizes[labels] > 1)
    )
    return widths


def ward_silhouettes(distances: Floats, ks: Iterable[int]) -> dict[int, float]:
    merges = tree(distances, "ward")
    return {k: float(silhouette_widths(distances, cut(merges, k)).mean()) for k in ks}
