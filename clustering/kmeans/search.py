"""k-means by local search from several starts, for lemmas too large to solve exactly.

The search is Hartigan's: a usage moves if that lowers the loss once both centres have
shifted. Lloyd's asks only which centre is nearest, and in many dimensions that is
nearly always the usage's own: scikit-learn's KMeans left 1.3% more loss and took 17
times as long. All starts at every k are searched together, as rows of one array.
"""

from collections.abc import Sequence

import numpy as np

from clusterability.clustering.arrays import Floats, Ints, read_only
from clusterability.clustering.hierarchy import LARGEST_K, Ward, k_range

MAX_SEARCHED = 1_000  # usages
STARTS = 2  # drawn by k-means++, besides Ward's partition

_LOWER = 1 - 1e-12  # a change must beat rounding error


class SearchedKMeans:
    """All the usual k are solved at once, so no result depends on which are asked."""

    exact = False

    def __init__(self, squared: Floats, ward: Ward, seed: int) -> None:
        n = len(squared)
        self._squared = squared
        self._ward = ward
        self._seed = seed
        self._labels: dict[int, Ints] = {1: np.zeros(n, dtype=int)}
        self._losses = {1: float(squared.sum() / (2 * n))}

    def labels(self, k: int) -> Ints:
        self._solve(k)
        return self._labels[k]

    def loss(self, k: int) -> float:
        self._solve(k)
        return self._losses[k]

    def worst_pair_ratio(self, k: int) -> float:
        together = self.labels(k)[:, None] == self.labels(k)
        squared_split = self._squared[~together].min()
        squared_width = self._squared[together].max()
        return float(np.sqrt(squared_split / squared_width))

    def _solve(self, asked: int) -> None:
        if asked in self._labels:
            return
        ks = k_range(len(self._squared)) if asked <= LARGEST_K else [asked]
        random = np.random.default_rng(self._seed)
        starts = [self._ward.labels(k) for k in ks]
        for _ in range(STARTS):
            starts += _plus_plus_starts(self._squared, ks, random)
        k_of_run = np.tile(ks, STARTS + 1)
        labels, losses = _descend(self._squared, np.array(starts), k_of_run)
        for k in ks:
            best = np.where(k_of_run == k, losses, np.inf).argmin()
            self._labels[k] = read_only(labels[best])
            self._losses[k] = float(losses[best])


def _plus_plus_starts(
    squared: Floats, ks: Sequence[int], random: np.random.Generator
) -> list[Ints]:
    """Greedy k-means++: the next centre is the best of three usages drawn far away."""
    to_nearest = squared[random.integers(len(squared))]
    labels = {1: np.zeros(len(squared), dtype=int)}
    for k in range(2, max(ks) + 1):
        cumulative = to_nearest.cumsum()
        drawn = cumulative.searchsorted(random.random(3) * cumulative[-1])
        losses = np.minimum(squared[drawn], to_nearest).sum(axis=1)
        to_centre = squared[drawn[losses.argmin()]]
        labels[k] = np.where(to_centre < to_nearest, k - 1, labels[k - 1])
        to_nearest = np.minimum(to_centre, to_nearest)
    return [labels[k] for k in ks]


def _descend(squared: Floats, labels: Ints, ks: Ints) -> tuple[Ints, Floats]:
    """Improve each row of labels until no single move lowers its loss.

    Many usages move at once. Where that fails fewer are tried, and the best move alone
    never fails.
    """
    loss, gain, target = _best_moves(squared, labels, ks)
    at_once = np.full(len(ks), len(squared))
    while True:
        runs = np.flatnonzero((gain.max(axis=1) > 0) & (at_once > 0))
        if not len(runs):
            return labels, loss
        moving = gain[runs] > 0
        for row in np.flatnonzero(moving.sum(axis=1) > at_once[runs]):
            best_first = np.argsort(-gain[runs[row]], kind="stable")
            moving[row, best_first[at_once[runs[row]] :]] = False
        tried = np.where(moving, target[runs], labels[runs])
        new_loss, new_gain, new_target = _best_moves(squared, tried, ks[runs])
        better = new_loss < loss[runs] * _LOWER
        at_once[runs] = np.where(better, at_once[runs] + 1, moving.sum(axis=1) // 2)
        improved = runs[better]
        labels[improved] = tried[better]
        loss[improved] = new_loss[better]
        gain[improved] = new_gain[better]
        target[improved] = new_target[better]


def _best_moves(squared: Floats, labels: Ints, ks: Ints) -> tuple[Floats, Floats, Ints]:
    """Each row's loss, and the gain and the target of each usage's best move.

    A cluster's scatter is its squared distances, summed over pairs, over its size. A
    usage whose squared distances to the cluster sum to s adds
    (s - scatter) / (size + 1) by joining it. An empty cluster makes the loss infinite.
    """
    n_runs, n = labels.shape
    largest_k = int(ks.max())
    n_clusters = n_runs * largest_k
    # Clusters are numbered through all rows, in a table of clusters by usages.
    cluster = labels + largest_k * np.arange(n_runs)[:, None]
    home_cell = cluster * n + np.arange(n)
    member = np.zeros((n_clusters, n))
    member.put(home_cell, 1)
    sizes = np.bincount(cluster.ravel(), minlength=n_clusters)
    sums = member @ squared

    to_home = sums.take(home_cell)
    pair_sums = np.bincount(cluster.ravel(), to_home.ravel(), n_clusters)
    scatter = pair_sums / np.maximum(2 * sizes, 1)
    leaving = (to_home - scatter[cluster]) / np.maximum(sizes[cluster] - 1, 1)
    sums -= np.where(sizes > 0, scatter, -np.inf)[:, None]
    sums /= sizes[:, None] + 1.0
    sums.put(home_cell, np.inf)
    joining = sums.reshape(n_runs, largest_k, n)

    none_empty = np.count_nonzero(sizes.reshape(n_runs, -1), axis=1) == ks
    loss = np.where(none_empty, scatter.reshape(n_runs, -1).sum(axis=1), np.inf)
    return loss, leaving - joining.min(axis=1), joining.argmin(axis=1)
