"""Lining up measurements, gold standards and covariates by lemma."""

import re
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from clusterability.data.errors import (
    ClusterabilityError,
    count,
    listing,
    require_known,
    warn,
)
from clusterability.data.lemmas import match_lemmas, rename_lemmas
from clusterability.data.metrics import METRICS, metric_direction, metric_order
from clusterability.data.readers.gold import require_in_range
from clusterability.data.tables.cells import is_number
from clusterability.data.tables.frames import require_columns

MIN_LEMMAS = 5

_ROW = ["lemma", "substitute_set", "metric"]


def selected_rows(measurements: pd.DataFrame) -> pd.DataFrame:
    """The measurements at each lemma's own k, with one spelling for each lemma.

    They are in the order of the sets, with pairs of sets last, and then of the metrics.
    """
    table = require_columns(
        measurements, _ROW, "The measurements table", "k", "value", "selected", "n"
    )
    numbers = table[["k", "value", "n"]].select_dtypes("number")
    is_valid = (
        numbers.shape[1] == 3
        and table["selected"].isin([True, False]).all()
        and not np.isinf(table["value"]).any()
    )
    if not is_valid:
        raise ClusterabilityError(
            "Measurements need finite numbers in k, value and n, and booleans in "
            "selected."
        )
    table = table[table["selected"].astype(bool)]
    if table.empty:
        raise ClusterabilityError(
            "No measurement has selected = True, and the analysis uses only those rows."
        )

    set_names = table["substitute_set"].unique()
    known_lemmas: set[str] = set()
    parts = []
    for name in sorted(set_names, key=lambda name: ("+" in name, name)):
        rows = table[table["substitute_set"] == name]
        spelling = rename_lemmas(rows["lemma"].unique(), sorted(known_lemmas))
        rows = rows.assign(
            lemma=[spelling.get(lemma, lemma) for lemma in rows["lemma"]]
        )
        known_lemmas.update(rows["lemma"])
        parts.append(rows.sort_values("metric", key=lambda m: m.map(metric_order)))
    table = pd.concat(parts)

    repeated = table.loc[table.duplicated(_ROW), _ROW]
    if len(repeated):
        raise ClusterabilityError(
            f"{' '.join(repeated.iloc[0])} has two selected rows. Keep one."
        )
    return pd.DataFrame(table.astype({"k": float, "value": float, "n": float}))


def metric_directions(measurements: pd.DataFrame) -> dict[str, int]:
    """+1 for each metric whose high values mean clusterable, and -1 for the reverse.

    The column `direction` decides, and without it the registry of metrics.
    """
    table = measurements.reindex(columns=["metric", "direction"]).drop_duplicates()
    signs = {}
    for metric, rows in table.groupby("metric"):
        ends = set()
        for word in rows["direction"].dropna().astype(str).str.strip():
            if word:
                ends.add(require_known(word, ["high", "low"], "direction"))
        if len(ends) > 1:
            raise ClusterabilityError(
                f"The metric {metric} has the directions high and low. Give it one."
            )
        if ends:
            signs[str(metric)] = 1 if "high" in ends else -1
            continue
        if metric not in METRICS:
            warn(
                f"{metric} has no `direction`, so its high values are taken to mean "
                "clusterable."
            )
        signs[str(metric)] = metric_direction(str(metric))
    return signs


def with_gold(measured: pd.DataFrame, gold: pd.DataFrame) -> pd.DataFrame:
    """The measurements of the data sets that have a gold standard."""
    has_values = gold.drop(columns=["dataset", "lemma"]).notna().any(axis=1)
    judged = gold.loc[has_values, "dataset"].unique()
    for name in sorted(set(judged) - set(measured["dataset"])):
        warn(f"The data set {name} has no measurements, so it is left out.")
    for name in sorted(set(measured["dataset"]) - set(judged)):
        warn(f"The data set {name} has no gold standard, so it is left out.")
    shared = measured[measured["dataset"].isin(judged)]
    if shared.empty:
        raise ClusterabilityError(
            "No data set has both measurements and a gold standard."
        )
    return shared


def cannot_be_gold(gold: pd.DataFrame) -> list[str]:
    """The columns of words, and those of row numbers that pandas has added."""
    names = []
    for name in gold.columns.drop("lemma"):
        values = gold[name].dropna()
        if pd.api.types.is_numeric_dtype(values):
            is_numbering = values.is_unique and not (values % 1).any()
            if is_numbering and re.fullmatch(r"index|level_0|Unnamed: \d+", name):
                names.append(name)
        elif len(values) and not values.astype(str).map(is_number).any():
            names.append(name)
    return names


def match_standards(
    gold: pd.DataFrame, index: pd.Index, named: bool, origins: Mapping[str, str]
) -> tuple[pd.DataFrame, dict[tuple[str, str], int]]:
    """The gold standards by data set and lemma, and how many lemmas each one listed."""
    require_in_range(gold, lambda row: f"The gold table, {gold['lemma'].iloc[row]}")
    parts = []
    listed = {}
    for dataset, lemmas, table in _by_dataset(gold, index, named):
        place = f" in {dataset}" if named else ""
        parts.append(_usable_standards(table, lemmas, place, origins))
        for name in table.columns.drop("lemma"):
            listed[dataset, name] = int(table[name].count())
    return pd.concat(parts).set_axis(index), listed


def match_variables(
    table: pd.DataFrame, index: pd.Index, named: bool
) -> tuple[pd.DataFrame, list[str]]:
    """A table's variables by data set and lemma, and its lemmas that match none."""
    is_split = named and "dataset" in getattr(table, "columns", ())
    keys = ["dataset", "lemma"] if is_split else ["lemma"]
    table = require_columns(table, keys, "The covariates table").rename(columns=str)
    for name in table.columns.drop(keys):
        table[name] = _as_variable(table[name])

    parts = []
    unmatched = []
    for _, lemmas, rows in _by_dataset(table, index, is_split):
        columns = {}
        lost_here: set[str] = set()
        for name in rows.columns.drop("lemma"):
            columns[name], lost = _match_column(rows, name, lemmas)
            lost_here.update(lost)
        parts.append(pd.DataFrame(columns, pd.Index(lemmas)))
        unmatched.append(lost_here)
    # A table that serves every data set has lemmas that only some of them measured.
    lost_lemmas = set.union(*unmatched) if is_split else set.intersection(*unmatched)
    return pd.concat(parts).set_axis(index), sorted(lost_lemmas)


def _by_dataset(
    table: pd.DataFrame, index: pd.Index, is_split: bool
) -> Iterator[tuple[str, list[str], pd.DataFrame]]:
    """Each data set with its measured lemmas, and its part of a table by lemma."""
    lemmas = index.to_frame(index=False).groupby("dataset", sort=False)["lemma"]
    for dataset, names in lemmas:
        rows = table
        if is_split:
            rows = table[table["dataset"] == dataset].drop(columns="dataset")
            rows = rows.loc[:, rows.notna().any() | (rows.columns == "lemma")]
        yield str(dataset), names.tolist(), rows


def _match_column(
    table: pd.DataFrame, name: str, lemmas: list[str]
) -> tuple[pd.Series, list[str]]:
    """A column's values for the measured lemmas, and its lemmas that match none."""
    values = table.set_index("lemma")[name].dropna()
    spelling = rename_lemmas(values.index.tolist(), lemmas)
    matched = values[values.index.isin(list(spelling))].rename(spelling)
    repeated = matched.index[matched.index.duplicated()]
    if len(repeated):
        raise ClusterabilityError(f"{name}: {repeated[0]} is listed twice. Keep one.")

    unmatched = []
    others = sorted(set(values.index) - set(spelling))
    for lemma, candidates in match_lemmas(others, lemmas).items():
        if candidates:
            lemma = f"{lemma} (could be {' or '.join(candidates)})"
        unmatched.append(lemma)
    return matched.reindex(lemmas), unmatched


def _usable_standards(
    gold: pd.DataFrame, lemmas: list[str], place: str, origins: Mapping[str, str]
) -> pd.DataFrame:
    """The gold standards that can be analysed, by measured lemma.

    In notices, `place` follows a gold standard's name, as " in German" does.
    """
    usable = {}
    problems = []
    for name in gold.columns.drop("lemma"):
        is_numeric = pd.api.types.is_numeric_dtype(gold[name])
        if not is_numeric or np.isinf(gold[name]).any():
            raise ClusterabilityError(
                f"The gold standard '{name}' must hold finite numbers, not text."
            )
        values, unmatched = _match_column(gold, name, lemmas)
        n_matched = int(values.count())
        if n_matched and unmatched:
            total = count(n_matched + len(unmatched), "lemma")
            warn(
                f"{name}{place}: {n_matched} of {total} matched. Not matched: "
                f"{listing(unmatched, 50)}."
            )

        label = f"{name}{place}"
        if name in origins:
            label += f" ({origins[name]})"
        if unmatched and not n_matched:
            problems.append(
                f"{label}: no lemma is shared with the measurements. It has "
                f"{listing(unmatched, 3)}; they have {listing(lemmas, 3)}."
            )
        elif n_matched < MIN_LEMMAS:
            problems.append(
                f"{label}: too few lemmas to analyse ({n_matched}); it takes at least "
                f"{MIN_LEMMAS}."
            )
        elif values.nunique() == 1:
            problems.append(
                f"{label}: is constant ({values.max():g} for every lemma), so it "
                "cannot be analysed."
            )
        else:
            usable[name] = values.astype(float)

    if not usable:
        raise ClusterabilityError(
            "\n".join(problems) or f"The gold table{place} has no gold standard."
        )
    for problem in problems:
        warn(f"{problem} It is left out.")
    return pd.DataFrame(usable)


def _as_variable(values: pd.Series) -> pd.Series:
    """A user's column as floats, or as the levels of a factor in text."""
    is_logical = pd.api.types.infer_dtype(values) == "boolean"
    if is_logical:
        return values.map({True: "TRUE", False: "FALSE"}).astype(object)
    if pd.api.types.is_numeric_dtype(values):
        return values.astype(float).replace([np.inf, -np.inf], np.nan)
    levels = values.astype(object).map(str, na_action="ignore")
    is_category = isinstance(values.dtype, pd.CategoricalDtype)
    if not is_category and levels.dropna().map(is_number).any():
        raise ClusterabilityError(
            f"The covariate '{values.name}' holds numbers as text. Convert it to "
            "numbers, or to a category."
        )
    return levels.astype(object)
