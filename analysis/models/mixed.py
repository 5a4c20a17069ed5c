"""Gaussian models with random effects, as lme4's `lmer`: fitted by REML and compared by maximum likelihood.

The method is that of Bates et al. (2015): given the relative Cholesky factor of the random effects, all else
is a penalised least-squares fit, so the search is over that factor alone. statsmodels' MixedLM has no
weights, and often stops short of the optimum when there are few groups.
"""

from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from clusterability.analysis.formulas.design import RANK_TOLERANCE, Block, Design
from clusterability.analysis.formulas.values import Array, Degenerate
from clusterability.data.errors import ClusterabilityError

from .fit import NOT_CONVERGED, Fit, within

FEW_GROUPS = 5
MAX_EFFECTS = 200
MAX_VARIANCES = 10
_SINGULAR = 1e-3  # of a random effect's standard deviation, relative to the residuals'


class _Term:
    """One random term. Its columns are made orthonormal, so that the search needs no sense of their scale."""

    def __init__(self, block: Block) -> None:
        self.name = ":".join(node.text for node in block.grouping)
        self.levels, self.effects = np.unique(block.groups), block.names
        n, self.width = block.z.shape
        if len(self.levels) * self.width >= n:
            raise Degenerate(
                f"saturated: {len(self.levels) * self.width} random effects for {n} lemmas"
            )
        if len(self.levels) < 2:
            raise Degenerate(f"too few groups: {self.name} has one level")
        r = np.linalg.qr(block.z, mode="r")
        if (abs(np.diag(r)) <= RANK_TOLERANCE * np.linalg.norm(block.z, axis=0)).any():
            raise Degenerate(
                "singular: a random effect is constant or follows from the others"
            )
        self.whitening = np.linalg.inv(r) * np.sqrt(n)

    def columns(self, block: Block) -> Array:
        """A set of columns for each group, which are 0 outside it."""
        inside = block.groups[:, None] == self.levels
        return np.asarray(
            inside[:, :, None] * (block.z @ self.whitening)[:, None, :]
        ).reshape(len(inside), -1)


class Mixed(Fit):
    family = "gaussian"

    def estimate(self) -> Array:
        design = self.design
        self._terms = [_Term(block) for block in design.random]
        self._weights = design.weights / design.weights.mean()
        self._index_factor()
        root = np.sqrt(self._weights)
        q, r = np.linalg.qr(design.x * root[:, None])
        for term, block in zip(self._terms, design.random, strict=True):
            if within(q, term.columns(block) * root[:, None]):
                raise Degenerate(
                    f"singular: the terms already account for the groups of {term.name}"
                )
        rest = root * (design.y - design.offset)
        rest = rest - q @ (q.T @ rest)
        columns = np.column_stack(
            [self._random_columns(design) * root[:, None], q, rest]
        )
        self._products = columns.T @ columns
        self._ml_deviance = self._minimum(restricted=False)[0]
        self._theta = self._minimum(restricted=True)[1]

        penalty = np.eye(self._size, self._size + len(r))
        q, r = np.linalg.qr(
            np.vstack([self._all_columns(design) * root[:, None], penalty])
        )
        target = np.append(root * (design.y - design.offset), np.zeros(self._size))
        self._root = np.linalg.inv(r)
        self._effects = self._root @ (q.T @ target)
        self._hat = (q[: len(root)] ** 2).sum(axis=1)
        self._dispersion = ((target - q @ (q.T @ target)) ** 2).sum() / (
            len(root) - design.x.shape[1]
        )
        self._report()
        return np.asarray(self._effects[self._size :])

    def _index_factor(self) -> None:
        """Which parameter stands at each place of the block-diagonal Cholesky factor, from 1; 0 for none."""
        from scipy.linalg import block_diag

        self._triangles, count = [], 0
        for term in self._terms:
            triangle = np.zeros((term.width, term.width), dtype=int)
            rows, columns = np.tril_indices(term.width)
            triangle[rows, columns] = count + 1 + np.arange(len(rows))
            self._triangles.append(triangle)
            count += len(rows)
        self._count, self._size = (
            count,
            sum(len(term.levels) * term.width for term in self._terms),
        )
        if self._size > MAX_EFFECTS or count > MAX_VARIANCES:
            raise Degenerate(
                f"over {MAX_EFFECTS} random effects, or {MAX_VARIANCES} variances and correlations"
            )
        pairs = zip(self._terms, self._triangles, strict=True)
        self._places = block_diag(
            *(triangle for term, triangle in pairs for _ in term.levels)
        )

    def _random_columns(self, design: Design) -> Array:
        return np.hstack(
            [
                term.columns(block)
                for term, block in zip(self._terms, design.random, strict=True)
            ]
        )

    def _all_columns(self, design: Design) -> Array:
        return np.hstack(
            [
                self._random_columns(design) @ np.append(0, self._theta)[self._places],
                design.x,
            ]
        )

    def _deviance(self, theta: Array, restricted: bool) -> tuple[float, Array]:
        """-2 log-likelihood, with all but `theta` at its best; and its gradient."""
        size, (n, p) = self._size, self.design.x.shape
        factor = np.eye(len(self._products))
        factor[:size, :size] = np.append(0, theta)[self._places]
        half = self._products @ factor
        penalised = factor.T @ half
        penalised[:size, :size] += np.eye(size)
        # The root's diagonal holds the determinants of the random and the fixed part, and last the residual.
        root = np.linalg.cholesky(penalised)
        df = n - p if restricted else n
        counts = np.concatenate(
            [np.ones(size), np.full(p, 1 if restricted else 0), [df]]
        )
        deviance = 2 * counts @ np.log(np.diag(root)) + df * (
            1 + np.log(2 * np.pi / df)
        )
        inverse = np.linalg.inv(root)
        slopes = 2 * half @ (inverse.T * counts) @ inverse
        gradient = np.bincount(self._places.ravel(), slopes[:size, :size].ravel())[1:]
        return float(deviance - np.log(self._weights).sum()), gradient

    def _minimum(self, restricted: bool) -> tuple[float, Array]:
        """The best of several starts, since the deviance can have more than one minimum."""
        from scipy.optimize import minimize

        diagonal = np.isin(np.arange(1, self._count + 1), np.diag(self._places))
        starts = [np.where(diagonal, size, size / 10) for size in (0.2, 2.0)]
        searches = [
            minimize(
                self._deviance,
                start,
                (restricted,),
                "BFGS",
                jac=True,
                options={"gtol": 1e-6},
            )
            for start in starts
        ]
        best = min(searches, key=lambda search: search.fun)
        if not abs(best.jac).max() < 1e-3 or not abs(best.x).max() < 1e4:
            raise Degenerate(NOT_CONVERGED)
        # The search only approaches a variance of 0.
        return float(best.fun), np.where(abs(best.x) < _SINGULAR / 10, 0, best.x)

    @cached_property
    def _factors(self) -> list[Array]:
        return [np.append(0, self._theta)[triangle] for triangle in self._triangles]

    def _report(self) -> None:
        for name, groups in {
            term.name: len(term.levels) for term in self._terms
        }.items():
            if groups < FEW_GROUPS:
                self.notes.append(
                    f"too few groups: {name} has {groups}, so its variance is barely known"
                )
        if any(np.linalg.norm(factor, -2) < _SINGULAR for factor in self._factors):
            self.notes.append(
                "singular fit: a random effect has no variance, or a correlation is ±1"
            )

    def _covariances(self) -> list[Array]:
        """Of each term's effects, relative to the residual variance."""
        roots = [
            term.whitening @ factor
            for term, factor in zip(self._terms, self._factors, strict=True)
        ]
        return [root @ root.T for root in roots]

    def further_terms(self) -> dict[str, float]:
        rows = {}
        for term, relative in zip(self._terms, self._covariances(), strict=True):
            spread = np.sqrt(np.diag(relative))
            for effect, value in zip(term.effects, spread, strict=True):
                rows[f"sd({effect} | {term.name})"] = value * np.sqrt(self._dispersion)
            for a, b in combinations(range(term.width), 2):
                varies = min(
                    spread[[a, b]]
                    * np.linalg.norm(np.linalg.inv(term.whitening), axis=0)[[a, b]]
                )
                correlation = (
                    relative[a, b] / spread[a] / spread[b]
                    if varies > _SINGULAR
                    else np.nan
                )
                rows[f"cor({term.effects[a]}, {term.effects[b]} | {term.name})"] = (
                    correlation
                )
        return rows

    def linear(self, design: Design) -> Array:
        """With the effects of each lemma's groups; a new group has none."""
        return np.asarray(self._all_columns(design) @ self._effects + design.offset)

    def linear_variance(self, new: Design) -> Array:
        relative = ((self._all_columns(new) @ self._root) ** 2).sum(axis=1)
        for term, block, covariance in zip(
            self._terms, new.random, self._covariances(), strict=True
        ):
            unseen = ~np.isin(block.groups, term.levels)
            relative[unseen] += (block.z @ covariance * block.z).sum(axis=1)[unseen]
        return np.asarray(self._dispersion * relative)

    def variance(self, mean: Array, weights: Array) -> Array:
        return np.asarray(self._dispersion * self.design.weights.mean() / weights)

    @cached_property
    def leverage(self) -> Array:
        return np.asarray(self._hat)

    @property
    def log_likelihood(self) -> float:
        return -self._ml_deviance / 2

    @property
    def parameters(self) -> int:
        return super().parameters + self._count

    @cached_property
    def model_covariance(self) -> Array:
        root = self._root[self._size :]
        return np.asarray(self._dispersion * root @ root.T)

    def statistics(self) -> dict[str, float]:
        return {"sigma": float(np.sqrt(self._dispersion * self.design.weights.mean()))}

    def statsmodels(self, y: Any, x: Any) -> Any:
        from statsmodels.regression.mixed_linear_model import MixedLM, MixedLMParams

        if len(self._terms) > 1 or np.ptp(self._weights):
            raise ClusterabilityError(
                "statsmodels' MixedLM takes one random term and no weights. Use tidy() and predict()."
            )
        (block,), (covariance,) = self.design.random, self._covariances()
        model = MixedLM(y, x, block.groups, pd.DataFrame(block.z, x.index, block.names))
        start = covariance + 1e-10 * np.diag(np.diag(self._terms[0].whitening) ** 2)
        return model.fit(
            MixedLMParams.from_components(self.coefficients, start),
            method=["bfgs", "powell"],
        )
