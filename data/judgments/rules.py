"""Which judgments count, and how repeats are merged.

Whatever a rule leaves out is added to `counts`, under its reason.
"""

from collections import Counter
from collections.abc import Iterable

import pandas as pd

from clusterability.data.errors import ClusterabilityError, require_known

from .layouts import PAIRS, Conventions, Scale

ITEM = ["lemma", "first", "second"]
_KEYS = [*ITEM, "annotator"]

Names = str | Iterable[str] | None


def drop(
    rows: pd.DataFrame, unwanted: pd.Series, reason: str, counts: Counter[str]
) -> pd.DataFrame:
    counts[reason] += int(unwanted.sum())
    return rows[~unwanted]


def chosen(
    judges: pd.Series, annotators: Names, without: Names, anonymous: bool
) -> pd.Series:
    """Where the judge is among `annotators`, if any are named, and not in `without`."""
    known = sorted(judges.unique())
    wanted = _known_names(annotators, known, anonymous) or set(known)
    wanted -= _known_names(without, known, anonymous)
    if known and not wanted:
        raise ClusterabilityError("Every annotator is left out. Keep at least one.")
    return judges.isin(wanted)


def _known_names(names: Names, known: list[str], anonymous: bool) -> set[str]:
    if isinstance(names, str):
        names = [names] if names in known else filter(None, names.split(","))
    stripped = [] if names is None else [str(name).strip() for name in names]
    if stripped and anonymous:
        raise ClusterabilityError(
            "These ratings name no annotators, so none can be chosen or left out."
        )
    return {require_known(name, known, "annotator") for name in stripped}


def apply_rules(
    rows: pd.DataFrame, kind: str, conventions: Conventions, counts: Counter[str]
) -> pd.DataFrame:
    """The judgments that count, and those that are undecided."""
    rows = drop(rows, ~rows["known"], "whose ids match no usage", counts)
    if kind == PAIRS:
        with_itself = rows["first"] == rows["second"]
        rows = drop(rows, with_itself, "of a usage with itself", counts)
        flipped = rows["first"] > rows["second"]
        rows = rows.assign(
            first=rows["first"].mask(flipped, rows["second"]),
            second=rows["second"].mask(flipped, rows["first"]),
        )
        if not conventions.pilot:  # which shuffles the sides on purpose
            rated = rows["value"].notna()
            counts["reversed pairs put in order"] = int((flipped & rated).sum())
    if (rows.groupby("lemma")["part"].nunique() > 1).any():
        copies = _copies(rows, conventions.anonymous)
        rows = drop(rows, copies, "copies in another table", counts)
    if conventions.rounds:
        rows = drop(rows, _superseded(rows), "from a superseded round", counts)
    return rows


def _copies(rows: pd.DataFrame, anonymous: bool) -> pd.Series:
    """Where a table's judgments of a lemma, or one list, are all in a fuller table."""
    tables = [rows["lemma"], rows["part"]]
    same = [*_KEYS, "value"]
    rows = rows.assign(
        turn=rows.groupby([*same, "part"], dropna=False).cumcount(),
        size=rows["part"].groupby(tables).transform("size"),
    )
    fullest_first = rows.sort_values("size", ascending=False, kind="stable")
    seen = fullest_first.duplicated([*same, "turn"]).sort_index()
    return seen if anonymous else seen.groupby(tables).transform("all")


def _superseded(rows: pd.DataFrame) -> pd.Series:
    """Where another table has more annotators, or as many and is named later."""
    raters = rows["annotator"].where(rows["value"].notna())
    n_raters = raters.groupby([rows["lemma"], rows["part"]]).transform("nunique")
    rank: pd.Series = n_raters * (rows["part"].max() + 1) + rows["part"]
    return rank < rank.groupby(rows["lemma"]).transform("max")


def merge_ratings(
    rows: pd.DataFrame, scale: Scale, counts: Counter[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The median of each annotator's repeats: for a partition, and for gold standards.

    Repeats that lie evenly at the two ends contradict each other. Their median would
    be a mid-range rating that nobody gave.
    """
    repeats = rows.assign(at_end=rows["value"].isin(scale)).groupby(_KEYS)
    medians = repeats["value"].median().reset_index()
    counts["repeats merged by their median"] = len(rows) - len(medians)
    fractional = rows.loc[rows["value"] % 1 != 0, "annotator"].unique()
    between = (medians["value"] % 1 != 0) & ~medians["annotator"].isin(fractional)
    opposite = ~medians["value"].isin(scale) & repeats["at_end"].all().to_numpy()
    medians = drop(
        medians, opposite & ~between, "left out as rated at both ends", counts
    )
    reason = "medians not whole and so in no gold standard"
    whole = drop(medians, between[medians.index], reason, counts)
    return medians.reset_index(drop=True), whole


def merge_labels(rows: pd.DataFrame, counts: Counter[str]) -> pd.DataFrame:
    """Each annotator's set of labels for an item."""
    distinct = drop(rows, rows.duplicated([*_KEYS, "value"]), "repeats merged", counts)
    labels = distinct.astype({"value": object}).groupby(_KEYS)["value"]
    return labels.agg(frozenset).reset_index()
