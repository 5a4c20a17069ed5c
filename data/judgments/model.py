"""Judgments as the analysis takes them, from whatever layout they were read."""

from dataclasses import dataclass

import pandas as pd

from clusterability.data.errors import ClusterabilityError

from .layouts import Scale


@dataclass(frozen=True)
class PairRatings:
    """Rated pairs of usages, by the usages' ids.

    Attributes
    ----------
    table : DataFrame
        `lemma`, `first`, `second`, `annotator` and `value`, the median of that
        annotator's repeats.
    scale : tuple of float
        The lowest and the highest rating.
    usages : DataFrame
        `lemma`, `instance`, how many of its judgments are `rated` and `undecided`, and
        its `grouping`, which is "" if the files give none.
    """

    table: pd.DataFrame
    scale: Scale
    usages: pd.DataFrame


@dataclass(frozen=True)
class Judgments:
    """Ratings or sense labels, as `read_judgments` returns them.

    Attributes
    ----------
    kind : str
        "usage-pair ratings", "graded sense ratings", "ratings" or "sense labels".
    table : DataFrame
        A row per `lemma`, `item` and `annotator`, whose `value` is a rating or a set of
        senses. The item is the usage `first`, with the usage or sense `second`, if any.
    scale : tuple of float, or None for labels
        The lowest and the highest rating.
    sparse : bool
        Whether this is a Word Usage Graph, where annotators share few pairs.
    counts : dict
        The judgments read, and those left out or merged, by reason.
    anonymous : bool
        Whether `annotator` only numbers each item's ratings.
    pilot : bool
        Whether they come from the sheets that `pilot` writes.
    pairs : PairRatings, or None unless pairs of usages are rated
    averaged : bool
        Whether the values are means or medians of several people's ratings.
    """

    kind: str
    table: pd.DataFrame
    scale: Scale | None
    sparse: bool
    counts: dict[str, int]
    anonymous: bool = False
    pilot: bool = False
    pairs: PairRatings | None = None
    averaged: bool = False


def require_single_ratings(judgments: Judgments) -> None:
    """The mean of a 1 and a 5 is a mid-range rating that nobody gave."""
    if judgments.averaged:
        raise ClusterabilityError(
            "These are means of ratings, by their header or their fractions, and Umid "
            "counts single ratings. Give each annotator's own, or use the means with "
            "`partition` or `measure`."
        )
