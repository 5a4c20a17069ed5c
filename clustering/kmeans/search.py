"""k-means by local search from several starts, for lemmas too large for the exact solver.

The search is Hartigan's: a usage moves if that lowers the loss once both centres have shifted. Lloyd's
asks only which centre is nearest, and in many dimensions that is nearly always the usage's own. Only
squared distances are needed, and all starts at every k are searched together, as rows of one array.
"""

from collections.abc import Sequence

import numpy as np

from clusterability.clustering.arrays import Floats, Ints, read_only
from clusterability.clustering.hierarchy import LARGEST_K, cut, k_range

MAX_SEARCHED = 1_000  # usages
STARTS = 2  # drawn by k-means++, besides Ward's partition

_LOWER = 1 - 1e-12  # a change must beat rounding error


class SearchedKMeans:
    """Solved for all the usual k when the first is asked, so that no result depends on which are asked."""

    exact = False

    def __init__(self, squared: Floats, ward: Floats, seed: int) -> None:
        self._squared, self._ward, self._seed = squared, ward, seed
        n = len(squared)
        self._found: dict[int, tuple[Ints, float]] = {
            1: (np.zeros(n, dtype=int), squared.sum() / (2 * n))
        }

    def labels(self, k: int) -> Ints:
        return self._solved(k)[0]

    def loss(self, k: int) -> float:
        return float(self._solved(k)[1])

    def worst_pair_ratio(self, k: int) -> float:
        together = self.labels(k)[:, None] == self.labels(k)
        return float(
            np.sqrt(self._squared[~together].min() / self._squared[together].max())
        )

    def _solved(self, k: int) -> tuple[Ints, float]:
        if k not in self._found:
            self._search(k_range(len(self._squared)) if k <= LARGEST_K else [k])
        return self._found[k]

    def _search(self, ks: Sequence[int]) -> None:
        random = np.random.default_rng(self._seed)
        starts = [cut(self._ward, k) for k in ks]
        for _ in range(STARTS):
            starts += _seeded(self._squared, ks, random)
        sizes = np.tile(ks, STARTS + 1)
        labels, losses = _descend(self._squared, np.array(starts), sizes)
        for k in ks:
            best = np.where(sizes == k, losses, np.inf).argmin()
            self._found[k] = read_only(labels[best]), losses[best]


def _seeded(
    squared: Floats, ks: Sequence[int], random: np.random.Generator
) -> list[Ints]:
    """Greedy k-means++: of a few usages drawn far from the centres so far, the best is the next centre."""
    nearest, labels, found = (
        squared[random.integers(len(squared))],
        np.zeros(len(squared), dtype=int),
        {},
    )
    for k in range(2, max(ks) + 1):
        totals = nearest.cumsum()
        drawn = squared[totals.searchsorted(random.random(3) * totals[-1])]
        centre = drawn[np.minimum(drawn, nearest).sum(axis=1).argmin()]
        labels, nearest = (
            np.where(centre < nearest, k - 1, labels),
            np.minimum(centre, nearest),
        )
        found[k] = labels
    return [found[k] for k in ks]


def _descend(squared: Floats, labels: Ints, ks: Ints) -> tuple[Ints, Floats]:
    """Improve each row of labels until no single move lowers its loss. Returns them, and the losses.

    Many usages move at once. Where that fails fewer are tried, and the best move alone never fails.
    """
    loss, gain, target = _moves(squared, labels, ks)
    at_once = np.full(len(ks), len(squared))
    while True:
        runs = np.flatnonzero((gain.max(axis=1) > 0) & (at_once > 0))
        if not len(runs):
            return labels, loss
        moving = gain[runs] > 0
        for row in np.flatnonzero(moving.sum(axis=1) > at_once[runs]):
            moving[
                row, np.argsort(-gain[runs[row]], kind="stable")[at_once[runs[row]] :]
            ] = False
        tried = np.where(moving, target[runs], labels[runs])
        new_loss, new_gain, new_target = _moves(squared, tried, ks[runs])
        better = new_loss < loss[runs] * _LOWER
        at_once[runs] = np.where(better, at_once[runs] + 1, moving.sum(axis=1) // 2)
        kept = runs[better]
        labels[kept], loss[kept] = tried[better], new_loss[better]
        gain[kept], target[kept] = new_gain[better], new_target[better]


def _moves(squared: Floats, labels: Ints, ks: Ints) -> tuple[Floats, Floats, Ints]:
    """Each row's loss (infinite with an empty cluster), and the gain and target of each usage's best move.

    A cluster's scatter is its squared distances, summed over pairs, over its size. A usage whose squared
    distances to the cluster sum to s adds (s - scatter) / (size + 1) by joining it.
    """
    (runs, n), width = labels.shape, int(ks.max())
    cluster = labels + width * np.arange(runs)[:, None]  # numbered through all the rows
    home = cluster * n + np.arange(
        n
    )  # each usage's cell in a table of clusters by usages
    member = np.zeros((runs * width, n))
    member.put(home, 1)
    sizes = np.bincount(cluster.ravel(), minlength=runs * width)
    sums = member @ squared
    own = sums.take(home)
    scatter = np.bincount(cluster.ravel(), own.ravel(), runs * width) / np.maximum(
        2 * sizes, 1
    )
    leaving = (own - scatter[cluster]) / np.maximum(sizes[cluster] - 1, 1)
    sums -= np.where(sizes > 0, scatter, -np.inf)[:, None]
    sums /= sizes[:, None] + 1.0
    sums.put(home, np.inf)
    joining = sums.reshape(runs, width, n)
    whole = np.count_nonzero(sizes.reshape(runs, width), axis=1) == ks
    loss = np.where(whole, scatter.reshape(runs, width).sum(axis=1), np.inf)
    return loss, leaving - joining.min(axis=1), joining.argmin(axis=1)
