"""Between distances and coordinates."""

import numpy as np
from scipy import sparse

from .arrays import Floats, Matrix


def classical_scaling(distances: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues, largest first, and the coordinates along their axes.

    The eigenvalues are those of -J D² J / 2, where J centres (Torgerson 1952). Negative
    ones mean that the distances are not Euclidean, and their coordinates are 0.
    """
    squared = distances**2
    means = squared.mean(axis=0)
    inner_products = (means + means[:, None] - means.mean() - squared) / 2
    eigenvalues, eigenvectors = np.linalg.eigh(inner_products)
    coordinates = eigenvectors * np.sqrt(eigenvalues.clip(0))
    return eigenvalues[::-1], coordinates[:, ::-1]


def in_few_dimensions(points: Matrix) -> Matrix:
    """Dense points, rotated so that they have no more dimensions than rows."""
    if sparse.issparse(points) or points.shape[1] <= len(points):
        return points
    # Rotating only the distinct points keeps identical usages exactly identical.
    rows = [bytes(row) for row in points + 0.0]
    _, distinct, twin = np.unique(rows, return_index=True, return_inverse=True)
    rotated = np.linalg.qr((points[distinct] - points[0]).T, mode="r")
    return np.asarray(rotated).T[twin]
