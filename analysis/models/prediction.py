"""Clusterability in practice: a new lemma's predicted partitionability, and advice."""

from collections.abc import Mapping, Sequence
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from clusterability.analysis.alignment import align
from clusterability.analysis.formulas.variables import expand, lemma_variables, read_formulas
from clusterability.data.errors import (
    ClusterabilityError,
    count,
    listing,
    note,
    quietly,
    require_known,
    warn,
)
from clusterability.data.lemmas import split_lemma
from clusterability.data.readers.gold import gold_directions

from .ols import fit

CUTOFFS = (1 / 3, 2 / 3)
ADVICE = ("graded representation", "soft clustering", "hard senses")

_COLUMNS = [
    *["lemma", "gold", "metric", "n", "k", "value", "predicted", "pred_low", "pred_high"],
    *["rank", "out_of", "advice", "loo_r_squared", "note"],
]
_RANGES = {"n": "usages", "substitutes": "substitutes per usage", "poly": "k", "clust": "value"}


def predict(
    new: pd.DataFrame,
    measurements: pd.DataFrame,
    gold: pd.DataFrame,
    *,
    substitute_set: str = "LEXSUB",
    metric: str = "SEP",
    formula: str = "gold ~ clust",
    cutoffs: Sequence[float] = CUTOFFS,
    directions: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Predict gold's first column for the lemmas in `new`, which is `measure`'s table for one set.

    The model is `formula`, fitted on `metric` in `substitute_set` of `measurements`. Returns, most
    partitionable first: `predicted` with its 95% prediction interval `pred_low` to `pred_high`; its `rank`
    among the gold values of the fitted lemmas (1 is the most partitionable, `out_of` counts the lemma
    itself); the model's `loo_r_squared`; and `advice`. That is "hard senses" when the prediction is more
    partitionable than the share `cutoffs[1]` of those lemmas, "graded representation" below `cutoffs[0]`,
    and "soft clustering" between. `note` explains a gap, or what lies outside the fitted range; that
    covers substitutes per usage if both tables have a `substitutes` column.
    """
    check_cutoffs(cutoffs)
    name, sign = next(iter(gold_directions(gold, directions).items()))
    substitute_set = require_known(substitute_set, measurements["substitute_set"].unique(), "set")
    known = measurements[(measurements["substitute_set"] == substitute_set) & measurements["selected"]]
    metric = require_known(metric, known["metric"].unique(), "metric")
    known = known[known["metric"] == metric]
    with quietly():
        aligned = align(known, gold[["lemma", name]])
    variables = lemma_variables(aligned, None)[["n", "pos"]]
    needs = (
        "A prediction needs plain `gold` on the left (--gold picks it), clust or poly, and at most n and pos."
    )
    try:
        (model,) = read_formulas([formula], variables, [name])
    except ClusterabilityError as error:
        raise ClusterabilityError(f"{error}\n{needs}") from None
    if model.response(name) != name or not {"clust", "poly"} & set(model.variables):
        raise ClusterabilityError(f"'{formula}' cannot predict. {needs}")
    fitted = fit(model, model.usable(next(expand([model], aligned, variables))[2])[0])
    if fitted.design is None:
        raise ClusterabilityError(
            f"'{formula}' cannot be fitted on {metric} of {substitute_set} ({fitted.note})."
        )
    seen, scores = _variables(known).loc[fitted.rows.index], sign * fitted.design.y
    fresh = _variables(new[new["selected"] & (new["metric"] == metric)])
    if fresh.empty or fresh.index.has_duplicates:
        raise ClusterabilityError(
            f"The new measurements need one selected {metric} row per lemma, from one set."
        )
    loo = fitted.statistics()["loo_r_squared"]
    rows, outside = [], []
    for lemma, given in fresh.iterrows():
        row: dict[str, Any] = {"lemma": lemma, "n": given["n"], "k": given["poly"], "value": given["clust"]}
        if np.isnan(given["clust"]):
            row["note"] = _explain(given)
        elif not np.isfinite(x := model.new_rows(fitted.design, fresh.loc[[lemma]])).all():
            row["note"] = "the formula is undefined for this lemma"
        else:
            prediction = fitted.result.get_prediction(x)
            row["predicted"] = value = prediction.predicted_mean[0]
            row["pred_low"], row["pred_high"] = prediction.conf_int(obs=True)[0]
            row["rank"] = 1 + int((scores > sign * value).sum())
            row["advice"] = ADVICE[
                int(np.searchsorted(cutoffs, (scores < sign * value).mean(), side="right"))
            ]
            row["note"] = _extrapolation(given, seen)
            if not fitted.design.y.min() <= value <= fitted.design.y.max():
                row["note"] = f"{row['note']}; no fitted lemma has such a {name}".removeprefix("; ")
            outside += [f"{lemma} ({row['note']})"] * bool(row["note"])
        rows.append({**row, "gold": name, "metric": metric, "out_of": len(seen) + 1, "loo_r_squared": loo})
    skill = "undefined" if np.isnan(loo) else f"{loo:.2f}"
    note(
        f"Model: {name} ({'high' if sign > 0 else 'low'} is partitionable) ~{model.text.partition('~')[2]}, "
        f"on {metric} of {len(seen)} {substitute_set} lemmas; leave-one-out R² {skill}. Advice: graded "
        f"below {cutoffs[0]:.0%} of those lemmas, hard from {cutoffs[1]:.0%}."
    )
    if not loo > 0:
        warn(
            "Nothing shows that this model predicts a new lemma better than the mean does. Ignore its advice."
        )
    if outside:
        warn(f"The model extrapolates for {count(len(outside), 'lemma')}: {listing(outside, 2)}.")
    table = pd.DataFrame(rows, columns=_COLUMNS).fillna({"advice": ""}).astype({"rank": "Int64"})
    return table.sort_values("predicted", ascending=sign < 0, kind="stable", ignore_index=True)


def check_cutoffs(cutoffs: Sequence[float]) -> None:
    if not (len(cutoffs) == 2 and 0 <= cutoffs[0] <= cutoffs[1] <= 1):
        raise ClusterabilityError(
            f"The cut-offs are {list(cutoffs)}. Give two shares from 0 to 1, the lower first."
        )


def _variables(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.set_index("lemma").sort_index().rename(columns={"value": "clust", "k": "poly"})
    return rows.assign(pos=[split_lemma(lemma)[1] for lemma in rows.index], poly=rows["poly"].astype(float))


def _explain(given: pd.Series) -> str:
    if given["poly"] == 1 and given["n"] > 2:
        return (
            "one component: its usages do not split, so there is no partition to rate (one sense, or graded)"
        )
    return str(given.get("note") or "the metric is undefined")


def _extrapolation(given: pd.Series, seen: pd.DataFrame) -> str:
    found = [
        f"{label} {given[column]:.4g} is outside the fitted {seen[column].min():.3g} to "
        f"{seen[column].max():.3g}"
        for column, label in _RANGES.items()
        if column in seen
        and (given.get(column, nan) < seen[column].min() or given.get(column, nan) > seen[column].max())
    ]
    return "; ".join(found)
