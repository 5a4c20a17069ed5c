"""Spearman correlations between clusterability and gold standards."""

from collections.abc import Iterator, Mapping
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from clusterability.analysis.alignment import KEYS, MIN_LEMMAS, align
from clusterability.data.bands import BANDS, Bands, check_bands
from clusterability.data.errors import count, note, warn
from clusterability.data.metrics import metric_direction, metric_order
from clusterability.data.readers.gold import gold_directions

from .ranks import MAX_ENUMERATED, Array, bootstrap_interval, permutation_p, spearman

LEVEL = 0.05
MODERATE = 0.4

_COLUMNS = [*KEYS, "band", "n", "rho", "p_value", "conf_low", "conf_high", "p_holm", "expected", "opposite"]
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
    values mean partitionable (default: low for `Umid*`, otherwise high).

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
    bands, signs = check_bands(bands), gold_directions(gold, directions)
    rows, left_out = [], dict.fromkeys(signs, 0)
    for key, trial in align(measurements, gold).trials():
        left_out[key[0]] += len(trial)
        for band, inside in banded(trial["poly"].to_numpy(), bands):
            row = _trial(key, band, trial[inside], signs, seed)
            if not row["note"]:
                row["p_permutation"] = permutation_p(
                    *trial[inside][["clust", "gold"]].to_numpy().T, seed=seed
                )
                row["p_method"] = "exact" if row["n"] <= MAX_ENUMERATED else "permutation"
            left_out[key[0]] -= row["n"]
            rows.append(row)
    if lost := sum(left_out.values()):
        note(
            f"Correlations leave out {count(lost, 'measured value')} with k in no band of five "
            "lemmas or more."
        )
    if not rows:
        warn(f"No band of k has {MIN_LEMMAS} lemmas. Widen the bands, or use partial correlations.")
    table = pd.DataFrame(rows, columns=[*_COLUMNS, *_PERMUTED, "note"]).fillna({"p_method": ""})
    return table.assign(p_holm=_holm(table, "p_value"), p_permutation_holm=_holm(table, "p_permutation"))


def partial_correlate(
    measurements: pd.DataFrame,
    gold: pd.DataFrame,
    *,
    control: bool = True,
    directions: Mapping[str, str] | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Spearman's rho over all lemmas, controlling for k instead of banding by it.

    The columns are those of `correlate`, less the permutation test; `band` is "all", and the t test has
    n - 3 degrees of freedom. With `control=False`, or where k is constant, it is the plain rho.
    """
    signs = gold_directions(gold, directions)
    trials = align(measurements, gold).trials()
    rows = [_trial(key, "all", trial, signs, seed, control=control) for key, trial in trials]
    table = pd.DataFrame(rows, columns=[*_COLUMNS, "note"])
    return table.assign(p_holm=_holm(table, "p_value"))


def summarize(correlations: pd.DataFrame) -> pd.DataFrame:
    """The paper's Table 7: per gold standard and metric, the mean `rho` of its `trials`, and its `successes`.

    A success has p < 0.05 and rho above 0.4 in the expected direction.
    """
    trials = correlations.dropna(subset="rho")
    trials = trials.assign(success=succeeds(trials["rho"], trials["p_value"], trials["expected"]))
    summary = trials.groupby(["gold", "metric"], sort=False, as_index=False).agg(
        rho=("rho", "mean"),
        trials=("rho", "size"),
        successes=("success", "sum"),
        expected=("expected", "first"),
    )
    summary["opposite"] = summary["rho"] * summary["expected"] < 0
    golds = list(summary["gold"].unique())
    order = sorted(
        summary.index, key=lambda i: (golds.index(summary["gold"][i]), metric_order(summary["metric"][i]))
    )
    return summary.loc[order].reset_index(drop=True)


def succeeds(rho: Any, p_value: Any, expected: Any) -> Any:
    return (p_value < LEVEL) & (rho * expected > MODERATE + 1e-12)


def banded(k: Array, bands: Bands) -> Iterator[tuple[str, Array]]:
    for name, (low, high) in bands.items():
        if (inside := (low <= k) & (k < high)).sum() >= MIN_LEMMAS:
            yield name, inside


def _trial(
    key: tuple[str, str, str],
    band: str,
    trial: pd.DataFrame,
    signs: dict[str, int],
    seed: int,
    control: bool = False,
) -> dict[str, Any]:
    expected = signs[key[0]] * metric_direction(key[2])
    row = rank_test(trial[["clust", "gold", "poly"] if control else ["clust", "gold"]], seed)
    opposite = bool(row["rho"] * expected < -1e-12)
    return {
        **dict(zip(KEYS, key, strict=True)),
        "band": band,
        **row,
        "expected": expected,
        "opposite": opposite,
    }


def rank_test(columns: pd.DataFrame, seed: int) -> dict[str, Any]:
    """Rho between the first two columns, controlling for a third if there is one, with its p and interval."""
    import pingouin  # two seconds that most commands need not spend

    row = {"n": len(columns), "rho": nan, "p_value": nan, "conf_low": nan, "conf_high": nan}
    if len(columns) < MIN_LEMMAS:
        return {**row, "note": f"fewer than {MIN_LEMMAS} lemmas"}
    x, y, *control = columns.to_numpy(dtype=float).T
    control = [values for values in control if np.ptp(values)]
    if np.isnan(spearman(x, y, *control)):
        return {**row, "note": "a variable is constant" + ", given the control" * len(control)}
    with np.errstate(divide="ignore", invalid="ignore"):
        if not control:
            test = pingouin.corr(x, y, method="spearman").iloc[0]
        elif abs(rho := float(spearman(x, y, *control))) > 1 - 1e-12:
            test = {"r": round(rho), "p_val": 0}  # pingouin inverts a matrix that is singular here
        else:
            frame = pd.DataFrame({"x": x, "y": y, "z": control[0]})
            test = pingouin.partial_corr(frame, "x", "y", "z", method="spearman").iloc[0]
    low, high = bootstrap_interval(x, y, *control, seed=seed)
    found = {"rho": float(test["r"]), "p_value": float(test["p_val"]), "conf_low": low, "conf_high": high}
    return {**row, **found, "note": ""}


def holm(p_values: pd.Series) -> pd.Series:
    """Adjusted over the p-values that are there."""
    import pingouin

    tested = p_values.dropna().astype(float)
    adjusted = pingouin.multicomp(tested.to_numpy(), method="holm")[1] if len(tested) else []
    return pd.Series(adjusted, tested.index, dtype=float).reindex(p_values.index)


def _holm(table: pd.DataFrame, column: str) -> pd.Series:
    return table.groupby("gold")[column].transform(holm)
