"""Exact k-means, by dynamic programming over subsets.

A cluster's loss is its summed squared pairwise distances over its size. The best loss
of a set S in j clusters is the least loss(T) + best(S - T, j - 1) over the clusters T
that hold the last usage of S, so one pass gives every k. Sets are bit masks.

Tied optima can be exponentially many and are never listed. Split and width are
per-cluster quantities: for each possible split, the same recursion keeps the least
width among the tied choices.

scikit-learn's KMeans misses about one optimum in a hundred even with 100 restarts.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from clusterability.clustering.arrays import Floats, Ints

MAX_EXACT = 16

# Rounding moves a loss by about 1e-15 of itself. Two different losses of whole counts
# differ by at least 1 / lcm(1..16), which is more than this for a loss under a million.
_TIED = 1 + 1e-12
_NEVER = np.uint8(255)  # above the rank of any of the 120 distances

Ranks = NDArray[np.uint8]


class ExactKMeans:
    """Optimal k-means of up to 16 points, from their squared distances."""

    exact = True

    def __init__(self, squared: Floats) -> None:
        self._n = n = len(squared)
        self._cluster, self._rest, self._starts, self._state = _choices(n)
        member = _members(n)
        pair_sums = ((member @ squared) * member).sum(axis=1)
        self._cost = pair_sums / np.maximum(2 * member.sum(axis=1), 1)

        self._levels, ranks = np.unique(squared, return_inverse=True)
        width, split = _widths_and_splits(ranks.reshape(n, n).astype(np.uint8))
        # The closest pair across a cut is on the spanning tree, so splits are few.
        self._splits = np.unique(split[1:-1])
        self._allowed = np.where(split[:, None] >= self._splits, width[:, None], _NEVER)

        # States are the subsets of the first n - 1 usages and, last, the whole set.
        states = np.append(np.arange(2 ** (n - 1)), 2**n - 1)
        self._best = {1: self._cost[states]}
        self._best[1][0] = np.inf
        self._narrowest = self._allowed[states]
        self._widths: dict[int, Ranks] = {}

    def _solve(self, largest_k: int) -> None:
        for k in range(len(self._best) + 1, largest_k + 1):
            total = self._cost.take(self._cluster) + self._best[k - 1].take(self._rest)
            self._best[k] = np.minimum.reduceat(total, self._starts)

            ceiling = np.nextafter(self._best[k] * _TIED, np.inf)
            tied = np.flatnonzero(total < ceiling.take(self._state))
            states = self._state[tied]
            first = np.flatnonzero(np.append(True, states[1:] != states[:-1]))
            widths = np.maximum(
                self._allowed.take(self._cluster[tied], 0),
                self._narrowest.take(self._rest[tied], 0),
            )
            self._narrowest = np.full_like(self._narrowest, _NEVER)
            self._narrowest[states[first]] = np.minimum.reduceat(widths, first)
            self._widths[k] = self._narrowest[-1].copy()

    def loss(self, k: int) -> float:
        self._solve(k)
        return float(self._best[k][-1])

    def worst_pair_ratio(self, k: int) -> float:
        """The largest split / width of any optimal partition, whose loss is above 0."""
        self._solve(k)
        possible = self._widths[k] != _NEVER
        squared_splits = self._levels[self._splits[possible]]
        squared_widths = self._levels[self._widths[k][possible]]
        return float(np.sqrt(squared_splits / squared_widths).max())

    def labels(self, k: int) -> Ints:
        """One optimal partition."""
        self._solve(k - 1)
        labels = np.zeros(self._n, dtype=int)
        ends = np.append(self._starts[1:], len(self._rest))
        state = 2 ** (self._n - 1)
        for label in range(k - 1, 0, -1):
            choices = slice(self._starts[state], ends[state])
            clusters = self._cluster[choices]
            rests = self._rest[choices]
            best = np.argmin(self._cost[clusters] + self._best[label][rests])
            labels[_members(self._n)[clusters[best]] > 0] = label
            state = rests[best]
        return labels


@cache
def _members(n: int) -> Floats:
    """A row per subset of n usages, with 1 for its members."""
    return ((np.arange(2**n)[:, None] >> np.arange(n)) & 1).astype(float)


@cache
def _choices(n: int) -> tuple[Ints, Ints, Ints, Ints]:
    """Every cluster and rest, by state; where each state starts; and their states."""
    # Small tables index faster with wide integers, and large ones with narrow.
    dtype: type[np.integer] = np.uint16 if n > 12 else np.intp
    cluster = rest = np.zeros(1, dtype)
    clusters = [cluster]
    rests = [rest]
    for usage in range(n - 1):
        bit = 1 << usage
        clusters.append(cluster | bit)
        rests.append(rest)
        if usage < n - 2:
            cluster = np.hstack([cluster, cluster | bit, cluster])
            rest = np.hstack([rest, rest, rest | bit])
    others = np.arange(2 ** (n - 1), dtype=dtype)
    cluster = np.hstack([*clusters, (2**n - 1) ^ others])
    rest = np.hstack([*rests, others])
    state = np.minimum(cluster | rest, 2 ** (n - 1))
    order = np.argsort(state, kind="stable")
    starts = np.searchsorted(state[order], np.arange(2 ** (n - 1) + 1))
    return cluster[order], rest[order], starts, state[order]


def _widths_and_splits(ranks: Ranks) -> tuple[Ranks, Ranks]:
    """Each subset's largest inner distance, and its smallest to the outside."""
    n = len(ranks)
    far = np.zeros((n, 2**n), np.uint8)
    near = np.full((n, 2**n), _NEVER)
    for usage in range(n):
        size = 1 << usage
        np.maximum(far[:, :size], ranks[:, [usage]], out=far[:, size : 2 * size])
        np.minimum(near[:, :size], ranks[:, [usage]], out=near[:, size : 2 * size])
    inside = _members(n).T > 0
    return (far * inside).max(axis=0), np.where(inside, _NEVER, near).min(axis=0)
