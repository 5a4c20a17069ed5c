"""From rated pairs of usages to each lemma's graph."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from clusterability.data.errors import ClusterabilityError, count, listing, note, warn
from clusterability.data.judgments.reader import Judgments

from .multicut import BUDGET, Solution, solve
from .signed_graph import SignedGraph

MAX_USAGES = 5_000
MAX_PAIRS = 100_000

_UNRATED = "never rated"
_UNDECIDED = "half or more of its judgments are 'cannot decide'"
_UNPLACED = "no pair with a kept usage is rated off the scale's midpoint"


@dataclass(frozen=True)
class RatedUsages:
    """One lemma. An edge's weight is its median rating less the scale's midpoint."""

    instances: list[str]
    graph: SignedGraph
    aside: dict[str, str]  # the usages that are not in the graph, and why
    groups: dict[str, str]  # each usage's `grouping`
    scale: tuple[float, float]
    budget: int = BUDGET

    @cached_property
    def solution(self) -> Solution:
        return solve(self.graph, self.budget)


def rated_lemmas(judgments: Judgments, source: str) -> dict[str, RatedUsages]:
    """Each lemma's graph, with a notice of what it leaves out or cannot tell."""
    pairs = judgments.pairs
    if pairs is None:
        raise ClusterabilityError(
            f"{source}: found {judgments.kind}, and a partition needs ratings of pairs "
            "of usages."
        )
    midpoint = sum(pairs.scale) / 2
    medians = pairs.table.groupby(["lemma", "first", "second"])["value"].median()
    edges = (medians - midpoint).rename("weight").reset_index()
    rows_of = edges.groupby("lemma").indices
    lemmas = {}
    for lemma, usages in pairs.usages.groupby("lemma"):
        rated = _rated(usages, edges.take(list(rows_of.get(lemma, []))), pairs.scale)
        if rated.graph.n > MAX_USAGES or len(rated.graph.weight) > MAX_PAIRS:
            raise ClusterabilityError(
                f"{source}: {lemma} has {rated.graph.n:,} usages and "
                f"{len(rated.graph.weight):,} rated pairs, and the limits are "
                f"{MAX_USAGES:,} and {MAX_PAIRS:,}. Partition a sample of them."
            )
        lemmas[str(lemma)] = rated
    _report(lemmas, source, midpoint)
    return lemmas


def _rated(
    usages: pd.DataFrame, edges: pd.DataFrame, scale: tuple[float, float]
) -> RatedUsages:
    """Set usages aside, and make a graph of the others."""
    usages = usages.set_index("instance")
    doubtful = usages.index[usages["undecided"] >= usages["rated"]]
    edges = edges[~edges["first"].isin(doubtful) & ~edges["second"].isin(doubtful)]
    placed = pd.Index(np.unique(edges.loc[edges["weight"] != 0, ["first", "second"]]))
    aside = dict.fromkeys(usages.index.difference(placed), _UNPLACED)
    for instance in doubtful:
        aside[instance] = _UNDECIDED if usages["undecided"][instance] else _UNRATED

    edges = edges[edges["first"].isin(placed) & edges["second"].isin(placed)]
    graph = SignedGraph(
        len(placed),
        placed.get_indexer(pd.Index(edges["first"])),
        placed.get_indexer(pd.Index(edges["second"])),
        edges["weight"].to_numpy(dtype=float),
    )
    groups = dict(usages["grouping"])
    return RatedUsages(placed.tolist(), graph, aside, groups, scale)


def _report(lemmas: dict[str, RatedUsages], source: str, midpoint: float) -> None:
    empty = [lemma for lemma, rated in lemmas.items() if not rated.instances]
    if len(empty) == len(lemmas):
        raise ClusterabilityError(
            f"{source}: no usage can be placed. Each is rated only {midpoint:g}, the "
            "scale's midpoint, or is mostly 'cannot decide'. If the scale is another, "
            "give --scale LOW HIGH."
        )
    reasons = Counter(why for rated in lemmas.values() for why in rated.aside.values())
    if reasons:
        counts = "; ".join(f"{reasons[why]:,}: {why}" for why in sorted(reasons))
        note(f"{source}: set aside {count(reasons.total(), 'usage')} ({counts}).")
    if empty:
        warn(
            f"{source}: no usage of {listing(empty)} can be placed, so there is no "
            "partition."
        )
    in_pieces = [lemma for lemma, rated in lemmas.items() if rated.graph.pieces > 1]
    if in_pieces:
        warn(
            f"{source}: the graph of {listing(in_pieces)} falls into pieces with no "
            "rating between them. Their clusters stay apart, but do not count as "
            "different senses in k. Rate pairs across the pieces."
        )
