"""The model families. Each is one class, and `FAMILIES` lists them; no other module asks which it has."""

from dataclasses import replace
from functools import cached_property
from math import nan
from typing import Any

import numpy as np
from scipy import special

from clusterability.analysis.formulas.design import Design
from clusterability.analysis.formulas.values import Array, Degenerate
from clusterability.analysis.frame import MIN_LEMMAS
from clusterability.data.errors import ClusterabilityError

from .deviance import DevianceFit
from .fit import NOT_CONVERGED, Fit
from .mixed import Mixed

_STEPS = 100
_INFLUENTIAL = 0.1  # in Cook's distance


class Gaussian(DevianceFit):
    """Least squares, as R's `lm`."""

    family = "gaussian"
    with_random_effects = Mixed

    def estimate(self) -> Array:
        design, (q, r) = self.design, self.decomposition
        return np.linalg.solve(
            r, q.T @ (np.sqrt(design.weights) * (design.y - design.offset))
        )

    def statsmodels(self, y: Any, x: Any) -> Any:
        from statsmodels.regression.linear_model import OLS, WLS

        # R's R² and F go by whether the formula has an intercept, not by whether the columns imply one.
        weights, intercept = self.design.weights, self.design.intercept
        model = (
            OLS(y, x, hasconst=intercept)
            if (weights == 1).all()
            else WLS(y, x, weights, hasconst=intercept)
        )
        result = model.fit(cov_type="HC3" if self.hc3 else "nonrobust", use_t=True)
        # Without these, `anova_lm` would ignore the weights.
        result.effects = self.decomposition[0].T @ result.model.wendog
        return result

    def variance(self, mean: Array, weights: Array) -> Array:
        return self.dispersion / weights

    @property
    def deviance(self) -> float:
        return self.dispersion * self.df_residual

    @property
    def log_likelihood(self) -> float:
        n = len(self.design.y)
        return (
            float(
                np.log(self.design.weights).sum()
                - n * (1 + np.log(2 * np.pi * self.deviance / n))
            )
            / 2
        )

    def statistics(self) -> dict[str, float]:
        null = self.null if self.overall else self
        assert isinstance(null, Gaussian)
        return {
            "r_squared": 1 - self.deviance / null.deviance,
            "adj_r_squared": 1 - self.dispersion / null.dispersion,
            "sigma": np.sqrt(self.dispersion),
        }

    def p_values_without_each(self) -> Array:
        if self.hc3 or self.overall is None:
            return super().p_values_without_each()
        df, df_residual = self.overall.df, self.df_residual - 1
        if df_residual < 2 or len(self.design.y) <= MIN_LEMMAS:
            return np.full(len(self.design.y), nan)
        # Leaving a lemma out takes its squared residual, over 1 - leverage, from the sum of squares.
        squares = [
            (self.design.weights * fit.residuals**2, fit.free)
            for fit in (self, self.null)
        ]
        own, null = (each.sum() - each / free for each, free in squares)
        own[own <= 1e-12 * self.deviance] = nan
        return np.asarray(
            special.fdtrc(
                df, df_residual, np.maximum(null - own, 0) / df / (own / df_residual)
            )
        )


class _Shares(Fit):
    """A response from 0 to 1, with the logit link."""

    link = "logit"

    def require_shares(self) -> None:
        low, high = self.design.y.min(), self.design.y.max()
        if low < 0 or high > 1:
            raise Degenerate(
                f"the response runs from {low:.3g} to {high:.3g}, and a {self.family} model needs 0 to 1"
            )

    def mean(self, linear: Array) -> Array:
        return np.asarray(special.expit(linear))

    @cached_property
    def loo_fitted(self) -> Array:
        """One Newton step falls short for an influential lemma, so the model is refitted without it."""
        means, rows = super().loo_fitted, np.arange(len(self.design.y))
        for row in rows[self.cooks_distances > _INFLUENTIAL]:
            try:
                refit = type(self)(self.design.with_rows(rows != row))
                means[row] = self.mean(refit.linear(self.design))[row]
            except Degenerate:
                means[row] = nan
        return means

    def limits(self, new: Design, linear: Array) -> tuple[Array, Array]:
        """Quantiles of the beta distribution that has a new lemma's mean and variance.

        The variance includes the estimates' own, and the tails are widened as t widens the normal's.
        """
        n, p = self.design.x.shape
        mean = np.clip(self.mean(linear), 1e-12, 1 - 1e-12)
        most = mean * (1 - mean)
        variance = self.variance(
            mean, new.weights
        ) * self._unbiasing + most**2 * self.linear_variance(new)
        precision = np.maximum(most / variance - 1, 1e-3)
        tail = special.ndtr(special.stdtrit(n - p, 0.025))
        low, high = (
            special.betaincinv(mean * precision, (1 - mean) * precision, q)
            for q in (tail, 1 - tail)
        )
        return np.minimum(low, self.mean(linear)), np.maximum(high, self.mean(linear))

    @property
    def _unbiasing(self) -> float:
        return 1.0


class Quasibinomial(_Shares, DevianceFit):
    """R's `glm(family = quasibinomial)`. It has no likelihood, and so no AIC."""

    family = "quasibinomial"

    def estimate(self) -> Array:
        self.require_shares()
        design = self.design
        if not design.terms:
            return np.empty(0)
        # On orthonormal columns one tolerance suits all the coefficients.
        q, r = np.linalg.qr(design.x)
        try:
            result = self._model(design.y, q, design.offset).fit(
                maxiter=_STEPS, tol=1e-8, tol_criterion="params", wls_method="qr"
            )
        except ValueError:
            raise Degenerate(NOT_CONVERGED) from None
        if (
            not result.converged
            or not abs(q @ result.params + design.offset).max() < 30
        ):
            raise Degenerate(
                f"{NOT_CONVERGED}: the terms set apart lemmas whose share is 0 or 1"
            )
        return np.asarray(np.linalg.solve(r, result.params))

    def _model(self, y: Any, x: Any, offset: Array | None = None) -> Any:
        from statsmodels.genmod.families import Binomial
        from statsmodels.genmod.generalized_linear_model import GLM

        return GLM(y, x, Binomial(), offset=offset, var_weights=self.design.weights)

    def statsmodels(self, y: Any, x: Any) -> Any:
        result = self._model(y, x).fit(self.coefficients, scale="X2", use_t=True)
        if self.hc3:
            # statsmodels gives a GLM HC0 under the name of HC3.
            result._results.cov_params_default, result._results.cov_type = (
                self.covariance,
                "HC3",
            )
            result._results._cache.pop("bse", None)
        return result

    @cached_property
    def working_weights(self) -> Array:
        return np.asarray(self.design.weights * self.fitted * (1 - self.fitted))

    @cached_property
    def working_residuals(self) -> Array:
        return np.asarray(self.residuals / (self.fitted * (1 - self.fitted)))

    def variance(self, mean: Array, weights: Array) -> Array:
        return np.asarray(self.dispersion * mean * (1 - mean) / weights)

    @property
    def _deviances(self) -> Array:
        y, mean = self.design.y, self.fitted
        return np.asarray(
            2
            * self.design.weights
            * (special.kl_div(y, mean) + special.kl_div(1 - y, 1 - mean))
        )

    @property
    def deviance(self) -> float:
        return float(self._deviances.sum())

    @property
    def std_residuals(self) -> Array:
        return np.asarray(
            np.sign(self.residuals)
            * np.sqrt(abs(self._deviances) / self.dispersion / self.free)
        )

    def statistics(self) -> dict[str, float]:
        return {"dispersion": self.dispersion}


class Beta(_Shares):
    """Beta regression with one precision, as glmmTMB's `beta_family`.

    Weights multiply the log-likelihood. They are scaled to a mean of 1, or a lemma with 100 ratings would
    count as 100 lemmas.
    """

    family = "beta"

    def estimate(self) -> Array:
        from statsmodels.othermod.betareg import BetaModel

        self.require_shares()
        y = self.design.y
        if y.min() == 0 or y.max() == 1:
            self.design = replace(self.design, y=(y * (len(y) - 1) + 0.5) / len(y))
            self.notes.append(
                "a share is 0 or 1, so all are moved to (y (n − 1) + 0.5) / n"
            )
        design = self.design
        self._weights = design.weights / design.weights.mean()
        if not np.allclose(self._weights, design.weights):
            self.notes.append("the weights are scaled to a mean of 1")
        # BetaModel has neither offsets nor weights. The offset is a column whose coefficient stays 1.
        self._model = BetaModel(
            design.y, np.column_stack([design.x, design.offset]), hasconst=False
        )
        params = self._start()
        for _ in range(_STEPS):
            score, information = self._derivatives(params, observed=False)
            step = np.linalg.solve(information, score)
            if (
                abs(step @ score) < 1e-18
            ):  # the step's squared length, in standard errors
                self._params, self.precision = params, float(np.exp(params[-1]))
                return params[:-1]
            before = self._log_likelihood(params)
            while not self._log_likelihood(params + step) >= before - 1e-9 * (
                1 + abs(before)
            ):
                step /= 2
                if not 1e-12 < abs(step).max() < np.inf:
                    raise Degenerate(NOT_CONVERGED)
            params = params + step
        raise Degenerate(NOT_CONVERGED)

    def _start(self) -> Array:
        """Least squares on the logits, and the log of the precision that its residuals imply."""
        design = self.design
        logits = special.logit(design.y.clip(0.01, 0.99))
        coefficients = np.linalg.lstsq(design.x, logits - design.offset)[0]
        mean = self.mean(design.x @ coefficients + design.offset)
        precision = (mean * (1 - mean)).mean() / ((design.y - mean) ** 2).mean() - 1
        return np.append(coefficients, np.log(max(precision, 1)))

    def _factors(self, params: Array, observed: bool) -> Any:
        """Each lemma's first and second derivatives, by its linear predictor and the log precision."""
        return self._model.score_hessian_factor(
            np.insert(params, -1, 1), True, observed
        )

    def _derivatives(self, params: Array, *, observed: bool) -> tuple[Array, Array]:
        (by_mean, by_precision), (means, mixed, precisions) = self._factors(
            params, observed
        )
        x, weights = self.design.x, self._weights
        cross = x.T @ (weights * mixed)
        hessian = np.block(
            [
                [x.T * (weights * means) @ x, cross[:, None]],
                [cross, weights @ precisions],
            ]
        )
        return np.append(x.T @ (weights * by_mean), weights @ by_precision), -hessian

    def _log_likelihood(self, params: Array) -> float:
        return float(self._weights @ self._model.loglikeobs(np.insert(params, -1, 1)))

    def statsmodels(self, y: Any, x: Any) -> Any:
        if np.ptp(self._weights):
            raise ClusterabilityError(
                "statsmodels has no weighted beta model. Use tidy() and predict()."
            )
        return type(self._model)(y, x).fit(self._params, method="newton")

    @property
    def log_likelihood(self) -> float:
        return self._log_likelihood(self._params)

    @cached_property
    def model_covariance(self) -> Array:
        return np.linalg.inv(self._derivatives(self._params, observed=True)[1])[
            :-1, :-1
        ]

    @cached_property
    def working_weights(self) -> Array:
        _, (curvature, _, _) = self._factors(self._params, observed=False)
        return np.asarray(-curvature * self._weights)

    @cached_property
    def working_residuals(self) -> Array:
        (slope, _), (curvature, _, _) = self._factors(self._params, observed=False)
        return np.asarray(-slope / curvature)

    def variance(self, mean: Array, weights: Array) -> Array:
        return np.asarray(
            mean
            * (1 - mean)
            / (1 + self.precision)
            * self.design.weights.mean()
            / weights
        )

    @property
    def _unbiasing(self) -> float:
        """Maximum likelihood divides the squared residuals by n, and not by what the coefficients leave."""
        n, p = self.design.x.shape
        return float(n / (n - p))

    def statistics(self) -> dict[str, float]:
        return {"precision": self.precision}


FAMILIES: dict[str, type[Fit]] = {
    family.family: family for family in (Gaussian, Beta, Quasibinomial)
}
