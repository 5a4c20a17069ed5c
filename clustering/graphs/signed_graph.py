"""A graph of rated pairs, the loss of a partition of it, and local search for a good one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from clusterability.clustering.arrays import Floats, Ints, Mask, relabel

_SWEEPS = 100
_COLD = 0.1  # the last temperature of annealing, in mean weights


@dataclass(frozen=True)
class SignedGraph:
    """An edge joins two of n usages. A positive weight says that they belong together, a negative apart."""

    n: int
    first: Ints
    second: Ints
    weight: Floats

    def conflicts(self, labels: Ints) -> Mask:
        """The positive edges between clusters, and the negative ones within."""
        return np.where(
            labels[self.first] == labels[self.second], self.weight < 0, self.weight > 0
        )

    def loss(self, labels: Ints) -> float:
        return float(abs(self.weight[self.conflicts(labels)]).sum())

    def per_usage(self, values: Floats) -> Floats:
        """The sum of the values of each usage's edges."""
        return np.bincount(
            np.append(self.first, self.second), np.tile(values, 2), self.n
        ).astype(float)

    def usage_conflict(self, labels: Ints) -> Floats:
        """The share of each usage's weight that is in conflict. Each must have some weight."""
        return self.per_usage(
            abs(self.weight) * self.conflicts(labels)
        ) / self.per_usage(abs(self.weight))

    def without_zeros(self) -> "SignedGraph":
        kept = self.weight != 0
        return SignedGraph(
            self.n, self.first[kept], self.second[kept], self.weight[kept]
        )

    def components(self, joining: Mask) -> Ints:
        """The clusters that the positive ones among these edges connect."""
        kept = joining & (self.weight > 0)
        links = sparse.csr_array(
            (self.weight[kept], (self.first[kept], self.second[kept])), (self.n, self.n)
        )
        return relabel(connected_components(links, directed=False)[1])

    @property
    def pieces(self) -> int:
        """The number of parts that no edge of either sign joins."""
        links = SignedGraph(self.n, self.first, self.second, abs(self.weight))
        return len(set(links.components(self.weight != 0)))

    @cached_property
    def slack(self) -> float:
        """Sums of weights that differ by less than this are equal."""
        return 1e-9 * float(abs(self.weight).max(initial=0))

    @cached_property
    def _neighbours(self) -> list[list[tuple[int, float]]]:
        neighbours: list[list[tuple[int, float]]] = [[] for _ in range(self.n)]
        for a, b, weight in zip(
            self.first.tolist(), self.second.tolist(), self.weight.tolist(), strict=True
        ):
            neighbours[a].append((b, weight))
            neighbours[b].append((a, weight))
        return neighbours

    def improved(self, labels: Ints) -> Ints:
        """A partition at least as good, which no move of one usage and no merger of two clusters improves.

        Each cluster is connected by positive edges, and no two that share one could merge at no cost.
        """
        while True:
            moved = self._after_moves(labels)
            labels = self._after_mergers(
                self.components(moved[self.first] == moved[self.second])
            )
            if (labels == relabel(moved)).all():
                return labels

    def annealed(self, start: Ints, hot: float, seed: int) -> Ints:
        """A partition from simulated annealing, in which each usage in turn draws its cluster."""
        random, labels = np.random.default_rng(seed), start.tolist()
        for temperature in np.geomspace(hot, _COLD, _SWEEPS) * abs(self.weight).mean():
            # The largest of values with Gumbel noise is a draw from their Boltzmann distribution.
            noise = random.gumbel(
                scale=temperature, size=2 * (len(self.weight) + self.n)
            )
            self._sweep(labels, iter(noise.tolist()))
        return self.improved(np.array(labels))

    def _after_moves(self, start: Ints) -> Ints:
        labels: list[int] = start.tolist()
        while self._sweep(labels, repeat(0.0)):
            pass
        return np.array(labels)

    def _sweep(self, labels: list[int], noise: Iterator[float]) -> bool:
        """Move each usage to the cluster that pulls it most, or to a new one. Returns whether any moved."""
        new, moved = max(labels) + 1, False
        for usage, neighbours in enumerate(self._neighbours):
            pull = {labels[usage]: self.slack, new: 0.0}
            for other, weight in neighbours:
                pull[labels[other]] = pull.get(labels[other], 0.0) + weight
            _, best = max(
                (strength + next(noise), label) for label, strength in pull.items()
            )
            if best != labels[usage]:
                labels[usage], new, moved = best, max(new, best + 1), True
        return moved

    def _after_mergers(self, labels: Ints) -> Ints:
        """Merge clusters, best pair first, while two with a positive edge between them lose nothing."""
        while True:
            a, b = labels[self.first], labels[self.second]
            pairs, pair = np.unique(
                np.minimum(a, b) * self.n + np.maximum(a, b), return_inverse=True
            )
            gain = np.bincount(pair, self.weight)
            linked = np.bincount(pair, (self.weight > 0) & (a != b)) > 0
            candidates = np.flatnonzero(linked & (gain >= -self.slack))
            if not len(candidates):
                return relabel(labels)
            merged, taken = np.arange(self.n), set[int]()
            for code in pairs[
                candidates[np.argsort(-gain[candidates], kind="stable")]
            ].tolist():
                if taken.isdisjoint(ends := divmod(code, self.n)):
                    merged[ends[1]] = ends[0]
                    taken.update(ends)
            labels = merged[labels]
