"""Correlation clustering with a proof: branch and cut on HiGHS.

Each edge has a variable, 1 where it is cut. The cuts come from a partition if no
negative edge is cut while a path of uncut positive edges joins its ends. There are too
many such cycles to list, so the linear programme starts with none, and shortest paths
find those that its solution violates. Where the solution is still fractional, the
search branches on an edge. Every solution is also rounded to a partition, and the
search ends when no open branch can beat the best of those.

`scipy.optimize.milp` cannot add cycles to a solved programme. Of 16 lemmas it proved 8,
and this search 15.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace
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
_HOP = 1e-8  # added to each edge's length, so that paths have the fewest edges
_RESTARTS = 30
_HOT = 1.5  # a temperature, in mean weights, that melts clusters
_WARM = 0.6  # one that only frays them
_SOURCES_AT_ONCE = 256

Decisions = tuple[tuple[int, int], ...]  # the edges that a branch fixes, and to what


@dataclass(frozen=True)
class Solution:
    labels: Ints  # from 0, the largest cluster first
    loss: float
    bound: float  # no partition loses less

    @property
    def exact(self) -> bool:
        return self.bound == self.loss


def solve(graph: SignedGraph, budget: int = BUDGET) -> Solution:
    """The partition of least loss, or the best found in `budget` simplex iterations."""
    graph = graph.without_zeros()
    singletons = np.arange(graph.n)
    best = graph.improved(singletons)
    if graph.loss(best) == 0:
        return Solution(by_size(best), 0.0, 0.0)
    best, bound = _branch_and_cut(graph, best, budget)
    for seed in range(max(3, ceil(_RESTARTS / _relative_size(graph)))):
        if not _can_beat(bound, graph, best):
            break
        # A fresh start finds other clusters, but refining gains more in a large graph.
        if seed % 3:
            annealed = graph.annealed(best, _WARM, seed)
        else:
            annealed = graph.annealed(singletons, _HOT, seed)
        best = min(best, annealed, key=graph.loss)
    loss = graph.loss(best)
    bound = bound if _can_beat(bound, graph, best) else loss
    return Solution(by_size(best), loss, bound)


def has_rival(graph: SignedGraph, optimum: Ints, budget: int) -> bool | None:
    """Whether a partition that cuts other edges ties with the optimum.

    Each edge's weight is nudged against the optimum, all of them together by less than
    any two losses differ. The optimum then stays the best only if nothing tied with it.
    The answer is None if the budget runs out first.
    """
    graph = graph.without_zeros()
    step = _common_divisor(graph.weight) or 0.001 * abs(graph.weight).max()
    nudge = np.where(graph.within(optimum), -step, step) / (len(graph.weight) + 1)
    nudged = replace(graph, weight=graph.weight + nudge)
    best, bound = _branch_and_cut(nudged, optimum, budget)
    if best is not optimum and graph.loss(best) < graph.loss(optimum) + graph.tolerance:
        return True
    return None if _can_beat(bound, nudged, best) else False


def _relative_size(graph: SignedGraph) -> float:
    return max(1, len(graph.weight) / _USUAL_EDGES)


def _can_beat(bound: float, graph: SignedGraph, labels: Ints) -> bool:
    return bound < graph.loss(labels) - graph.tolerance


def _branch_and_cut(graph: SignedGraph, best: Ints, budget: int) -> tuple[Ints, float]:
    """The best partition found, and the lowest bound of any branch left open."""
    relaxation = _Relaxation(graph, int(budget / _relative_size(graph)))
    # The branch with the lowest bound comes first, and of those the newest.
    branches: list[tuple[float, int, Decisions]] = [(0.0, 0, ())]
    age = count(-1, -1)
    while branches and relaxation.budget > 0 and _can_beat(branches[0][0], graph, best):
        bound, _, decisions = heapq.heappop(branches)
        for value in relaxation.bounds(decisions):
            bound = max(bound, value)
            if bound < graph.loss(best):
                rounded = graph.components(relaxation.cut < 0.3)
                best = min(best, graph.improved(rounded), key=graph.loss)
            if not _can_beat(bound, graph, best):
                break
        if not _can_beat(bound, graph, best):
            continue
        if relaxation.budget <= 0:
            heapq.heappush(branches, (bound, 0, decisions))
            break
        for decision in relaxation.alternatives():
            heapq.heappush(branches, (bound, next(age), (*decisions, decision)))
    return best, branches[0][0] if branches else inf


class _Relaxation:
    """The linear programme. Each solve starts from the last one's basis."""

    def __init__(self, graph: SignedGraph, budget: int) -> None:
        import highspy

        n_edges = len(graph.weight)
        self.budget = budget
        self.cut = np.zeros(n_edges)
        self._graph = graph
        self._step = _common_divisor(graph.weight)
        self._edges = np.arange(n_edges)
        ends = zip(graph.first.tolist(), graph.second.tolist(), strict=True)
        self._edge_between = {frozenset(pair): edge for edge, pair in enumerate(ends)}
        self._highs = highspy.Highs()  # type: ignore[no-untyped-call]
        self._highs.silent()
        self._highs.addVars(n_edges, np.zeros(n_edges), np.ones(n_edges))
        costs = graph.weight / abs(graph.weight).max()
        self._highs.changeColsCost(n_edges, self._edges, costs)

    def bounds(self, decisions: Decisions) -> Iterator[float]:
        """Rising lower bounds, until `cut` violates no cycle or the budget is spent."""
        from highspy import HighsModelStatus, kHighsIInf

        highs = self._highs
        lower = np.zeros_like(self.cut)
        upper = np.ones_like(self.cut)
        for edge, value in decisions:
            lower[edge] = upper[edge] = value
        highs.changeColsBounds(len(self._edges), self._edges, lower, upper)
        while self.budget > 0:
            limit = min(self.budget, kHighsIInf)
            highs.setOptionValue("simplex_iteration_limit", limit)
            highs.run()
            iterations = highs.getInfo().simplex_iteration_count
            self.budget -= max(iterations, _LEAST_ITERATIONS)
            if highs.getModelStatus() == HighsModelStatus.kInfeasible:
                yield inf
            if highs.getModelStatus() != HighsModelStatus.kOptimal:
                self.budget = 0
                yield self._as_loss(self._dual_value(lower, upper))
                return
            self.cut = np.clip(highs.getSolution().col_value, 0, 1)
            yield self._as_loss(float(self._graph.weight @ self.cut))
            cycles = list(self._violated_cycles())
            if not cycles:
                return
            self._add(cycles)

    def alternatives(self) -> list[tuple[int, int]]:
        """Both values of the fractional edge with most at stake around it, if any."""
        graph = self._graph
        fraction = np.minimum(self.cut, 1 - self.cut)
        if fraction.max() <= 1e-7:
            return []
        at_stake = graph.per_usage(fraction * abs(graph.weight))
        at_both_ends = np.minimum(at_stake[graph.first], at_stake[graph.second])
        edge = int(np.argmax(fraction * at_both_ends))
        return [(edge, 0), (edge, 1)]

    def _as_loss(self, objective: float) -> float:
        """The objective as a loss, rounded up to one that a partition can have."""
        weight = self._graph.weight
        loss = objective - float(weight[weight < 0].sum())
        return self._step * ceil(loss / self._step - 1e-4) if self._step else loss

    def _dual_value(self, lower: Floats, upper: Floats) -> float:
        """A bound from an unfinished solve: any prices from 0 up on the cycles do."""
        reduced_costs = self._graph.weight
        n_rows = self._highs.getNumRow()
        duals = np.nan_to_num(self._highs.getSolution().row_dual)
        if n_rows and len(duals) == n_rows:
            prices = duals.clip(0) * abs(reduced_costs).max()
            rows = np.arange(n_rows, dtype=np.int32)
            _, starts, edges, signs = self._highs.getRowsEntries(n_rows, rows)
            cycles = sparse.csr_array(
                (signs, edges, [*starts, len(edges)]), (n_rows, len(self.cut))
            )
            reduced_costs = reduced_costs - prices @ cycles
        return float(np.minimum(reduced_costs * lower, reduced_costs * upper).sum())

    def _violated_cycles(self) -> Iterator[list[int]]:
        """Each negative edge that is cut more than a positive path, with that path."""
        graph = self._graph
        positive = graph.weight > 0
        ends = graph.first[positive], graph.second[positive]
        lengths = sparse.csr_array((self.cut[positive] + _HOP, ends), (graph.n,) * 2)
        for start in range(0, graph.n, _SOURCES_AT_ONCE):
            sources = np.arange(start, min(start + _SOURCES_AT_ONCE, graph.n))
            distance, predecessors = dijkstra(
                lengths, False, sources, return_predecessors=True, limit=1
            )
            edges = np.flatnonzero(~positive & np.isin(graph.first, sources))
            shortest = distance[graph.first[edges] - start, graph.second[edges]]
            for edge in edges[shortest < self.cut[edges] - _VIOLATED].tolist():
                tree = predecessors[graph.first[edge] - start]
                yield [edge, *self._path(tree, int(graph.second[edge]))]

    def _path(self, predecessors: Ints, usage: int) -> Iterator[int]:
        """The edges from a usage back to the root of a tree of shortest paths."""
        while predecessors[usage] >= 0:
            previous = int(predecessors[usage])
            yield self._edge_between[frozenset((usage, previous))]
            usage = previous

    def _add(self, cycles: list[list[int]]) -> None:
        highs = self._highs
        # Slack cycles slow every iteration, and any that is needed is found again.
        if highs.getNumRow() > len(self.cut):
            slack = np.flatnonzero(np.array(highs.getSolution().row_value) > 1e-3)
            highs.deleteRows(len(slack), slack)
        edges = np.concatenate(cycles)
        starts = np.cumsum([0, *map(len, cycles[:-1])])
        signs = np.sign(self._graph.weight[edges])
        lower = np.zeros(len(cycles))
        highs.addRows(len(cycles), lower, lower + inf, len(edges), starts, edges, signs)


def _common_divisor(weights: Floats) -> float:
    """What every loss is a multiple of, such as a half; 0 if nothing is so plain."""
    thousandths = np.round(weights * 1000)
    if abs(thousandths - weights * 1000).max() > 1e-9:
        return 0.0
    return float(np.gcd.reduce(thousandths.astype(int))) / 1000
