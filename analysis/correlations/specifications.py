"""The specification curve: do the measures, taken together, follow a gold standard?

A specification is one way to ask: a graph threshold, a set, a metric and a way of
treating k. Each gives a rho, signed so that the expected direction is positive. The
test compares their median with that of shuffled gold, so it singles out no measure.

Simonsohn, Simmons and Nelson (2020). Specification curve analysis. Nature Human
Behaviour 4(11).
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from clusterability.analysis.frame import ModelFrame
from clusterability.data.bands import Bands

from .shuffles import (
    Correlation,
    correlations_of,
    observed_and_shuffled_rho,
    share_as_large,
    tested_trials,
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
        for trial in tested_trials(frame, gold):
            for treatment, parts in correlations_of(trial, bands).items():
                if not parts:
                    continue
                # A specification's rho is the signed mean of its parts.
                weight = np.full(len(parts), trial.expected / len(parts))
                rho = weight @ [part.rho for part in parts]
                rows.append(
                    trial.keys | {"threshold": threshold, "k": treatment, "rho": rho}
                )
                correlations.extend(parts)
                weights.append(weight[:, None])
    table = pd.DataFrame(rows, columns=_COLUMNS)
    if not rows:
        return table

    to_specifications = block_diag(*weights)
    observed, null = observed_and_shuffled_rho(frame, correlations, SHUFFLES, seed)
    null_medians = np.median(null @ to_specifications, axis=1)
    observed_median = np.median(observed @ to_specifications)
    p_value = float(share_as_large(abs(null_medians), abs(observed_median)))
    return table.assign(median=table["rho"].median(), p_value=p_value)
