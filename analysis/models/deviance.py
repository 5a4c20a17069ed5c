"""Fits whose dispersion is estimated from their residuals: t and F tests, and HC3."""

from abc import abstractmethod
from functools import cached_property
from math import nan

import numpy as np
from scipy import special

from clusterability.analysis.formulas.design import RANK_TOLERANCE, Design
from clusterability.analysis.formulas.values import Array

from .fit import Fit, Test


class DevianceFit(Fit):
    has_hc3 = True

    @property
    @abstractmethod
    def deviance(self) -> float: ...

    @property
    def df_residual(self) -> float:
        return float(len(self.design.y) - len(self.coefficients))

    @property
    def df_t(self) -> float:
        return self.df_residual

    @cached_property
    def dispersion(self) -> float:
        return float(
            self.working_weights @ self.working_residuals**2 / self.df_residual
        )

    @cached_property
    def model_covariance(self) -> Array:
        root = np.linalg.inv(self.decomposition[1])
        return np.asarray(self.dispersion * root @ root.T)

    @cached_property
    def _scores(self) -> Array:
        """Each lemma's pull on the coefficients of Q. Their cross-product is the HC3 covariance."""
        pulls = np.sqrt(self.working_weights) * self.working_residuals / self.free
        return np.asarray(self.decomposition[0] * pulls[:, None])

    @cached_property
    def covariance(self) -> Array:
        if not self.hc3:
            return self.model_covariance
        root = np.linalg.inv(self.decomposition[1]) @ self._scores.T
        return np.asarray(root @ root.T)

    def test(self, smaller: Fit) -> Test:
        assert isinstance(smaller, DevianceFit)
        df = float(len(self.coefficients) - len(smaller.coefficients))
        if self.hc3:
            f = self._wald(smaller.design) / df
        else:
            f = max(0.0, smaller.deviance - self.deviance) / df / self.dispersion
        return Test("F", f, df, float(special.fdtrc(df, self.df_residual, f)))

    def _wald(self, smaller: Design) -> float:
        """How far the estimate lies from what the smaller model can express, by the HC3 covariance."""
        q, root = self.decomposition[0], np.sqrt(self.working_weights)
        inside = q.T @ (smaller.x * root[:, None])
        outside = np.linalg.qr(inside, mode="complete")[0][:, inside.shape[1] :]
        distance = (
            outside.T @ q.T @ (root * (self.linear(self.design) - smaller.offset))
        )
        scores = self._scores @ outside
        if not np.isfinite(scores).all() or np.linalg.cond(scores) > 1 / RANK_TOLERANCE:
            return nan
        return float(distance @ np.linalg.solve(scores.T @ scores, distance))
