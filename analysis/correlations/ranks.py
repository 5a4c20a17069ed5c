"""Spearman's rho over many resamples at once, for intervals and permutation tests.

pingouin gives the reported rho. The resampling is ours, because SciPy's takes 6 to 30
times as long for the same result, and a study has hundreds of correlations.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc

Array = NDArray[Any]

BOOTSTRAPS = 2_000
PERMUTATIONS = 9_999
MAX_ENUMERATED = 9  # lemmas; up to here a test is exact, and there is no interval
ROUNDING = 1e-12

_CELLS_AT_ONCE = 100_000


def spearman(x: Array, y: Array, *controls: Array) -> Array:
    """Rho along the last axis, partial if there are controls.

    It is the correlation of the ranks of x and y, after both are regressed on the ranks
    of the controls. It is NaN where nothing of x or y is left.
    """
    basis = rank_basis(*controls)
    x_residuals = unit_residuals(centred_ranks(x), basis)
    y_residuals = unit_residuals(centred_ranks(y), basis)
    return np.asarray(np.clip(np.vecdot(x_residuals, y_residuals), -1, 1))


def centred_ranks(values: Array) -> Array:
    """Mid-ranks along the last axis, less their mean."""
    n = values.shape[-1]
    if values.ndim == 1:
        ordered = np.sort(values)
        n_below = ordered.searchsorted(values, "left")
        n_up_to = ordered.searchsorted(values, "right")
        return np.asarray((n_below + n_up_to - n) / 2)
    is_coded = values.dtype.kind == "u" and values.max() < n
    if is_coded:
        return _ranks_by_counting(values)
    return np.apply_along_axis(centred_ranks, -1, values)


def _ranks_by_counting(codes: Array) -> Array:
    """Centred ranks in each row of codes below n. This is quicker than sorting."""
    n_rows, n = codes.shape
    cells = codes + n * np.arange(n_rows)[:, None]
    counts = np.bincount(cells.ravel(), minlength=n_rows * n).reshape(n_rows, n)
    rank_of_code = counts.cumsum(axis=1) - (counts + n) / 2
    return np.asarray(rank_of_code.ravel()[cells])


def rank_basis(*controls: Array) -> list[Array]:
    """Orthonormal vectors that span the controls' ranks, by Gram and Schmidt.

    A control that is constant, or that the earlier ones imply, gives a vector of zeros.
    """
    basis: list[Array] = []
    for control in controls:
        basis.append(np.nan_to_num(unit_residuals(centred_ranks(control), basis)))
    return basis


def unit_residuals(centred: Array, basis: list[Array]) -> Array:
    """What an orthonormal basis leaves of a vector, at length 1; NaN if nothing."""
    for direction in basis:
        centred = centred - direction * np.vecdot(centred, direction)[..., None]
    length = np.sqrt(np.vecdot(centred, centred))[..., None]
    return np.asarray(centred / np.where(length > 1e-9, length, np.nan))


def t_test_p(rho: Array | float, df: Array | int) -> Array:
    """The two-sided p of t = rho sqrt(df / (1 - rho^2)), for many rho at once."""
    return np.asarray(betainc(df / 2, 0.5, (1 - rho) * (1 + rho)))


def suits_t_test(x: Array, y: Array, rho: float) -> bool:
    """Whether rho has so many possible values that t and the bootstrap can be trusted.

    Ties leave it few. As in Cochran's rule for tables, at least five lemmas must be
    expected to be off the commonest value of both variables.
    """
    n = len(x)
    x_off, y_off = (n - np.unique_counts(values).counts.max() for values in (x, y))
    return bool(
        n > MAX_ENUMERATED and x_off * y_off / n >= 5 and abs(rho) < 1 - ROUNDING
    )


def batch_sizes(total: int, n: int) -> list[int]:
    """`total` resamples of n lemmas, in batches that keep the memory small."""
    step = max(1, _CELLS_AT_ONCE // n)
    return [min(step, total - start) for start in range(0, total, step)]


def bootstrap(
    *columns: Array, seed: int, statistic: Callable[..., Array] = spearman
) -> Array:
    """A statistic of ranks, in each resample of the lemmas in which it is defined."""
    n = len(columns[0])
    codes = [np.unique_inverse(column)[1].astype(np.uint32) for column in columns]
    random = np.random.default_rng(seed)
    batches = []
    for size in batch_sizes(BOOTSTRAPS, n):
        rows = random.integers(n, size=(size, n))
        batches.append(statistic(*(column[rows] for column in codes)))
    values = np.concatenate(batches)
    return np.asarray(values[~np.isnan(values)])


def bootstrap_interval(
    *columns: Array, seed: int, statistic: Callable[..., Array] = spearman
) -> tuple[float, float]:
    """The 95% percentile interval of a statistic of ranks."""
    values = bootstrap(*columns, seed=seed, statistic=statistic)
    low, high = np.quantile(values, [0.025, 0.975])
    return float(low), float(high)


def permutation_p(x: Array, y: Array, *controls: Array, seed: int = 0) -> float:
    """The two-sided p of rho: over all orders up to nine lemmas, and random ones above.

    With controls, the residuals are permuted (Freedman and Lane 1983).
    """
    n = len(x)
    basis = rank_basis(*controls)
    x_residuals = unit_residuals(centred_ranks(x), basis)
    y_residuals = unit_residuals(centred_ranks(y), basis)
    observed = abs(x_residuals @ y_residuals) - ROUNDING

    def is_as_large(orders: Array) -> Array:
        if not basis:
            return np.asarray(abs(x_residuals.take(orders) @ y_residuals) >= observed)
        permuted = unit_residuals(y_residuals[orders], basis)
        return np.asarray(abs(permuted @ x_residuals) >= observed)

    if n <= MAX_ENUMERATED:
        return float(is_as_large(_all_orders(n)).mean())
    n_as_large = sum(is_as_large(orders).sum() for orders in _random_orders(n, seed))
    # The observed order counts as one of the draws, which keeps the test at its level.
    return float((1 + n_as_large) / (1 + PERMUTATIONS))


@cache
def _all_orders(n: int) -> Array:
    """The n! orders of n things: the last goes at each place among the others."""
    if n == 1:
        return np.zeros((1, 1), np.int8)
    shorter = _all_orders(n - 1)
    return np.vstack([np.insert(shorter, place, n - 1, axis=1) for place in range(n)])


def _random_orders(n: int, seed: int) -> Iterator[Array]:
    random = np.random.default_rng(seed)
    for size in batch_sizes(PERMUTATIONS, n):
        yield random.permuted(np.tile(np.arange(n), (size, 1)), axis=1)
