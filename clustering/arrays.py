"""The array types of the clustering side, and a few operations on them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Matrix = Any  # a dense or a SciPy sparse two-dimensional array


def dense(matrix: Matrix) -> Floats:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)


def relabel(labels: Ints) -> Ints:
    """Number clusters from 0 in order of first appearance."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def read_only(matrix: Floats) -> Floats:
    """The same numbers, guarded: every metric of a lemma shares them, and one may be a user's."""
    guarded = matrix.view()
    guarded.flags.writeable = False
    return guarded
