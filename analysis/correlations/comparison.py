"""Does one measure go with a gold standard more closely than another?"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from clusterability.analysis.frame import MIN_LEMMAS, ModelFrame, Trial, as_model_frame
from clusterability.data.errors import ClusterabilityError, warn

from .controls import Control, as_numbers, controls_of, why_not
from .ranks import MAX_ENUMERATED, Array, bootstrap, spearman

_COLUMNS = ["dataset", "gold", "first", "second", "n", "rho_first", "rho_second"]
_COLUMNS += ["difference", "conf_low", "conf_high", "p_value", "controls", "note"]


def compare(
    measurements: pd.DataFrame | ModelFrame,
    gold: pd.DataFrame | None,
    first: str,
    second: str,
    *,
    control: Control = False,
    directions: Mapping[str, str] | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Estimate the lead of one measure over another, for each gold standard.

    Both are correlated with it on the lemmas that have both, and each bootstrap sample
    of those lemmas serves both measures.

    Parameters
    ----------
    measurements, gold, directions, seed
        As in `correlate`. After a model frame, `gold` is None.
    first, second : str
        The measures, such as "SEP_LEXSUB".
    control : bool, str or list of str
        As in `partial_correlate`. Each measure has its own k and n.

    Returns
    -------
    pandas.DataFrame
        A row per `gold`, with these columns:

        - `rho_first`, `rho_second`: on `n` lemmas, each signed so that the expected
          direction is positive;
        - `difference`: the first less the second;
        - `conf_low`, `conf_high`, `p_value`: its 95% interval and two-sided p, from
          ten lemmas on;
        - `controlled_for`, `controls`: the control variables, and their number;
        - `note`: the reason for a gap.

    Examples
    --------
    >>> from clusterability import data
    >>> table = data.read_measurements(data.PACKAGE / "stored/measurements.csv")
    >>> gold = data.read_gold(data.PACKAGE / "gold/usim.csv")
    >>> lead = compare(table, gold, "SEP_LEXSUB", "VR_LEXSUB")
    >>> lead[["gold", "n", "difference"]].round(2)
       gold   n  difference
    0  Umid  40        0.03
    1  Uiaa  40        0.25
    """
    frame = as_model_frame(measurements, gold, directions=directions)
    measures = [frame.measure(first), frame.measure(second)]
    names = {"first": measures[0].name, "second": measures[1].name}
    if measures[0] == measures[1]:
        raise ClusterabilityError(
            f"{names['first']} is compared with itself. Name two measures."
        )
    trials = {
        (trial.dataset, trial.gold, trial.measure): trial for trial in frame.trials
    }
    rows = []
    for dataset, available in frame.measures.items():
        if not set(measures) <= set(available):
            lacking = " or ".join(names.values())
            warn(f"The data set {dataset} lacks {lacking}, so it is left out.")
            continue
        for standard in frame.golds(dataset):
            pair = [trials[dataset, standard, measure] for measure in measures]
            lead = _lead(frame, pair, control, seed)
            rows.append({"dataset": dataset, "gold": standard, **names, **lead})
    if not rows:
        both = " and ".join(names.values())
        raise ClusterabilityError(f"No data set has both {both}.")
    return frame.as_result(pd.DataFrame(rows, columns=[*_COLUMNS, "controlled_for"]))


def _lead(
    frame: ModelFrame, pair: list[Trial], control: Control, seed: int
) -> dict[str, Any]:
    controls = [controls_of(frame, trial, control).dropna() for trial in pair]
    lemmas = controls[0].index.intersection(controls[1].index)
    names = controls[0].columns.union(controls[1].columns, sort=False)
    row = {"n": len(lemmas), "controls": len(names), "controlled_for": ", ".join(names)}
    if len(lemmas) < MIN_LEMMAS:
        return row | {"note": f"fewer than {MIN_LEMMAS} lemmas have both measures"}
    reason = why_not(controls[0]) or why_not(controls[1])
    if reason:
        return row | {"note": reason}

    arguments = []
    for trial, variables in zip(pair, controls, strict=True):
        data = trial.data.loc[lemmas]
        signed = data["clust"] * trial.expected
        columns = as_numbers(variables.loc[lemmas], control)
        arguments.append([signed.to_numpy(), data["gold"].to_numpy(), *columns])
    return row | paired_test(arguments[0], arguments[1], seed)


def paired_test(first: list[Array], second: list[Array], seed: int) -> dict[str, Any]:
    """The difference of two rho on the same lemmas, given `spearman`'s arguments."""
    statistic = partial(_difference, len(first))
    difference = float(statistic(*first, *second))
    if np.isnan(difference):
        return {"note": "a variable is constant, or the controls rank as it does"}
    test = {
        "rho_first": float(spearman(*first)),
        "rho_second": float(spearman(*second)),
        "difference": difference,
    }
    if len(first[0]) <= MAX_ENUMERATED:
        return test | {"note": f"a test takes {MAX_ENUMERATED + 1} lemmas"}

    resampled = bootstrap(*first, *second, seed=seed, statistic=statistic)
    low, high = np.quantile(resampled, [0.025, 0.975])
    # p is the level at which the interval would just reach 0.
    tail = min((resampled <= 0).sum(), (resampled >= 0).sum())
    p_value = min(1.0, 2 * (tail + 1) / (len(resampled) + 1))
    return test | {"conf_low": low, "conf_high": high, "p_value": p_value, "note": ""}


def _difference(n_first: int, *columns: Array) -> Array:
    difference = spearman(*columns[:n_first]) - spearman(*columns[n_first:])
    # Rounded, so that two measures that rank the lemmas alike differ by exactly 0.
    return np.asarray(difference.round(12))
