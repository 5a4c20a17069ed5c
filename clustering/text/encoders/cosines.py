"""Cosines between one lemma's standardised vectors, which follow people's ratings of the same pairs."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from clusterability.clustering.arrays import Floats, Ints
from clusterability.clustering.view import Undefined, View

from .standardising import standardise

STATISTICS: dict[str, Callable[[Floats], float]] = {
    "COS": np.mean,
    "COSSD": np.std,
}  # of the pairs
_SAME = 1 - 1e-6  # batches change the last digits of a repeated sentence's vector
_GROUPS = 20


@dataclass(frozen=True)
class Cosines:
    """Of the distinct usages: one that is repeated counts once."""

    instances: list[str]
    matrix: Floats

    @classmethod
    def of(cls, view: View) -> "Cosines":
        rows = standardise(view.vectors, view.about)
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        if not lengths.all():
            raise Undefined("a vector is all zeros, and has no cosine")
        matrix = (rows / lengths) @ (rows / lengths).T
        distinct = np.flatnonzero(~np.tril(matrix > _SAME, -1).any(axis=1))
        if len(distinct) < 3:
            raise Undefined("fewer than three distinct usages")
        return cls(
            [view.instances[row] for row in distinct],
            matrix[np.ix_(distinct, distinct)],
        )

    def statistics(self, usages: Ints | None = None) -> dict[str, float]:
        matrix = self.matrix if usages is None else self.matrix[np.ix_(usages, usages)]
        pairs = matrix[np.triu_indices(len(matrix), 1)]
        return {name: float(statistic(pairs)) for name, statistic in STATISTICS.items()}

    def jackknife(self) -> list[dict[str, float]]:
        """The statistics without each of up to 20 groups of usages."""
        groups = np.arange(len(self.matrix)) % _GROUPS
        return [
            self.statistics(np.flatnonzero(groups != group))
            for group in np.unique(groups)
        ]

    def examples(self, each: int) -> dict[str, list[str]]:
        """Up to `each` usages of three kinds, with none twice.

        The `typical` are the most like all the others, the `distant` the least like the most typical one, and
        those `between` the most like both that and the most distant one.
        """
        centrality = self.matrix.mean(axis=1)
        to_typical = self.matrix[centrality.argmax()]
        to_both = np.minimum(to_typical, self.matrix[to_typical.argmin()])
        found: dict[str, list[str]] = {}
        for kind, score in {
            "typical": centrality,
            "distant": -to_typical,
            "between": to_both,
        }.items():
            taken = {name for names in found.values() for name in names}
            best = (self.instances[row] for row in np.argsort(-score, kind="stable"))
            fresh = (name for name in best if name not in taken)
            found[kind] = list(islice(fresh, min(each, len(self.matrix) // 3)))
        return found
