"""The model families. Each is one class, and `FAMILIES` lists them."""

from dataclasses import replace
from math import inf, nan
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import optimize, special, stats
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.othermod.betareg import BetaModel
from statsmodels.regression.linear_model import OLS, WLS

from clusterability.analysis.formulas.design import Design
from clusterability.analysis.formulas.values import Array, Degenerate
from clusterability.analysis.frame import MIN_LEMMAS
from clusterability.data.errors import ClusterabilityError

from .fit import NOT_CONVERGED, Fit, one_minus_leverage, prediction_variance, silenced
from .hypotheses import Test, chi_squared_test, f_test

TRUE_OR_FALSE = "the response is true or false, which needs the family binomial"


class Gaussian(Fit):
    """Least squares, as R's `lm`: y = Xb + e, with Var e = s^2 / w."""

    family = "gaussian"

    def estimate(self) -> tuple[Array, Array]:
        self.results = self._least_squares(self.design)
        covariance = self.results.scale * self.results.normalized_cov_params
        return self.results.params, covariance

    def _least_squares(self, design: Design) -> Any:
        y = design.y - design.offset
        # R goes by whether the formula has an intercept, not the columns a constant.
        if (self.weights == 1).all():
            model = OLS(y, design.x, hasconst=design.intercept)
        else:
            model = WLS(y, design.x, self.weights, hasconst=design.intercept)
        return model.fit(cov_type="HC3" if self.robust else "nonrobust", use_t=True)

    def variance(self, mean: Array, weights: Array) -> Array:
        return np.asarray(self.results.scale / weights)

    def statistics(self) -> dict[str, float]:
        return {
            "r_squared": self.results.rsquared,
            "adj_r_squared": self.results.rsquared_adj,
            "sigma": np.sqrt(self.results.scale),
        }

    def overall_test(self) -> Test:
        if self.robust or not self.design.intercept:
            return super().overall_test()
        statistic = max(self.results.fvalue, 0)
        return f_test(statistic, self.results.df_model, self.df_residual)

    def test(self, smaller: Design, larger: Design | None = None) -> Test:
        if self.robust or larger or not smaller.names:
            return super().test(smaller, larger)
        statistic, _, df = self.results.compare_f_test(self._least_squares(smaller))
        return f_test(max(statistic, 0), df, self.df_residual)

    def p_values_without_each(self) -> Array:
        """Leaving a lemma out takes w e^2 / (1 - h) from a sum of squares."""
        if self.robust or not self.design.intercept:
            return super().p_values_without_each()
        n, p = self.design.x.shape
        if n <= max(p + 2, MIN_LEMMAS):
            return np.full(n, nan)
        y = self.design.y - self.design.offset
        shares = self.weights / self.weights.sum()
        squares = self.weights * self.residuals**2
        null_squares = self.weights * (y - shares @ y) ** 2
        residual = squares.sum() - squares / one_minus_leverage(self)
        total = null_squares.sum() - null_squares / (1 - shares)
        residual[residual <= 1e-12 * squares.sum()] = nan
        f = np.maximum(total - residual, 0) / (p - 1) / (residual / (n - p - 1))
        return np.asarray(special.fdtrc(p - 1, n - p - 1, f))

    def statsmodels(self, y: pd.Series, x: pd.DataFrame) -> Any:
        # Without the effects, `anova_lm` would ignore the weights.
        model = self.results.model
        self.results.effects = np.linalg.qr(model.wexog).Q.T @ model.wendog
        return super().statsmodels(y, x)


class MetaRegression(Gaussian):
    """A response with known standard errors, as metafor's `rma(test = "knha")`.

    Var y = se^2 + tau^2, and the design's weights are 1 / se^2. REML estimates tau^2.
    Knapp and Hartung's (2003) tests are then those of weighted least squares.
    """

    errors = "Knapp-Hartung"

    def estimate(self) -> tuple[Array, Array]:
        self.tau2 = self._best_tau2(restricted=True)
        self.weights = 1 / (1 / self.design.weights + self.tau2)
        return super().estimate()

    def _deviance(self, tau2: float, restricted: bool) -> float:
        """log |V| + r' V^-1 r, and for REML also log |X' V^-1 X|."""
        design = self.design
        variances = 1 / design.weights + tau2
        columns = np.column_stack([design.x, design.y - design.offset])
        r = np.linalg.qr(columns / np.sqrt(variances)[:, None]).R
        deviance = np.log(variances).sum() + r[-1, -1] ** 2
        if restricted:
            deviance += np.log(np.diag(r)[:-1] ** 2).sum()
        return float(deviance)

    def _best_tau2(self, restricted: bool) -> float:
        y = self.design.y - self.design.offset
        spread = np.ptp(y) if self.design.intercept else abs(y).max()
        search = optimize.minimize_scalar(
            lambda tau: self._deviance(tau**2, restricted),
            bounds=(0, 2 * spread),
            options={"xatol": 1e-8 * spread},
        )
        # The search only approaches 0.
        is_zero = self._deviance(0, restricted) <= search.fun + 1e-10
        return 0.0 if is_zero else float(search.x**2)

    def variance(self, mean: Array, weights: Array) -> Array:
        return np.asarray(self.results.scale * (1 / weights + self.tau2))

    def log_likelihood(self) -> float:
        deviance = self._deviance(self._best_tau2(restricted=False), restricted=False)
        return float(-(deviance + len(self.design.y) * np.log(2 * np.pi)) / 2)

    def statistics(self) -> dict[str, float]:
        return {"adj_r_squared": self.results.rsquared_adj, "tau2": self.tau2}


class GeneralizedLinear(Fit):
    """R's `glm`: g(E y) = Xb, with Var y = V(E y) / w. A family names g and V.

    Models are compared by Rao's score test. With 20 true-or-false lemmas the
    likelihood ratio rejects a true null nearly twice as often as it should.
    """

    distribution: ClassVar[Any]  # a family of statsmodels
    scale: ClassVar[float | str] = 1.0  # or "X2", to estimate the dispersion

    def estimate(self) -> tuple[Array, Array]:
        self.parameters = len(self.design.names)
        self.results = self._glm(self.design)
        return self.results.params, self.results.cov_params()

    def _glm(self, design: Design) -> Any:
        offset = design.offset if design.offset.any() else None
        distribution = self.distribution(self.link)
        model = GLM(
            design.y, design.x, distribution, offset, var_weights=design.weights
        )
        try:
            results = model.fit(
                maxiter=35,
                tol_criterion="params",
                rtol=1e-8,
                scale=self.scale,
                use_t=self.robust or self.scale == "X2",
            )
        except ValueError:
            raise Degenerate(NOT_CONVERGED) from None
        linear = design.x @ results.params + design.offset
        if not results.converged or not abs(linear).max() < 30:
            raise Degenerate(
                f"{NOT_CONVERGED}: the terms set apart lemmas whose response is at "
                "the end of its range"
            )
        return results

    def _means(self, design: Design) -> Array:
        """The fitted values of a design that is nested in this one."""
        if design is self.design:
            return self.fitted
        if not design.names:
            return np.asarray(self.link.inverse(design.offset))
        with silenced():
            return np.asarray(self._glm(design).mu)

    def variance(self, mean: Array, weights: Array) -> Array:
        unscaled = self.results.family.variance(mean)
        return np.asarray(self.results.scale * unscaled / weights)

    def reference(self, contrast: Array) -> tuple[float, float]:
        return super().reference(contrast) if self.results.use_t else (1.0, inf)

    def test(self, smaller: Design, larger: Design | None = None) -> Test:
        if self.robust:
            return super().test(smaller, larger)
        larger = larger or self.design
        df = len(larger.names) - len(smaller.names)
        try:
            return self._compare(self._means(smaller), larger, df)
        except Degenerate:
            note = "no test: the fit without the terms does not converge"
            return Test(df=float(df), df_residual=self.df_residual, note=note)

    def _compare(self, null_mean: Array, larger: Design, df: int) -> Test:
        """U' I^-1 U: what the larger design explains of the null's residuals."""
        sd = np.sqrt(self.variance(null_mean, larger.weights))
        gradient = larger.x / self.link.deriv(null_mean)[:, None]
        scores = np.linalg.qr(gradient / sd[:, None]).Q.T @ (
            (larger.y - null_mean) / sd
        )
        return chi_squared_test(scores @ scores, df, self.df_residual)

    def statsmodels(self, y: pd.Series, x: pd.DataFrame) -> Any:
        if self.robust:
            self.results._results.cov_params_default = self.covariance
            self.results._results.cov_type = "HC3"
        return super().statsmodels(y, x)


class _Shares(Fit):
    """A response from 0 to 1, with the logit link."""

    link = families.links.Logit()
    support = (0, 1)

    def limits(self, new: Design) -> tuple[Array, Array]:
        """Quantiles of the beta distribution with a new lemma's mean and variance.

        The tails are widened as t widens the normal's.
        """
        predicted = self.link.inverse(self.linear(new))
        mean = np.clip(predicted, 1e-12, 1 - 1e-12)
        variance = prediction_variance(self, new, mean)
        precision = np.maximum(mean * (1 - mean) / variance - 1, 1e-3)
        tail = special.ndtr(special.stdtrit(self.df_residual, 0.025))
        low = special.betaincinv(mean * precision, (1 - mean) * precision, tail)
        high = special.betaincinv(mean * precision, (1 - mean) * precision, 1 - tail)
        return np.minimum(low, predicted), np.maximum(high, predicted)


class Binomial(_Shares, GeneralizedLinear):
    """Logistic regression of true or false, or of shares of w trials."""

    family = "binomial"
    distribution = families.Binomial

    def estimate(self) -> tuple[Array, Array]:
        trials = self.design.weights
        if (trials % 1).any() or (self.design.y[trials == 1] % 1).any():
            raise Degenerate(
                "a binomial model needs true or false, or shares with their numbers "
                "of trials as weights; use quasibinomial or beta"
            )
        return super().estimate()

    def log_likelihood(self) -> float:
        """statsmodels' has another constant than R's, for shares."""
        trials = self.design.weights
        successes = np.round(self.design.y * trials)
        return float(stats.binom.logpmf(successes, trials, self.fitted).sum())

    def limits(self, new: Design) -> tuple[Array, Array]:
        """Widened to the shares that so many trials can give."""
        low, high = super().limits(new)
        trials = np.ceil(new.weights)
        return np.floor(low * trials) / trials, np.ceil(high * trials) / trials


class Quasibinomial(_Shares, GeneralizedLinear):
    """Var y = d m (1 - m) / w, with d estimated. It has no likelihood, and no AIC."""

    family = "quasibinomial"
    distribution = families.Binomial
    scale = "X2"

    def log_likelihood(self) -> float:
        return nan

    def statistics(self) -> dict[str, float]:
        return {"dispersion": self.results.scale}

    def _compare(self, null_mean: Array, larger: Design, df: int) -> Test:
        """F = (the drop in deviance / df) / d."""
        deviance = self.results.family.deviance
        before = deviance(larger.y, null_mean, larger.weights)
        after = deviance(larger.y, self._means(larger), larger.weights)
        statistic = max(before - after, 0) / df / self.results.scale
        return f_test(statistic, df, self.df_residual)


class Beta(_Shares):
    """Var y = m (1 - m) / (1 + precision), as glmmTMB's `beta_family`.

    The fit is by Fisher scoring (Ferrari and Cribari-Neto 2004) on statsmodels'
    derivatives, since its `BetaModel` takes neither weights nor an offset. Maximum
    likelihood divides the squared residuals by n, so variances are corrected by
    n / (n - p) and tests use t and F. At a high precision those are exact.
    """

    family = "beta"

    def estimate(self) -> tuple[Array, Array]:
        self._prepare()
        design = self.design
        self.correction = len(design.y) / self.df_residual
        # The offset is a last column, whose coefficient stays 1.
        columns = np.column_stack([design.x, design.offset])
        self._model = BetaModel(design.y, columns, hasconst=False)
        self._params = self._maximise()
        self.precision = float(np.exp(self._params[-1]))
        _, information = self._derivatives(self._params, observed=True)
        return self._params[:-1], np.linalg.inv(information)[:-1, :-1]

    def _prepare(self) -> None:
        y = self.design.y
        if not (y % 1).any():
            raise Degenerate(TRUE_OR_FALSE)
        if y.min() == 0 or y.max() == 1:
            # Smithson and Verkuilen (2006)
            self.design = replace(self.design, y=(y * (len(y) - 1) + 0.5) / len(y))
            self.notes.append(
                "a share is 0 or 1, so all are moved to (y (n − 1) + 0.5) / n"
            )
        # Otherwise a lemma with 100 ratings would count as 100 lemmas.
        self.weights = self.design.weights / self.design.weights.mean()
        if not np.allclose(self.weights, self.design.weights):
            self.notes.append("the weights are scaled to a mean of 1")

    def _maximise(self) -> Array:
        """The coefficients and the log precision. A step that overshoots is halved."""
        params = self._start()
        for _ in range(100):
            score, information = self._derivatives(params, observed=False)
            step = np.linalg.solve(information, score)
            if abs(step @ score) < 1e-18:
                return params
            before = self._log_likelihood(params)
            floor = before - 1e-9 * (1 + abs(before))
            while not self._log_likelihood(params + step) >= floor:
                step /= 2
                if not 1e-12 < abs(step).max() < inf:
                    raise Degenerate(NOT_CONVERGED)
            params = params + step
        raise Degenerate(NOT_CONVERGED)

    def _start(self) -> Array:
        """Least squares on the logits, and the precision that its residuals imply."""
        design = self.design
        logits = special.logit(design.y.clip(0.01, 0.99))
        coefficients = np.linalg.lstsq(design.x, logits - design.offset)[0]
        mean = special.expit(design.x @ coefficients + design.offset)
        precision = (mean * (1 - mean)).mean() / ((design.y - mean) ** 2).mean() - 1
        return np.append(coefficients, np.log(max(precision, 1)))

    def _by_lemma(self, params: Array, observed: bool) -> Any:
        """First and second derivatives, by linear predictor and log precision."""
        with_offset = np.insert(params, -1, 1)
        return self._model.score_hessian_factor(with_offset, True, observed)

    def _derivatives(self, params: Array, observed: bool) -> tuple[Array, Array]:
        """The score, and the observed or the expected information."""
        first, second = self._by_lemma(params, observed)
        by_mean, by_precision = self.weights * first
        means, mixed, precisions = self.weights * second
        x = self.design.x
        cross = x.T @ mixed
        hessian = np.block(
            [[x.T * means @ x, cross[:, None]], [cross, sum(precisions)]]
        )
        return np.append(x.T @ by_mean, by_precision.sum()), -hessian

    def _log_likelihood(self, params: Array) -> float:
        return float(self.weights @ self._model.loglikeobs(np.insert(params, -1, 1)))

    def log_likelihood(self) -> float:
        return self._log_likelihood(self._params)

    def working_regression(self) -> tuple[Array, Array]:
        (score, _), (curvature, _, _) = self._by_lemma(self._params, observed=False)
        return -curvature * self.weights, -score / curvature

    def variance(self, mean: Array, weights: Array) -> Array:
        relative = weights / self.design.weights.mean()
        return np.asarray(mean * (1 - mean) / (1 + self.precision) / relative)

    def statistics(self) -> dict[str, float]:
        return {"precision": self.precision}

    def statsmodels(self, y: pd.Series, x: pd.DataFrame) -> Any:
        if np.ptp(self.weights):
            raise ClusterabilityError(
                "statsmodels has no weighted beta model. Use tidy() and predict()."
            )
        return BetaModel(y, x).fit(self._params, method="newton")


FAMILIES: dict[str, type[Fit]] = {
    "gaussian": Gaussian,
    "beta": Beta,
    "quasibinomial": Quasibinomial,
    "binomial": Binomial,
}
