"""Distances or similarities between usages: one row per pair."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from clusterability.data.errors import ClusterabilityError, count, note, warn
from clusterability.data.files import AnyPath
from clusterability.data.lemmas import warn_of_twins
from clusterability.data.tables.frames import require_columns
from clusterability.data.tables.headers import Columns
from clusterability.data.tables.sheet import Sheet, read_sheet

PAIR = ["lemma", "instance1", "instance2"]
LAYOUTS = ([*PAIR, "distance"], [*PAIR, "similarity"])
_ROUNDING = 1e-5  # of the largest value; single precision errs by less
_LARGEST = 1e100


def read_distances(
    path: AnyPath, *, encoding: str = "utf-8", columns: Columns | None = None
) -> pd.DataFrame:
    """Read every pair of a lemma's usages into `lemma`, `instance1`, `instance2` and `distance`.

    A pair may stand in either order or in both, and a usage's pair with itself may be left out. A column
    `similarity` gives the distance sqrt(s(a, a) + s(b, b) - 2 s(a, b)), which for cosines is the Euclidean
    distance between the unit vectors. Where s(a, a) is not given it is 1, or the largest similarity if
    that is above 1.
    """
    return sheet_distances(
        read_sheet(path, *LAYOUTS, encoding=encoding, columns=columns)
    )


def sheet_distances(sheet: Sheet) -> pd.DataFrame:
    column = "distance" if "distance" in sheet else "similarity"
    values = sheet.numbers(column)
    sheet.require(~np.isnan(values), column, "a number, for every pair")
    ids = {
        "lemma": sheet.text("lemma"),
        "instance1": sheet.ids("instance1"),
        "instance2": sheet.ids("instance2"),
    }
    warn_of_twins(set(ids["lemma"]), sheet.path)
    return check_distances(
        pd.DataFrame(ids).assign(**{column: values}), str(sheet.path)
    )


def check_distances(frame: pd.DataFrame, source: str) -> pd.DataFrame:
    """Any frame of pairs in the form that `read_distances` returns: each pair once, in order."""
    column = "distance" if "distance" in frame else "similarity"
    frame = require_columns(frame, PAIR, source, column)
    first, second = frame["instance1"], frame["instance2"]
    pairs = frame[["lemma"]].assign(
        instance1=first.where(first < second, second),
        instance2=second.where(first < second, first),
        value=pd.to_numeric(frame[column], errors="coerce").astype(float),
    )
    _refuse(
        pairs,
        ~(pairs["value"].abs() < _LARGEST),
        source,
        f"has no {column} that is a finite number",
    )
    slack = _ROUNDING * pairs["value"].abs().max()
    pairs = pairs.groupby(PAIR)["value"].agg(value="min", highest="max").reset_index()
    differ = pairs["highest"] - pairs["value"] > slack
    _refuse(
        pairs, differ, source, f"has two values of {column}. Keep one, or their mean"
    )
    itself = pairs["instance1"] == pairs["instance2"]
    if column == "similarity":
        squared = _squared_distances(pairs, itself, source)
        _refuse(
            pairs,
            squared < -4 * slack,
            source,
            "is more similar than its usages are to themselves",
        )
        pairs["value"] = np.sqrt(squared.clip(0))
    else:
        hint = "If these are similarities, name the column `similarity`"
        _refuse(
            pairs, pairs["value"] < -slack, source, f"has a negative distance. {hint}"
        )
        # Single precision leaves the square root of its error between a vector and itself.
        nonzero = itself & (pairs["value"] > 100 * slack)
        _refuse(
            pairs, nonzero, source, f"is one usage, at a distance from itself. {hint}"
        )
    _require_every_pair(pairs, itself, source)
    return pairs[PAIR].assign(distance=pairs["value"].clip(0).mask(itself, 0.0))


def _refuse(
    pairs: pd.DataFrame, wrong: "pd.Series[bool]", source: str, problem: str
) -> None:
    if wrong.any():
        lemma, first, second = pairs.loc[wrong, PAIR].iloc[0]
        raise ClusterabilityError(
            f"{source}: the pair {first}, {second} of {lemma} {problem}."
        )


def _squared_distances(
    pairs: pd.DataFrame, itself: "pd.Series[bool]", source: str
) -> "pd.Series[float]":
    largest = pairs["value"].max()
    top = largest if largest > 1 + _ROUNDING else 1.0
    own = pairs[itself].set_index(PAIR[:2])["value"]
    first, second = (
        own.reindex(pd.MultiIndex.from_frame(pairs[["lemma", end]])) for end in PAIR[1:]
    )
    note(
        f"{source}: a similarity s(a, b) becomes the distance sqrt(s(a, a) + s(b, b) - 2 s(a, b))."
    )
    if top > 1 and (first.hasnans or second.hasnans):
        warn(
            f"{source}: a usage's similarity to itself is taken to be {top:g}, the largest found. If it is "
            "otherwise, add each usage's pair with itself."
        )
    return (
        -2 * pairs["value"]
        + first.fillna(top).to_numpy()
        + second.fillna(top).to_numpy()
    )


def _require_every_pair(
    pairs: pd.DataFrame, itself: "pd.Series[bool]", source: str
) -> None:
    for lemma, rows in pairs.assign(others=~itself).groupby("lemma"):
        partners = (
            rows.melt("others", PAIR[1:], value_name="usage")
            .groupby("usage")["others"]
            .sum()
        )
        if lacking := (len(partners) * (len(partners) - 1) - int(partners.sum())) // 2:
            usage = partners.idxmin()
            met = (
                rows.loc[(rows[PAIR[1:]] == usage).any(axis=1), PAIR[1:]]
                .to_numpy()
                .ravel()
            )
            raise ClusterabilityError(
                f"{source}: {lemma} lacks {count(lacking, 'pair')}, such as {usage}, "
                f"{partners.index.difference(pd.Index(met))[0]}. Distances are needed for every pair. For "
                "annotators' ratings of some pairs, give the columns `annotator` and `judgment` instead."
            )


def square(pairs: pd.DataFrame, instances: Sequence[str]) -> NDArray[np.float64]:
    """One lemma's checked pairs as a symmetric matrix."""
    first, second = (
        pd.Index(instances).get_indexer(pd.Index(pairs[end])) for end in PAIR[1:]
    )
    matrix = np.zeros((len(instances), len(instances)))
    matrix[first, second] = matrix[second, first] = pairs["distance"].to_numpy()
    return matrix


def refuse_matrix(rows: NDArray[np.floating], source: str) -> None:
    """Refuse vectors that are a matrix of distances, in any order of its rows; warn of similarities."""
    n = len(rows)
    rows = rows[
        :, rows.any(axis=0)
    ]  # a lemma with fewer usages than the others may be padded with zeros
    if n < 3 or rows.shape[1] not in (n, n - 1):
        return
    slack = 100 * _ROUNDING * abs(rows).max()
    filled = (abs(rows) > slack).sum(axis=1)
    triangle = n > 3 and sorted(filled) == list(range(n)) and len(np.unique(rows)) > 2
    symmetric = rows.shape[1] == n and np.allclose(
        np.sort(np.sort(rows, axis=1), axis=0),
        np.sort(np.sort(rows.T, axis=1), axis=0),
        atol=slack,
    )
    advice = f"Give one row per pair instead, under {', '.join(PAIR)} and distance or similarity."
    # Counts or one-hot vectors can be symmetric by chance, but are mostly zeros.
    hollow = symmetric and filled.max() < n and 2 * filled.sum() > n**2
    if rows.min() >= -slack and (triangle or hollow):
        raise ClusterabilityError(
            f"{source} is a square matrix of distances, not vectors. {advice}"
        )
    if symmetric:
        warn(
            f"{source} is measured as vectors, but looks like a matrix of distances or similarities. {advice}"
        )
