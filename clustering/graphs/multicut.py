"""Correlation clustering with a proof: branch and cut on HiGHS.

Each edge has a variable, 1 where it is cut. The cuts come from a partition if no negative edge is cut
while a path of uncut positive edges joins its ends. There are too many such cycles to list, so the linear
programme starts with none, and shortest paths find those that its solution violates. Where the solution
is still fractional, the search branches on an edge. Every solution is also rounded to a partition, and the
search ends when no open branch can beat the best of those.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from math import ceil, inf

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from clusterability.clustering.arrays import Floats, Ints, by_size

from .signed_graph import SignedGraph

BUDGET = 30_000  # simplex iterations a lemma

_USUAL_EDGES = 2_000  # in a larger graph, each iteration counts for proportionally more
_LEAST_ITERATIONS = 20  # what a solve counts for, however few it takes
_VIOLATED = 1e-4
_HOP = (
    1e-8  # added to each edge's length, so that the path with the fewest edges is taken
)
_RESTARTS = 30
_HOT, _WARM = (
    1.5,
    0.6,
)  # in mean weights; the first melts clusters, the second only frays them
_SOURCES_AT_ONCE = 256

Fixed = tuple[
    tuple[int, int], ...
]  # the edges that a branch has decided, with their values


@dataclass(frozen=True)
class Solution:
    labels: Ints  # from 0, the largest cluster first
    loss: float
    bound: float  # no partition loses less

    @property
    def exact(self) -> bool:
        return self.bound == self.loss


def solve(graph: SignedGraph, budget: int = BUDGET) -> Solution:
    """The partition of least loss or, once `budget` simplex iterations are spent, the best one found."""
    graph = graph.without_zeros()
    best = graph.improved(np.arange(graph.n))
    if graph.loss(best) == 0:
        return Solution(by_size(best), 0.0, 0.0)
    size = max(1, len(graph.weight) / _USUAL_EDGES)
    best, bound = _branch_and_cut(graph, best, _Relaxation(graph, int(budget / size)))
    for seed in range(max(3, ceil(_RESTARTS / size))):
        if bound < graph.loss(best) - graph.slack:
            # A fresh start finds other clusters. In a large graph, refining the best ones gains more.
            start, hot = (best, _WARM) if seed % 3 else (np.arange(graph.n), _HOT)
            best = min(best, graph.annealed(start, hot, seed), key=graph.loss)
    loss = graph.loss(best)
    return Solution(by_size(best), loss, bound if bound < loss - graph.slack else loss)


def _branch_and_cut(
    graph: SignedGraph, best: Ints, relaxation: "_Relaxation"
) -> tuple[Ints, float]:
    """The best partition found, and the lowest bound of any branch left open."""
    # The branch with the lowest bound comes first, and of those the newest.
    branches: list[tuple[float, int, Fixed]] = [(0.0, 0, ())]
    newest = count(-1, -1)
    while (
        branches
        and branches[0][0] < graph.loss(best) - graph.slack
        and relaxation.budget > 0
    ):
        bound, _, fixed = heapq.heappop(branches)
        for value in relaxation.bounds(fixed):
            bound = max(bound, value)
            if bound < graph.loss(best):
                best = min(
                    best,
                    graph.improved(graph.components(relaxation.cut < 0.3)),
                    key=graph.loss,
                )
            if bound >= graph.loss(best) - graph.slack:
                break
        else:
            if relaxation.budget <= 0:
                heapq.heappush(branches, (bound, 0, fixed))
            else:
                for decision in relaxation.alternatives():
                    heapq.heappush(branches, (bound, next(newest), (*fixed, decision)))
    return best, branches[0][0] if branches else inf


class _Relaxation:
    """The linear programme, kept between solves so that each starts from the last one's basis."""

    def __init__(self, graph: SignedGraph, budget: int) -> None:
        import highspy

        size = len(graph.weight)
        self.budget, self.cut = budget, np.zeros(size)
        self._graph, self._step, self._all = (
            graph,
            _common_divisor(graph.weight),
            np.arange(size),
        )
        ends = zip(graph.first.tolist(), graph.second.tolist(), strict=True)
        self._edge = {frozenset(pair): edge for edge, pair in enumerate(ends)}
        self._highs = highspy.Highs()  # type: ignore[no-untyped-call]
        self._highs.silent()
        self._highs.addVars(size, np.zeros(size), np.ones(size))
        self._highs.changeColsCost(
            size, self._all, graph.weight / abs(graph.weight).max()
        )

    def bounds(self, fixed: Fixed) -> Iterator[float]:
        """Rising lower bounds for a branch, until `cut` violates no cycle or the budget is spent."""
        import highspy

        highs, weight = self._highs, self._graph.weight
        lower, upper = np.zeros(len(weight)), np.ones(len(weight))
        for edge, side in fixed:
            lower[edge] = upper[edge] = side
        highs.changeColsBounds(len(weight), self._all, lower, upper)
        while self.budget > 0:
            highs.setOptionValue(
                "simplex_iteration_limit", min(self.budget, highspy.kHighsIInf)
            )
            highs.run()
            self.budget -= max(
                highs.getInfo().simplex_iteration_count, _LEAST_ITERATIONS
            )
            if highs.getModelStatus() == highspy.HighsModelStatus.kInfeasible:
                yield inf
            if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
                self.budget = 0
                yield self._as_loss(self._dual_value(lower, upper))
                return
            self.cut = np.clip(highs.getSolution().col_value, 0, 1)
            yield self._as_loss(float(weight @ self.cut))
            cycles = list(self._violated_cycles())
            if not cycles:
                return
            self._add(cycles)

    def _as_loss(self, objective: float) -> float:
        weight = self._graph.weight
        value = objective - float(weight[weight < 0].sum())
        return self._step * ceil(value / self._step - 1e-4) if self._step else value

    def _dual_value(self, lower: Floats, upper: Floats) -> float:
        """A bound from an unfinished solve. Any prices on the cycles give one, if none is negative."""
        weight, rows = self._graph.weight, self._highs.getNumRow()
        prices = (
            np.nan_to_num(self._highs.getSolution().row_dual).clip(0)
            * abs(weight).max()
        )
        if not rows or len(prices) != rows:
            return float(np.minimum(weight * lower, weight * upper).sum())
        _, starts, edges, signs = self._highs.getRowsEntries(
            rows, np.arange(rows, dtype=np.int32)
        )
        reduced = weight - prices @ sparse.csr_array(
            (signs, edges, [*starts, len(edges)]), (rows, len(weight))
        )
        return float(np.minimum(reduced * lower, reduced * upper).sum())

    def alternatives(self) -> list[tuple[int, int]]:
        """Both values of the fractional edge with most at stake around it; none if `cut` is a partition."""
        graph, doubt = self._graph, np.minimum(self.cut, 1 - self.cut)
        around = graph.per_usage(doubt * abs(graph.weight))
        edge = int(
            np.argmax(doubt * np.minimum(around[graph.first], around[graph.second]))
        )
        return [(edge, 0), (edge, 1)] if doubt.max() > 1e-7 else []

    def _violated_cycles(self) -> Iterator[list[int]]:
        """Each negative edge that is cut more than some positive path between its ends, with that path."""
        graph, positive = self._graph, self._graph.weight > 0
        ends = graph.first[positive], graph.second[positive]
        lengths = sparse.csr_array(
            (self.cut[positive] + _HOP, ends), (graph.n, graph.n)
        )
        for start in range(0, graph.n, _SOURCES_AT_ONCE):
            sources = np.arange(start, min(start + _SOURCES_AT_ONCE, graph.n))
            distance, before = dijkstra(
                lengths, False, sources, return_predecessors=True, limit=1
            )
            edges = np.flatnonzero(~positive & np.isin(graph.first, sources))
            shortest = distance[graph.first[edges] - start, graph.second[edges]]
            for edge in edges[shortest < self.cut[edges] - _VIOLATED].tolist():
                cycle, path, usage = (
                    [edge],
                    before[graph.first[edge] - start],
                    int(graph.second[edge]),
                )
                while path[usage] >= 0:
                    cycle.append(self._edge[frozenset((usage, int(path[usage])))])
                    usage = int(path[usage])
                yield cycle

    def _add(self, cycles: list[list[int]]) -> None:
        highs, rows = self._highs, len(cycles)
        # Cycles that no longer bind slow every iteration. Any that is needed again will be found again.
        if highs.getNumRow() > len(self.cut):
            loose = np.flatnonzero(np.array(highs.getSolution().row_value) > 1e-3)
            highs.deleteRows(len(loose), loose)
        edges, starts = np.concatenate(cycles), np.cumsum([0, *map(len, cycles[:-1])])
        signs = np.sign(self._graph.weight[edges])
        highs.addRows(
            rows, np.zeros(rows), np.full(rows, inf), len(edges), starts, edges, signs
        )


def _common_divisor(weights: Floats) -> float:
    """What every loss is a multiple of, such as a half or a quarter; 0 if there is nothing so plain."""
    thousandths = np.round(weights * 1000)
    if abs(thousandths - weights * 1000).max() > 1e-9:
        return 0.0
    return float(np.gcd.reduce(thousandths.astype(int))) / 1000
