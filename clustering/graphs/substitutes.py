"""The substitute graph, its components (COMPS) and its maximal cliques (CLIQUES)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from clusterability.clustering.arrays import Ints, relabel

MAX_CLIQUES = 100_000
MAX_LINKS = 200_000
_FEW = 30
_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Graph:
    """Usages with the same substitutes have the same neighbours, so each such group is one node."""

    node_of: Ints
    components: Ints
    links: Ints | None  # pairs of nodes; None past MAX_LINKS

    @cached_property
    def cliques(self) -> list[list[int]] | None:
        """Maximal cliques of nodes, lone nodes included; None past the caps."""
        import networkx as nx

        if self.links is None:
            return None
        network = nx.empty_graph(int(self.node_of.max()) + 1)
        network.add_edges_from(self.links.tolist())
        found = list(islice(nx.find_cliques(network), MAX_CLIQUES + 1))
        return found if len(found) <= MAX_CLIQUES else None

    def usages(self, nodes: Sequence[int]) -> Ints:
        return np.flatnonzero(np.isin(self.node_of, nodes))


def substitute_graph(bags: Sequence[frozenset[int]], threshold: int) -> Graph:
    """Link usages that share a substitute and whose symmetric difference is strictly below `threshold`."""
    nodes = {bag: index for index, bag in enumerate(dict.fromkeys(bags))}
    labels, links = (_among_few if len(nodes) <= _FEW else _among_many)(
        list(nodes), threshold
    )
    node_of = np.array([nodes[bag] for bag in bags])
    return Graph(node_of, relabel(labels[node_of]), links)


def _among_few(bags: list[frozenset[int]], threshold: int) -> tuple[Ints, Ints | None]:
    """Each bag's component, and the links. Setting up sparse matrices would take ten times as long."""
    labels, links = np.arange(len(bags)), []
    for (i, a), (j, b) in combinations(enumerate(bags), 2):
        if a & b and len(a ^ b) < threshold:
            labels[labels == labels[j]] = labels[i]
            links.append((i, j))
    return labels, np.array(links, dtype=int).reshape(-1, 2)


def _among_many(bags: list[frozenset[int]], threshold: int) -> tuple[Ints, Ints | None]:
    labels = np.arange(len(bags))
    blocks, total = [], 0
    for first, second in _links(bags, threshold):
        joined = sparse.csr_array(
            (np.ones(len(first)), (labels[first], labels[second])), (len(bags),) * 2
        )
        labels = connected_components(joined, directed=False)[1][labels]
        total += len(first)
        if total <= MAX_LINKS:
            blocks.append(np.column_stack([first, second]))
    return labels, np.vstack(blocks) if total <= MAX_LINKS else None


def _links(bags: list[frozenset[int]], threshold: int) -> Iterator[tuple[Ints, Ints]]:
    sizes = np.array([len(bag) for bag in bags])
    words = np.array([word for bag in bags for word in bag])
    has = sparse.csr_array(
        (np.ones(len(words), np.int32), words, np.append(0, sizes.cumsum()))
    )
    step = max(1, _CELLS_AT_ONCE // len(bags))
    for start in range(0, len(bags), step):
        shared = has[start : start + step] @ has.T
        first = start + np.repeat(np.arange(shared.shape[0]), np.diff(shared.indptr))
        second = shared.indices
        linked = (first < second) & (
            sizes[first] + sizes[second] - 2 * shared.data < threshold
        )
        yield first[linked], second[linked]
