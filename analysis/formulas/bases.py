"""Polynomial and spline bases, scaled and ordered so that their coefficients are R's."""

from collections.abc import Callable

import numpy as np

from .values import Array, Degenerate

Basis = Callable[[Array], Array]


def orthogonal_polynomials(seen: Array, degree: int) -> Basis:
    """Polynomials of degree 1 and up that are orthonormal over `seen`."""
    if len(np.unique(seen)) <= degree:
        raise Degenerate(f"singular: too few distinct values for degree {degree}")
    middle, spread = seen.mean(), seen.std()

    def powers(x: Array) -> Array:
        return np.asarray(((x - middle) / spread)[:, None] ** np.arange(degree + 1))

    triangle = np.linalg.qr(powers(seen), mode="r")
    weights = np.linalg.inv(triangle) * np.sign(np.diag(triangle))
    return lambda x: powers(x) @ weights[:, 1:]


def b_splines(knots: Array, degree: int, intercept: bool) -> Callable[..., Array]:
    """The B-splines on `knots`, which include both ends. Beyond the ends their last pieces go on."""
    from scipy.interpolate import BSpline

    padded = np.pad(knots, degree, mode="edge")
    columns = np.eye(len(padded) - degree - 1)
    splines: Callable[..., Array] = BSpline(
        padded, columns if intercept else columns[:, 1:], degree
    )
    return splines


def natural_splines(knots: Array, intercept: bool) -> Basis:
    """The cubic splines that have no curvature at the ends, and are straight beyond them."""
    splines = b_splines(knots, 3, intercept)
    curvature = splines(knots[[0, -1]], nu=2)
    straight = np.linalg.qr(curvature.T, mode="complete")[0][:, 2:]

    def basis(x: Array) -> Array:
        inside = np.clip(x, knots[0], knots[-1])
        return np.asarray(
            (splines(inside) + splines(inside, nu=1) * (x - inside)[:, None]) @ straight
        )

    return basis
