"""One lemma's usages, seen through one set of substitutes or vectors."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import euclidean_distances

from clusterability.clustering.arrays import Floats, Ints, Matrix, dense
from clusterability.clustering.hierarchy import MAX_TREE, cut, k_range, tree, ward_silhouettes

from .graph import Graph, substitute_graph
from .kmeans_exact import MAX_EXACT, ExactKMeans
from .kmeans_restarts import RestartedKMeans

_DENSE_CELLS = 200_000


class Undefined(Exception):
    """The method gives no value here. The message becomes the row's note."""


@dataclass(frozen=True)
class View:
    """Everything costly is computed once, and only if a metric asks for it."""

    instances: list[str]
    points: Matrix
    bags: list[frozenset[int]] | None  # each usage's substitutes; None for vectors
    threshold: int = 7
    seed: int = 0

    @property
    def n(self) -> int:
        return len(self.instances)

    @cached_property
    def graph(self) -> Graph:
        if self.bags is None:
            raise Undefined("vectors have no substitute graph")
        return substitute_graph(self.bags, self.threshold)

    @cached_property
    def k(self) -> int:
        """The lemma's own k: its number of components or, for vectors, the k with the best silhouette."""
        if self.bags is not None:
            return int(self.graph.components.max()) + 1
        return max(self.silhouettes, key=self.silhouettes.__getitem__) if self.n > 2 and self.varied else 1

    @cached_property
    def ks(self) -> list[int]:
        return sorted({*k_range(self.n), self.k})

    @cached_property
    def partition(self) -> Ints:
        if self.bags is not None:
            return self.graph.components
        return cut(self.ward, self.k) if self.k > 1 else np.zeros(self.n, dtype=int)

    @cached_property
    def varied(self) -> bool:
        return bool(dense(self.points.max(axis=0) - self.points.min(axis=0)).any())

    @cached_property
    def coordinates(self) -> Matrix:
        """The points in at most n dimensions, with the same distances."""
        if sparse.issparse(self.points) or self.points.shape[1] <= self.n:
            return self.points
        # Rotating only the distinct points keeps identical usages exactly identical.
        _, first, twin = np.unique([bytes(row) for row in self.points + 0.0], True, True)
        return np.asarray(np.linalg.qr((self.points[first] - self.points[0]).T, mode="r")).T[twin]

    @cached_property
    def distances(self) -> Floats:
        if self.n > MAX_TREE:
            raise Undefined(f"more than {MAX_TREE:,} usages")
        if sparse.issparse(self.points):
            return np.asarray(euclidean_distances(self.points))
        return np.asarray(squareform(pdist(self.points)))

    @cached_property
    def ward(self) -> Floats:
        return tree(self.distances, "ward")

    @cached_property
    def silhouettes(self) -> dict[int, float]:
        ks = k_range(self.n) if self.bags is None else [k for k in self.ks if 1 < k < self.n]
        return ward_silhouettes(self.distances, ks)

    @cached_property
    def kmeans(self) -> ExactKMeans | RestartedKMeans:
        if self.n > MAX_EXACT:
            return RestartedKMeans(self.coordinates, self.seed)
        squared = squareform(pdist(dense(self.points), "sqeuclidean"))
        return ExactKMeans(squared, max(k for k in self.ks if k < self.n))


def substitute_views(substitutes: pd.DataFrame, threshold: int, seed: int) -> Iterator[tuple[str, View]]:
    """Each lemma's view, in lemma order. Usages are sorted, so the rows' order changes nothing."""
    instance, names = pd.factorize(substitutes["instance"], sort=True)
    word = pd.factorize(substitutes["substitute"], sort=True)[0]
    names, counts = np.asarray(names), substitutes["count"].to_numpy(dtype=float)
    for lemma, rows in sorted(substitutes.groupby("lemma").indices.items()):
        usages, row = np.unique(instance[rows], return_inverse=True)
        words, column = np.unique(word[rows], return_inverse=True)
        shape = (len(usages), len(words))
        points: Matrix
        if shape[0] * shape[1] > _DENSE_CELLS:
            points = sparse.csr_array((counts[rows], (row.astype(np.int32), column.astype(np.int32))), shape)
        else:
            points = np.zeros(shape)
            np.add.at(points, (row, column), counts[rows])
        bags: list[set[int]] = [set() for _ in usages]
        for usage, substitute in zip(row.tolist(), column.tolist(), strict=True):
            bags[usage].add(substitute)
        yield lemma, View(names[usages].tolist(), points, list(map(frozenset, bags)), threshold, seed)
