"""The functions of a formula, with R's meanings and R's names for their parameters.

Those in `LEARNERS` depend on all the lemmas at once. Each looks at the fitted lemmas and returns the function
to apply, so that a prediction for new lemmas uses the fitted centre, ranks, breaks and bases.
"""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import cache, reduce
from itertools import pairwise

import numpy as np
from scipy import special

from clusterability.data.errors import listing

from .bases import b_splines, natural_splines, orthogonal_polynomials
from .values import (
    MAX_CONSTANTS,
    Array,
    Constant,
    Degenerate,
    Factor,
    Value,
    as_value,
    calculate,
    constant_numbers,
    constants,
    is_text,
    label,
    numbers,
    sequence,
    text,
    truth,
    words,
)

Learned = Callable[[Value], Value]

MAX_DEGREE = 10
MAX_DF = 30


def _seen(x: Value) -> Array:
    """The finite values of a column of numbers."""
    values = numbers(x)
    if not values.ndim:
        raise ValueError("it needs a variable")
    if not np.isfinite(values).any():
        raise Degenerate("a term is undefined for every lemma")
    return np.asarray(values[np.isfinite(values)])


def _flag(value: Value, name: str) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"{name} must be TRUE or FALSE")
    return value


def _whole(value: Value | None, name: str, low: int, high: int) -> int:
    if not isinstance(value, float) or value not in range(low, high + 1):
        raise ValueError(f"{name} must be a whole number from {low} to {high}")
    return int(value)


# Numbers


def _elementwise(function: Callable[[Array], Array]) -> Callable[[Value], Value]:
    return lambda x: calculate(function, x)


def _log(x: Value, base: Value = np.e) -> Value:
    return calculate(lambda x, base: np.log(x) / np.log(base), x, base)


def _ifelse(test: Value, yes: Value | None = None, no: Value | None = None) -> Value:
    chosen = truth(test)
    if yes is None or no is None or not chosen.ndim:
        raise ValueError("it needs a test of a variable and two values, as in ifelse(poly > 3, 1, 0)")
    if all(isinstance(value, bool | Factor) for value in (yes, no)) or is_text(yes) or is_text(no):
        labels = np.where(chosen == 1, text(yes), text(no))
        labels[np.isnan(chosen)] = None
        return words(labels)
    return np.where(np.isnan(chosen), np.nan, np.where(chosen == 1, numbers(yes), numbers(no)))


def _combine(*values: Value) -> tuple[Constant, ...]:
    combined = tuple(item for value in values for item in constants(value))
    if len(combined) > MAX_CONSTANTS:
        raise ValueError(f"it lists more than {MAX_CONSTANTS} values")
    return combined


def _seq(start: Value, to: Value | None = None, by: Value | None = None) -> Value:
    if to is None:
        raise ValueError("it needs a start and an end, as in seq(0, 1, 0.25)")
    return sequence(start, to, by)


def _summary(function: Callable[[Array], float]) -> Callable[[Value], Learned]:
    def learn(x: Value) -> Learned:
        seen = _seen(x)
        value = float(function(seen)) if len(seen) > 1 else np.nan
        return lambda _: value

    return learn


def _quantile(x: Value, probs: Value = (0, 0.25, 0.5, 0.75, 1)) -> Learned:
    shares = constant_numbers(probs)
    if not ((shares >= 0) & (shares <= 1)).all():
        raise ValueError("probs must lie from 0 to 1")
    found = np.quantile(_seen(x), shares).tolist()
    return lambda _: tuple(found) if len(found) > 1 else found[0]


def _scale(x: Value, center: Value = True, scale: Value = True) -> Learned:
    seen = _seen(x)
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


def _rank(x: Value) -> Learned:
    ordered = np.sort(_seen(x))
    ranks = (ordered.searchsorted(ordered, "left") + ordered.searchsorted(ordered, "right") + 1) / 2
    return lambda new: np.interp(numbers(new), ordered, ranks)


# Factors


def _factor(x: Value, levels: Value | None = None, labels: Value | None = None) -> Factor:
    if isinstance(x, Factor):
        factor = Factor(x.codes, x.levels)
    elif numbers(x).ndim:
        factor = words(text(x))
        factor = replace(factor.with_levels(sorted(factor.present(), key=float)), logical=False)
    else:
        raise ValueError("it needs a variable")
    if levels is not None:
        factor = factor.with_levels(map(label, constants(levels)))
    if labels is None:
        return factor
    if levels is None:
        raise ValueError("give the levels that the labels stand for, as the lemmas of each model differ")
    return _labelled(factor, labels)


def _labelled(factor: Factor, labels: Value) -> Factor:
    """The factor with new names for its levels. Levels of one name become one level."""
    names = tuple(map(label, constants(labels)))
    if len(names) != len(factor.levels):
        raise ValueError(f"it has {len(factor.levels)} levels and {len(names)} labels")
    return replace(factor, levels=names).with_levels(dict.fromkeys(names))


def _relevel(x: Value, ref: Value | None = None) -> Learned:
    if isinstance(x, np.ndarray):
        raise ValueError('it needs a factor, as in relevel(factor(poly), ref = "3")')
    levels = _factor(x).present()
    if isinstance(ref, str):
        first = ref
    elif isinstance(ref, float) and ref in range(1, len(levels) + 1):
        first = levels[int(ref) - 1]
    else:
        raise ValueError('ref must be a level in quotes, as in ref = "n", or its place among the levels')
    if first not in levels:
        raise Degenerate(f"no lemma has the reference level '{first}'; they have {listing(levels)}")
    return lambda new: _factor(new).with_levels(dict.fromkeys([first, *_factor(new).levels]))


def _contrasts(x: Value, contr: Value = "treatment") -> Factor:
    name = contr.lower().removeprefix("contr.") if isinstance(contr, str) else ""
    if name not in ("treatment", "sum"):
        raise ValueError("the contrasts are contr.treatment and contr.sum")
    return replace(_factor(x), sum_contrasts=name == "sum")


def _cut(
    x: Value,
    breaks: Value | None = None,
    labels: Value | None = None,
    include_lowest: Value = False,
    right: Value = True,
) -> Learned:
    seen, closed, right = _seen(x), _flag(include_lowest, "include.lowest"), _flag(right, "right")
    if isinstance(breaks, tuple) and len(breaks) > 1:
        edges = np.sort(constant_numbers(breaks))
    else:
        parts = _whole(breaks, "breaks, unless it is a list such as c(2, 4, 9),", 2, MAX_CONSTANTS)
        edges = np.linspace(seen.min(), seen.max(), parts + 1)
        edges[[0, -1]] += np.ptp(seen) / 1000 * np.array([-1, 1])
    if not (edges[:-1] < edges[1:]).all():
        raise Degenerate("the breaks of cut() are not distinct")
    names = _interval_names(edges, closed, right)

    def apply(new: Value) -> Value:
        values = numbers(new)
        codes = edges.searchsorted(values, "left" if right else "right") - 1.0
        if closed:
            codes[values == edges[0]], codes[values == edges[-1]] = 0, len(names) - 1
        codes[(codes < 0) | (codes >= len(names))] = np.nan
        if labels is False:
            return np.asarray(codes + 1)
        return Factor(codes, names) if labels is None else _labelled(Factor(codes, names), labels)

    return apply


def _interval_names(edges: Array, closed: bool, right: bool) -> tuple[str, ...]:
    for digits in range(3, 18):
        ends = [f"{edge + 0.0:.{digits}g}".replace("inf", "Inf") for edge in edges]
        if len(set(ends)) == len(ends):
            break
    names = [f"({low},{high}]" if right else f"[{low},{high})" for low, high in pairwise(ends)]
    if closed:
        names[0], names[-1] = "[" + names[0][1:], names[-1][:-1] + "]"
    return tuple(names)


# Bases


def _poly(x: Value, degree: Value = 1.0, raw: Value = False) -> Learned:
    if isinstance(degree, np.ndarray):
        raise ValueError("it takes one variable. Write poly(a, 2) * poly(b, 2)")
    seen, highest = _seen(x), _whole(degree, "the degree", 1, MAX_DEGREE)
    if _flag(raw, "raw"):
        return lambda new: numbers(new)[:, None] ** np.arange(1, highest + 1)
    basis = orthogonal_polynomials(seen, highest)
    return lambda new: basis(numbers(new))


def _knots(x: Value, df: Value | None, knots: Value | None, boundary: Value | None, least: int) -> Array:
    """The boundary knots with the inner ones between them: as given, or `df - least` quantiles."""
    seen = _seen(x)
    ends = np.array([seen.min(), seen.max()]) if boundary is None else np.sort(constant_numbers(boundary))
    if len(ends) != 2 or not np.isfinite(ends).all():
        raise ValueError("Boundary.knots must be two numbers")
    inside = seen[(ends[0] <= seen) & (seen <= ends[1])]
    if knots is not None:
        inner = np.sort(constant_numbers(knots))
    elif df is not None and len(inside):
        inner = np.quantile(inside, np.linspace(0, 1, _whole(df, "df", least, MAX_DF) - least + 2)[1:-1])
    else:
        inner = np.empty(0)
    if ends[0] == ends[1] or not ((ends[0] < inner) & (inner < ends[1])).all():
        raise Degenerate("a spline's knots do not lie inside its variable's range; lower df, or give knots")
    return np.concatenate([ends[:1], inner, ends[1:]])


def _ns(
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    intercept: Value = False,
    boundary_knots: Value | None = None,
) -> Learned:
    whole = _flag(intercept, "intercept")
    basis = natural_splines(_knots(x, df, knots, boundary_knots, 2 if whole else 1), whole)
    return lambda new: basis(numbers(new))


def _bs(
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    degree: Value = 3.0,
    intercept: Value = False,
    boundary_knots: Value | None = None,
) -> Learned:
    power, whole = _whole(degree, "the degree", 1, MAX_DEGREE), _flag(intercept, "intercept")
    basis = b_splines(_knots(x, df, knots, boundary_knots, power + 1 if whole else power), power, whole)
    return lambda new: basis(numbers(new))


_ELEMENTWISE: dict[str, Callable[[Array], Array]] = {
    **{name: getattr(np, name) for name in ("log2", "log10", "log1p", "sqrt", "exp", "expm1", "abs", "sign")},
    **{"tanh": np.tanh, "atanh": np.arctanh, "asin": np.arcsin, "as.numeric": np.positive},
    **{"round": np.round, "floor": np.floor, "ceiling": np.ceil, "as.integer": np.trunc},
    **{"qlogis": special.logit, "plogis": special.expit, "qnorm": special.ndtri},
}
LEARNERS: dict[str, Callable[..., Learned]] = {
    **{name: _summary(getattr(np, name)) for name in ("mean", "median", "min", "max")},
    "sd": _summary(lambda x: float(x.std(ddof=1))),
    "quantile": _quantile,
    "scale": _scale,
    "rank": _rank,
    "relevel": _relevel,
    "cut": _cut,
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
    "factor": _factor,
    "C": _contrasts,
    **LEARNERS,
}
# These jump from one value to the next, so a term made with them has no slope.
STEPS = {"factor", "C", "cut", "rank", "sign", "round", "floor", "ceiling", "as.integer"}


@cache
def parameter_names(function: str) -> list[str]:
    """Empty for a function of any number of values."""
    parameters = inspect.signature(FUNCTIONS[function]).parameters.values()
    return [parameter.name for parameter in parameters if parameter.kind != parameter.VAR_POSITIONAL]
