"""The slope of `clust` at a low, the middle and a high `poly`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from clusterability.analysis.formulas.functions import STEPS
from clusterability.analysis.formulas.syntax import COMPARISONS
from clusterability.analysis.formulas.values import numbers

from .model import Model

LEVELS = {"low": 0.1, "middle": 0.5, "high": 0.9}


def slope_rows(model: Model) -> Iterator[dict[str, Any]]:
    """The derivative of the linear predictor, averaged over the lemmas with `poly` set to each level."""
    fit, rows = model.full.fit, model.full.rows
    about = {**model.labels, "n": len(rows), "link": model.family.link}
    if fit is None or _jumps(model):
        yield {
            **about,
            "level": "",
            "note": model.full.reason or "clust enters in steps, so it has no slope",
        }
        return
    data = {name: column[rows] for name, column in model.data.items()}
    levels = {"any": np.nan}
    if "poly" in model.formula.predictors.variables:
        levels = {
            name: np.quantile(numbers(data["poly"]), q, method="inverted_cdf")
            for name, q in LEVELS.items()
        }
    clust = numbers(data["clust"])
    # A step that is small beside the value stays inside the domain of log() and sqrt().
    step = 1e-5 * np.where(clust == 0, clust.std(), np.minimum(abs(clust), clust.std()))
    below, above = clust - step, clust + step
    for level, poly in levels.items():
        held = data | {"poly": np.full(len(rows), poly)}
        low, high = (
            model.design_for(held | {"clust": x}, len(rows)) for x in (below, above)
        )
        with np.errstate(all="ignore"):
            change = ((high.x - low.x) / (above - below)[:, None]).mean(
                axis=0, keepdims=True
            )
            slope = fit.contrasts(
                change, ((high.offset - low.offset) / (above - below)).mean()
            )
        remarks = (
            model.remarks
            if np.isfinite(slope["estimate"][0])
            else ["the slope is undefined here"]
        )
        estimate = {name: float(value[0]) for name, value in slope.items()}
        yield {
            **about,
            "level": level,
            "poly": poly,
            **estimate,
            "note": "; ".join(remarks),
        }


def _jumps(model: Model) -> bool:
    return any(
        "clust" in node.variables
        for node in model.formula.predictors.walk()
        if (node.kind == "call" and node.name in STEPS)
        or node.is_operator(*COMPARISONS, "%%", "%/%")
    )
