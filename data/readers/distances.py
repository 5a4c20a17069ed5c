"""Distances or similarities between usages: one row per pair."""

from collections.abc import Sequence
from itertools import combinations, filterfalse
from math import comb

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from clusterability.data.errors import ClusterabilityError, count, listing, note, warn
from clusterability.data.tables.reading import Columns, Encoding, Source, open_input
from clusterability.data.tables.sheet import Sheet
from clusterability.data.tables.summaries import without_summaries

PAIR = ["lemma", "instance1", "instance2"]
LAYOUTS = ([*PAIR, "distance"], [*PAIR, "similarity"])
_ROUNDING = 1e-5  # of the largest value; single precision errs by less
_LARGEST = 1e100


def read_distances(
    path: Source, *, encoding: Encoding = "utf-8", columns: Columns | None = None
) -> pd.DataFrame:
    """Read the distances or similarities between every two usages of each lemma.

    A similarity s becomes the distance sqrt(s(a, a) + s(b, b) - 2 s(a, b)), which for
    cosines is the Euclidean distance between the unit vectors. Where s(a, a) is not
    given it is 1, and similarities above 1 are then refused.

    Parameters
    ----------
    path : path or DataFrame
        A table with `lemma`, `instance1`, `instance2` and `distance` or `similarity`.
        A pair may stand in either order or in both. A usage's pair with itself may be
        left out.
    encoding, columns
        As in `read_gold`.

    Returns
    -------
    DataFrame
        `lemma`, `instance1`, `instance2` and `distance`, with each pair once. A lemma
        that lacks a pair is kept, with a warning, but `measure` leaves it empty.

    Examples
    --------
    >>> pair = {"lemma": ["bank"], "instance1": 2, "instance2": 1, "similarity": 0.5}
    >>> read_distances(pd.DataFrame(pair))
      lemma instance1 instance2  distance
    0  bank         1         2       1.0
    """
    return sheet_distances(open_input(path, encoding, columns).table(*LAYOUTS))


def read_pair_scores(
    path: Source, *, encoding: Encoding = "utf-8", columns: Columns | None = None
) -> pd.DataFrame:
    """A model's `similarity` for some pairs, each once. A distance is negated."""
    sheet = open_input(path, encoding, columns).table(*LAYOUTS)
    pairs = _pairs(sheet).dropna().query("instance1 != instance2")
    scores = pairs.groupby(PAIR)["value"].mean()
    if _are_distances(sheet):
        scores = -scores
    return scores.reset_index(name="similarity")


def _are_distances(sheet: Sheet) -> bool:
    return "distance" in sheet and "similarity" not in sheet.stated


def _pairs(sheet: Sheet) -> pd.DataFrame:
    """The rows, with the lesser id first and the distance or similarity as `value`."""
    sheet = without_summaries(sheet.filled_down("lemma"))
    role = "distance" if _are_distances(sheet) else "similarity"
    values = sheet.numbers(role)
    sheet.require(~(abs(values) > _LARGEST), role, "below 1e100")
    first = sheet.ids("instance1")
    second = sheet.ids("instance2")
    return pd.DataFrame(
        {
            "lemma": sheet.lemmas(),
            "instance1": list(map(min, first, second)),
            "instance2": list(map(max, first, second)),
            "value": values,
        }
    )


def sheet_distances(sheet: Sheet) -> pd.DataFrame:
    grouped = _pairs(sheet).groupby(PAIR)["value"]
    pairs = grouped.agg(value="min", highest="max").reset_index()
    values = pairs["value"]
    slack = _ROUNDING * values.abs().max()
    itself = pairs["instance1"] == pairs["instance2"]

    def refuse(wrong: "pd.Series[bool]", problem: str) -> None:
        if wrong.any():
            lemma, first, second = pairs.loc[wrong, PAIR].iloc[0]
            raise ClusterabilityError(
                f"{sheet.name}: the pair {first}, {second} of {lemma} {problem}."
            )

    refuse(pairs["highest"] - values > slack, "has two values. Keep one, or their mean")
    if _are_distances(sheet):
        hint = "If these are similarities, name the column `similarity`"
        refuse(values < -slack, f"has a negative distance. {hint}")
        # In single precision, a vector is the root of the rounding error from itself.
        apart = itself & (values > 100 * slack)
        refuse(apart, f"is one usage, at a distance from itself. {hint}")
        distances = values.clip(0)
    else:
        diagonal = pairs[itself].set_index(PAIR[:2])["value"].rename("diagonal")
        first = pairs.join(diagonal, ["lemma", "instance1"])["diagonal"]
        second = pairs.join(diagonal, ["lemma", "instance2"])["diagonal"]
        refuse(
            (first + second).isna() & (values.max() > 1 + _ROUNDING),
            "needs each usage's pair with itself, as there are similarities above 1. "
            "Add those rows, with the top of the scale if these are ratings",
        )
        note(
            f"{sheet.name}: a similarity s(a, b) becomes the distance "
            "sqrt(s(a, a) + s(b, b) - 2 s(a, b))."
        )
        squared = -2 * values + first.fillna(1) + second.fillna(1)
        refuse(squared < -4 * slack, "is more similar than a usage is to itself")
        distances = squared.clip(0) ** 0.5
    table = pairs[PAIR].assign(distance=distances.mask(itself, 0.0))
    _report_gaps(table, sheet.name)
    return table


def _report_gaps(table: pd.DataFrame, source: str) -> None:
    """Name the lemmas that lack pairs, and refuse a table in which all do."""
    gaps = []
    for lemma, rows in table.groupby("lemma"):
        usages = sorted(set(rows[PAIR[1:]].to_numpy().ravel()))
        given = rows[rows["instance1"] != rows["instance2"]].dropna()
        lacking = comb(len(usages), 2) - len(given)
        if lacking:
            known = set(zip(given["instance1"], given["instance2"], strict=True))
            pair = next(filterfalse(known.__contains__, combinations(usages, 2)))
            gaps.append(
                f"{lemma} lacks {count(lacking, 'pair')}, such as {listing(pair)}"
            )
    message = f"{source}: {listing(gaps, 5)}. A lemma is measured only with every pair."
    if len(gaps) == table["lemma"].nunique():
        raise ClusterabilityError(
            f"{message} For annotators' ratings of some pairs, give the columns "
            "`annotator` and `judgment` instead. To score some pairs against people's "
            "ratings, run `clusterability gold RATINGS --scores FILE`."
        )
    if gaps:
        warn(message)


def square(pairs: pd.DataFrame, instances: Sequence[str]) -> NDArray[np.float64]:
    """One lemma's distances as a symmetric matrix, with NaN for a lacking pair."""
    index = pd.Index(instances)
    first = index.get_indexer(pd.Index(pairs["instance1"]))
    second = index.get_indexer(pd.Index(pairs["instance2"]))
    matrix = np.full((len(index), len(index)), np.nan)
    matrix[first, second] = matrix[second, first] = pairs["distance"].to_numpy()
    np.fill_diagonal(matrix, 0)
    return matrix


def refuse_matrix(rows: NDArray[np.floating], source: str) -> None:
    """Refuse vectors that are a matrix of distances or similarities, in any order."""
    n = len(rows)
    rows = rows[:, rows.any(axis=0)]  # a lemma with few usages may be padded with zeros
    if n < 3 or rows.shape[1] not in (n, n - 1):
        return
    slack = 100 * _ROUNDING * abs(rows).max()
    filled = (abs(rows) > slack).sum(axis=1)
    is_triangle = (
        n > 3 and sorted(filled) == list(range(n)) and len(np.unique(rows)) > 2
    )
    # Sorting makes the comparison with the transpose blind to the order of the rows.
    is_symmetric = rows.shape[1] == n and np.allclose(
        np.sort(np.sort(rows), axis=0), np.sort(np.sort(rows.T), axis=0), atol=slack
    )
    # Counts or one-hot vectors can be symmetric by chance, but are mostly zeros.
    if is_triangle or (is_symmetric and 2 * filled.sum() > n**2):
        raise ClusterabilityError(
            f"{source} is a square matrix of distances or similarities, not vectors. "
            "Give one row per pair instead, under lemma, instance1, instance2 and "
            "distance or similarity."
        )
