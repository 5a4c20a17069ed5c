"""Spearman's rho over many resamples at once: bootstrap intervals and permutation tests."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc

Array = NDArray[Any]

BOOTSTRAPS = 2_000
PERMUTATIONS = 9_999
MAX_ENUMERATED = 9
_CELLS_AT_ONCE = 100_000
_CODE = np.uint32


def _dot(a: Array, b: Array) -> Array:
    return np.asarray(np.einsum("...i,...i->...", a, b))[..., None]


def _unit(centred: Array) -> Array:
    length = np.sqrt(_dot(centred, centred))
    return np.asarray(centred / np.where(length > 1e-9, length, np.nan))


def _codes(values: Array) -> Array:
    """Each value's place among the distinct ones."""
    return np.unique(values).searchsorted(values).astype(_CODE)


def _ranks(values: Array) -> Array:
    """Mid-ranks along the last axis, centred and of length 1."""
    if values.ndim == 1:
        ordered = np.sort(values)
        below, up_to = (
            ordered.searchsorted(values, side) for side in ("left", "right")
        )
        return _unit((below + up_to - len(values)) / 2)
    # Resamples draw on few distinct values, so counting each row's values is quicker than sorting them.
    codes = values if values.dtype == _CODE else _codes(values)
    levels = int(codes.max()) + 1
    if levels > 2 * values.shape[-1]:
        return np.apply_along_axis(_ranks, -1, values)
    rows = codes.reshape(-1, values.shape[-1])
    cells = rows + levels * np.arange(len(rows))[:, None]
    counts = np.bincount(cells.ravel(), minlength=len(rows) * levels).reshape(
        len(rows), -1
    )
    centred = counts.cumsum(axis=1) - (counts + values.shape[-1]) / 2
    return _unit(centred.ravel()[cells].reshape(values.shape))


def spearman(x: Array, y: Array, control: Array | None = None) -> Array:
    """Rho along the last axis, partial if there is a control; NaN where a variable is constant."""
    a, b = _ranks(x), _ranks(y)
    if control is not None:
        c = np.nan_to_num(_ranks(control))
        a, b = (_unit(v - c * _dot(v, c)) for v in (a, b))
    return np.asarray(np.clip(_dot(a, b)[..., 0], -1, 1))


def t_test_p(rho: Array | float, df: Array | int) -> Array:
    """Two-sided p for a correlation, by the t approximation."""
    return np.asarray(betainc(df / 2, 0.5, (1 - rho) * (1 + rho)))


def _batches(total: int, n: int) -> list[int]:
    step = max(1, _CELLS_AT_ONCE // n)
    return [min(step, total - start) for start in range(0, total, step)]


def bootstrap(
    *columns: Array, seed: int, statistic: Callable[..., Array] = spearman
) -> Array:
    """A `statistic` of ranks in each resample of the lemmas in which it is defined."""
    columns = tuple(map(_codes, columns))
    n, random = len(columns[0]), np.random.default_rng(seed)
    draws = (random.integers(n, size=(size, n)) for size in _batches(BOOTSTRAPS, n))
    values = np.concatenate(
        [statistic(*(column[rows] for column in columns)) for rows in draws]
    )
    return np.asarray(values[~np.isnan(values)])


def bootstrap_interval(
    *columns: Array, seed: int, statistic: Callable[..., Array] = spearman
) -> tuple[float, float]:
    """The 95% percentile interval of `statistic`."""
    low, high = np.quantile(
        bootstrap(*columns, seed=seed, statistic=statistic), [0.025, 0.975]
    )
    return float(low), float(high)


@cache
def _all_orders(n: int) -> Array:
    if n == 1:
        return np.zeros((1, 1), np.int8)
    return np.vstack(
        [np.insert(_all_orders(n - 1), place, n - 1, axis=1) for place in range(n)]
    )


@lru_cache(maxsize=8)
def _random_orders(n: int, seed: int) -> list[Array]:
    """In batches. Many trials have the same number of lemmas."""
    random, places = (
        np.random.default_rng(seed),
        np.arange(n, dtype=np.min_scalar_type(n)),
    )
    return [
        random.permuted(np.tile(places, (size, 1)), axis=1)
        for size in _batches(PERMUTATIONS, n)
    ]


def permutation_p(x: Array, y: Array, *, seed: int) -> float:
    """Two-sided p for rho: over all orders up to nine lemmas, and over random ones above."""
    a, b, n = _ranks(x), _ranks(y), len(x)
    observed = abs(a @ b) - 1e-12
    if n <= MAX_ENUMERATED:
        return float(np.mean(abs(a[_all_orders(n)] @ b) >= observed))
    shuffled = (a[orders] for orders in _random_orders(n, seed))
    # The observed order counts as one of the draws, which keeps the test at its level.
    return (1 + sum(int((abs(rows @ b) >= observed).sum()) for rows in shuffled)) / (
        1 + PERMUTATIONS
    )
