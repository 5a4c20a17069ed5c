"""Where each usage of a lemma is drawn: in its graph, or on a map of its distances."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, sqrt

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist, squareform

from clusterability.clustering.arrays import Floats, Ints, by_size
from clusterability.clustering.geometry import classical_scaling
from clusterability.clustering.graphs.signed_graph import SignedGraph
from clusterability.clustering.view import Undefined, View
from clusterability.reports.render.drawing import series

MAX_USAGES = 1_000
MAX_LINKS = 50_000
COLOURED = 6  # the largest clusters; the palette has no more colours
SHAPED = 5  # groups
COMPARED = 8  # the largest clusters, in the picture of their relations
GREY = "#777777"
RELATIONS = {"distinct": "#BBDDEE", "intertwined": "#EE9966", "never compared": "white"}

_ACROSS = 3  # the length of a link between clusters, where one within is 1
_STEPS = 150
_GOLDEN_ANGLE = 2.4


@dataclass(frozen=True)
class UsageMap:
    places: Floats  # from 0 to at most 1 on both axes
    dot: float  # the diameter that each usage has to itself
    links: SignedGraph
    caption: str


def usage_map(view: View) -> UsageMap:
    """Raises Undefined for a lemma that is too large to draw."""
    if view.n > MAX_USAGES:
        raise Undefined(f"more than {MAX_USAGES:,} usages")
    edges = links(view)
    if view.abilities & {"graph", "ratings"}:
        places = _graph_layout(edges, view.partition)
        caption = (
            "Lines join linked usages. The clusters are drawn apart, so distances are "
            "no measure."
        )
    elif "distances" in view.abilities:
        eigenvalues, coordinates = classical_scaling(view.distances)
        places = coordinates[:, :2]
        total = abs(eigenvalues).sum()
        share = eigenvalues[:2].clip(0).sum() / total if total else 1
        caption = (
            "The map is by classical scaling of the distances, and shows "
            f"{share:.0%} of their variance."
        )
    else:
        position = np.argsort(np.argsort(view.partition, kind="stable"))
        row, column = np.divmod(position, ceil(sqrt(2 * view.n)))
        places = np.column_stack([column, -row]).astype(float)
        caption = "The usages stand in the order of their clusters."
    dot = min(0.035, 0.33 / sqrt(view.n))
    return UsageMap(_spaced(places, dot), dot, edges, caption)


def links(view: View) -> SignedGraph:
    """The edges to draw between usages, which may be none."""
    if "ratings" in view.abilities:
        edges = view.ratings.graph.without_zeros()
    else:
        linked = np.zeros((view.n, view.n))
        if "graph" in view.abilities:
            network = view.graph.network
            nodes = nx.to_numpy_array(network) + np.eye(len(network))
            linked = nodes[np.ix_(view.graph.node_of, view.graph.node_of)]
        first, second = np.nonzero(np.triu(linked, 1))
        edges = SignedGraph(view.n, first, second, np.ones(len(first)))
    if len(edges.weight) > MAX_LINKS:
        raise Undefined(f"more than {MAX_LINKS:,} links")
    return edges


def colours(clusters: Ints) -> list[str]:
    """Each usage's colour."""
    return [
        str(series(rank)["color"]) if rank < COLOURED else GREY
        for rank in by_size(clusters)
    ]


def shapes(groups: Sequence[str]) -> dict[str, int]:
    """A shape for each group, the last for no group; none for too few or too many."""
    names = sorted(set(groups) - {""})
    if not 1 < len(names) <= SHAPED:
        return {}
    numbers = {name: number for number, name in enumerate(names)}
    return numbers | {"": SHAPED} if "" in groups else numbers


def largest_senses(senses: pd.DataFrame) -> pd.DataFrame:
    """The rows of `compare_senses` that are drawn."""
    return senses[senses["cluster"] <= COMPARED]


def _graph_layout(edges: SignedGraph, clusters: Ints) -> Floats:
    """Places whose distances are near the lengths of paths along positive edges."""
    positive = edges.weight > 0
    lengths = np.where(edges.within(clusters), 1.0, _ACROSS)[positive]
    ends = edges.first[positive], edges.second[positive]
    graph = sparse.csr_array((lengths, ends), (edges.n, edges.n))
    wanted = shortest_path(graph, directed=False)
    apart = clusters[:, None] != clusters
    furthest = wanted[~apart].max() / 2 + _ACROSS
    wanted = np.where(apart, wanted.clip(max=furthest), wanted)

    # Stress majorisation (de Leeuw 1977), in which near pairs count most.
    weight = np.divide(1, wanted**2, out=np.zeros_like(wanted), where=wanted > 0)
    inverse = np.linalg.pinv(np.diag(weight.sum(axis=1)) - weight, hermitian=True)
    angle = _GOLDEN_ANGLE * by_size(clusters)
    places = furthest * np.column_stack([np.cos(angle), np.sin(angle)])
    places += _jitter(edges.n)
    for _ in range(_STEPS):
        ratios = weight * wanted / squareform(pdist(places)).clip(1e-9)
        places = inverse @ (ratios.sum(axis=1)[:, None] * places - ratios @ places)
    _, axes = np.linalg.eigh(places.T @ places)
    return np.asarray(places @ axes[:, ::-1])


def _spaced(places: Floats, dot: float) -> Floats:
    """Scale to a unit square, and move apart the usages that would hide each other."""
    places = np.pad(places, [(0, 0), (0, 2 - places.shape[1])])
    places = places / (np.ptp(places, axis=0).max() or 1) + 1e-4 * _jitter(len(places))
    for _ in range(_STEPS):
        distances = squareform(pdist(places)) + np.eye(len(places))
        if distances.min() >= dot:
            break
        push = (1.1 * dot / distances - 1).clip(0) / 2
        places += push.sum(axis=1)[:, None] * places - push @ places
    places -= places.min(axis=0)
    return np.asarray(places / max(places.max(), 1))


def _jitter(n: int) -> Floats:
    return np.random.default_rng(0).normal(size=(n, 2))
