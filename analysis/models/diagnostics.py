"""Residuals, influence, leaving one out and variance inflation, for any family.

statsmodels gives the leverages. The measures that follow from them are written out
here, because its own cover neither a weighted beta model nor a mixed one.
"""

from math import nan

import numpy as np

from clusterability.analysis.formulas.values import Array, Degenerate

from .families import GeneralizedLinear
from .fit import Fit, one_minus_leverage

_INFLUENTIAL = 0.1  # in Cook's distance


def _pearson_residuals(fit: Fit) -> Array:
    variance = fit.variance(fit.fitted, fit.design.weights)
    return np.asarray(fit.residuals / np.sqrt(variance))


def standardized_residuals(fit: Fit) -> Array:
    """As R's `rstandard`, which takes a GLM's deviance residuals."""
    residuals = _pearson_residuals(fit)
    if isinstance(fit, GeneralizedLinear):
        residuals = np.asarray(fit.results.resid_deviance) / np.sqrt(fit.results.scale)
    return np.asarray(residuals / np.sqrt(one_minus_leverage(fit)))


def cooks_distances(fit: Fit) -> Array:
    """(r / (1 - h))^2 h / p, for Pearson's residuals r and the leverages h."""
    leverage, _ = fit.influence
    deleted = _pearson_residuals(fit) / one_minus_leverage(fit)
    return np.asarray(deleted**2 * leverage / len(fit.coefficients))


def loo_fitted(fit: Fit) -> Array:
    """Each lemma's mean by a fit without it.

    One Newton step from the full fit is exact under the identity link. Under another
    it falls short for an influential lemma, so the model is refitted without that one.
    """
    design = fit.design
    leverage, _ = fit.influence
    _, residuals = fit.working_regression()
    linear = fit.linear(design) - residuals * leverage / one_minus_leverage(fit)
    if link_name(type(fit)) != "identity":
        rows = np.arange(len(linear))
        for row in rows[cooks_distances(fit) > _INFLUENTIAL]:
            try:
                refit = fit.refit(design.with_rows(rows != row))
                linear[row] = refit.linear(design)[row]
            except Degenerate:
                linear[row] = nan
    with np.errstate(over="ignore"):
        return np.asarray(fit.link.inverse(linear))


def link_name(family: type[Fit]) -> str:
    return type(family.link).__name__.lower()


def explained(fit: Fit, predictions: Array) -> float:
    """R²: 1 - the weighted squared errors over those of the mean."""
    y = fit.design.y
    total = fit.weights @ (y - np.average(y, weights=fit.weights)) ** 2
    return float(1 - fit.weights @ (y - predictions) ** 2 / total)


def variance_inflation(fit: Fit) -> Array:
    """For each column, its term's generalised VIF (Fox and Monette 1992)."""
    factors = np.full(len(fit.coefficients), nan)
    if not fit.design.intercept:
        return factors
    terms = fit.design.terms[1:]
    covariance = fit.model_covariance[1:, 1:]
    errors = np.sqrt(np.diag(covariance))
    correlation = covariance / np.outer(errors, errors)
    inverse = np.linalg.inv(correlation)
    for term in set(terms):
        columns = np.flatnonzero([other == term for other in terms])
        block = np.ix_(columns, columns)
        factors[1 + columns] = np.linalg.det(correlation[block] @ inverse[block])
    return factors
