"""What every view of a lemma's usages has. Each kind of view is one subclass of `View`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
import pandas as pd

from clusterability.clustering.graphs.rated_usages import RatedUsages
from clusterability.clustering.graphs.signed_graph import SignedGraph
from clusterability.clustering.graphs.substitutes import Graph
from clusterability.clustering.kmeans.exact import MAX_EXACT, ExactKMeans
from clusterability.clustering.kmeans.search import MAX_SEARCHED, SearchedKMeans
from clusterability.data.tables.frames import require_columns
from clusterability.data.tables.headers import Columns
from clusterability.data.tables.sheet import Sheet

from .arrays import Floats, Ints, Mask, Matrix, read_only
from .hierarchy import MAX_TREE, cut, k_range, silhouette_widths, tree

# Distances rounded to three digits leave negative eigenvalues of up to about this share of the largest.
_EUCLIDEAN_WITHIN = 1e-3

KINDS: list[
    type["View"]
] = []  # newest first, which is the order in which they are offered a file


class Undefined(Exception):
    """The method gives no value here. The message becomes the row's note."""


class KMeans(Protocol):
    exact: bool

    def labels(self, k: int) -> Ints: ...
    def loss(self, k: int) -> float: ...
    def worst_pair_ratio(self, k: int) -> float: ...


@dataclass(frozen=True)
class ReadOptions:
    encoding: str = "utf-8"
    columns: Columns | None = None
    scale: Sequence[float] | None = None
    cannot_decide: str | float | None = None


class Part(NamedTuple):
    """One lemma of a set: its usages' ids, sorted, and how to get its view's `data`."""

    instances: list[str]
    load: Callable[[], object]


class Standing(NamedTuple):
    """How firmly each usage belongs to its cluster."""

    name: str  # of the values
    values: Floats | Ints
    between: Mask
    rule: str  # ends the sentence "A usage is in between if ..."


@dataclass
class View:
    """One lemma's usages, seen through one set. Everything costly is computed once, when a metric asks.

    A subclass states its `kind` and its table's `layouts`, and gives `distances`. The rest follows from
    those, and it overrides whatever it does better or otherwise.
    """

    kind: ClassVar[str]
    layouts: ClassVar[
        Sequence[Sequence[str]]
    ] = ()  # each list of columns that its table can have
    abilities: ClassVar[frozenset[str]] = frozenset({"distances", "points", "kmeans"})
    default_metrics: ClassVar[Sequence[str]] = (
        "SIL",
    )  # besides those of the paper's that it can serve
    partition_name: ClassVar[str] = "Ward"
    max_usages: ClassVar[int] = MAX_TREE

    instances: list[str]
    data: Any = field(
        repr=False
    )  # whatever the subclass's `split` loads; by default, the lemma's rows
    threshold: int = 7
    seed: int = 0

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            KINDS.insert(0, cls)

    # From a file to lemmas.

    @classmethod
    def read_path(cls, path: Path, options: ReadOptions) -> object | None:
        """The source in a file or folder that is known by more than its `layouts`; None for any other."""
        return None

    @classmethod
    def fits(cls, sheet: Sheet) -> bool:
        return any(map(sheet.fits, cls.layouts))

    @classmethod
    def read_table(cls, sheet: Sheet) -> object:
        """The source in a table that it `fits`."""
        return pd.DataFrame(
            {name: sheet.text(name) for name in next(filter(sheet.fits, cls.layouts))}
        )

    @classmethod
    def holds(cls, source: object) -> bool:
        return isinstance(source, pd.DataFrame) and any(
            set(names) <= set(source) for names in cls.layouts
        )

    @classmethod
    def split(cls, source: Any, name: str) -> dict[str, Part]:
        """Check a source that it `holds`, and part it by lemma."""
        rows = require_columns(source, ["lemma", "instance"], f"The set {name}")
        return {
            str(lemma): Part(
                sorted(set(part["instance"])), partial(part.sort_values, "instance")
            )
            for lemma, part in rows.groupby("lemma")
        }

    def at(self, threshold: int) -> "View":
        """This view at another threshold, keeping all the work that the threshold does not touch."""
        return self

    # Its own clusters.

    @property
    def n(self) -> int:
        return len(self.instances)

    @property
    def exact(self) -> bool:
        """False where its own partition stands for an optimum that was not proven."""
        return True

    @property
    def candidate_ks(self) -> Sequence[int]:
        """Those among which its own k is chosen."""
        return k_range(self.n)

    @cached_property
    def partition(self) -> Ints:
        """Each usage's cluster, from 0: by default, the cut of Ward's tree with the best silhouette."""
        if self.n < 3 or not self.varied:
            return read_only(np.zeros(self.n, dtype=int))
        return read_only(cut(self.ward, max(self.candidate_ks, key=self.silhouette)))

    @property
    def k(self) -> int:
        return int(self.partition.max()) + 1

    @property
    def ks(self) -> list[int]:
        return sorted({*k_range(self.n), self.k})

    # Its abilities.

    @cached_property
    def distances(self) -> Floats:
        raise Undefined(f"{self.kind} give no distances")

    @cached_property
    def points(self) -> Matrix:
        """A row per usage, at these `distances` from each other."""
        lengths, axes = self.principal_axes
        if lengths[-1] < -_EUCLIDEAN_WITHIN * lengths[0]:
            raise Undefined("the distances are not Euclidean")
        kept = max(1, int((lengths > 1e-12 * lengths[0]).sum()))
        # Rounding must not part identical usages, so each takes the row of the first one like it.
        return read_only(
            (axes[:, :kept] * np.sqrt(lengths[:kept]))[self.distances.argmin(axis=1)]
        )

    @cached_property
    def kmeans(self) -> KMeans:
        self.points  # noqa: B018 (undefined unless the distances are Euclidean)
        if self.n <= MAX_EXACT:
            return ExactKMeans(self.squared_distances)
        if self.n <= MAX_SEARCHED:
            return SearchedKMeans(self.distances**2, self.ward, self.seed)
        from clusterability.clustering.kmeans.restarts import RestartedKMeans

        return RestartedKMeans(self.coordinates, self.seed)

    @cached_property
    def vectors(self) -> Floats:
        raise Undefined(f"{self.kind} are no vectors")

    @property
    def about(self) -> Mapping[str, object]:
        """What is known of the model that made the `vectors`."""
        return {}

    @cached_property
    def graph(self) -> Graph:
        raise Undefined(f"{self.kind} have no substitute graph")

    @cached_property
    def ratings(self) -> RatedUsages:
        raise Undefined(f"{self.kind} are no ratings")

    def substitutes(self, usages: Sequence[int] | Ints) -> dict[str, float]:
        """How often each substitute was given for these usages, most often first."""
        return {}

    # What `inspect` shows.

    @property
    def links(self) -> SignedGraph | None:
        """The edges to draw. A view without any is drawn as a map of its distances."""
        return None

    @property
    def aside(self) -> Mapping[str, str]:
        """The usages that were read but are not among its `instances`, and why."""
        return {}

    @property
    def standing(self) -> Standing:
        widths = (
            silhouette_widths(self.distances, self.partition)
            if self.k > 1
            else np.zeros(self.n)
        )
        # Silhouettes shrink as dimensions are added, so no fixed level would suit every set.
        usual = (
            pd.Series(widths)
            .groupby(self.partition)
            .transform("median")
            .clip(0)
            .to_numpy()
        )
        rule = "its silhouette is below 0, or below a third of its cluster's median"
        return Standing("silhouette", widths, widths < usual / 3, rule)

    # What follows from the distances.

    @cached_property
    def varied(self) -> bool:
        return bool(self.distances.any())

    @property
    def squared_distances(self) -> Floats:
        return self.distances**2

    @cached_property
    def coordinates(self) -> Matrix:
        """The points in as few dimensions as is convenient, with the same distances."""
        return self.points

    @cached_property
    def principal_axes(self) -> tuple[Floats, Floats]:
        """The eigenvalues, largest first, and eigenvectors of classical multidimensional scaling."""
        squared = self.squared_distances
        means = squared.mean(axis=0)
        lengths, axes = np.linalg.eigh(
            (means + means[:, None] - means.mean() - squared) / 2
        )
        return lengths[::-1], axes[:, ::-1]

    @cached_property
    def ward(self) -> Floats:
        return tree(self.distances, "ward")

    @cached_property
    def _silhouettes(self) -> dict[int, float]:
        return {}

    def silhouette(self, k: int) -> float:
        """The mean silhouette of Ward's partition into k clusters."""
        if k not in self._silhouettes:
            self._silhouettes[k] = float(
                silhouette_widths(self.distances, cut(self.ward, k)).mean()
            )
        return self._silhouettes[k]
