"""A new lemma's predicted partitionability, with its rank and advice."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from clusterability.analysis.frame import PER_MEASURE, ModelFrame, model_frame
from clusterability.data.errors import (
    ClusterabilityError,
    count,
    listing,
    note,
    require_known,
    warn,
)
from clusterability.data.readers.gold import auxiliary_columns
from clusterability.data.tables.frames import require_columns

from .families import FAMILIES
from .fits import Fits
from .model import Model
from .regression import expand
from .specification import specify

CUTOFFS = (1 / 3, 2 / 3)
ADVICE = ("graded representation", "soft clustering", "hard senses")

_COLUMNS = """
    lemma gold metric n k value predicted pred_low pred_high rank out_of advice
    loo_r_squared note
"""
_RANGES = {
    "n": "usages",
    "substitutes": "substitutes per usage",
    "k": "k",
    "value": "value",
}
_NEEDS = (
    "A prediction needs plain `gold` on the left (--gold picks it), clust or poly, "
    "and at most n and pos."
)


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
    se: str | None = None,
    hc3: bool | None = None,
) -> pd.DataFrame:
    """Predict a gold standard for new lemmas, and advise how to represent them.

    The numbers are those of `Fits.predict`, for one model.

    Parameters
    ----------
    new : pandas.DataFrame
        From `clustering.measure`, for one set.
    measurements, gold : pandas.DataFrame
        The lemmas to fit. The first gold standard is predicted.
    substitute_set, metric : str
        The measure that `clust` and `poly` stand for.
    formula : str
        Of `clust`, `poly`, `n` and `pos`.
    cutoffs : pair of float
        The advice is "hard senses" where the prediction is more partitionable than the
        second share of the fitted lemmas, "graded representation" below the first, and
        "soft clustering" between.
    directions : mapping, optional
        Whether "high" or "low" values of a gold standard mean partitionable.
    family, weights, se, hc3
        As in `regress`. "beta" and "quasibinomial" keep a share within 0 and 1.

    Returns
    -------
    pandas.DataFrame
        A row per `lemma`, most partitionable first, with `gold`, `metric`, and the
        lemma's `n`, `k` and `value`; `predicted`, with its 95% prediction interval
        `pred_low` to `pred_high`; its `rank` among the gold values of the fitted lemmas
        (1 is the most partitionable, and `out_of` counts the lemma itself); `advice`;
        and the model's `loo_r_squared`. `note` explains a gap, or what lies outside the
        fitted range. That covers substitutes per usage if both tables have a column
        `substitutes`.

    Examples
    --------
    >>> from clusterability import data
    >>> table = data.read_measurements(data.PACKAGE / "stored/measurements.csv")
    >>> gold = data.read_gold(data.PACKAGE / "gold/usim.csv")
    >>> new = table.query("lemma == 'post.n' and substitute_set == 'LEXSUB'")
    >>> predict(new, table, gold)[["lemma", "predicted", "advice"]].round(2)
        lemma  predicted           advice
    0  post.n       0.44  soft clustering
    """
    if not (len(cutoffs) == 2 and 0 <= cutoffs[0] <= cutoffs[1] <= 1):
        raise ClusterabilityError(
            f"The cut-offs are {list(cutoffs)}. Give two shares from 0 to 1, the lower "
            "first."
        )
    sets = measurements["substitute_set"]
    substitute_set = require_known(substitute_set, sets.unique(), "set")
    known = measurements[(sets == substitute_set) & measurements["selected"]]
    metric = require_known(metric, known["metric"].unique(), "metric")
    known = known[known["metric"] == metric].drop(columns="dataset", errors="ignore")
    frame = _frame(known, gold, weights or "", se or "", directions)
    family = require_known(family, FAMILIES, "family")
    model = _model(frame, formula, family=family, weights=weights, se=se, hc3=hc3)
    if model.fit is None:
        raise ClusterabilityError(
            f"'{formula}' cannot be fitted on {metric} of {substitute_set} "
            f"({model.reason})."
        )
    new = new[new["selected"] & (new["metric"] == metric)]
    if new.empty or new["lemma"].duplicated().any():
        raise ClusterabilityError(
            f"The new measurements need one selected {metric} row per lemma, from one "
            "set."
        )

    fits = Fits([model], frame)
    measured = new[["lemma", "metric", "k", "value", "selected", "n"]]
    table = fits.predict(measured.assign(direction="high"))
    table = table.merge(new.filter(["lemma", *_RANGES]), on="lemma")
    name = model.ids["gold"]
    sign = frame.direction(name)
    observed = model.observed[model.rows]
    lead = sign * (table[["predicted"]].to_numpy() - observed)
    steps = np.searchsorted(cutoffs, (lead > 0).mean(axis=1), side="right")
    is_known = table["predicted"].notna() & table["value"].notna()
    fitted = known[known["lemma"].isin(model.lemmas.get_level_values("lemma"))]
    remarks = dict(zip(new["lemma"], new.get("note", [""] * len(new)), strict=True))
    notes = []
    for row in table.to_dict("records"):
        gap = _gap(row, remarks[row["lemma"]])
        notes.append(gap or _extrapolation(row, fitted, observed))
    table.loc[~is_known, ["predicted", "pred_low", "pred_high"]] = np.nan
    table = table.assign(
        k=table["k"].astype(float),
        rank=pd.Series(1 + (lead < 0).sum(axis=1), dtype="Int64").where(is_known),
        out_of=len(observed) + 1,
        advice=np.where(is_known, np.take(ADVICE, steps), ""),
        loo_r_squared=fits.glance()["loo_r_squared"].item(),
        note=notes,
    )
    _report(table, model, sign, cutoffs)
    return table[_COLUMNS.split()].sort_values(
        "predicted", ascending=sign < 0, kind="stable", ignore_index=True
    )


def _frame(
    known: pd.DataFrame,
    gold: pd.DataFrame,
    weights: str,
    se: str,
    directions: Mapping[str, str] | None,
) -> ModelFrame:
    """A frame with one gold standard: the first that does not weigh the lemmas."""
    gold = require_columns(gold, ["lemma"], "The gold table").rename(columns=str)
    gold = gold.drop(columns="dataset", errors="ignore")
    names = list(gold.columns.drop(["lemma", *auxiliary_columns(gold)]))
    words = [se, weights, *re.findall(r"[\w.]+", weights)]
    names.sort(key=lambda name: name in words)
    if se.endswith("_se") and se.removesuffix("_se") in names[1:]:
        raise ClusterabilityError(f"{se} is not the standard error of {names[0]}.")
    return model_frame(known, gold, auxiliary=names[1:], directions=directions)


def _model(frame: ModelFrame, formula: str, **options: Any) -> Model:
    try:
        specifications = specify([formula], frame, **options)
    except ClusterabilityError as error:
        raise ClusterabilityError(f"{error}\n{_NEEDS}") from None
    parsed = specifications[0].formula
    used = set(parsed.predictors.variables)
    is_plain = parsed.response.kind == "variable" and used <= {*PER_MEASURE, "n", "pos"}
    if not is_plain or used.isdisjoint(PER_MEASURE):
        raise ClusterabilityError(f"'{formula}' cannot predict. {_NEEDS}")
    return next(expand(specifications, frame))


def _gap(row: dict[Any, Any], remark: Any) -> str:
    """Why a lemma has no prediction, if it has none."""
    if not pd.isna(row["value"]):
        is_undefined = np.isnan(row["predicted"])
        return "the formula is undefined for this lemma" if is_undefined else ""
    if row["k"] == 1 and row["n"] > 2:
        return (
            "one component: its usages do not split, so there is no partition to rate "
            "(one sense, or graded)"
        )
    return remark if isinstance(remark, str) and remark else "the metric is undefined"


def _extrapolation(row: dict[Any, Any], fitted: pd.DataFrame, observed: Any) -> str:
    """What a lemma has outside the range of the fitted ones."""
    remarks = []
    for column in fitted.columns.intersection(list(row)).intersection(list(_RANGES)):
        low = fitted[column].min()
        high = fitted[column].max()
        if row[column] < low or row[column] > high:
            remarks.append(
                f"{_RANGES[column]} {row[column]:.4g} is outside the fitted {low:.3g} "
                f"to {high:.3g}"
            )
    if not observed.min() <= row["predicted"] <= observed.max():
        remarks.append(f"no fitted lemma has such a {row['gold']}")
    return "; ".join(remarks)


def _report(
    table: pd.DataFrame, model: Model, sign: int, cutoffs: Sequence[float]
) -> None:
    for remark in model.remarks:
        warn(f"The model: {remark}.")
    ids = model.labels
    loo = table["loo_r_squared"].iloc[0]
    skill = "undefined" if np.isnan(loo) else f"{loo:.2f}"
    note(
        f"Model: {ids['gold']} ({'high' if sign > 0 else 'low'} is partitionable) "
        f"~{model.formula.text.partition('~')[2]}, {ids['family']}, on {ids['metric']} "
        f"of {len(model.rows)} {ids['substitute_set']} lemmas; leave-one-out R² "
        f"{skill}. Advice: graded below {cutoffs[0]:.0%} of those lemmas, hard from "
        f"{cutoffs[1]:.0%}."
    )
    if not loo > 0:
        warn(
            "Nothing shows that this model predicts a new lemma better than the mean "
            "does. Ignore its advice."
        )
    predicted = table.dropna(subset="predicted")
    is_share = pd.Series(model.observed[model.rows]).between(0, 1).all()
    if is_share and not predicted["predicted"].between(0, 1).all():
        warn(
            f"{ids['gold']} looks like a share, and a prediction lies outside 0 to 1. "
            "The family beta prevents that."
        )
    outside = predicted[predicted["note"] != ""]
    if len(outside):
        lemmas = listing(outside["lemma"] + " (" + outside["note"] + ")", 2)
        warn(f"The model extrapolates for {count(len(outside), 'lemma')}: {lemmas}.")
