"""Gaussian models with random effects, as lme4's `lmer`, with pbkrtest's tests.

The model is y = Xb + Zu + e, with Var u = s^2 G and Var e = s^2 / w. So the weighted
response has the variance s^2 V, where V = I + Z G Z'. Given G all else has a closed
form, and the search is over G's Cholesky factor alone (Bates et al. 2015).

The code is ours because statsmodels' MixedLM has no weights and no small-sample tests,
and often stops short of the optimum when there are few groups.
"""

from dataclasses import replace
from functools import cached_property
from itertools import combinations
from math import nan
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, optimize, special
from statsmodels.regression.mixed_linear_model import MixedLM, MixedLMParams

from clusterability.analysis.formulas.coding import is_redundant
from clusterability.analysis.formulas.design import Block, Design
from clusterability.analysis.formulas.values import Array, Degenerate
from clusterability.data.errors import ClusterabilityError

from .families import Gaussian
from .fit import NOT_CONVERGED, Fit, residual_variance, silenced
from .hypotheses import Test, chi_squared_test, spans

FEW_GROUPS = 5
MAX_EFFECTS = 200
MAX_VARIANCES = 10
_SINGULAR = 1e-3  # of a random effect's standard deviation, over the residuals'


class _RandomTerm:
    """One `(effects | group)`. Its columns are whitened, so G has no units.

    `places` numbers the entries of its Cholesky factor from `first`, with 0 above the
    diagonal.
    """

    def __init__(self, block: Block, first: int) -> None:
        self.name = ":".join(node.text for node in block.grouping)
        self.levels = np.unique(block.groups)
        self.effects = block.names
        n, width = block.z.shape
        self.size = len(self.levels) * width
        if self.size >= n:
            raise Degenerate(f"saturated: {self.size} random effects for {n} lemmas")
        if len(self.levels) < 2:
            raise Degenerate(f"too few groups: {self.name} has one level")
        if is_redundant(block.z).any():
            raise Degenerate(
                "singular: a random effect is constant or follows from the others"
            )
        self.whitening = np.linalg.inv(np.linalg.qr(block.z).R) * np.sqrt(n)
        self.places = np.zeros((width, width), dtype=int)
        self.places[np.tril_indices(width)] = first + np.arange(_variances([block]))

    def columns(self, block: Block) -> Array:
        """Z: the effects' columns for each group, and last for a new group."""
        inside = block.groups[:, None] == self.levels
        inside = np.column_stack([inside, ~inside.any(axis=1)])
        whitened = block.z @ self.whitening
        return np.hstack([whitened * member[:, None] for member in inside.T])


def _variances(blocks: list[Block]) -> int:
    """How many variances and correlations some random terms have."""
    widths = [len(block.names) for block in blocks]
    return sum(width * (width + 1) // 2 for width in widths)


class Mixed(Fit):
    """Estimated by REML, with Kenward and Roger's (1997) errors and tests.

    Z, X and y are rotated onto as few rows as they have columns. V is I on the other
    rows, so no matrix grows with the square of the lemmas.
    """

    family = "gaussian"
    errors = "Kenward-Roger"

    def estimate(self) -> tuple[Array, Array]:
        self._arrange()
        _, self._theta = self._minimum(restricted=True)
        self._report()

        # From here on V and G include s^2. The coefficients are A y, and
        # P = V^-1 (I - X A) gives the residuals.
        factor = self._factor(self._theta)
        relative = factor @ factor.T
        inverse = np.linalg.inv(np.eye(len(self._y)) + self._z @ relative @ self._z.T)
        root = np.linalg.cholesky(inverse).T
        scaled = np.linalg.pinv(root @ self._x)
        self._a = scaled @ root
        residual_maker = inverse - inverse @ self._x @ self._a
        self._dispersion = self._y @ residual_maker @ self._y / self.df_residual
        self._p = residual_maker / self._dispersion
        self._blup = relative @ self._z.T @ residual_maker
        return self._a @ self._y, self._dispersion * scaled @ scaled.T

    def _arrange(self) -> None:
        """The random terms, the layout of G's factor, and the rotated columns."""
        design = self.design
        self.weights = design.weights / design.weights.mean()
        self.parameters += _variances(design.random)
        self._terms = []
        for place, block in enumerate(design.random):
            first = 1 + _variances(design.random[:place])
            self._terms.append(_RandomTerm(block, first))
        effects = sum(term.size for term in self._terms)
        if effects > MAX_EFFECTS or _variances(design.random) > MAX_VARIANCES:
            raise Degenerate(
                f"over {MAX_EFFECTS} random effects, or {MAX_VARIANCES} variances "
                "and correlations"
            )
        layout = []
        for term, block in zip(self._terms, design.random, strict=True):
            if spans(design.x, term.columns(block)):
                raise Degenerate(
                    f"singular: the terms already account for the groups of {term.name}"
                )
            layout += [term.places] * (len(term.levels) + 1)
        self._places = linalg.block_diag(*layout)
        z = self._random_columns(design)
        columns = np.column_stack([z, design.x, design.y - design.offset])
        root = np.sqrt(self.weights)[:, None]
        self._rotation, rotated = np.linalg.qr(root * columns)
        self._z = rotated[:, : z.shape[1]]
        self._x = rotated[:, z.shape[1] : -1]
        self._y = rotated[:, -1]

    def _random_columns(self, design: Design) -> Array:
        return np.hstack(list(map(_RandomTerm.columns, self._terms, design.random)))

    def _factor(self, theta: Array) -> Array:
        return np.asarray(np.append(0, theta)[self._places])

    def _deviance(self, theta: Array, restricted: bool) -> tuple[float, Array]:
        """log |V| + df (1 + log(2 pi r'V^-1 r / df)), and its gradient.

        REML adds log |X'V^-1 X|, and has n - p for df in place of n.
        """
        factor = self._factor(theta)
        spread = self._z @ factor
        root = np.linalg.cholesky(np.eye(len(spread)) + spread @ spread.T)
        whitening = np.linalg.inv(root)
        z = whitening @ self._z
        q, r = np.linalg.qr(whitening @ np.column_stack([self._x, self._y]))
        along = z.T @ q
        df = self.df_residual if restricted else len(self.weights)
        deviance = 2 * np.log(np.diag(root)).sum() - np.log(self.weights).sum()
        deviance += df * (1 + np.log(2 * np.pi * r[-1, -1] ** 2 / df))
        by_g = z.T @ z - df * np.outer(along[:, -1], along[:, -1])
        if restricted:
            deviance += np.log(np.diag(r)[:-1] ** 2).sum()
            by_g -= along[:, :-1] @ along[:, :-1].T
        by_factor = 2 * by_g @ factor
        gradient = np.bincount(self._places.ravel(), by_factor.ravel())[1:]
        return float(deviance), gradient

    def _minimum(self, restricted: bool) -> tuple[float, Array]:
        """The better of two starts, since the deviance can have several minima."""
        numbers = np.arange(1, self._places.max() + 1)
        start = np.where(np.isin(numbers, np.diag(self._places)), 1, 0.1)
        searches = []
        for size in (0.2, 2.0):
            search = optimize.minimize(
                self._deviance, size * start, (restricted,), "BFGS", jac=True, tol=1e-6
            )
            searches.append(search)
        best = min(searches, key=lambda search: search.fun)
        if not abs(best.jac).max() < 1e-3 or not abs(best.x).max() < 1e4:
            raise Degenerate(NOT_CONVERGED)
        # The search only approaches a variance of 0.
        return float(best.fun), np.where(abs(best.x) < _SINGULAR / 10, 0, best.x)

    def _report(self) -> None:
        groups = {term.name: len(term.levels) for term in self._terms}
        for name, size in groups.items():
            if size < FEW_GROUPS:
                self.notes.append(
                    f"too few groups: {name} has {size}, so its variance is barely "
                    "known"
                )
        if np.linalg.norm(self._factor(self._theta), -2) < _SINGULAR:
            self.notes.append(
                "singular fit: a random effect has no variance, or a correlation is ±1"
            )

    def _relative_covariance(self, term: _RandomTerm) -> Array:
        """Of one group's effects in their own units, over s^2."""
        root = term.whitening @ np.append(0, self._theta)[term.places]
        return np.asarray(root @ root.T)

    @cached_property
    def _components(self) -> tuple[Array, Array, Array]:
        """G's and V's derivatives by each variance or covariance, and W.

        W is the covariance of their estimates: the inverse of tr(P V_i P V_j) / 2.
        The last of them is s^2.
        """
        numbers = np.arange(1, self._places.max() + 1)
        by_g = np.maximum(self._places, self._places.T) == numbers[:, None, None]
        by_v = np.array([*(self._z @ by_g @ self._z.T), np.eye(len(self._y))])
        products = self._p @ by_v * self._dispersion
        information = np.einsum("iab,jba->ij", products, products) / 2
        information[-1, -1] += (len(self.weights) - len(self._y)) / 2
        return by_g, by_v, np.linalg.pinv(information) * self._dispersion**2

    @cached_property
    def influence(self) -> tuple[Array, Array]:
        hat = np.eye(len(self._y)) - self._dispersion * self._p
        leverage = (self._rotation @ hat * self._rotation).sum(axis=1)
        return leverage, np.sqrt(self._dispersion) * self._a @ self._rotation.T

    @cached_property
    def covariance(self) -> Array:
        """Kenward and Roger add 2 sum W_ij A V_i P V_j A', since V is estimated.

        A robust covariance takes the residuals' part from the sandwich, and keeps the
        groups' part.
        """
        _, by_v, w = self._components
        left = self._a @ by_v
        added = 2 * np.einsum("ij,iab,jcb->ac", w, left @ self._p, left)
        if self.robust:
            added += self.model_covariance - self._dispersion * self._a @ self._a.T
        return np.asarray(super().covariance + added)

    def reference(self, contrast: Array) -> tuple[float, float]:
        _, by_v, w = self._components
        _, most = super().reference(contrast)
        a = contrast @ self._a
        variance = contrast @ self.model_covariance @ contrast.T
        slopes = np.linalg.solve(variance, a @ by_v @ a.T)
        a1 = np.einsum("ij,iaa,jbb", w, slopes, slopes)
        a2 = np.einsum("ij,iab,jba", w, slopes, slopes)
        factor, df = _kenward_roger(a1, a2, len(contrast))
        return factor, np.minimum(df, most) if self.small_sample else df

    def test(self, smaller: Design, larger: Design | None = None) -> Test:
        """Random effects have no F test, and are tested by the likelihood ratio."""
        if _variances(smaller.random) == _variances(self.design.random):
            return super().test(smaller, larger)
        fits = []
        for design in (smaller, self.design):
            if self.robust:
                design = replace(design, weights=np.ones(len(design.y)))
            fits.append(Mixed(design) if design.random else Gaussian(design))
        statistic = 2 * (fits[1].log_likelihood() - fits[0].log_likelihood())
        df = fits[1].parameters - fits[0].parameters
        test = chi_squared_test(np.maximum(statistic, 0), df, self.df_residual)
        if self.robust:
            return test._replace(note="random effects are tested without the weights")
        return test

    def linear(self, design: Design) -> Array:
        """With the effects of each lemma's groups. A new group has none."""
        effects = self._random_columns(design) @ (self._blup @ self._y)
        return np.asarray(super().linear(design) + effects)

    def limits(self, new: Design) -> tuple[Array, Array]:
        """By t, with Satterthwaite's df for the variance of the prediction's error."""
        by_g, _, w = self._components
        mean = self.linear(new)
        z = self._random_columns(new)
        # The prediction is a y, so its error is (z - a Z) u - a e + the new e.
        a = new.x @ self._a + z @ self._blup
        missed = z - a @ self._z
        of_new = residual_variance(self, mean, new.weights) / self._dispersion
        of_residuals = (a**2).sum(axis=1) + of_new
        of_effects = ((missed @ self._factor(self._theta)) ** 2).sum(axis=1)
        variance = self._dispersion * (of_effects + of_residuals)
        gradient = np.vstack([(missed @ by_g * missed).sum(axis=2), of_residuals])
        df = 2 * variance**2 / (w @ gradient * gradient).sum(axis=0)
        half_width = special.stdtrit(np.maximum(df, 1), 0.975) * np.sqrt(variance)
        return mean - half_width, mean + half_width

    def variance(self, mean: Array, weights: Array) -> Array:
        return np.asarray(self._dispersion * self.design.weights.mean() / weights)

    def log_likelihood(self) -> float:
        """By maximum likelihood, since REML's cannot compare fixed effects."""
        try:
            with silenced():
                deviance, _ = self._minimum(restricted=False)
        except Degenerate:
            return nan
        return -deviance / 2

    def statistics(self) -> dict[str, float]:
        return {"sigma": np.sqrt(self._dispersion * self.design.weights.mean())}

    def further_terms(self) -> dict[str, float]:
        rows = {}
        for term in self._terms:
            covariance = self._relative_covariance(term)
            sd = np.sqrt(np.diag(covariance))
            for effect, value in zip(term.effects, sd, strict=True):
                rows[f"sd({effect} | {term.name})"] = value * np.sqrt(self._dispersion)
            sizes = np.linalg.norm(np.linalg.inv(term.whitening), axis=0)
            sd[sd * sizes <= _SINGULAR] = nan
            for a, b in combinations(range(len(sd)), 2):
                name = f"cor({term.effects[a]}, {term.effects[b]} | {term.name})"
                rows[name] = covariance[a, b] / sd[a] / sd[b]
        return rows

    def statsmodels(self, y: pd.Series, x: pd.DataFrame) -> Any:
        if len(self._terms) > 1 or np.ptp(self.weights):
            raise ClusterabilityError(
                "statsmodels' MixedLM takes one random term and no weights. Use tidy() "
                "and predict()."
            )
        block = self.design.random[0]
        term = self._terms[0]
        model = MixedLM(y, x, block.groups, pd.DataFrame(block.z, x.index, block.names))
        ridge = 1e-10 * np.diag(np.diag(term.whitening) ** 2)
        covariance = self._relative_covariance(term) + ridge
        start = MixedLMParams.from_components(self.coefficients, covariance)
        return model.fit(start, method=["bfgs", "powell"])


@np.errstate(all="ignore")
def _kenward_roger(a1: float, a2: float, q: int) -> tuple[float, float]:
    """The factor on F and its df, as in section 4 of Kenward and Roger (1997)."""
    if q == 1:
        return 1.0, 2 / a2
    b = (a1 + 6 * a2) / (2 * q)
    g = ((q + 1) * a1 - (q + 4) * a2) / ((q + 2) * a2)
    c1, c2, c3 = np.array([g, q - g, q + 2 - g]) / (3 * q + 2 * (1 - g))
    expectation = 1 / (1 - a2 / q)
    variance = 2 / q * (1 + c1 * b) / ((1 - c2 * b) ** 2 * (1 - c3 * b))
    rho = variance / (2 * expectation**2)
    df = 4 + (q + 2) / (q * rho - 1)
    factor = df / (expectation * (df - 2))
    if df > 0 and factor > 0:
        return factor, df
    # With very few groups no F has these moments, so take the contrasts' mean df.
    return 1.0, 2 * q / a2
