"""The substitute graph, its components (COMPS) and its maximal cliques (CLIQUES)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, repeat

import networkx as nx
import numpy as np

from clusterability.clustering.arrays import Ints, relabel

MAX_CLIQUES = 100_000
MAX_LINKS = 200_000


@dataclass(frozen=True)
class Graph:
    """Usages with the same substitutes have the same neighbours, and are one node."""

    node_of: Ints  # for each usage
    network: "nx.Graph[int]"
    complete: bool  # if not, the network has only links enough for its components

    @cached_property
    def components(self) -> Ints:
        """Each usage's component."""
        labels = np.zeros(len(self.network), dtype=int)
        for label, nodes in enumerate(nx.connected_components(self.network)):
            labels[list(nodes)] = label
        return relabel(labels[self.node_of])

    @cached_property
    def cliques(self) -> list[list[int]] | None:
        """Maximal cliques of nodes, lone nodes included; None past the limits."""
        if not self.complete:
            return None
        cliques = list(islice(nx.find_cliques(self.network), MAX_CLIQUES + 1))
        return cliques if len(cliques) <= MAX_CLIQUES else None

    def usages(self, nodes: Sequence[int]) -> Ints:
        return np.flatnonzero(np.isin(self.node_of, nodes))


def substitute_graph(usages: Ints, words: Ints, threshold: int) -> Graph:
    """Link usages that share a substitute and differ in fewer than `threshold`.

    The two arrays have an entry for each substitute of each usage.
    """
    bags = defaultdict(set)
    for usage, word in zip(usages.tolist(), words.tolist(), strict=True):
        bags[usage].add(word)
    nodes: dict[frozenset[int], int] = {}
    node_of = [
        nodes.setdefault(frozenset(bags[usage]), len(nodes)) for usage in sorted(bags)
    ]

    network = nx.empty_graph(len(nodes))
    n_links = 0
    # Each node's anchor is an early node of its component. Past the limit, links to the
    # neighbours' few anchors give the same components as links to all the neighbours.
    anchors = np.arange(len(nodes))
    for node, neighbours in enumerate(_earlier_neighbours(list(nodes), threshold)):
        anchors[node] = anchors[neighbours].min(initial=node)
        n_links += len(neighbours)
        if n_links > MAX_LINKS:
            neighbours = np.unique(anchors[neighbours])
        network.add_edges_from(zip(repeat(node), neighbours.tolist()))
    return Graph(np.array(node_of), network, complete=n_links <= MAX_LINKS)


def _earlier_neighbours(bags: list[frozenset[int]], threshold: int) -> Iterator[Ints]:
    """For each bag of substitutes, the bags before it that it is linked to."""
    sizes = np.array([len(bag) for bag in bags])
    bags_with: dict[int, Ints] = defaultdict(lambda: np.zeros(0, dtype=int))
    for node, bag in enumerate(bags):
        shared = np.bincount(np.concatenate([bags_with[word] for word in bag]))
        sharing = np.flatnonzero(shared > 0)
        symmetric_difference = len(bag) + sizes[sharing] - 2 * shared[sharing]
        yield sharing[symmetric_difference < threshold]
        for word in bag:
            bags_with[word] = np.append(bags_with[word], node)
