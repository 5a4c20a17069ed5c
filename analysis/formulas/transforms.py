"""The functions of a formula, with R's meanings.

`Scale`, `Rank` and `Poly` follow patsy's protocol for remembering the data they were fitted on, so that a
prediction for new lemmas uses the fitted centre, ranks and polynomials.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.stats import rankdata

from clusterability.analysis.correlations.ranks import Array


class Degenerate(Exception):
    """These lemmas cannot support the formula. The message becomes the fit's note."""


class _Remembering:
    def memorize_chunk(self, x: Array, *_: Any, **__: Any) -> None:
        self.seen = np.asarray(x, dtype=float)

    def memorize_finish(self) -> None:
        """The data come in one chunk, so nothing is left to do."""


class Scale(_Remembering):
    def transform(self, x: Array, center: bool = True, scale: bool = True) -> Array:
        if not (isinstance(center, bool) and isinstance(scale, bool)):
            raise ValueError("center and scale must be TRUE or FALSE")
        middle = self.seen.mean() if center else 0.0
        if scale and center and not np.ptp(self.seen):
            raise Degenerate("singular: scale() of a constant")
        spread = np.sqrt(((self.seen - middle) ** 2).sum() / (len(self.seen) - 1)) if scale else 1.0
        return np.asarray((x - middle) / spread)


class Rank(_Remembering):
    def transform(self, x: Array) -> Array:
        order = np.argsort(self.seen)
        return np.asarray(np.interp(x, self.seen[order], rankdata(self.seen)[order]))


class Poly(_Remembering):
    def transform(self, x: Array, degree: float = 1, *, raw: bool = False) -> Array:
        if degree not in range(1, 11):
            raise ValueError("the degree must be a whole number from 1 to 10")
        powers = np.arange(int(degree) + 1)
        if raw:
            return x[:, None] ** powers[1:]
        if len(np.unique(self.seen)) <= degree:
            raise Degenerate(f"singular: too few distinct values for degree {degree:g}")
        middle, spread = self.seen.mean(), self.seen.std()
        triangle = np.linalg.qr(((self.seen - middle) / spread)[:, None] ** powers, mode="r")
        basis = ((x - middle) / spread)[:, None] ** powers @ np.linalg.inv(triangle)
        return np.asarray(basis * np.sign(np.diag(triangle)))[:, 1:]


def _log(x: Array, base: float = np.e) -> Array:
    return np.asarray(np.log(x) / np.log(base))


def _only(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
    # NumPy would take a second argument as the place for its output.
    return lambda x: function(x)


STATELESS: dict[str, Callable[..., Array]] = {
    "I": lambda x: x,
    "log": _log,
    **{name: _only(getattr(np, name)) for name in ("log2", "log10", "log1p", "sqrt", "exp", "abs")},
}
STATEFUL = {"scale": Scale, "rank": Rank, "poly": Poly}
