"""Bands of k, within which correlations are free of most of polysemy's effect."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from .errors import ClusterabilityError

Bands = Mapping[str, Sequence[float]]

BANDS: Bands = {"low": (2, 4.3), "mid": (4.3, 6.6), "high": (6.6, 9)}


def check_bands(bands: Bands) -> Bands:
    """Each band is [from, below); no two overlap, so that no lemma counts twice."""
    try:
        edges = sorted((float(low), float(high)) for low, high in bands.values())
    except (AttributeError, TypeError, ValueError):
        edges = []
    is_ordered = all(low < high for low, high in edges)
    overlaps = any(lower[1] > upper[0] for lower, upper in pairwise(edges))
    if not edges or not is_ordered or overlaps:
        raise ClusterabilityError(
            f"The bands are {bands}. Give each as [from, below], with no overlap: "
            "low = [2, 4.3], mid = [4.3, 6.6]."
        )
    return {name: (float(low), float(high)) for name, (low, high) in bands.items()}
