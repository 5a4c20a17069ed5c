"""The array types of the clustering side, and a few operations on them."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Number = TypeVar("Number", bound=np.generic)
Matrix = Any  # a dense or a SciPy sparse two-dimensional array


def dense(matrix: Matrix) -> Floats:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)


def relabel(labels: Ints) -> Ints:
    """Number clusters from 0 in order of first appearance."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def by_size(labels: Ints) -> Ints:
    """Number clusters from 0, the largest first, and equal ones in their order."""
    largest_first = np.argsort(-np.bincount(labels), kind="stable")
    return np.argsort(largest_first)[labels]


def read_only(matrix: NDArray[Number]) -> NDArray[Number]:
    """Guard an array that all metrics of a lemma share, since one may be a user's."""
    guarded = matrix.view()
    guarded.flags.writeable = False
    return guarded
