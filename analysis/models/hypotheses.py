"""Linear hypotheses about coefficients, and the distributions that test them."""

from math import nan
from typing import NamedTuple

import numpy as np
from scipy import special

from clusterability.analysis.formulas.coding import RANK_TOLERANCE, is_redundant
from clusterability.analysis.formulas.design import Design
from clusterability.analysis.formulas.values import Array


class Test(NamedTuple):
    """One test, under the names of its columns in a result."""

    test: str = ""
    statistic: float = nan
    df: float = nan
    df_residual: float = nan
    p_value: float = nan
    f: float = nan  # the statistic, if it is an F
    note: str = ""


def f_test(f: float, df: float, df_residual: float) -> Test:
    return Test("F", f, float(df), df_residual, special.fdtrc(df, df_residual, f), f)


def chi_squared_test(statistic: float, df: float, df_residual: float) -> Test:
    return Test("χ²", statistic, float(df), df_residual, special.chdtrc(df, statistic))


def hypothesis(
    design: Design, smaller: Design, larger: Design, covariance: Array
) -> tuple[Array, Array]:
    """R and r of the hypothesis Rb = r, that `larger` adds nothing to `smaller`.

    Both are nested in `design`. Rb is uncorrelated with whatever `design` adds to
    `larger`, as in a type II test (Fox and Weisberg 2019, section 5.3.4).
    """
    q, r = np.linalg.qr(design.x)
    beyond_smaller = _complement(q.T @ smaller.x) @ r
    beyond_larger = _complement(q.T @ larger.x) @ r
    uncorrelated = _complement(beyond_smaller @ covariance @ beyond_larger.T)
    contrast = uncorrelated @ beyond_smaller
    shift = np.linalg.solve(r, q.T @ (smaller.offset - design.offset))
    return contrast, contrast @ shift


def _complement(columns: Array) -> Array:
    """Orthonormal rows that span all that is orthogonal to the columns."""
    basis = np.linalg.qr(columns, mode="complete").Q
    return basis[:, columns.shape[1] :].T


def wald_statistic(difference: Array, variance: Array) -> float:
    """(Rb - r)' (R V R')^-1 (Rb - r), or NaN if R V R' is singular."""
    if not np.isfinite(variance).all():
        return nan
    if np.linalg.cond(variance) > RANK_TOLERANCE**-2:
        return nan
    return float(difference @ np.linalg.solve(variance, difference))


def effective_df(contrast: Array, projection: Array) -> float:
    """The degrees of freedom of a robust covariance: q (q + 1) / (2 sum h^2).

    h are the lemmas' leverages on the q contrasts. A sandwich that rests on a few
    lemmas is as noisy as a variance from so few. This matches its total variance to
    that of a Wishart matrix (Pustejovsky and Tipton 2018), for independent residuals.
    """
    q = len(contrast)
    basis = np.linalg.qr((contrast @ projection).T).Q
    leverage = (basis**2).sum(axis=1)
    return float(q * (q + 1) / (2 * leverage @ leverage))


def spans(basis: Array, columns: Array) -> bool:
    """Whether each of `columns` is a linear combination of those of `basis`."""
    redundant = is_redundant(np.hstack([basis, columns]))
    return bool(redundant[basis.shape[1] :].all())


def is_nested(smaller: Design, larger: Design) -> bool:
    """Whether one model is a special case of another, on the same lemmas."""
    columns = np.column_stack([smaller.x, smaller.offset - larger.offset])
    for block in smaller.random:
        if not any(
            set(other.grouping) == set(block.grouping) and spans(other.z, block.z)
            for other in larger.random
        ):
            return False
    return spans(larger.x, columns)
