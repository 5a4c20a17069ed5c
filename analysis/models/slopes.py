"""The slope of `clust` at a low, the middle and a high `poly`."""

from math import nan
from typing import Any

import numpy as np

from clusterability.analysis.formulas.values import numbers, take

from .diagnostics import link_name
from .fit import estimates, silenced
from .model import Model

QUANTILES = {"low": 0.1, "middle": 0.5, "high": 0.9}


def slopes(model: Model) -> dict[str, Any]:
    """A model's rows of `Fits.slopes`.

    A slope is the derivative of the linear predictor, by central differences. It is
    averaged over the lemmas, with `poly` set to each level.
    """
    about = model.labels | {"link": link_name(model.specification.family)}
    if model.fit is None or not model.formula.has_slope("clust"):
        reason = model.reason or "clust enters in steps, so it has no slope"
        return about | {"level": "", "note": reason}
    n = len(model.rows)
    levels = ["any"]
    poly = np.array([nan])
    if "poly" in model.formula.predictors.variables:
        levels = list(QUANTILES)
        shares = list(QUANTILES.values())
        fitted_poly = numbers(model.data["poly"])[model.rows]
        poly = np.nanquantile(fitted_poly, shares, method="inverted_cdf")
    grid = take(model.data, np.tile(model.rows, len(levels)))
    grid["poly"] = np.repeat(poly, n)
    clust = numbers(grid["clust"])
    spread = np.nanstd(clust)
    # A step that is small beside the value stays in the domain of log() and sqrt().
    step = 1e-5 * np.where(clust == 0, spread, np.fmin(abs(clust), spread))
    below = model.design_for(grid | {"clust": clust - step})
    above = model.design_for(grid | {"clust": clust + step})
    with silenced():
        rise = np.column_stack([above.x - below.x, above.offset - below.offset])
        by_lemma = rise / (2 * step[:, None])
        mean = by_lemma.reshape(len(levels), n, -1).mean(axis=1)
        columns = estimates(model.fit, mean[:, :-1], mean[:, -1])
    is_defined = np.isfinite(columns["estimate"])
    notes = np.where(
        is_defined, "; ".join(model.remarks), "the slope is undefined here"
    )
    return about | columns | {"level": levels, "poly": poly, "note": notes}
