"""What the fits of all model families share.

Near its estimate every fit is a weighted least-squares problem, its *working
regression*. Leverages and robust errors come from that regression.
"""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from math import inf, nan
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import special
from statsmodels.base.data import PandasData
from statsmodels.genmod.families import links
from statsmodels.regression.linear_model import OLS

from clusterability.analysis.formulas.coding import is_redundant
from clusterability.analysis.formulas.design import Design
from clusterability.analysis.formulas.values import Array, Degenerate
from clusterability.analysis.frame import MIN_LEMMAS

from .hypotheses import Test, effective_df, f_test, hypothesis, wald_statistic

NOT_CONVERGED = "the fit does not converge"


class Fit(ABC):
    """One design, fitted. A family is a subclass with `estimate` and `variance`.

    With `robust`, errors and tests use the HC3 sandwich. With `small_sample` too, each
    test has the effective degrees of freedom of its sandwich, in place of n - p.
    Raises Degenerate where the estimates would mislead.
    """

    family: ClassVar[str]
    link: ClassVar[Any] = links.Identity()
    support: ClassVar[tuple[float, float]] = (-inf, inf)  # of the response
    errors: ClassVar[str] = ""  # their name in a table, unless they are the usual ones
    results: Any  # statsmodels' results, where it holds the fit

    def __init__(
        self, design: Design, robust: bool = False, small_sample: bool = False
    ) -> None:
        _check(design, type(self))
        self.design = design
        self.robust = robust
        self.small_sample = small_sample
        self.notes: list[str] = []
        self.weights = design.weights  # those of the sums of squares
        self.df_residual = float(len(design.y) - len(design.names))
        self.parameters = len(design.names) + 1  # R counts the dispersion as one
        self.correction = 1.0  # for a dispersion that is estimated with a bias
        with silenced():
            self.coefficients, self.model_covariance = self.estimate()
            self.fitted: Array = self.link.inverse(self.linear(design))
        self.residuals: Array = self.design.y - self.fitted
        if not self.residuals @ self.residuals > 1e-20 * (design.y @ design.y):
            raise Degenerate("saturated: the terms reproduce the response exactly")

    @abstractmethod
    def estimate(self) -> tuple[Array, Array]:
        """The coefficients, and their covariance if the model holds."""

    @abstractmethod
    def variance(self, mean: Array, weights: Array) -> Array:
        """The variance of a lemma's response around its mean."""

    def log_likelihood(self) -> float:
        return float(self.results.llf)

    def statistics(self) -> dict[str, float]:
        """The family's own columns of `glance`."""
        return {}

    def further_terms(self) -> dict[str, float]:
        """The family's own rows of `tidy`."""
        return {}

    def statsmodels(self, y: pd.Series, x: pd.DataFrame) -> Any:
        """statsmodels' results, labelled with the lemmas and the terms."""
        self.results.model.data = PandasData(y, x, hasconst=self.design.intercept)
        return self.results

    def linear(self, design: Design) -> Array:
        """The linear predictor."""
        return np.asarray(design.x @ self.coefficients + design.offset)

    def refit(self, design: Design) -> Self:
        return type(self)(design, self.robust, self.small_sample)

    def working_regression(self) -> tuple[Array, Array]:
        """Its weights 1 / (g'(m)^2 Var y) and residuals g'(m) (y - m), for a link g."""
        slope = self.link.deriv(self.fitted)
        variance = self.variance(self.fitted, self.design.weights)
        return 1 / (slope**2 * variance), slope * self.residuals

    @cached_property
    def influence(self) -> tuple[Array, Array]:
        """The leverages, and the projection from scaled residuals to coefficients."""
        weights, residuals = self.working_regression()
        root = np.sqrt(weights)
        scaled = OLS(root * residuals, root[:, None] * self.design.x, hasconst=False)
        leverage = scaled.fit().get_influence().hat_matrix_diag
        return leverage, scaled.pinv_wexog

    @cached_property
    def covariance(self) -> Array:
        """The coefficients' covariance, as it is reported.

        HC3 is A diag(e^2 / (1 - h)^2) A', for the projection A (MacKinnon and White
        1985). It is ours because statsmodels gives a GLM HC0 under that name.
        """
        if not self.robust:
            return self.correction * self.model_covariance
        weights, residuals = self.working_regression()
        _, projection = self.influence
        scores = projection * np.sqrt(weights) * residuals / one_minus_leverage(self)
        return np.asarray(scores @ scores.T)

    def reference(self, contrast: Array) -> tuple[float, float]:
        """A factor for Wald's F of these contrasts, and its denominator's df."""
        if not self.small_sample:
            return 1.0, self.df_residual
        _, projection = self.influence
        return 1.0, min(self.df_residual, effective_df(contrast, projection))

    def test(self, smaller: Design, larger: Design | None = None) -> Test:
        """Wald's F for what `larger`, by default this model, adds to `smaller`."""
        larger = larger or self.design
        df = len(larger.names) - len(smaller.names)
        if np.isnan(self.covariance).any():
            return f_test(nan, df, self.df_residual)
        contrast, value = hypothesis(self.design, smaller, larger, self.covariance)
        difference = contrast @ self.coefficients - value
        statistic = wald_statistic(difference, contrast @ self.covariance @ contrast.T)
        factor, df_residual = self.reference(contrast)
        test = f_test(factor * statistic / df, df, df_residual)
        if np.isnan(test.p_value):
            return test._replace(note="too few lemmas for this robust test")
        return test

    def overall_test(self) -> Test:
        """The test of all the terms at once."""
        return self.test(self.design.null())

    def p_values_without_each(self) -> Array:
        """The overall test's p with each lemma left out in turn."""
        rows = np.arange(len(self.design.y))
        p_values = np.full(len(rows), nan)
        for row in rows:
            design = self.design.with_rows(rows != row)
            try:
                p_values[row] = self.refit(design).overall_test().p_value
            except Degenerate:
                continue
        return p_values

    def limits(self, new: Design) -> tuple[Array, Array]:
        """The 95% prediction interval, for normal errors."""
        mean = self.linear(new)
        variance = prediction_variance(self, new, mean)
        half_width = special.stdtrit(self.df_residual, 0.975) * np.sqrt(variance)
        return mean - half_width, mean + half_width


def one_minus_leverage(fit: Fit) -> Array:
    """NaN for a lemma without which the model cannot be fitted."""
    leverage, _ = fit.influence
    return np.where(1 - leverage > 1e-8, 1 - leverage, nan)


def residual_variance(fit: Fit, mean: Array, weights: Array) -> Array:
    """The variance of a new lemma around its mean.

    Robust errors do not take the weights for precisions. So however large its weight,
    a new lemma is then taken to vary at least as much as the fitted ones did.
    """
    variance = fit.correction * fit.variance(mean, weights)
    if not fit.robust:
        return variance
    unweighted = fit.residuals**2 / fit.variance(fit.fitted, np.ones(1))
    dispersion = unweighted.sum() / np.nansum(one_minus_leverage(fit))
    return np.asarray(np.maximum(variance, dispersion * fit.variance(mean, np.ones(1))))


def prediction_variance(fit: Fit, new: Design, mean: Array) -> Array:
    """A new lemma's variance, plus that of its estimated mean by the delta method."""
    covariance = fit.covariance if fit.robust else fit.model_covariance
    gradient = new.x / fit.link.deriv(mean)[:, None]
    of_mean = (gradient @ covariance * gradient).sum(axis=1)
    return np.asarray(residual_variance(fit, mean, new.weights) + of_mean)


def estimates(fit: Fit, contrasts: Array, constant: Any = 0.0) -> dict[str, Array]:
    """Each row of `contrasts` times the coefficients, with its t test and interval."""
    estimate = contrasts @ fit.coefficients + constant
    error = np.sqrt((contrasts @ fit.covariance * contrasts).sum(axis=1))
    df = np.full(len(contrasts), nan)
    for row in np.flatnonzero(error > 0):
        _, df[row] = fit.reference(contrasts[[row]])
    statistic = estimate / np.where(error > 0, error, nan)
    half_width = np.where(error == 0, 0, special.stdtrit(df, 0.975) * error)
    return {
        "estimate": estimate,
        "std_error": error,
        "statistic": statistic,
        "p_value": 2 * special.stdtr(df, -abs(statistic)),
        "conf_low": estimate - half_width,
        "conf_high": estimate + half_width,
        "df": df,
    }


@contextmanager
def silenced() -> Iterator[None]:
    """Each family checks its convergence, so the libraries' warnings add nothing."""
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            yield
    except np.linalg.LinAlgError:
        raise Degenerate(NOT_CONVERGED) from None


def _check(design: Design, family: type[Fit]) -> None:
    """statsmodels would give a singular design tiny p-values, and not a gap."""
    y = design.y
    n, p = design.x.shape
    if n <= p:
        raise Degenerate(f"saturated: {p} coefficients for {n} lemmas")
    if n < max(p + 2, MIN_LEMMAS):
        raise Degenerate(f"too small: {p} coefficients for {n} lemmas")
    random = [block.z for block in design.random]
    columns = np.column_stack([y, design.offset, design.weights, design.x, *random])
    if not abs(columns).max() < 1e100:
        raise Degenerate("a term is undefined or too large")
    if not np.ptp(y):
        raise Degenerate("the response is constant")
    weighted = design.x * np.sqrt(design.weights)[:, None]
    if is_redundant(weighted).any():
        raise Degenerate("singular: a term is constant or follows from the others")
    if np.linalg.cond(weighted) > 1e11 or abs(weighted).max() < 1e-100:
        raise Degenerate("the terms differ too much in size; use scale() or log()")
    low, high = family.support
    if y.min() < low or y.max() > high:
        raise Degenerate(
            f"the response runs from {y.min():.3g} to {y.max():.3g}, and a "
            f"{family.family} model needs {low:g} to {high:g}"
        )
