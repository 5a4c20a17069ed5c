"""One least-squares fit, with R's statistics and a reason wherever there are none."""

from dataclasses import dataclass
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from clusterability.analysis.alignment import MIN_LEMMAS
from clusterability.analysis.correlations.ranks import Array
from clusterability.analysis.formulas.formula import Design, Formula
from clusterability.analysis.formulas.transforms import Degenerate

_RANK_TOLERANCE = 1e-7  # as in R's lm


@dataclass(frozen=True)
class Fit:
    rows: pd.DataFrame
    design: Design | None = None
    result: Any = None  # statsmodels' results; None where `note` says why not
    note: str = ""

    @property
    def leverage(self) -> Array:
        return np.asarray((np.linalg.qr(self.result.model.exog)[0] ** 2).sum(axis=1))

    @property
    def loo_residuals(self) -> Array:
        """Each lemma's error when the model is fitted without it; NaN if the fit needs that lemma."""
        free = 1 - self.leverage
        return np.asarray(self.result.resid / np.where(free > 1e-8, free, nan))

    def statistics(self) -> dict[str, float]:
        """As in R's `summary.lm`, and the leave-one-out R squared, 1 - PRESS / TSS."""
        if (result := self.result) is None:
            return {}
        tested = result.df_model > 0
        return {
            "f": result.fvalue if tested else nan,
            "p_value": result.f_pvalue if tested else nan,
            "r_squared": result.rsquared if tested else 0.0,
            "adj_r_squared": result.rsquared_adj if tested else 0.0,
            "loo_r_squared": 1 - (self.loo_residuals**2).sum() / result.centered_tss,
            "sigma": np.sqrt(result.scale),
            "df": result.df_model,
            "df_residual": result.df_resid,
        }

    def criteria(self) -> dict[str, float]:
        """R counts the error variance as a parameter; statsmodels by default does not."""
        if (result := self.result) is None:
            return {}
        aic, k = result.info_criteria("aic", dk_params=1), len(result.params) + 1
        room = result.nobs - k - 1
        aicc = aic + 2 * k * (k + 1) / room if room > 0 else nan
        return {"aic": aic, "aicc": aicc, "bic": result.info_criteria("bic", dk_params=1)}


def fit(formula: Formula, rows: pd.DataFrame) -> Fit:
    from statsmodels.regression.linear_model import OLS

    try:
        if len(rows) < MIN_LEMMAS:
            raise Degenerate(f"too small: {len(rows)} lemmas, and a fit takes {MIN_LEMMAS}")
        design = formula.design(rows)
        residual_sum(design.y, design.x)
    except Degenerate as reason:
        return Fit(rows, note=str(reason))
    x = pd.DataFrame(design.x, design.lemmas, design.terms)
    # R's R squared and F go by whether the formula has an intercept, not by whether the columns imply one.
    return Fit(rows, design, OLS(pd.Series(design.y, design.lemmas), x, hasconst=formula.intercept).fit())


def residual_sum(y: Array, x: Array) -> float:
    """The residual sum of squares. Raises Degenerate where a fit would mislead."""
    n, p = x.shape
    if n <= p:
        raise Degenerate(f"saturated: {p} coefficients for {n} lemmas")
    if n < max(p + 2, MIN_LEMMAS):
        raise Degenerate(f"too small: {p} coefficients for {n} lemmas")
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        raise Degenerate("a term is undefined")
    if not np.ptp(y):
        raise Degenerate("the response is constant")
    q, r = np.linalg.qr(x)
    if (abs(np.diag(r)) <= _RANK_TOLERANCE * np.linalg.norm(x, axis=0)).any():
        raise Degenerate("singular: a term is constant or follows from the others")
    if np.linalg.cond(r) > 1e11:
        raise Degenerate("the terms differ too much in size; use scale() or log()")
    rss = float(((y - q @ (q.T @ y)) ** 2).sum())
    if rss <= 1e-20 * (y**2).sum():
        raise Degenerate("saturated: the terms reproduce the response exactly")
    return rss


def spans(larger: Array, smaller: Array) -> bool:
    """Whether every column of `smaller` is a combination of those of `larger`."""
    q = np.linalg.qr(larger)[0]
    outside = np.linalg.norm(smaller - q @ (q.T @ smaller), axis=0)
    return bool((outside <= _RANK_TOLERANCE * np.linalg.norm(smaller, axis=0)).all())
