"""Exact k-means, by dynamic programming over subsets.

A cluster's loss is its summed squared pairwise distances over its size. The best loss of a set S in j
clusters is the least loss(T) + best(S - T, j - 1) over the clusters T that hold the last usage of S, so
one pass gives every k. Sets are bit masks.

Tied optima can be exponentially many and are never listed. Split and width are per-cluster quantities:
for each possible split, the same recursion keeps the least width among the tied choices.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from clusterability.clustering.arrays import Floats, Ints

MAX_EXACT = 16

# Rounding moves a loss by about 1e-15 of itself. Two different losses of whole counts differ by at
# least 1 / lcm(1..16), which is above this tolerance for any loss under a million.
_TIED = 1 + 1e-12
_NEVER = np.uint8(255)  # above the rank of any of the 120 distances


class ExactKMeans:
    """Optimal k-means of up to 16 points, from their squared distances, solved up to the largest k asked."""

    exact = True

    def __init__(self, squared: Floats) -> None:
        self._n = n = len(squared)
        self._cluster, self._rest, self._starts, self._state = _choices(n)
        self._levels, ranks = np.unique(squared, return_inverse=True)
        member = _members(n)
        self._cost = ((member @ squared) * member).sum(axis=1) / np.maximum(
            2 * member.sum(axis=1), 1
        )
        width, split = _widths_and_splits(ranks.reshape(n, n).astype(np.uint8))
        # The closest pair across a cut is an edge of the spanning tree: at most n - 1 splits exist.
        self._splits = np.unique(split[1:-1])
        self._allowed = np.where(split[:, None] >= self._splits, width[:, None], _NEVER)

        # States are the subsets of the first n - 1 usages and, last, the whole set.
        masks = np.append(np.arange(2 ** (n - 1)), 2**n - 1)
        self._best, self._narrowest = {1: self._cost[masks]}, self._allowed[masks]
        self._best[1][0] = np.inf
        self._widths: dict[int, NDArray[np.uint8]] = {}

    def _solve(self, largest: int) -> None:
        for k in range(len(self._best) + 1, largest + 1):
            total = self._cost.take(self._cluster) + self._best[k - 1].take(self._rest)
            best = np.minimum.reduceat(total, self._starts)
            tied = np.flatnonzero(
                total < np.nextafter(best * _TIED, np.inf).take(self._state)
            )
            states = self._state[tied]
            first = np.flatnonzero(np.append(True, states[1:] != states[:-1]))
            widths = np.maximum(
                self._allowed.take(self._cluster[tied], 0),
                self._narrowest.take(self._rest[tied], 0),
            )
            self._narrowest = np.full_like(self._narrowest, _NEVER)
            self._narrowest[states[first]] = np.minimum.reduceat(widths, first)
            self._best[k], self._widths[k] = best, self._narrowest[-1].copy()

    def loss(self, k: int) -> float:
        self._solve(k)
        return float(self._best[k][-1])

    def worst_pair_ratio(self, k: int) -> float:
        """The largest split / width among all optimal partitions. The loss must be above zero."""
        self._solve(k)
        reached = self._widths[k] != _NEVER
        return float(
            np.sqrt(
                self._levels[self._splits[reached]]
                / self._levels[self._widths[k][reached]]
            ).max()
        )

    def labels(self, k: int) -> Ints:
        """One optimal partition."""
        self._solve(k - 1)
        labels = np.zeros(self._n, dtype=int)
        state, ends = 2 ** (self._n - 1), np.append(self._starts[1:], len(self._rest))
        for left in range(k - 1, 0, -1):
            span = slice(self._starts[state], ends[state])
            choice = np.argmin(
                self._cost[self._cluster[span]] + self._best[left][self._rest[span]]
            )
            labels[_members(self._n)[self._cluster[span][choice]] > 0] = left
            state = self._rest[span][choice]
        return labels


@cache
def _members(n: int) -> Floats:
    return ((np.arange(2**n)[:, None] >> np.arange(n)) & 1).astype(float)


@cache
def _choices(n: int) -> tuple[Ints, Ints, Ints, Ints]:
    """Every (cluster, rest) choice, grouped by state; where each group starts; each choice's state."""
    kind: type[np.integer] = (
        np.uint16 if n > 12 else np.intp
    )  # small tables index faster wide, large ones compact
    cluster, rest = np.zeros(1, kind), np.zeros(1, kind)
    clusters, rests = [cluster], [rest]
    for usage in range(n - 1):
        bit = 1 << usage
        clusters.append(cluster | bit)
        rests.append(rest)
        if usage < n - 2:
            cluster, rest = (
                np.hstack([cluster, cluster | bit, cluster]),
                np.hstack([rest, rest, rest | bit]),
            )
    others = np.arange(2 ** (n - 1), dtype=kind)
    cluster, rest = (
        np.hstack([*clusters, (2**n - 1) ^ others]),
        np.hstack([*rests, others]),
    )
    state = np.minimum(cluster | rest, 2 ** (n - 1))
    order = np.argsort(state, kind="stable")
    state = state[order]
    return (
        cluster[order],
        rest[order],
        np.searchsorted(state, np.arange(2 ** (n - 1) + 1)),
        state,
    )


def _widths_and_splits(
    ranks: NDArray[np.uint8],
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Each subset's largest inner distance and smallest distance to the outside, as ranks."""
    n = len(ranks)
    far, near = np.zeros((n, 2**n), np.uint8), np.full((n, 2**n), _NEVER)
    for usage in range(n):
        size = 1 << usage
        np.maximum(far[:, :size], ranks[:, [usage]], out=far[:, size : 2 * size])
        np.minimum(near[:, :size], ranks[:, [usage]], out=near[:, size : 2 * size])
    inside = _members(n).T > 0
    return (far * inside).max(axis=0), np.where(inside, _NEVER, near).min(axis=0)
