"""What the fits of all model families share: tests, criteria, influence and prediction.

Near its estimate every fit is a weighted least-squares problem, its *working regression*. A family supplies
that regression's weights and residuals, and the covariance, leverage and leaving one out follow from them.
"""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from math import inf, nan
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import special

from clusterability.analysis.formulas.design import RANK_TOLERANCE, Design
from clusterability.analysis.formulas.values import Array, Degenerate
from clusterability.analysis.frame import MIN_LEMMAS

NOT_CONVERGED = "the fit does not converge"


class Test(NamedTuple):
    test: str  # as a table names it
    statistic: float
    df: float
    p_value: float

    def columns(self) -> dict[str, str | float]:
        return {**self._asdict(), "f": self.statistic if self.test == "F" else nan}


class Fit(ABC):
    """One model on one set of lemmas. Unless a family says otherwise, it is fitted by maximum likelihood."""

    family: ClassVar[str]
    link: ClassVar[str] = "identity"
    with_random_effects: ClassVar["type[Fit] | None"] = None
    has_hc3: ClassVar[bool] = False

    def __init__(self, design: Design, hc3: bool = False) -> None:
        """Raises Degenerate where the estimates would mislead."""
        self.design, self.hc3 = design, hc3 and self.has_hc3
        self.notes: list[str] = []
        if hc3 and not self.has_hc3:
            self.notes.append(
                "HC3 does not apply to this kind of model, so its errors are the usual ones"
            )
        with silenced():
            self.coefficients = self.estimate()

    # What a family supplies

    @abstractmethod
    def estimate(self) -> Array:
        """The coefficients. It may set `design` to what was really fitted, and add to `notes`."""

    @abstractmethod
    def variance(self, mean: Array, weights: Array) -> Array:
        """Of a lemma's response around its mean."""

    @abstractmethod
    def statsmodels(self, y: Any, x: Any) -> Any:
        """The same fit by statsmodels, on a named response and named columns."""

    def mean(self, linear: Array) -> Array:
        """The inverse of the link."""
        return linear

    @property
    def working_weights(self) -> Array:
        return self.design.weights

    @property
    def working_residuals(self) -> Array:
        return self.residuals

    @property
    def log_likelihood(self) -> float:
        return nan

    @property
    def parameters(self) -> int:
        """R counts the spread around the mean as one."""
        return len(self.coefficients) + 1

    @property
    def df_residual(self) -> float:
        return float(len(self.design.y) - self.parameters)

    @property
    def df_t(self) -> float:
        """The degrees of freedom of a coefficient's t; infinite where it is z."""
        return inf

    @property
    @abstractmethod
    def model_covariance(self) -> Array:
        """Of the coefficients, if the model holds."""

    @property
    def covariance(self) -> Array:
        """Of the coefficients, as it is reported."""
        return self.model_covariance

    def test(self, smaller: "Fit") -> Test:
        """Against a model that is nested in this one: the likelihood ratio."""
        statistic = max(0.0, 2 * (self.log_likelihood - smaller.log_likelihood))
        df = float(self.parameters - smaller.parameters)
        return Test("χ²", statistic, df, float(special.chdtrc(df, statistic)))

    def statistics(self) -> dict[str, float]:
        """The family's own columns of `glance`."""
        return {}

    def further_terms(self) -> dict[str, float]:
        """The family's own rows of `tidy`."""
        return {}

    def limits(self, new: Design, linear: Array) -> tuple[Array, Array]:
        """The 95% prediction interval."""
        spread = np.sqrt(self.linear_variance(new) + self.variance(linear, new.weights))
        # t, also where the coefficients have z: the spread of a new lemma is estimated too.
        reach = special.stdtrit(self.df_residual, 0.975) * spread
        return linear - reach, linear + reach

    # What follows

    def linear(self, design: Design) -> Array:
        return np.asarray(design.x @ self.coefficients + design.offset)

    def linear_variance(self, new: Design) -> Array:
        return np.asarray((new.x @ self.covariance * new.x).sum(axis=1))

    @property
    def critical(self) -> float:
        return float(
            special.stdtrit(self.df_t, 0.975)
            if self.df_t < inf
            else special.ndtri(0.975)
        )

    @cached_property
    def fitted(self) -> Array:
        return self.mean(self.linear(self.design))

    @cached_property
    def residuals(self) -> Array:
        return np.asarray(self.design.y - self.fitted)

    @cached_property
    def decomposition(self) -> tuple[Array, Array]:
        """Q and R of the working regression."""
        q, r = np.linalg.qr(self.design.x * np.sqrt(self.working_weights)[:, None])
        return q, r

    @cached_property
    def leverage(self) -> Array:
        return np.asarray((self.decomposition[0] ** 2).sum(axis=1))

    @cached_property
    def free(self) -> Array:
        """1 - leverage; NaN for a lemma without which the model cannot be fitted."""
        return np.where(1 - self.leverage > 1e-8, 1 - self.leverage, nan)

    @cached_property
    def loo_fitted(self) -> Array:
        """Each lemma's mean if it is left out of the working regression; exact for least squares."""
        return self.mean(
            self.linear(self.design)
            - self.working_residuals * self.leverage / self.free
        )

    @property
    def pearson_residuals(self) -> Array:
        return np.asarray(
            self.residuals / np.sqrt(self.variance(self.fitted, self.design.weights))
        )

    @property
    def std_residuals(self) -> Array:
        return np.asarray(self.pearson_residuals / np.sqrt(self.free))

    @property
    def cooks_distances(self) -> Array:
        return np.asarray(
            (self.pearson_residuals / self.free) ** 2
            * self.leverage
            / len(self.coefficients)
        )

    def explained(self, predictions: Array) -> float:
        """1 - the squared errors over those of the mean."""
        y, weights = self.design.y, self.design.weights
        total = weights @ (y - weights @ y / weights.sum()) ** 2
        return float(1 - weights @ (y - predictions) ** 2 / total)

    @cached_property
    def null(self) -> "Fit":
        """The fit without the terms."""
        return type(self)(self.design.null())

    @cached_property
    def overall(self) -> Test | None:
        """The test of all the terms at once, if there are any and the fit without them converges."""
        try:
            return self.test(self.null) if any(self.design.terms) else None
        except Degenerate:
            return None

    def p_values_without_each(self) -> Array:
        """The overall test's p with each lemma left out in turn; NaN where there is then no fit."""
        rows = np.arange(len(self.design.y))
        p_values = np.full(len(rows), nan)
        for row in rows:
            try:
                overall = checked_fit(
                    type(self), self.design.with_rows(rows != row), self.hc3
                ).overall
            except Degenerate:
                continue
            p_values[row] = overall.p_value if overall else nan
        return p_values

    def criteria(self) -> dict[str, float]:
        n, k, deviance = len(self.design.y), self.parameters, -2 * self.log_likelihood
        aicc = deviance + 2 * k * n / (n - k - 1) if n > k + 1 else nan
        return {"aic": deviance + 2 * k, "aicc": aicc, "bic": deviance + k * np.log(n)}

    def contrasts(self, rows: Array, constant: Array | float = 0.0) -> dict[str, Array]:
        """Combinations of the coefficients, one for each of `rows`, with their tests and 95% intervals."""
        estimate = rows @ self.coefficients + constant
        error = np.sqrt((rows @ self.covariance * rows).sum(axis=1))
        statistic = estimate / np.where(error > 0, error, nan)
        tail = (
            special.stdtr(self.df_t, -abs(statistic))
            if self.df_t < inf
            else special.ndtr(-abs(statistic))
        )
        return {
            "estimate": estimate,
            "std_error": error,
            "statistic": statistic,
            "p_value": 2 * tail,
            "conf_low": estimate - self.critical * error,
            "conf_high": estimate + self.critical * error,
        }

    def inflation(self) -> Array:
        """For each column, its term's variance inflation factor, generalised as by Fox and Monette."""
        terms, factors = self.design.terms[1:], np.full(len(self.coefficients), nan)
        if not self.design.intercept:
            return factors
        errors = np.sqrt(np.diag(self.model_covariance)[1:])
        correlation = self.model_covariance[1:, 1:] / np.outer(errors, errors)
        inverse = np.linalg.inv(correlation)
        for term in set(terms):
            own = np.array([other == term for other in terms])
            factors[1:][own] = np.linalg.det(
                correlation[own][:, own] @ inverse[own][:, own]
            )
        return factors

    def spans(self, columns: Array) -> bool:
        """Whether each of `columns` is a combination of this model's."""
        return within(
            self.decomposition[0], columns * np.sqrt(self.working_weights)[:, None]
        )

    def contains(self, smaller: "Fit") -> bool:
        """Whether a fit to the same lemmas is a special case of this one."""
        own, other = self.design, smaller.design
        if not self.spans(np.column_stack([other.x, other.offset - own.offset])):
            return False
        return all(
            any(
                set(mine.grouping) == set(block.grouping)
                and within(np.linalg.qr(mine.z)[0], block.z)
                for mine in own.random
            )
            for block in other.random
        )


@contextmanager
def silenced() -> Iterator[None]:
    """Each family checks its own convergence, so the libraries' warnings would only repeat its note."""
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            yield
    except np.linalg.LinAlgError:
        raise Degenerate(NOT_CONVERGED) from None


def within(q: Array, columns: Array) -> bool:
    """Whether each of `columns` is a combination of the orthonormal columns of `q`."""
    outside = ((columns - q @ (q.T @ columns)) ** 2).sum(axis=0)
    return bool((outside <= RANK_TOLERANCE**2 * (columns**2).sum(axis=0)).all())


def checked_fit(family: type[Fit], design: Design, hc3: bool) -> Fit:
    """Raises Degenerate where a fit would mislead."""
    y, x = design.y, design.x
    n, p = x.shape
    if n <= p:
        raise Degenerate(f"saturated: {p} coefficients for {n} lemmas")
    if n < max(p + 2, MIN_LEMMAS):
        raise Degenerate(f"too small: {p} coefficients for {n} lemmas")
    columns = np.column_stack(
        [y, design.offset, design.weights, x, *(block.z for block in design.random)]
    )
    if not abs(columns).max() < 1e100:
        raise Degenerate("a term is undefined or too large")
    if not np.ptp(y):
        raise Degenerate("the response is constant")
    weighted = x * np.sqrt(design.weights)[:, None]
    r = np.linalg.qr(weighted, mode="r")
    if (abs(np.diag(r)) <= RANK_TOLERANCE * np.linalg.norm(weighted, axis=0)).any():
        raise Degenerate("singular: a term is constant or follows from the others")
    if np.linalg.cond(r) > 1e11 or abs(np.diag(r)).min() < 1e-100:
        raise Degenerate("the terms differ too much in size; use scale() or log()")
    fit = family(design, hc3)
    if not fit.residuals @ fit.residuals > 1e-20 * (y @ y):
        raise Degenerate("saturated: the terms reproduce the response exactly")
    return fit
