"""What a metric is, and the rows that it gives for one lemma."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from math import isfinite, nan
from typing import NamedTuple

import numpy as np

from clusterability.data.errors import ClusterabilityError, require_known
from clusterability.data.metrics import DIRECTIONS

from .view import Undefined, View
from .view_kinds import KINDS


class Score(NamedTuple):
    """One row of the measurements table, less its lemma, set, metric and direction."""

    k: float
    value: float
    selected: bool
    n: int
    exact: bool
    note: str = ""


@dataclass(frozen=True)
class Metric:
    """A metric of your own, for `measure`.

    - `function` takes one lemma's view and returns a number, or NaN where there is none. A view has `n`,
      `instances`, its own `k` and `partition` and, by its kind, `distances`, `points`, `kmeans` and more:
      docs/metrics.md lists them.
    - `direction` is `high` or `low`: where the value means clusterable.
    - `needs` names the abilities that the function uses. Sets without them get no rows.
    - `k` is a function of the view, for a metric with a number of clusters of its own.

    >>> from clusterability import clustering, data
    >>> widest = clustering.Metric("WIDTH", lambda view: view.distances.max(), direction="low")
    >>> post = data.read_substitutes(data.PACKAGE / "examples/post-lexsub.csv")
    >>> clustering.measure({"LEXSUB": post}, metrics=[widest])[["metric", "k", "direction"]].values.tolist()
    [['WIDTH', 4.0, 'low']]
    """

    name: str
    function: Callable[..., float]
    _: KW_ONLY
    direction: str
    needs: Sequence[str] = ()
    k: Callable[[View], int] | None = None

    def __post_init__(self) -> None:
        if (
            not isinstance(self.name, str)
            or not self.name
            or self.name != " ".join(self.name.split())
        ):
            raise ClusterabilityError(
                f"{self.name!r} cannot name a metric. Give a word, such as 'GAP'."
            )
        if not callable(self.function) or not (self.k is None or callable(self.k)):
            raise ClusterabilityError(
                f"The metric {self.name}: its function, and its k, must take a view."
            )
        if self.direction not in DIRECTIONS.values():
            raise ClusterabilityError(
                f"The metric {self.name} has the direction {self.direction!r}. Give 'high' or 'low': where "
                "its value means clusterable."
            )
        abilities = sorted({ability for kind in KINDS for ability in kind.abilities})
        needs = [self.needs] if isinstance(self.needs, str) else self.needs
        object.__setattr__(
            self,
            "needs",
            tuple(require_known(need, abilities, "ability") for need in needs),
        )

    def suits(self, kind: type[View]) -> bool:
        return kind.abilities.issuperset(self.needs)

    def scores(self, view: View, *, every_k: bool) -> Iterator[Score]:
        """The rows of one set."""
        try:
            k = view.k if self.k is None else _whole(self.k(view))
        except Undefined as reason:
            yield Score(nan, nan, True, view.n, True, str(reason))
        else:
            yield self._score(view, k, True, lambda: self.function(view))

    def _score(
        self, view: View, k: int, selected: bool, compute: Callable[[], float]
    ) -> Score:
        try:
            value = float(compute())
        except Undefined as reason:
            return Score(k, nan, selected, view.n, view.exact, str(reason))
        if not isfinite(value):
            return Score(
                k, nan, selected, view.n, view.exact, f"the function gives {value}"
            )
        return Score(
            k,
            value,
            selected,
            view.n,
            view.kmeans.exact if "kmeans" in self.needs else view.exact,
        )


class MetricAtEveryK(Metric):
    """Its function takes a view and a number of clusters."""

    def scores(self, view: View, *, every_k: bool) -> Iterator[Score]:
        for k in view.ks if every_k else [view.k]:
            yield self._score(view, k, k == view.k, partial(self.function, view, k))


class Comparison(Metric):
    """Its function takes two sets' partitions of the usages that they share."""

    def scores(self, view: View, *, every_k: bool) -> Iterator[Score]:
        return iter(())

    def compare(self, first: View, second: View) -> Score:
        k, exact = (first.k + second.k) / 2, first.exact and second.exact
        shared, i, j = np.intersect1d(
            first.instances, second.instances, return_indices=True
        )
        if len(shared) < 2:
            return Score(
                k,
                nan,
                True,
                len(shared),
                exact,
                "the two sets share fewer than two usages",
            )
        return Score(
            k,
            self.function(first.partition[i], second.partition[j]),
            True,
            len(shared),
            exact,
        )


def _whole(k: float) -> int:
    if not (k >= 1 and k % 1 == 0):
        raise ValueError(f"its k is {k}, and must be a whole number from 1 up")
    return int(k)
