"""How the conclusions move with the threshold, the band edges and any one lemma."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from clusterability.data.bands import BANDS, Bands, check_bands
from clusterability.data.metrics import metric_order
from clusterability.data.study import FORMULAS

from .correlations.correlation import MODERATE, banded, succeeds
from .correlations.ranks import Array, permutation_p, spearman, suits_t_test, t_test_p
from .frame import LEVEL, MIN_LEMMAS, ModelFrame, Trial, as_model_frame
from .models.regression import overall_tests
from .models.specification import Formulas

_CASE = ["dataset", "gold", "metric"]
_COLUMNS = [*_CASE, "variation", "setting", "rho", "trials", "successes"]
_COLUMNS += ["models", "significant"]

_WHOLE = ""  # in place of the lemma that is left out


def sensitivity(
    measurements: pd.DataFrame | ModelFrame,
    gold: pd.DataFrame | None = None,
    formulas: Formulas = FORMULAS,
    *,
    thresholds: Mapping[int, pd.DataFrame | ModelFrame] | None = None,
    bands: Bands = BANDS,
    covariates: pd.DataFrame | None = None,
    directions: Mapping[str, str] | None = None,
    hc3: bool | None = None,
    family: str = "gaussian",
    weights: str | None = None,
    se: str | None = None,
) -> pd.DataFrame:
    """Give each metric's results under one change at a time, within each data set.

    Without a lemma, terms such as `rank(clust)` keep the values that they had with it.

    Parameters
    ----------
    measurements, gold, bands, directions
        As in `correlate`.
    formulas, covariates, hc3, family, weights, se
        As in `regress`.
    thresholds : mapping, optional
        The measurements, or the model frame, at each other graph threshold.

    Returns
    -------
    pandas.DataFrame
        A row per `gold`, `metric` and change, with these columns:

        - `variation`: "none", "threshold", "bands" (one edge moved by 1) or "lemma"
          (one left out), and its `setting`;
        - `rho`, `trials`, `successes`: as from `summarize`;
        - `models`, `significant`: the models with `clust`, and how many of them pass
          their overall test.

    Examples
    --------
    >>> from clusterability import data
    >>> table = data.read_measurements(data.PACKAGE / "stored/measurements.csv")
    >>> gold = data.read_gold(data.PACKAGE / "gold/usim.csv")[["lemma", "Umid"]]
    >>> changes = sensitivity(table[table["metric"] == "SEP"], gold)
    >>> changes.groupby("variation")["rho"].min().round(2).to_dict()["lemma"]
    0.51
    """
    frame = as_model_frame(
        measurements, gold, covariates=covariates, directions=directions
    )
    bands = check_bands(bands)
    options: dict[str, Any] = {
        "hc3": hc3,
        "family": family,
        "weights": weights,
        "se": se,
    }

    rows = []
    tests = overall_tests(frame, formulas, leave_out=True, **options)
    for case, trials, p_values in _cases(frame, tests):
        lemmas = sorted({lemma for trial in trials for lemma in trial.data.index})
        correlations = _banded_summaries(trials, bands, [_WHOLE, *lemmas])
        whole_models = _model_counts(p_values, _WHOLE)
        rows.append((*case, "none", "", *correlations[_WHOLE], *whole_models))
        for label, moved in _moved_edges(bands):
            summary = _banded_summaries(trials, moved, [_WHOLE])[_WHOLE]
            rows.append((*case, "bands", label, *summary, *whole_models))
        for lemma in lemmas:
            rows.append(
                (
                    *case,
                    "lemma",
                    lemma,
                    *correlations[lemma],
                    *_model_counts(p_values, lemma),
                )
            )

    for threshold, table in (thresholds or {}).items():
        remeasured = table if isinstance(table, ModelFrame) else frame.remeasured(table)
        tests = overall_tests(remeasured, formulas, leave_out=False, **options)
        for case, trials, p_values in _cases(remeasured, tests):
            summary = _banded_summaries(trials, bands, [_WHOLE])[_WHOLE]
            rows.append(
                (
                    *case,
                    "threshold",
                    str(threshold),
                    *summary,
                    *_model_counts(p_values, _WHOLE),
                )
            )

    datasets = list(frame.measures)
    golds = list(frame.gold.columns)
    rows.sort(
        key=lambda row: (
            datasets.index(row[0]),
            golds.index(row[1]),
            metric_order(row[2]),
        )
    )
    return frame.as_result(pd.DataFrame(rows, columns=_COLUMNS))


def _cases(
    frame: ModelFrame, tests: pd.DataFrame
) -> Iterator[tuple[tuple[str, str, str], list[Trial], list[dict[str, float]]]]:
    """Each data set, gold standard and metric, with its trials and its models' tests.

    A model's tests are its p-values, by the lemma that is left out.
    """
    trials: dict[tuple[str, str, str], list[Trial]] = {}
    for trial in frame.trials:
        trials.setdefault((trial.dataset, trial.gold, trial.measure.metric), []).append(
            trial
        )
    p_values: dict[Any, list[dict[str, float]]] = {case: [] for case in trials}
    for key, rows in tests.groupby([*_CASE, "substitute_set", "model"]):
        by_lemma = dict(zip(rows["lemma"], rows["p_value"], strict=True))
        p_values.setdefault(key[:3], []).append(by_lemma)
    for case, own_trials in trials.items():
        yield case, own_trials, p_values[case]


def _model_counts(p_values: list[dict[str, float]], left_out: str) -> tuple[int, int]:
    """How many models have a test without this lemma, and how many pass it."""
    tests = np.array([model.get(left_out, model[_WHOLE]) for model in p_values])
    return int(np.isfinite(tests).sum()), int((tests < LEVEL).sum())


def _banded_summaries(
    trials: list[Trial], bands: Bands, left_out: list[str]
) -> dict[str, tuple[float, int, int]]:
    """The mean rho, the trials and the successes, without each lemma in turn."""
    outcomes: dict[str, list[tuple[float, bool]]] = {lemma: [] for lemma in left_out}
    for trial in trials:
        clust, k, gold = trial.data[["clust", "poly", "gold"]].to_numpy().T
        for _, inside in banded(k, bands):
            x = clust[inside]
            y = gold[inside]
            place_of = {
                lemma: place for place, lemma in enumerate(trial.data.index[inside])
            }
            whole = _outcome(x, y, trial.expected)
            for lemma in left_out:
                outcome = whole
                if lemma in place_of:
                    place = place_of[lemma]
                    outcome = _outcome(
                        np.delete(x, place), np.delete(y, place), trial.expected
                    )
                if outcome:
                    outcomes[lemma].append(outcome)

    summaries = {}
    for lemma, results in outcomes.items():
        rhos = [rho for rho, _ in results]
        mean = sum(rhos) / len(rhos) if rhos else np.nan
        summaries[lemma] = mean, len(rhos), sum(success for _, success in results)
    return summaries


def _outcome(x: Array, y: Array, expected: int) -> tuple[float, bool] | None:
    """One band's rho, and whether it is a success. None if it has no rho."""
    rho = float(spearman(x, y))
    if len(x) < MIN_LEMMAS or np.isnan(rho):
        return None
    if rho * expected <= MODERATE:
        return rho, False
    is_t = suits_t_test(x, y, rho)
    p_value = t_test_p(rho, len(x) - 2) if is_t else permutation_p(x, y)
    return rho, bool(succeeds(rho, p_value, expected))


def _moved_edges(bands: Bands) -> Iterator[tuple[str, Bands]]:
    edges = {edge for band in bands.values() for edge in band if np.isfinite(edge)}
    for edge in sorted(edges):
        for new in (edge - 1, edge + 1):
            moved = {}
            for name, band in bands.items():
                moved[name] = [new if end == edge else end for end in band]
            if all(low < high for low, high in moved.values()):
                yield f"{edge:g} to {new:g}", moved
