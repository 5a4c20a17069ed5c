"""The functions of a formula, with the meanings and parameters of R, patsy or NumPy.

Those in `LEARNERS` depend on all the lemmas at once. Each looks at the fitted lemmas
and returns the transform to apply, so that a prediction for new lemmas uses the fitted
centre, ranks, breaks and bases.
"""

import inspect
import math
from collections.abc import Callable
from functools import cache, partial, reduce
from typing import Any

import numpy as np
import patsy
from scipy import special

from . import bases, factors
from .values import (
    MAX_CONSTANTS,
    Array,
    Degenerate,
    Factor,
    Transform,
    Value,
    calculate,
    constant_numbers,
    constants,
    finite,
    flag,
    is_in,
    is_text,
    logical,
    missing,
    numbers,
    sequence,
    text,
    truth,
    whole_number,
    words,
)

# Functions of each lemma's own values


def _elementwise(function: Callable[[Array], Array], x: Value) -> Value:
    return calculate(function, x)


def _parallel(function: np.ufunc, *values: Value) -> Value:
    return calculate(lambda *arrays: reduce(function, arrays), *values)


def _log(x: Value, base: Value = math.e) -> Value:
    """As in R, the bases 10 and 2 are exact: log(1000) / log(10) is just under 3."""

    def log(x: Array, base: Array) -> Array:
        exact = [np.log10(x), np.log2(x)]
        return np.select([base == 10, base == 2], exact, np.log(x) / np.log(base))

    return calculate(log, x, base)


def _round(x: Value, digits: Value = 0.0) -> Value:
    """As in R: the nearer of the two candidates as doubles, or else the even one."""
    scale = 10.0 ** whole_number(digits, "digits", -10, 10)

    def nearer(values: Array) -> Array:
        steps = np.floor(values * scale)
        low = steps / scale
        high = np.ceil(values * scale) / scale
        down = values - low
        up = high - values
        return np.where((down < up) | ((down == up) & (steps % 2 == 0)), low, high)

    return calculate(nearer, x)


def _numpy_round(x: Value, decimals: Value = 0.0) -> Value:
    digits = whole_number(decimals, "decimals", -10, 10)
    return calculate(lambda values: values.round(digits), x)


def _ifelse(test: Value, yes: Value | None = None, no: Value | None = None) -> Value:
    holds = truth(test)
    if yes is None or no is None or not holds.ndim:
        raise ValueError(
            "it needs a test of a variable and two values, as in ifelse(poly > 3, 1, 0)"
        )
    cases = [holds == 1, holds == 0]
    are_truths = isinstance(yes, bool | Factor) and isinstance(no, bool | Factor)
    if are_truths or is_text(yes) or is_text(no):
        return words(np.select(cases, [text(yes), text(no)], np.array(None)))
    return np.select(cases, [numbers(yes), numbers(no)], np.nan)


def _combine(*values: Value) -> Value:
    if len(values) == 1:
        return values[0]
    combined = sum(map(constants, values), ())
    if len(combined) > MAX_CONSTANTS:
        raise ValueError(f"it lists more than {MAX_CONSTANTS} values")
    return combined


def _seq(
    from_: Value,
    to: Value | None = None,
    by: Value | None = None,
    length_out: Value | None = None,
) -> Value:
    if to is None or (by is not None and length_out is not None):
        raise ValueError(
            "it needs a start, an end, and a step or a length, as in seq(0, 1, 0.25)"
        )
    if length_out is None:
        return sequence(from_, to, by)
    first, last = constant_numbers(_combine(from_, to))
    length = whole_number(length_out, "length.out", 2, MAX_CONSTANTS)
    return tuple(np.linspace(first, last, length).tolist())


# Functions of all the fitted lemmas


def _extended(x: Value) -> Array:
    """R sums in extended precision, so that the mean of 0.1, 0.2 and 0.3 equals 0.2."""
    return finite(x).astype(np.longdouble)


def _summary(function: Callable[[Array], Any], x: Value) -> Transform:
    summary = float(function(_extended(x)))
    return lambda _: summary


def _variance(values: Array) -> Any:
    return ((values - values.mean()) ** 2).sum() / (len(values) - 1)


def _mad(values: Array) -> Any:
    deviations = abs(values.astype(float) - float(np.median(values)))
    return 1.4826 * np.median(deviations)


def _type_7_quantiles(values: Array, probs: Array) -> Array:
    """R's default quantiles (Hyndman and Fan 1996), in R's order of operations.

    NumPy's differ in the last digit, which puts a lemma on the other side of a break.
    """
    ordered = np.sort(values.astype(float))
    fraction, rank = np.modf(1 + (len(values) - 1) * probs)
    low = ordered[rank.astype(int) - 1]
    high = ordered.take(rank.astype(int), mode="clip")
    between = (1 - fraction) * low + fraction * high
    return np.asarray(np.where(low == high, low, between))


def _quantile(x: Value, probs: Value = (0, 0.25, 0.5, 0.75, 1)) -> Transform:
    shares = constant_numbers(probs)
    if not ((shares >= 0) & (shares <= 1)).all():
        raise ValueError("probs must lie from 0 to 1")
    quantiles = _combine(*_type_7_quantiles(finite(x), shares).tolist())
    return lambda _: quantiles


def _scale(x: Value, center: Value = True, scale: Value = True) -> Transform:
    """R's: it divides by the root mean square about the centre, with n - 1."""
    values = finite(x)
    if not isinstance(center, bool | float) or not isinstance(scale, bool | float):
        raise ValueError("center and scale must be TRUE, FALSE or a number")
    if center is True and scale is True and not np.ptp(values):
        raise Degenerate("singular: scale() of a constant")
    if center is True:
        center = float(_extended(x).mean())
    if scale is True:
        scale = np.sqrt(((values - center) ** 2).sum() / (len(values) - 1))
    elif scale is False:
        scale = 1.0
    return lambda new: (numbers(new) - center) / scale


def _standardize(
    x: Value, center: Value = True, rescale: Value = True, ddof: Value = 0.0
) -> Transform:
    """patsy's: it divides by the standard deviation with n - ddof, centred or not."""
    values = finite(x)
    if flag(rescale, "rescale"):
        if not np.ptp(values):
            raise Degenerate("singular: standardize() of a constant")
        rescale = values.std(ddof=whole_number(ddof, "ddof", 0, 1))
    return _scale(x, flag(center, "center"), rescale)


def _rank(x: Value, ties_method: Value = "average") -> Transform:
    ordered = np.sort(finite(x))
    lowest = ordered.searchsorted(ordered, "left") + 1
    highest = ordered.searchsorted(ordered, "right")
    ranks = {"average": (lowest + highest) / 2, "min": lowest, "max": highest}
    if not isinstance(ties_method, str) or ties_method not in ranks:
        raise ValueError(
            'ties.method must be "average", "min" or "max", which ignore the order of '
            "the rows"
        )
    return lambda new: np.interp(numbers(new), ordered, ranks[ties_method])


_ELEMENTWISE: dict[str, Callable[[Array], Array]] = {
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "expm1": np.expm1,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sign": np.sign,
    "floor": np.floor,
    "ceiling": np.ceil,
    "trunc": np.trunc,
    "as.integer": np.trunc,
    "as.numeric": np.positive,
    "offset": np.positive,
    "np.square": np.square,
    "qlogis": special.logit,
    "plogis": special.expit,
    "qnorm": special.ndtri,
    "pnorm": special.ndtr,
}
for _name in ("sin", "cos", "tan", "sinh", "cosh", "tanh"):
    _ELEMENTWISE[_name] = getattr(np, _name)
    _ELEMENTWISE[f"a{_name}"] = getattr(np, f"arc{_name}")
_STATISTICS: dict[str, Callable[[Array], Any]] = {
    "mean": np.mean,
    "median": np.median,
    "min": np.min,
    "max": np.max,
    "sum": np.sum,
    "length": len,
    "var": _variance,
    "sd": lambda values: np.sqrt(float(_variance(values))),
    "np.var": np.var,
    "np.std": np.std,
    "mad": _mad,
    "IQR": lambda values: np.ptp(_type_7_quantiles(values, np.array([0.25, 0.75]))),
}
SUMMARIES: dict[str, Callable[..., Transform]] = {
    **{name: partial(_summary, function) for name, function in _STATISTICS.items()},
    "quantile": _quantile,
    "range": lambda x: _quantile(x, (0, 1)),
}
LEARNERS: dict[str, Callable[..., Transform]] = {
    **SUMMARIES,
    "scale": _scale,
    "center": lambda x: _scale(x, scale=False),
    "standardize": _standardize,
    "rank": _rank,
    "relevel": factors.relevel,
    "cut": factors.cut,
    "poly": bases.poly,
    "ns": bases.ns,
    "bs": bases.bs,
    "cr": partial(bases.cubic_regression_spline, patsy.cr),
    "cc": partial(bases.cubic_regression_spline, patsy.cc),
}
FUNCTIONS: dict[str, Callable[..., Value | Transform]] = {
    **LEARNERS,
    **{name: partial(_elementwise, ufunc) for name, ufunc in _ELEMENTWISE.items()},
    "I": lambda x: x,
    "log": _log,
    "round": _round,
    "np.round": _numpy_round,
    "np.power": lambda x, power=np.nan: calculate(np.power, x, power),
    "np.clip": lambda x, a_min=-np.inf, a_max=np.inf: calculate(
        np.clip, x, a_min, a_max
    ),
    "pmin": partial(_parallel, np.minimum),
    "pmax": partial(_parallel, np.maximum),
    "np.fmin": partial(_parallel, np.fmin),
    "np.fmax": partial(_parallel, np.fmax),
    "ifelse": _ifelse,
    "is.na": lambda x: logical(missing(x)),
    "np.isin": is_in,
    "c": _combine,
    "seq": _seq,
    "factor": factors.as_factor,
    "ordered": factors.as_ordered,
    "as.character": factors.as_character,
    "C": factors.with_contrasts,
}
# What these become with na.rm = TRUE. A summary skips missing values in any case.
WITH_NA_RM = {"pmin": "np.fmin", "pmax": "np.fmax"}
# The functions and operators that can give a value where an argument is missing.
GAP_TOLERANT = {"is.na", "ifelse", "%in%", "&", "|", "np.isin", "np.fmin", "np.fmax"}
FACTOR_MAKERS = {"factor", "ordered", "C", "cut", "relevel"}
# These jump from one value to the next, so a term made with them has no slope.
STEPS = {
    *FACTOR_MAKERS,
    *["as.character", "as.integer", "rank", "sign", "np.isin"],
    *["round", "np.round", "floor", "ceiling", "trunc"],
}


@cache
def parameter_names(function: str) -> list[str]:
    """Empty for a function of any number of values."""
    parameters = inspect.signature(FUNCTIONS[function]).parameters
    return [
        name
        for name, parameter in parameters.items()
        if parameter.kind != parameter.VAR_POSITIONAL
    ]
