"""Judgments as the analysis takes them, from whatever layout they were read."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from .layouts import Scale
from .rules import ITEM, Names, chosen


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
    uses_files : tuple of Path
        The `uses` tables that were read.
    judged : DataFrame, optional
        As `table`, with each repeat, and with NaN for "cannot decide".
    """

    table: pd.DataFrame
    scale: Scale
    usages: pd.DataFrame
    uses_files: tuple[Path, ...]
    judged: pd.DataFrame | None = None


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
    """

    kind: str
    table: pd.DataFrame
    scale: Scale | None
    sparse: bool
    counts: dict[str, int]
    anonymous: bool = False
    pilot: bool = False
    pairs: PairRatings | None = None

    def only(
        self, annotators: Names = None, without_annotators: Names = None
    ) -> "Judgments":
        """The judgments of some annotators.

        Parameters
        ----------
        annotators, without_annotators : list of str, or names with commas between
            Those to keep (by default all), and those to leave out.

        Returns
        -------
        Judgments

        Examples
        --------
        >>> import pandas as pd
        >>> from clusterability import data
        >>> ratings = pd.DataFrame(
        ...     {"lemma": "bank", "instance1": 1, "instance2": 2,
        ...      "annotator": ["Ann", "Bo", "Cem"], "judgment": [5, 4, 1]}
        ... )
        >>> judgments = data.read_judgments(ratings).only(without_annotators=["Cem"])
        >>> judgments.table["value"].tolist()
        [5.0, 4.0]
        """
        pairs = self.pairs
        judged = self.table if pairs is None or pairs.judged is None else pairs.judged
        kept = chosen(
            judged["annotator"], annotators, without_annotators, self.anonymous
        )
        if kept.all():
            return self
        judged = judged[kept]
        names = judged["annotator"].unique()
        if pairs is not None:
            medians = pairs.table[pairs.table["annotator"].isin(names)]
            listed = pairs.usages.assign(listed=bool(pairs.uses_files))
            usages = usage_table(judged, listed)
            pairs = replace(pairs, table=medians, usages=usages, judged=judged)
        table = self.table[self.table["annotator"].isin(names)]
        return replace(self, table=numbered_items(table), pairs=pairs)


def numbered_items(table: pd.DataFrame) -> pd.DataFrame:
    table = table.assign(item=table.groupby(ITEM).ngroup()).reset_index(drop=True)
    return table[["lemma", "item", "annotator", "value", "first", "second"]]


def usage_table(judged: pd.DataFrame, described: pd.DataFrame) -> pd.DataFrame:
    """The usages that are judged, or are `listed` under a lemma that is."""
    usage = ["lemma", "instance"]
    rated = judged["value"].notna()
    rows = judged.assign(rated=rated, undecided=~rated)
    sides = [
        rows[["lemma", side, "rated", "undecided"]].rename(columns={side: "instance"})
        for side in ("first", "second")
    ]
    listed = described["listed"] & described["lemma"].isin(judged["lemma"].unique())
    if listed.any():
        sides.append(described.loc[listed, usage].assign(rated=False, undecided=False))
    usages = pd.concat(sides).groupby(usage).sum()
    groups = described.groupby(usage)["grouping"].max()
    return usages.assign(grouping=groups.reindex(usages.index).fillna("")).reset_index()
