"""Clusterability in practice: a new lemma's predicted partitionability, and advice."""

from collections.abc import Mapping, Sequence
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from clusterability.analysis.formulas.values import Array
from clusterability.analysis.formulas.variables import (
    PER_MEASURE,
    as_column,
    lemma_variables,
)
from clusterability.analysis.frame import align, with_auxiliary, without_auxiliary
from clusterability.data.errors import (
    ClusterabilityError,
    count,
    listing,
    note,
    require_known,
    warn,
)
from clusterability.data.lemmas import split_lemma
from clusterability.data.readers.gold import gold_directions

from .families import FAMILIES
from .model import Model
from .specification import Key, specify

CUTOFFS = (1 / 3, 2 / 3)
ADVICE = ("graded representation", "soft clustering", "hard senses")

_COLUMNS = [
    *[
        "lemma",
        "gold",
        "metric",
        "n",
        "k",
        "value",
        "predicted",
        "pred_low",
        "pred_high",
    ],
    *["rank", "out_of", "advice", "loo_r_squared", "note"],
]
_RANGES = {
    "n": "usages",
    "substitutes": "substitutes per usage",
    "poly": "k",
    "clust": "value",
}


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
    family: str = "gaussian",
    weights: str | None = None,
) -> pd.DataFrame:
    """Predict gold's first column for the lemmas in `new`, which is `measure`'s table for one set.

    The model is `formula`, fitted on `metric` in `substitute_set` of `measurements`. The `family` "beta" or
    "quasibinomial" keeps a share and its interval within 0 and 1. `weights` are as in `regress`; they
    can name a column of `gold` that `data.read_gold` kept as `extra`.

    Returns, most partitionable first:
    `predicted` with its 95% prediction interval `pred_low` to `pred_high`; its `rank`
    among the gold values of the fitted lemmas (1 is the most partitionable, `out_of` counts the lemma
    itself); the model's `loo_r_squared`; and `advice`. That is "hard senses" when the prediction is more
    partitionable than the share `cutoffs[1]` of those lemmas, "graded representation" below `cutoffs[0]`,
    and "soft clustering" between. `note` explains a gap, or what lies outside the fitted range; that
    covers substitutes per usage if both tables have a `substitutes` column.
    """
    check_cutoffs(cutoffs)
    name, sign = next(
        iter(gold_directions(without_auxiliary(gold), directions).items())
    )
    substitute_set = require_known(
        substitute_set, measurements["substitute_set"].unique(), "set"
    )
    known = measurements[
        (measurements["substitute_set"] == substitute_set) & measurements["selected"]
    ]
    metric = require_known(metric, known["metric"].unique(), "metric")
    known = known[known["metric"] == metric]
    model = _model(known, gold, name, formula, family, weights)
    fit = model.full.fit
    if fit is None:
        raise ClusterabilityError(
            f"'{formula}' cannot be fitted on {metric} of {substitute_set} ({model.full.reason})."
        )
    fresh = _variables(new[new["selected"] & (new["metric"] == metric)])
    if fresh.empty or fresh.index.has_duplicates:
        raise ClusterabilityError(
            f"The new measurements need one selected {metric} row per lemma, from one set."
        )
    seen = _variables(known).loc[model.variables.lemmas(model.full.rows)["lemma"]]
    values = model.variables.gold[name][model.full.rows]
    found = model.predict(
        {each: as_column(fresh[each]) for each in model.formula.needed}, len(fresh)
    )
    loo = fit.explained(fit.loo_fitted)
    rows, outside = [], []
    for place, (lemma, given) in enumerate(fresh.iterrows()):
        row: dict[str, Any] = {
            "lemma": lemma,
            "n": given["n"],
            "k": given["poly"],
            "value": given["clust"],
        }
        value = found["predicted"][place]
        if np.isnan(given["clust"]):
            row["note"] = _explain(given)
        elif np.isnan(value):
            row["note"] = "the formula is undefined for this lemma"
        else:
            row |= {column: numbers[place] for column, numbers in found.items()}
            row["rank"] = 1 + int((sign * values > sign * value).sum())
            beaten = (sign * values < sign * value).mean()
            row["advice"] = ADVICE[int(np.searchsorted(cutoffs, beaten, side="right"))]
            remarks = _extrapolation(given, seen)
            if not values.min() <= value <= values.max():
                remarks.append(f"no fitted lemma has such a {name}")
            row["note"] = "; ".join(remarks)
            if remarks:
                outside.append(f"{lemma} ({row['note']})")
        rows.append(
            {
                **row,
                "gold": name,
                "metric": metric,
                "out_of": len(seen) + 1,
                "loo_r_squared": loo,
            }
        )
    for remark in model.remarks:
        warn(f"The model: {remark}.")
    skill = "undefined" if np.isnan(loo) else f"{loo:.2f}"
    note(
        f"Model: {name} ({'high' if sign > 0 else 'low'} is partitionable) "
        f"~{model.formula.text.partition('~')[2]}, {model.family.family}, "
        f"on {metric} of {len(seen)} {substitute_set} lemmas; leave-one-out R² {skill}. Advice: graded "
        f"below {cutoffs[0]:.0%} of those lemmas, hard from {cutoffs[1]:.0%}."
    )
    if not loo > 0:
        warn(
            "Nothing shows that this model predicts a new lemma better than the mean does. Ignore its advice."
        )
    if _are_shares(values) and not _are_shares(found["predicted"]):
        warn(
            f"{name} looks like a share, and a prediction lies outside 0 to 1. The family beta prevents that."
        )
    if outside:
        warn(
            f"The model extrapolates for {count(len(outside), 'lemma')}: {listing(outside, 2)}."
        )
    table = (
        pd.DataFrame(rows, columns=_COLUMNS)
        .fillna({"advice": ""})
        .astype({"rank": "Int64"})
    )
    return table.sort_values(
        "predicted", ascending=sign < 0, kind="stable", ignore_index=True
    )


def _model(
    known: pd.DataFrame,
    gold: pd.DataFrame,
    name: str,
    formula: str,
    family: str,
    weights: str | None,
) -> Model:
    """The formula for the one measure in `known` and the gold standard `name`."""
    aligned = align(known, gold[["lemma", name]])
    variables = lemma_variables({"": aligned}, with_auxiliary(None, gold))
    needs = "A prediction needs plain `gold` on the left (--gold picks it), clust or poly, and at most n and pos."
    family = require_known(family, FAMILIES, "family")
    try:
        (specification,) = specify([formula], variables, family, weights)
    except ClusterabilityError as error:
        raise ClusterabilityError(f"{error}\n{needs}") from None
    used = set(specification.formula.predictors.variables)
    plain = specification.formula.response.kind == "variable"
    if (
        not plain
        or used.isdisjoint(PER_MEASURE)
        or not used <= {*PER_MEASURE, "n", "pos"}
    ):
        raise ClusterabilityError(f"'{formula}' cannot predict. {needs}")
    (measure,) = aligned.measures
    return Model(Key("", name, *measure), specification, variables, hc3=False)


def _are_shares(values: Array) -> bool:
    return not ((values < 0) | (values > 1)).any()


def check_cutoffs(cutoffs: Sequence[float]) -> None:
    if not (len(cutoffs) == 2 and 0 <= cutoffs[0] <= cutoffs[1] <= 1):
        raise ClusterabilityError(
            f"The cut-offs are {list(cutoffs)}. Give two shares from 0 to 1, the lower first."
        )


def _variables(rows: pd.DataFrame) -> pd.DataFrame:
    rows = (
        rows.set_index("lemma")
        .sort_index()
        .rename(columns={"value": "clust", "k": "poly"})
    )
    return rows.assign(
        pos=rows.index.map(lambda lemma: split_lemma(lemma)[1]),
        poly=rows["poly"].astype(float),
    )


def _explain(given: pd.Series) -> str:
    if given["poly"] == 1 and given["n"] > 2:
        return "one component: its usages do not split, so there is no partition to rate (one sense, or graded)"
    return str(given.get("note") or "the metric is undefined")


def _extrapolation(given: pd.Series, seen: pd.DataFrame) -> list[str]:
    return [
        f"{label} {given[column]:.4g} is outside the fitted {seen[column].min():.3g} to "
        f"{seen[column].max():.3g}"
        for column, label in _RANGES.items()
        if column in seen
        and (
            given.get(column, nan) < seen[column].min()
            or given.get(column, nan) > seen[column].max()
        )
    ]
