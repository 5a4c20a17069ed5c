"""The kinds of view: how each is read, and what it can give a metric. No other module tells them apart."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

from clusterability.clustering.graphs.multicut import Solution, solve
from clusterability.clustering.graphs.rated_usages import RatedUsages, rated_lemmas
from clusterability.clustering.graphs.signed_graph import SignedGraph
from clusterability.clustering.graphs.substitutes import (
    MAX_LINKS,
    Graph,
    substitute_graph,
)
from clusterability.data.errors import ClusterabilityError
from clusterability.data.files import suffix
from clusterability.data.judgments.reader import (
    Judgments,
    holds_pair_ratings,
    read_judgments,
)
from clusterability.data.readers import distances
from clusterability.data.readers.answers import answer_columns
from clusterability.data.readers.substitutes import (
    check_substitutes,
    read_substitutes,
    sheet_substitutes,
)
from clusterability.data.readers.vectors import (
    BINARY,
    IDS,
    Vectors,
    as_vectors,
    open_vectors,
    sheet_vectors,
)
from clusterability.data.tables.sheet import Sheet, has_header, is_table

from .arrays import Floats, Ints, Matrix, dense, read_only
from .hierarchy import MAX_TREE
from .view import KINDS, Part, ReadOptions, Standing, Undefined, View

__all__ = ["KINDS"]  # complete once the classes below have entered themselves

_DENSE_CELLS = 200_000


class _PointView(View):
    """A view whose points are given, so that its distances follow from them."""

    @cached_property
    def distances(self) -> Floats:
        if self.n > MAX_TREE:
            raise Undefined(f"more than {MAX_TREE:,} usages")
        if sparse.issparse(self.points):
            from sklearn.metrics import euclidean_distances

            return read_only(euclidean_distances(self.points))
        return read_only(squareform(pdist(self.points)))

    @cached_property
    def varied(self) -> bool:
        return bool(dense(self.points.max(axis=0) - self.points.min(axis=0)).any())

    @property
    def squared_distances(self) -> Floats:
        # Not the square of a root: between whole counts these are whole, so that ties are exact.
        return np.asarray(squareform(pdist(dense(self.points), "sqeuclidean")))

    @cached_property
    def coordinates(self) -> Matrix:
        if sparse.issparse(self.points) or self.points.shape[1] <= self.n:
            return self.points
        # Rotating only the distinct points keeps identical usages exactly identical.
        _, first, twin = np.unique(
            [bytes(row) for row in self.points + 0.0], True, True
        )
        return np.asarray(
            np.linalg.qr((self.points[first] - self.points[0]).T, mode="r")
        ).T[twin]


class VectorView(_PointView):
    """One vector per usage. As the first kind, it is offered what no other has taken."""

    kind = "vectors"
    layouts = (IDS,)
    abilities = View.abilities | {"vectors"}
    data: tuple[Floats, Mapping[str, object]]

    @classmethod
    def read_path(cls, path: Path, options: ReadOptions) -> Vectors | None:
        return (
            open_vectors(path, columns=options.columns)
            if suffix(path) in BINARY
            else None
        )

    @classmethod
    def read_table(cls, sheet: Sheet) -> Vectors:
        advice = "Name it with --column substitute=HEADER, or one per annotator with substitute=A,B,C."
        if "count" in sheet or not sheet.others(*IDS):
            raise sheet.error(0, f"there is no `substitute` column. {advice}")
        try:
            return sheet_vectors(sheet)
        except ClusterabilityError as error:
            raise ClusterabilityError(
                f"{error} (A table without a `substitute` column is read as vectors. {advice})"
            ) from None

    @classmethod
    def holds(cls, source: object) -> bool:
        return isinstance(source, Vectors | pd.DataFrame)

    @classmethod
    def split(cls, source: Vectors | pd.DataFrame, name: str) -> dict[str, Part]:
        vectors = as_vectors(source, name)
        instances = vectors.ids.groupby("lemma")["instance"].agg(list)
        if len(instances) > 1 and len(vectors.ids) == vectors.size:
            distances.refuse_matrix(
                np.vstack([rows for _, rows in vectors.blocks()]), name
            )

        def load(lemma: str) -> tuple[Floats, Mapping[str, object]]:
            _, rows = vectors.lemma(lemma)
            distances.refuse_matrix(rows, f"{name}: {lemma}")
            return rows, vectors.about

        return {
            str(lemma): Part(ids, partial(load, str(lemma)))
            for lemma, ids in instances.items()
        }

    @cached_property
    def vectors(self) -> Floats:
        return read_only(self.data[0])

    @property
    def about(self) -> Mapping[str, object]:
        return self.data[1]

    @cached_property
    def points(self) -> Matrix:
        return self.vectors


class _Answers(NamedTuple):
    """One lemma's rows of substitutes, as positions among its usages and its `words`."""

    usage: Ints
    word: Ints
    times: Floats
    words: NDArray[np.object_]


class SubstituteView(_PointView):
    """Each usage is the counts of its substitutes, and its cluster is its component of their graph."""

    kind = "substitutes"
    layouts = ([*IDS, "substitute"],)
    abilities = View.abilities | {"graph", "substitutes"}
    default_metrics = ()
    partition_name = "COMPS"
    max_usages = 20_000
    data: _Answers

    @classmethod
    def read_path(cls, path: Path, options: ReadOptions) -> pd.DataFrame | None:
        if is_table(path) or suffix(path) in BINARY:
            return None
        layouts = [names for kind in KINDS for names in kind.layouts]
        if not path.is_dir() and has_header(
            path, *layouts, encoding=options.encoding, columns=options.columns
        ):
            return None
        return read_substitutes(
            path, encoding=options.encoding, columns=options.columns
        )

    @classmethod
    def fits(cls, sheet: Sheet) -> bool:
        return sheet.fits(IDS) and bool(answer_columns(sheet))

    @classmethod
    def read_table(cls, sheet: Sheet) -> pd.DataFrame:
        return sheet_substitutes(sheet)

    @classmethod
    def holds(cls, source: object) -> bool:
        return isinstance(source, pd.DataFrame) and "substitute" in source

    @classmethod
    def split(cls, source: pd.DataFrame, name: str) -> dict[str, Part]:
        table = check_substitutes(source, name)
        instances, words = table["instance"].to_numpy(), table["substitute"].to_numpy()
        counts = table["count"].to_numpy(dtype=float)

        def load(rows: Ints) -> _Answers:
            own_words, word = np.unique(words[rows], return_inverse=True)
            return _Answers(
                np.unique(instances[rows], return_inverse=True)[1],
                word,
                counts[rows],
                own_words,
            )

        return {
            str(lemma): Part(
                sorted(set(instances[rows])), partial(load, np.asarray(rows))
            )
            for lemma, rows in table.groupby("lemma").indices.items()
        }

    def at(self, threshold: int) -> View:
        moved = copy(self)
        moved.threshold = threshold
        for name in ("graph", "partition"):
            vars(moved).pop(name, None)
        return moved

    @cached_property
    def points(self) -> Matrix:
        usage, word, times, words = self.data
        shape = (self.n, len(words))
        if shape[0] * shape[1] > _DENSE_CELLS:
            return sparse.csr_array(
                (times, (usage.astype(np.int32), word.astype(np.int32))), shape
            )
        points = np.zeros(shape)
        np.add.at(points, (usage, word), times)
        return read_only(points)

    @cached_property
    def graph(self) -> Graph:
        bags: list[set[int]] = [set() for _ in self.instances]
        for usage, word in zip(
            self.data.usage.tolist(), self.data.word.tolist(), strict=True
        ):
            bags[usage].add(word)
        return substitute_graph(list(map(frozenset, bags)), self.threshold)

    @cached_property
    def partition(self) -> Ints:
        return read_only(self.graph.components)

    @property
    def candidate_ks(self) -> Sequence[int]:
        return [self.k]

    def substitutes(self, usages: Sequence[int] | Ints) -> dict[str, float]:
        totals = self.points[list(usages)].sum(axis=0)
        given = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
        return dict(zip(self.data.words[given], totals[given].tolist(), strict=True))

    @property
    def links(self) -> SignedGraph:
        if self.graph.links is None:
            raise Undefined(f"more than {MAX_LINKS:,} links")
        linked = np.eye(self.graph.node_of.max() + 1, dtype=bool)
        linked[tuple(self.graph.links.T)] = linked[tuple(self.graph.links.T[::-1])] = (
            True
        )
        first, second = np.nonzero(
            np.triu(linked[np.ix_(self.graph.node_of, self.graph.node_of)], 1)
        )
        return SignedGraph(self.n, first, second, np.ones(len(first)))

    @property
    def standing(self) -> Standing:
        rule = "it is in more than one clique"
        if self.graph.cliques is None:
            cliques, rule = (
                np.full(self.n, np.nan),
                f"{rule}, but here these are too many to count",
            )
        else:
            cliques = np.bincount(np.concatenate(self.graph.cliques))[
                self.graph.node_of
            ]
        return Standing("cliques", cliques, cliques > 1, rule)


class DistanceView(View):
    """A distance or a similarity for every pair of usages."""

    kind = "distances"
    layouts = distances.LAYOUTS
    data: Floats

    @classmethod
    def read_table(cls, sheet: Sheet) -> pd.DataFrame:
        return distances.sheet_distances(sheet)

    @classmethod
    def split(cls, source: pd.DataFrame, name: str) -> dict[str, Part]:
        parts = {}
        for lemma, pairs in distances.check_distances(
            source, f"The set {name}"
        ).groupby("lemma"):
            instances = sorted({*pairs["instance1"], *pairs["instance2"]})
            parts[str(lemma)] = Part(
                instances, partial(distances.square, pairs, instances)
            )
        return parts

    @cached_property
    def distances(self) -> Floats:
        return read_only(self.data)


class RatingView(View):
    """People's ratings of some pairs of usages. Its clusters are those that conflict least with them."""

    kind = "ratings"
    abilities = frozenset({"ratings"})
    default_metrics = ("CONFLICT", "RGAP")
    partition_name = "ratings"
    data: RatedUsages

    @classmethod
    def read_path(cls, path: Path, options: ReadOptions) -> Judgments | None:
        if suffix(path) in BINARY or not holds_pair_ratings(
            path, encoding=options.encoding, columns=options.columns
        ):
            return None
        try:
            return read_judgments(path, min_annotators=1, **asdict(options))
        except ClusterabilityError as error:
            raise ClusterabilityError(
                f"{error} (Pairs are read as ratings unless they have a `distance` or `similarity` column, "
                "which --column can name.)"
            ) from None

    @classmethod
    def holds(cls, source: object) -> bool:
        return isinstance(source, Judgments)

    @classmethod
    def split(cls, source: Judgments, name: str) -> dict[str, Part]:
        lemmas = rated_lemmas(source, name)
        return {
            lemma: Part(rated.instances, partial(lemmas.get, lemma))
            for lemma, rated in lemmas.items()
            if rated.instances
        }

    @cached_property
    def ratings(self) -> RatedUsages:
        return self.data

    @cached_property
    def _solution(self) -> Solution:
        return solve(self.data.graph)

    @cached_property
    def partition(self) -> Ints:
        return read_only(self._solution.labels)

    @property
    def exact(self) -> bool:
        return self._solution.exact

    @property
    def links(self) -> SignedGraph:
        return self.data.graph.without_zeros()

    @property
    def aside(self) -> Mapping[str, str]:
        return self.data.aside

    @property
    def standing(self) -> Standing:
        conflict = self.data.graph.usage_conflict(self.partition)
        rule = "a quarter or more of its ratings' weight is against the partition"
        return Standing("conflict", conflict, conflict >= 0.25, rule)
