"""The specification curve: do the measures, taken together, follow a gold standard?

A specification is one way to ask: a graph threshold, a set, a metric and a way of
treating k. Each gives a rho, signed so that the expected direction is positive. The
test compares their median with that of shuffled gold, so it singles out no measure.

Simonsohn, Simmons and Nelson (2020). Specification curve analysis. Nature Human
Behaviour 4(11).
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from clusterability.analysis.frame import MIN_LEMMAS, ModelFrame, Trial
from clusterability.data.bands import Bands

from .correlation import banded
from .shuffles import (
    Correlation,
    correlation_of,
    observed_and_shuffled_rho,
    share_as_large,
)

SHUFFLES = 1_999

_COLUMNS = ["dataset", "gold", "substitute_set", "metric", "threshold", "k", "rho"]


def specification_curve(
    frames: Mapping[str, ModelFrame], gold: str, bands: Bands, seed: int
) -> pd.DataFrame:
    """A row per specification, with its signed `rho`, their `median` and its `p_value`.

    `frames` has the same lemmas as measured at each threshold.
    """
    rows = []
    correlations: list[Correlation] = []
    weights = []
    for threshold, frame in frames.items():
        for trial in frame.trials:
            if trial.gold != gold or frame.is_circular(
                trial.dataset, gold, trial.measure
            ):
                continue
            for treatment, parts in _treatments_of_k(trial, bands):
                parts = [part for part in parts if not np.isnan(part.rho)]
                if parts:
                    rho = trial.expected * np.mean([part.rho for part in parts])
                    rows.append(
                        trial.keys
                        | {"threshold": threshold, "k": treatment, "rho": rho}
                    )
                    correlations.extend(parts)
                    weights.append(
                        np.full((len(parts), 1), trial.expected / len(parts))
                    )
    table = pd.DataFrame(rows, columns=_COLUMNS)
    if not rows:
        return table

    to_specifications = block_diag(*weights)
    observed, null = observed_and_shuffled_rho(frame, correlations, SHUFFLES, seed)
    null_medians = np.median(null @ to_specifications, axis=1)
    observed_median = np.median(observed @ to_specifications)
    p_value = float(share_as_large(abs(null_medians), abs(observed_median)))
    return table.assign(median=table["rho"].median(), p_value=p_value)


def _treatments_of_k(
    trial: Trial, bands: Bands
) -> Iterator[tuple[str, list[Correlation]]]:
    """Each with the correlations whose mean it takes."""
    if len(trial.data) < MIN_LEMMAS:
        return
    yield "ignored", [correlation_of(trial, with_k=False)]
    yield "controlled", [correlation_of(trial, with_k=True)]
    within_bands = []
    for band, inside in banded(trial.data["poly"].to_numpy(), bands):
        within_bands.append(
            correlation_of(trial, with_k=False, band=band, inside=inside)
        )
    yield "banded", within_bands
