"""The functions of a formula, with R's meanings and R's names for their parameters.

Those in `LEARNERS` depend on all the lemmas at once. Each looks at the fitted lemmas and returns the function
to apply, so that a prediction for new lemmas uses the fitted centre, ranks, breaks and bases.
"""

import inspect
import math
from collections.abc import Callable
from functools import cache, reduce
from typing import Any

import numpy as np
from scipy import special

from .bases import b_splines, natural_splines, orthogonal_polynomials
from .factors import as_factor, as_ordered, as_words, cut, relevel, with_contrasts
from .values import (
    MAX_CONSTANTS,
    Array,
    Degenerate,
    Factor,
    Learned,
    Value,
    as_value,
    calculate,
    constant_numbers,
    constants,
    finite,
    flag,
    is_text,
    numbers,
    sequence,
    text,
    truth,
    whole_number,
    words,
)

MAX_DEGREE = 10
MAX_DF = 30


# Numbers


def _elementwise(function: Callable[[Array], Array]) -> Callable[[Value], Value]:
    return lambda x: calculate(function, x)


def _log(x: Value, base: Value = math.e) -> Value:
    return calculate(lambda x, base: np.log(x) / np.log(base), x, base)


def _ifelse(test: Value, yes: Value | None = None, no: Value | None = None) -> Value:
    chosen = truth(test)
    if yes is None or no is None or not chosen.ndim:
        raise ValueError(
            "it needs a test of a variable and two values, as in ifelse(poly > 3, 1, 0)"
        )
    if (
        all(isinstance(value, bool | Factor) for value in (yes, no))
        or is_text(yes)
        or is_text(no)
    ):
        labels = np.where(chosen == 1, text(yes), text(no))
        labels[np.isnan(chosen)] = None
        return words(labels)
    return np.where(
        np.isnan(chosen), np.nan, np.where(chosen == 1, numbers(yes), numbers(no))
    )


def _combine(*values: Value) -> Value:
    if len(values) == 1:
        return values[0]
    combined = tuple(item for value in values for item in constants(value))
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
    return tuple(
        np.linspace(
            first, last, whole_number(length_out, "length.out", 2, MAX_CONSTANTS)
        ).tolist()
    )


def _round(x: Value, digits: Value = 0.0) -> Value:
    """As R does it: the nearer of the two candidates as computers hold them, or else the even one."""
    scale = 10.0 ** whole_number(digits, "digits", -10, 10)

    def nearer(values: Array) -> Array:
        steps = np.floor(values * scale)
        low, high = steps / scale, np.ceil(values * scale) / scale
        down, up = values - low, high - values
        return np.where((down < up) | ((down == up) & (steps % 2 == 0)), low, high)

    return calculate(nearer, x)


def _summary(function: Callable[[Array], Any]) -> Callable[[Value], Learned]:
    def learn(x: Value) -> Learned:
        seen = finite(x)
        value = float(function(seen)) if len(seen) > 1 else np.nan
        return lambda _: value

    return learn


def _quantile(x: Value, probs: Value = (0, 0.25, 0.5, 0.75, 1)) -> Learned:
    shares = constant_numbers(probs)
    if not ((shares >= 0) & (shares <= 1)).all():
        raise ValueError("probs must lie from 0 to 1")
    found = np.quantile(finite(x), shares).tolist()
    return lambda _: tuple(found) if len(found) > 1 else found[0]


def _range(x: Value) -> Learned:
    return _quantile(x, (0.0, 1.0))


def _scale(x: Value, center: Value = True, scale: Value = True) -> Learned:
    seen = finite(x)
    if not isinstance(center, bool | float) or not isinstance(scale, bool | float):
        raise ValueError("center and scale must be TRUE, FALSE or a number")
    if center is True and scale is True and not np.ptp(seen):
        raise Degenerate("singular: scale() of a constant")
    middle = seen.mean() if center is True else float(center)
    if scale is True:
        spread = np.sqrt(((seen - middle) ** 2).sum() / (len(seen) - 1))
    else:
        spread = 1.0 if scale is False else scale
    return lambda new: (numbers(new) - middle) / spread


def _rank(x: Value, ties_method: Value = "average") -> Learned:
    ordered = np.sort(finite(x))
    lowest, highest = (
        ordered.searchsorted(ordered, "left") + 1,
        ordered.searchsorted(ordered, "right"),
    )
    methods = {"average": (lowest + highest) / 2, "min": lowest, "max": highest}
    if not isinstance(ties_method, str) or ties_method not in methods:
        raise ValueError(
            'ties.method must be "average", "min" or "max", which ignore the order of the rows'
        )
    ranks = methods[ties_method]
    return lambda new: np.interp(numbers(new), ordered, ranks)


# Bases


def _poly(x: Value, degree: Value = 1.0, raw: Value = False) -> Learned:
    if isinstance(degree, np.ndarray) or isinstance(raw, np.ndarray):
        raise ValueError("it takes one variable. Write poly(a, 2) * poly(b, 2)")
    seen, highest = finite(x), whole_number(degree, "the degree", 1, MAX_DEGREE)
    if flag(raw, "raw"):
        return lambda new: numbers(new)[:, None] ** np.arange(1, highest + 1)
    basis = orthogonal_polynomials(seen, highest)
    return lambda new: basis(numbers(new))


def _knots(
    x: Value, df: Value | None, knots: Value | None, boundary: Value | None, least: int
) -> Array:
    """The boundary knots with the inner ones between them: as given, or `df - least` quantiles."""
    seen = finite(x)
    ends = (
        np.array([seen.min(), seen.max()])
        if boundary is None
        else np.sort(constant_numbers(boundary))
    )
    if len(ends) != 2 or not np.isfinite(ends).all():
        raise ValueError("Boundary.knots must be two numbers")
    inside = seen[(ends[0] <= seen) & (seen <= ends[1])]
    if knots is not None:
        inner = np.sort(constant_numbers(knots))
    elif df is not None and len(inside):
        inner = np.quantile(
            inside,
            np.linspace(0, 1, whole_number(df, "df", least, MAX_DF) - least + 2)[1:-1],
        )
    else:
        inner = np.empty(0)
    if ends[0] == ends[1] or not ((ends[0] < inner) & (inner < ends[1])).all():
        raise Degenerate(
            "a spline's knots do not lie inside its variable's range; lower df, or give knots"
        )
    return np.concatenate([ends[:1], inner, ends[1:]])


def _ns(
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    intercept: Value = False,
    boundary_knots: Value | None = None,
) -> Learned:
    whole = flag(intercept, "intercept")
    basis = natural_splines(
        _knots(x, df, knots, boundary_knots, 2 if whole else 1), whole
    )
    return lambda new: basis(numbers(new))


def _bs(
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    degree: Value = 3.0,
    intercept: Value = False,
    boundary_knots: Value | None = None,
) -> Learned:
    power, whole = (
        whole_number(degree, "the degree", 1, MAX_DEGREE),
        flag(intercept, "intercept"),
    )
    basis = b_splines(
        _knots(x, df, knots, boundary_knots, power + 1 if whole else power),
        power,
        whole,
    )
    return lambda new: basis(numbers(new))


_ELEMENTWISE: dict[str, Callable[[Array], Array]] = {
    **{
        name: getattr(np, name)
        for name in ("log2", "log10", "log1p", "sqrt", "exp", "expm1", "abs", "sign")
    },
    **{
        name: getattr(np, name)
        for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "floor", "trunc")
    },
    **{
        f"a{name}": getattr(np, f"arc{name}")
        for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")
    },
    **{"ceiling": np.ceil, "as.integer": np.trunc, "as.numeric": np.positive},
    **{
        "qlogis": special.logit,
        "plogis": special.expit,
        "qnorm": special.ndtri,
        "pnorm": special.ndtr,
    },
}
LEARNERS: dict[str, Callable[..., Learned]] = {
    **{
        name: _summary(getattr(np, name))
        for name in ("mean", "median", "min", "max", "sum")
    },
    "length": _summary(len),
    "sd": _summary(lambda x: x.std(ddof=1)),
    "var": _summary(lambda x: x.var(ddof=1)),
    "IQR": _summary(lambda x: np.ptp(np.quantile(x, [0.25, 0.75]))),
    "mad": _summary(lambda x: 1.4826 * np.median(abs(x - np.median(x)))),
    "range": _range,
    "quantile": _quantile,
    "scale": _scale,
    "rank": _rank,
    "relevel": relevel,
    "cut": cut,
    "poly": _poly,
    "ns": _ns,
    "bs": _bs,
}
FUNCTIONS: dict[str, Callable[..., Value | Learned]] = {
    "I": lambda x: x,
    "offset": lambda x: as_value(numbers(x)),
    "log": _log,
    **{name: _elementwise(function) for name, function in _ELEMENTWISE.items()},
    "pmin": lambda *values: as_value(reduce(np.minimum, map(numbers, values))),
    "pmax": lambda *values: as_value(reduce(np.maximum, map(numbers, values))),
    "ifelse": _ifelse,
    "c": _combine,
    "seq": _seq,
    "round": _round,
    "factor": as_factor,
    "ordered": as_ordered,
    "as.character": as_words,
    "C": with_contrasts,
    **LEARNERS,
}
SYNONYMS = {
    "as.factor": "factor",
    "droplevels": "factor",
    "as.ordered": "ordered",
    "as.vector": "as.numeric",
}
FACTOR_MAKERS = {"factor", "ordered", "C", "cut", "relevel"}
# These jump from one value to the next, so a term made with them has no slope.
STEPS = {
    *FACTOR_MAKERS,
    "as.character",
    "rank",
    "sign",
    "round",
    "floor",
    "ceiling",
    "trunc",
    "as.integer",
}


@cache
def parameter_names(function: str) -> list[str]:
    """Empty for a function of any number of values."""
    parameters = inspect.signature(FUNCTIONS[function]).parameters.values()
    return [
        parameter.name
        for parameter in parameters
        if parameter.kind != parameter.VAR_POSITIONAL
    ]
