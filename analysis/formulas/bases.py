"""Polynomials and splines, scaled and ordered so that their coefficients are R's.

patsy has neither `poly` nor `ns`, and its `bs` cannot predict beyond the fitted range.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .values import (
    Array,
    Degenerate,
    Transform,
    Value,
    constant_numbers,
    finite,
    flag,
    numbers,
    whole_number,
)

MAX_DEGREE = 10
MAX_DF = 30
_KNOTS_OUTSIDE = (
    "a spline's knots do not lie inside its variable's range; lower df, or give knots"
)


def poly(x: Value, degree: Value = 1.0, raw: Value = False) -> Transform:
    """Polynomials that are orthonormal over the fitted lemmas: Q of the powers' QR."""
    if isinstance(degree, np.ndarray) or isinstance(raw, np.ndarray):
        raise ValueError("it takes one variable. Write poly(a, 2) * poly(b, 2)")
    values = finite(x)
    exponents = np.arange(whole_number(degree, "the degree", 1, MAX_DEGREE) + 1)
    if flag(raw, "raw"):
        return lambda new: np.power.outer(numbers(new), exponents[1:])
    if len(np.unique(values)) < len(exponents):
        raise Degenerate(
            f"singular: too few distinct values for degree {exponents[-1]}"
        )

    def powers(new: Value) -> Any:
        return np.power.outer((numbers(new) - values.mean()) / values.std(), exponents)

    r = np.linalg.qr(powers(values), mode="r")
    coefficients = np.linalg.inv(r) * np.sign(np.diag(r))
    return lambda new: powers(new) @ coefficients[:, 1:]


def bs(
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    degree: Value = 3.0,
    intercept: Value = False,
    boundary_knots: Value | None = None,
    lower_bound: Value | None = None,
    upper_bound: Value | None = None,
) -> Transform:
    """B-splines. The ends are R's `Boundary.knots`, or patsy's two bounds."""
    degree = whole_number(degree, "the degree", 1, MAX_DEGREE)
    intercept = flag(intercept, "intercept")
    values = finite(x)
    if boundary_knots is None:
        boundary_knots = _bounds(values, lower_bound, upper_bound)
    all_knots = _knots(values, df, knots, boundary_knots, degree + intercept)
    splines = _b_splines(all_knots, degree, intercept)
    return lambda new: splines(numbers(new))


def ns(
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    intercept: Value = False,
    boundary_knots: Value | None = None,
) -> Transform:
    """The cubic splines that have no curvature at the ends, and are straight beyond."""
    intercept = flag(intercept, "intercept")
    values = finite(x)
    if boundary_knots is None:
        boundary_knots = _bounds(values)
    all_knots = _knots(values, df, knots, boundary_knots, 1 + intercept)
    ends = all_knots[[0, -1]]
    splines = _b_splines(all_knots, 3, intercept)
    null_space = np.linalg.qr(splines(ends, nu=2).T, mode="complete").Q[:, 2:]

    def basis(new: Value) -> Any:
        inside = np.clip(numbers(new), *ends)
        beyond = numbers(new) - inside
        return (splines(inside) + splines(inside, nu=1) * beyond[:, None]) @ null_space

    return basis


def cubic_regression_spline(
    kind: Any,
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    lower_bound: Value | None = None,
    upper_bound: Value | None = None,
    constraints: Value | None = None,
) -> Transform:
    """patsy's `cr` or `cc`, whichever is given as `kind`."""
    if constraints is not None and not (
        isinstance(constraints, str) and constraints == "center"
    ):
        raise ValueError('constraints can only be "center"')
    if df is None and knots is None:
        raise ValueError("it needs df or knots")
    values = finite(x)
    spline = kind.__patsy_stateful_transform__()
    spline.memorize_chunk(
        values,
        None if df is None else whole_number(df, "df", 2, MAX_DF),
        None if knots is None else constant_numbers(knots),
        *_bounds(values, lower_bound, upper_bound),
        constraints,
    )
    try:
        spline.memorize_finish()
    except ValueError:
        raise Degenerate(_KNOTS_OUTSIDE) from None

    def basis(new: Value) -> Any:
        known = np.isfinite(numbers(new))
        columns = spline.transform(np.where(known, numbers(new), values[0]))
        return np.where(known[:, None], columns, np.nan)

    return basis


def _bounds(
    values: Array, lower: Value | None = None, upper: Value | None = None
) -> tuple[float, ...]:
    lower = values.min() if lower is None else lower
    upper = values.max() if upper is None else upper
    bounds = (*constant_numbers(lower), *constant_numbers(upper))
    if len(bounds) != 2:
        raise ValueError("a bound must be one number")
    return bounds


def _knots(
    values: Array, df: Value | None, knots: Value | None, boundary: Value, min_df: int
) -> Array:
    """Both ends and the knots between them: as given, or `df - min_df` quantiles."""
    ends = np.sort(constant_numbers(boundary))
    if len(ends) != 2 or not np.isfinite(ends).all():
        raise ValueError("Boundary.knots must be two numbers")
    low, high = ends
    inside = values[(low <= values) & (values <= high)]
    inner = np.empty(0)
    if knots is not None:
        inner = np.sort(constant_numbers(knots))
    elif df is not None and len(inside):
        count = whole_number(df, "df", min_df, MAX_DF) - min_df
        inner = np.quantile(inside, np.linspace(0, 1, count + 2)[1:-1])
    if low == high or not ((low < inner) & (inner < high)).all():
        raise Degenerate(_KNOTS_OUTSIDE)
    return np.array([low, *inner, high])


def _b_splines(knots: Array, degree: int, intercept: bool) -> Callable[..., Array]:
    """The B-splines on `knots`. Beyond the ends, their last pieces go on."""
    from scipy.interpolate import BSpline

    padded = np.pad(knots, degree, mode="edge")
    columns = np.eye(len(padded) - degree - 1)
    splines: Callable[..., Array] = BSpline(
        padded, columns if intercept else columns[:, 1:], degree
    )
    return splines
