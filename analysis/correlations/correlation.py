"""Spearman correlations between clusterability and gold standards."""

from collections.abc import Iterator, Mapping
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from clusterability.analysis.frame import (
    KEYS,
    MIN_LEMMAS,
    Aligned,
    align_datasets,
    stack,
)
from clusterability.data.bands import BANDS, Bands, check_bands
from clusterability.data.errors import count, note, warn
from clusterability.data.metrics import metric_order
from clusterability.data.readers.gold import gold_directions

from .ranks import (
    MAX_ENUMERATED,
    Array,
    bootstrap_interval,
    permutation_p,
    spearman,
    t_test_p,
)

LEVEL = 0.05
MODERATE = 0.4

Datasets = Mapping[str, Aligned]
Signs = Mapping[
    str, int
]  # by gold standard: +1 if high values mean partitionable, -1 if low ones do

_COLUMNS = [
    *KEYS,
    "band",
    "n",
    "rho",
    "p_value",
    "conf_low",
    "conf_high",
    "p_holm",
    "expected",
    "opposite",
]
_PERMUTED = ["p_permutation", "p_method", "p_permutation_holm"]


def correlate(
    measurements: pd.DataFrame,
    gold: pd.DataFrame,
    *,
    bands: Bands = BANDS,
    directions: Mapping[str, str] | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Spearman's rho of each measure with each gold standard, within each band of k that has five lemmas.

    `bands` maps a name to [from, below). `directions` says for a gold standard whether "high" or "low"
    values mean partitionable (default: low for `Umid*`, otherwise high). If both tables have a `dataset`
    column, each data set is analysed apart, and the result has that column too.

    Returns `gold, substitute_set, metric, band, n, rho` and

    - `p_value`: two-sided, by the t approximation, as in the paper;
    - `p_permutation`: exact up to nine lemmas, from 9,999 seeded permutations above (`p_method`);
    - `p_holm`, `p_permutation_holm`: each adjusted over all the trials of the same gold standard;
    - `conf_low`, `conf_high`: the 95% percentile bootstrap interval;
    - `expected`: the sign that the theory predicts, and `opposite`: whether rho has the other;
    - `note`: why rho is undefined.

    >>> from clusterability import data
    >>> table = data.read_measurements(data.PACKAGE / "stored/measurements.csv")
    >>> trials = correlate(table[table.metric == "SEP"], data.read_gold(data.PACKAGE / "gold/usim.csv"))
    >>> trials[["gold", "substitute_set", "band", "n", "rho"]].round(2).values.tolist()[0]
    ['Umid', 'CLLS', 'low', 22, 0.62]
    """
    bands = check_bands(bands)
    return within_bands(
        align_datasets(measurements, gold),
        gold_directions(gold, directions),
        bands,
        seed,
    )


def partial_correlate(
    measurements: pd.DataFrame,
    gold: pd.DataFrame,
    *,
    control: bool = True,
    directions: Mapping[str, str] | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Spearman's rho over all lemmas, controlling for k instead of banding by it.

    With `control=False`, or where k is constant, it is the plain rho. The columns are those of `correlate`,
    less the permutation test. `band` is "all", and `controls` is 1 where k was controlled for, which costs
    the t test a degree of freedom.
    """
    signs = gold_directions(gold, directions)
    return over_all_lemmas(
        align_datasets(measurements, gold), signs, seed, control=control
    )


def within_bands(
    datasets: Datasets, signs: Signs, bands: Bands, seed: int
) -> pd.DataFrame:
    """`correlate`, for data that are aligned already."""
    tables, unbanded = {}, 0
    for dataset, aligned in datasets.items():
        rows = []
        for key, trial in aligned.trials.items():
            unbanded += len(trial)
            for band, inside in banded(trial["poly"].to_numpy(), bands):
                columns = trial.loc[inside, ["clust", "gold"]]
                row = {"band": band, **_trial(key, columns, aligned, signs, seed)}
                if not row["note"]:
                    row["p_permutation"] = permutation_p(
                        *columns.to_numpy().T, seed=seed
                    )
                    row["p_method"] = (
                        "exact" if len(columns) <= MAX_ENUMERATED else "permutation"
                    )
                unbanded -= len(columns)
                rows.append(row)
        table = pd.DataFrame(rows, columns=[*_COLUMNS, *_PERMUTED, "note"]).fillna(
            {"p_method": ""}
        )
        tables[dataset] = table.assign(
            p_holm=holm_by_gold(table, "p_value"),
            p_permutation_holm=holm_by_gold(table, "p_permutation"),
        )
    if unbanded:
        note(
            f"Correlations leave out {count(unbanded, 'measured value')} with k in no band of five "
            "lemmas or more."
        )
    if all(table.empty for table in tables.values()):
        warn(
            f"No band of k has {MIN_LEMMAS} lemmas. Widen the bands, or use plain or partial correlations."
        )
    return stack(tables)


def over_all_lemmas(
    datasets: Datasets, signs: Signs, seed: int, *, control: bool
) -> pd.DataFrame:
    """`partial_correlate`, for data that are aligned already."""
    tables = {}
    for dataset, aligned in datasets.items():
        rows = []
        for key, trial in aligned.trials.items():
            controls = ["poly"] if control and trial["poly"].nunique() > 1 else []
            row = _trial(key, trial[["clust", "gold", *controls]], aligned, signs, seed)
            rows.append({"band": "all", "controls": len(controls), **row})
        table = pd.DataFrame(rows, columns=[*_COLUMNS, "note", "controls"])
        tables[dataset] = table.assign(p_holm=holm_by_gold(table, "p_value"))
    return stack(tables)


def summarize(correlations: pd.DataFrame) -> pd.DataFrame:
    """The paper's Table 7: per gold standard and metric, the mean `rho` of its `trials`, and its `successes`.

    A success has p < 0.05 and rho above 0.4 in the expected direction. The mean weighs a band of five
    lemmas like one of thirty, so read it beside `partial_correlate(..., control=False)`.
    """
    trials = correlations.dropna(subset="rho")
    trials = trials.assign(
        success=succeeds(trials["rho"], trials["p_value"], trials["expected"])
    )
    groups = ["dataset", "gold"] if "dataset" in trials else ["gold"]
    summary = trials.groupby([*groups, "metric"], sort=False, as_index=False).agg(
        rho=("rho", "mean"),
        trials=("rho", "size"),
        successes=("success", "sum"),
        expected=("expected", "first"),
    )
    summary["opposite"] = summary["rho"] * summary["expected"] < 0
    group = summary.groupby(groups, sort=False).ngroup()
    order = sorted(
        summary.index,
        key=lambda row: (group[row], metric_order(summary["metric"][row])),
    )
    return summary.loc[order].reset_index(drop=True)


def succeeds(rho: Any, p_value: Any, expected: Any) -> Any:
    return (p_value < LEVEL) & (rho * expected > MODERATE + 1e-12)


def banded(k: Array, bands: Bands) -> Iterator[tuple[str, Array]]:
    for name, (low, high) in bands.items():
        inside = (low <= k) & (k < high)
        if inside.sum() >= MIN_LEMMAS:
            yield name, inside


def _trial(
    key: tuple[str, str, str],
    columns: pd.DataFrame,
    aligned: Aligned,
    signs: Signs,
    seed: int,
) -> dict[str, Any]:
    gold, _, metric = key
    expected = signs[gold] * aligned.directions[metric]
    row = rank_test(columns, seed)
    opposite = bool(row["rho"] * expected < -1e-12)
    return {
        **dict(zip(KEYS, key, strict=True)),
        **row,
        "expected": expected,
        "opposite": opposite,
    }


def rank_test(columns: pd.DataFrame, seed: int) -> dict[str, Any]:
    """Rho between the first two columns, controlling for a third if there is one, with its p and interval."""
    row = {
        "n": len(columns),
        "rho": nan,
        "p_value": nan,
        "conf_low": nan,
        "conf_high": nan,
    }
    if len(columns) < MIN_LEMMAS:
        return {**row, "note": f"fewer than {MIN_LEMMAS} lemmas"}
    x, y, *control = columns.to_numpy(dtype=float).T
    control = [values for values in control if np.ptp(values)]
    rho = float(spearman(x, y, *control))
    if np.isnan(rho):
        return {
            **row,
            "note": "a variable is constant"
            + (", given the control" if control else ""),
        }
    if abs(rho) > 1 - 1e-12:
        rho = float(round(rho))
    low, high = bootstrap_interval(x, y, *control, seed=seed)
    p_value = float(t_test_p(rho, len(x) - 2 - len(control)))
    return {
        **row,
        "rho": rho,
        "p_value": p_value,
        "conf_low": low,
        "conf_high": high,
        "note": "",
    }


def holm(p_values: pd.Series) -> pd.Series:
    """Adjusted over the p-values that are there."""
    ordered = p_values.dropna().astype(float).sort_values()
    adjusted = (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1)
    return adjusted.reindex(p_values.index)


def holm_by_gold(table: pd.DataFrame, column: str) -> pd.Series:
    return table.groupby("gold")[column].transform(holm)
