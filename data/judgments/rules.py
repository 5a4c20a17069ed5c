"""Which judgments count, and how repeats are merged. Whatever a rule leaves out is added to `counts`."""

from collections import Counter

import pandas as pd

from clusterability.data.errors import ClusterabilityError

from .layouts import PAIRS, Conventions, Scale

ITEM = ["lemma", "first", "second"]
_KEYS = [*ITEM, "annotator"]
_SUMMARIES = ["avg", "average", "mean", "median"]


def drop(
    rows: pd.DataFrame, unwanted: pd.Series, reason: str, counts: Counter[str]
) -> pd.DataFrame:
    counts[reason] += int(unwanted.sum())
    return rows[~unwanted]


def apply_rules(
    rows: pd.DataFrame, kind: str, conventions: Conventions, counts: Counter[str]
) -> pd.DataFrame:
    """The judgments that count, and those that are undecided."""
    rows = drop(
        rows, rows["annotator"].str.lower().isin(_SUMMARIES), "'avg' rows", counts
    )
    rows = drop(rows, ~rows["known"], "whose ids match no usage", counts)
    if kind == PAIRS:
        rows = drop(
            rows, rows["first"] == rows["second"], "of a usage with itself", counts
        )
        flipped, first, second = (
            rows["first"] > rows["second"],
            rows["first"],
            rows["second"],
        )
        rows = rows.assign(
            first=first.mask(flipped, second), second=second.mask(flipped, first)
        )
        if not conventions.pilot:  # which shuffles the sides on purpose
            counts["reversed pairs put in order"] = int(
                (flipped & rows["value"].notna()).sum()
            )
    tables = rows.groupby("lemma")["part"].nunique()
    if len(tables) and tables.max() > 1:
        rows = drop(
            rows,
            _copies(rows, conventions.anonymous),
            "copies in another table",
            counts,
        )
    if conventions.rounds:
        raters = rows["annotator"].where(rows["value"].notna())
        size = raters.groupby([rows["lemma"], rows["part"]]).transform("nunique")
        rank = size * (rows["part"].max() + 1) + rows["part"]
        rows = drop(
            rows,
            rank < rank.groupby(rows["lemma"]).transform("max"),
            "from a superseded round",
            counts,
        )
    return rows


def _copies(rows: pd.DataFrame, anonymous: bool) -> pd.Series:
    """Where a table's judgments of a lemma, or one list of ratings, are all in a table at least as full."""
    tables, same = [rows["lemma"], rows["part"]], [*_KEYS, "value"]
    rows = rows.assign(
        turn=rows.groupby([*same, "part"], dropna=False).cumcount(),
        size=rows["part"].groupby(tables).transform("size"),
    )
    seen = (
        rows.sort_values("size", ascending=False, kind="stable")
        .duplicated([*same, "turn"])
        .sort_index()
    )
    return seen if anonymous else seen.groupby(tables).transform("all")


def check_scale(rows: pd.DataFrame, ends: Scale) -> None:
    outside = rows[~rows["value"].between(*ends)]
    if len(outside):
        row = outside.iloc[0]
        raise ClusterabilityError(
            f"{row['path']}, line {row['line']}: the rating {row['value']:g} is outside the scale "
            f"{ends[0]:g} to {ends[1]:g}. Correct it, or set --scale LOW HIGH or "
            f"--cannot-decide {row['value']:g}."
        )


def merge_ratings(
    rows: pd.DataFrame, counts: Counter[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The median of each annotator's repeats; and the same without those between two points of the scale."""
    merged = rows.groupby(_KEYS)["value"].median().reset_index()
    counts["repeats merged by their median"] = len(rows) - len(merged)
    split = (merged["value"] % 1 != 0) & bool((rows["value"] % 1 == 0).all())
    return merged, drop(
        merged, split, "medians not whole and so in no gold standard", counts
    ).reset_index(drop=True)


def merge_labels(rows: pd.DataFrame, counts: Counter[str]) -> pd.DataFrame:
    distinct = drop(rows, rows.duplicated([*_KEYS, "value"]), "repeats merged", counts)
    return (
        distinct.astype({"value": object})
        .groupby(_KEYS)["value"]
        .agg(frozenset)
        .reset_index()
    )
