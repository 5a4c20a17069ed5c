"""The number of senses from an encoder's vectors: split finely, then merge the clusters that overlap.

The constants were chosen on the SENSEVAL-2 training split: see benchmarks/senses.py.
"""

import numpy as np
from sklearn.preprocessing import normalize

from clusterability.clustering.arrays import Floats, Ints, relabel

from .bisections import composites

START = 6  # clusters before merging
SMALLEST_SHARE = 0.03
OVERLAP = 0.75


def overlaps(unit: Floats, labels: Ints) -> Floats:
    """The mean cosine between two clusters, over the geometric mean of those within them.

    It is about 1 for two random samples of one sense, whatever their sizes. Each cluster needs two usages.
    """
    sizes = np.bincount(labels)
    sums = composites(unit, labels, len(sizes))
    totals = sums.T @ sums
    within = np.maximum((totals.diagonal() - sizes) / (sizes * (sizes - 1)), 1e-6)
    return np.asarray(
        totals / np.outer(sizes, sizes) / np.sqrt(np.outer(within, within))
    )


def merged(unit: Floats, labels: Ints, limit: float = OVERLAP) -> Ints:
    """The clusters left once no two overlap by `limit`. One may be left."""
    labels = _without_small_clusters(unit, labels)
    while labels.max() > 0:
        overlap = overlaps(unit, labels)
        np.fill_diagonal(overlap, -np.inf)
        if overlap.max() < limit:
            break
        kept, gone = np.unravel_index(overlap.argmax(), overlap.shape)
        labels = relabel(np.where(labels == gone, kept, labels))
    return labels


def _without_small_clusters(unit: Floats, labels: Ints) -> Ints:
    """Each usage of a cluster too small to judge joins the nearest of the others."""
    sizes = np.bincount(labels)
    large = np.flatnonzero(sizes >= max(2, SMALLEST_SHARE * len(labels)))
    if not len(large):
        return np.zeros_like(labels)
    centres = normalize(composites(unit, labels, len(sizes))[:, large], axis=0)
    return relabel(
        np.where(np.isin(labels, large), labels, large[(unit @ centres).argmax(axis=1)])
    )
