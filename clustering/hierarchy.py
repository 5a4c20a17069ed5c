"""Agglomerative trees, and Ward's partitions with their silhouettes."""

from functools import cached_property

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from .arrays import Floats, Ints, read_only, relabel

MAX_TREE = 10_000  # usages; the distances between this many take 1.2 GB
LARGEST_K = 10


def k_range(n: int) -> range:
    """The numbers of clusters that are tried on n usages."""
    return range(2, min(n - 1, LARGEST_K) + 1)


def tree(distances: Floats, method: str) -> Floats:
    """SciPy's linkage matrix, from a square matrix of distances."""
    return np.asarray(linkage(squareform(distances, checks=False), method))


def cut(merges: Floats, k: int) -> Ints:
    """Cut a tree into k clusters. Only its first two columns are read."""
    # Merges can tie in height, so their order stands for their height.
    order = np.arange(len(merges))
    ordered = np.column_stack([merges[:, :2], order, np.zeros(len(merges))])
    return relabel(fcluster(ordered, k, "maxclust"))


def silhouette_widths(distances: Floats, labels: Ints) -> Floats:
    """(b - a) / max(a, b) for each usage, and 0 for a singleton (Rousseeuw 1987).

    a is the usage's mean distance to its own cluster, and b that to the nearest other.
    scikit-learn gives the same numbers, but its input checks make it 25 times slower.
    """
    usages = np.arange(len(labels))
    sizes = np.bincount(labels)
    sums = distances @ np.eye(len(sizes))[labels]
    within = sums[usages, labels] / np.maximum(sizes[labels] - 1, 1)
    sums[usages, labels] = np.inf
    nearest = (sums / sizes).min(axis=1)
    larger = np.maximum(within, nearest)
    defined = (larger > 0) & (sizes[labels] > 1)
    widths = np.zeros(len(labels))
    np.divide(nearest - within, larger, out=widths, where=defined)
    return widths


class Ward:
    """Ward's tree of some usages. Metrics share its cuts, so each is made once."""

    def __init__(self, distances: Floats) -> None:
        self._distances = distances
        self._cuts: dict[int, Ints] = {1: read_only(np.zeros(len(distances), int))}
        self._silhouettes: dict[int, float] = {}

    @cached_property
    def _merges(self) -> Floats:
        return tree(self._distances, "ward")

    def labels(self, k: int) -> Ints:
        if k not in self._cuts:
            self._cuts[k] = read_only(cut(self._merges, k))
        return self._cuts[k]

    def silhouette(self, k: int) -> float:
        if k not in self._silhouettes:
            widths = silhouette_widths(self._distances, self.labels(k))
            self._silhouettes[k] = float(widths.mean())
        return self._silhouettes[k]

    def best_labels(self) -> Ints:
        """The cut with the best silhouette; one cluster if there is nothing to part."""
        ks = k_range(len(self._distances)) if self._distances.any() else []
        return self.labels(max(ks, key=self.silhouette, default=1))
