"""Spearman's rho over many resamples at once: bootstrap intervals and permutation tests."""

from collections.abc import Callable
from functools import cache
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

Array = NDArray[Any]

BOOTSTRAPS = 2_000
PERMUTATIONS = 9_999
MAX_ENUMERATED = 9
_CELLS_AT_ONCE = 2_000_000


def _unit(values: Array) -> Array:
    centred = values - values.sum(axis=-1, keepdims=True) / values.shape[-1]
    length = np.sqrt((centred**2).sum(axis=-1, keepdims=True))
    return np.asarray(centred / np.where(length > 1e-9, length, np.nan))


def _ranks(values: Array) -> Array:
    """Mid-ranks, centred and of length 1."""
    if values.ndim > 1:
        return _unit(rankdata(values, axis=-1))
    # Sensitivity and reliability rank thousands of short rows, where rankdata's set-up would dominate.
    ordered = np.sort(values)
    return _unit((ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2)


def spearman(x: Array, y: Array, control: Array | None = None) -> Array:
    """Rho along the last axis, partial if there is a control; NaN where a variable is constant."""
    a, b = _ranks(x), _ranks(y)
    if control is not None:
        c = np.nan_to_num(_ranks(control))
        a, b = (_unit(v - c * (v * c).sum(axis=-1, keepdims=True)) for v in (a, b))
    return np.asarray(np.clip((a * b).sum(axis=-1), -1, 1))


def _batches(total: int, n: int) -> list[int]:
    step = max(1, _CELLS_AT_ONCE // n)
    return [min(step, total - start) for start in range(0, total, step)]


def bootstrap_interval(
    *columns: Array, seed: int, statistic: Callable[..., Array] = spearman
) -> tuple[float, float]:
    """The 95% percentile interval of `statistic`, resampling lemmas. Undefined resamples are left out."""
    n, random = len(columns[0]), np.random.default_rng(seed)
    draws = (random.integers(n, size=(size, n)) for size in _batches(BOOTSTRAPS, n))
    rhos = np.concatenate([statistic(*(column[rows] for column in columns)) for rows in draws])
    low, high = np.nanquantile(rhos, [0.025, 0.975])
    return float(low), float(high)


@cache
def _all_orders(n: int) -> Array:
    return np.fromiter(permutations(range(n)), np.dtype((np.int8, n)))


def permutation_p(x: Array, y: Array, *, seed: int) -> float:
    """Two-sided p for rho: over all orders up to nine lemmas, and over random ones above."""
    a, b, n = _ranks(x), _ranks(y), len(x)
    observed = abs(a @ b) - 1e-12
    if n <= MAX_ENUMERATED:
        return float(np.mean(abs(a[_all_orders(n)] @ b) >= observed))
    random = np.random.default_rng(seed)
    shuffled = (random.permuted(np.tile(a, (size, 1)), axis=1) for size in _batches(PERMUTATIONS, n))
    # The observed order counts as one of the draws, which keeps the test at its level.
    return (1 + sum(int((abs(rows @ b) >= observed).sum()) for rows in shuffled)) / (1 + PERMUTATIONS)
