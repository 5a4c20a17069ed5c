"""Fitted models, seen as broom sees them: by model, by term and by lemma."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from clusterability.analysis.correlations.correlation import holm
from clusterability.analysis.formulas.variables import Variables
from clusterability.analysis.frame import KEYS
from clusterability.data.errors import ClusterabilityError, listing, require_known

from .comparison import nested_tests, rank_by_aic
from .model import Model
from .new_lemmas import predictions
from .slopes import slope_rows

_ESTIMATE = ["estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high"]
_KIND = ["family", "weighted_by", "errors"]
_TEST = [*_KIND, "test", "statistic"]
_GLANCE = [
    *[
        "formula",
        "n",
        "f",
        "p_value",
        "r_squared",
        "n_aic",
        "aic",
        "adj_r_squared",
        "loo_r_squared",
        "sigma",
    ],
    *[
        "df",
        "df_residual",
        "aicc",
        "bic",
        "delta_aic",
        "weight",
        "best",
        "response",
        "note",
    ],
    *[*_TEST, "p_holm"],
]
_TIDY = ["term", *_ESTIMATE, "n", "note", *_KIND, "vif"]
_AUGMENT = [
    *[
        "lemma",
        "observed",
        "fitted",
        "residual",
        "std_residual",
        "leverage",
        "cooks_distance",
        "loo_fitted",
    ],
]
_ANOVA = ["smaller", "larger", "n", "df", "df_residual", "f", "p_value", "note", *_TEST]
_SLOPES = ["level", "poly", *_ESTIMATE, "n", "note", *_KIND, "link"]
_PREDICTED = ["lemma", "response", "predicted", "pred_low", "pred_high", "note"]


class Fits:
    """What `regress` returns. Every method gives a data frame, except `fit`.

    A row is named by `gold`, `substitute_set`, `metric` and `model`, and by `dataset` if there are several.
    Beside a test or a standard error stand `family`, `weighted_by` and `errors`, which is "HC3" or empty.
    """

    def __init__(self, models: list[Model], gold: Variables, hc3: bool) -> None:
        self._models, self._variables, self._hc3 = models, gold, hc3
        self._keys = ["dataset", *KEYS] if gold.named else KEYS
        self._ids = [*self._keys, "model"]

    def __repr__(self) -> str:
        return str(
            self._overview().to_string(
                index=False, na_rep="", float_format="{:.3g}".format
            )
        )

    def _repr_html_(self) -> str:
        return str(
            self._overview().to_html(
                index=False, na_rep="", float_format="{:.3g}".format
            )
        )

    def _overview(self) -> pd.DataFrame:
        table = self.glance()
        test = ["f"] if set(table["test"]) <= {"F", ""} else ["test", "statistic"]
        shown = [
            *self._ids,
            "n",
            *test,
            "p_value",
            "r_squared",
            "loo_r_squared",
            "n_aic",
            "aic",
            "delta_aic",
        ]
        if table["note"].any():
            shown.append("note")
        if self._hc3:
            shown.append("errors")
        return table[shown]

    def glance(self) -> pd.DataFrame:
        """One row per model, with its `formula`, `response`, `family` and `weighted_by`.

        On the model's own `n` lemmas:

        - the overall `test` ("F", or the likelihood ratio's "χ²"), with its `statistic` (also as `f`
          if it is an F), `df`, `df_residual` and `p_value`. `p_holm` is adjusted over a gold standard's rows;
        - `r_squared` and `loo_r_squared` (left one out), from squared errors of the response;
        - the family's own: `adj_r_squared` and `sigma`, `dispersion` or `precision`.

        On the `n_aic` common lemmas: `aic`, `aicc` and `bic`, and, among fits of the same response, family
        and weights, `delta_aic` and the Akaike `weight`. Identical fits count once and show the same weight.
        `best` marks, per set, the lowest AIC with an intercept and a significant test; a model of named
        variables competes with those of every set. `note` explains gaps.
        """
        ranked = rank_by_aic(self._models)
        table = pd.DataFrame(
            [_glance(model) | ranked.get(model, {}) for model in self._models]
        )
        table = table.reindex(
            columns=list(dict.fromkeys([*self._ids, *_GLANCE, *table]))
        )
        return table.assign(
            p_holm=table.groupby(self._keys[:-2])["p_value"].transform(holm)
        )

    def tidy(self) -> pd.DataFrame:
        """One row per `term`: `estimate`, `std_error`, `statistic`, `p_value` and the 95% Wald interval.

        The statistic is t, or z for beta and mixed models. `vif` is the variance
        inflation of the whole term, as from R's `car::vif`. A mixed model also has rows such as
        "sd((Intercept) | dataset)". A model that could not be fitted has one row, with gaps and a `note`.
        """
        parts: list[tuple[Mapping[str, Any], Mapping[str, Any]]] = []
        for model in self._models:
            fit = model.full.fit
            about = {**model.labels, "n": len(model.full.rows)}
            if fit is None:
                parts.append((about, {"term": [""], "note": [model.full.reason]}))
                continue
            about["note"] = "; ".join(model.remarks)
            estimates = fit.contrasts(np.eye(len(fit.coefficients)))
            parts.append(
                (about, {"term": fit.design.names, **estimates, "vif": fit.inflation()})
            )
            further = fit.further_terms()
            parts.append(
                (about, {"term": list(further), "estimate": list(further.values())})
            )
        return _frame(parts, [*self._ids, *_TIDY])

    def augment(self) -> pd.DataFrame:
        """One row per model and `lemma`.

        The `observed` response, `fitted` and their difference `residual`; `std_residual`, `leverage` and
        `cooks_distance`; and `loo_fitted`, the prediction of a fit without that lemma. That is exact for
        least squares. A mixed model keeps its variances, and the other families take one Newton step from
        the full fit unless the lemma is influential. With several data sets, `lemma_dataset` says whose
        lemma it is.
        """
        parts = []
        for model in self._models:
            fit = model.full.fit
            if fit is not None:
                columns = {
                    "observed": fit.design.y,
                    "fitted": fit.fitted,
                    "residual": fit.residuals,
                    "std_residual": fit.std_residuals,
                    "leverage": fit.leverage,
                    "cooks_distance": fit.cooks_distances,
                    "loo_fitted": fit.loo_fitted,
                }
                parts.append(
                    (model.ids, self._variables.lemmas(model.full.rows) | columns)
                )
        return _frame(parts, self._by_lemma(_AUGMENT))

    def _by_lemma(self, columns: list[str]) -> list[str]:
        return (
            [*self._ids, *columns, "lemma_dataset"]
            if self._variables.named
            else [*self._ids, *columns]
        )

    def anova(
        self, smaller: str | None = None, larger: str | None = None
    ) -> pd.DataFrame:
        """Tests between nested models of one response, family, weights and measure.

        Both are refitted on the `n` lemmas that they share; `test`, `statistic` and `f` are as in `glance`.
        Tests every nested pair, or the two models named; naming two that are not nested is an error.
        """
        names = dict.fromkeys(model.name for model in self._models)
        wanted = [
            require_known(name, names, "model") if name else None
            for name in (smaller, larger)
        ]
        rows = list(nested_tests(self._models, *wanted))
        if any(wanted) and not rows:
            raise ClusterabilityError(
                f"'{smaller or 'any model'}' is not nested in '{larger or 'any model'}': the larger model "
                "needs the same response, family and weights, all the smaller one's terms and at least one "
                "more. Compare them by AIC."
            )
        return pd.DataFrame(rows, columns=[*self._keys, *_ANOVA])

    def slopes(self) -> pd.DataFrame:
        """The slope of `clust` at a low, the middle and a high `level` of `poly`, in each model with `clust`.

        The levels are the 10th, 50th and 90th percentile of the fitted lemmas; a model without `poly` has the
        one level "any". The `estimate`, with the other columns of `tidy`, is on the scale of the `link`.
        Where the slope differs among the lemmas, as that of log(clust) does, it is their mean.
        """
        models = [
            model
            for model in self._models
            if "clust" in model.formula.predictors.variables
        ]
        rows = [row for model in models for row in slope_rows(model)]
        return pd.DataFrame(rows, columns=[*self._ids, *_SLOPES])

    def predict(
        self, new: pd.DataFrame, *, covariates: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """One row per model and new `lemma`: its `predicted` `response`, from `pred_low` to `pred_high`
        (95%).

        `new` is a table of measurements, and each measure is predicted by its own models. If it holds one
        set, whose name no model has, that set stands in for each fitted one. `new` can also be a table with a
        column for each variable, such as `clust` and `poly`. `note` explains a gap.
        """
        return _frame(
            predictions(self._models, new, covariates), self._by_lemma(_PREDICTED)
        )

    def exclusions(self) -> pd.DataFrame:
        """Which model cost the common subset which lemmas: one row per model and `lemma` it lacks."""
        parts = [
            (
                model.ids,
                self._variables.lemmas(
                    np.setdiff1d(np.flatnonzero(model.judged), model.full.rows)
                ),
            )
            for model in self._models
            if model.has_aic
        ]
        return _frame(parts, self._by_lemma(["lemma"]))

    def fit(
        self,
        gold: str | None = None,
        substitute_set: str | None = None,
        metric: str | None = None,
        model: str | None = None,
        dataset: str | None = None,
    ) -> Any:
        """The statsmodels results of the one model that the arguments pick out, on all its valid lemmas.

        Its `predict` takes a frame of the formula's variables; for a mixed model it leaves out the groups'
        effects, which `Fits.predict` adds. For least squares, its `.aic` is 2 lower than R's and `glance`'s.
        """
        from .export import statsmodels_results

        given = {
            "gold": gold,
            "substitute_set": substitute_set,
            "metric": metric,
            "model": model,
        }
        wanted = {
            key: value
            for key, value in (given | {"dataset": dataset}).items()
            if value is not None
        }
        found = [each for each in self._models if wanted.items() <= each.ids.items()]
        if len(found) != 1:
            options = listing((each.ids for each in found or self._models), 3)
            raise ClusterabilityError(
                f"{len(found)} models fit {wanted}. Pick one, such as {options}."
            )
        return statsmodels_results(found[0])


def _glance(model: Model) -> dict[str, Any]:
    fit = model.full.fit
    row = {
        **model.labels,
        "formula": model.formula.text,
        "response": model.response,
        "n": len(model.full.rows),
        "n_aic": len(model.common.rows) if model.has_aic else 0,
        "test": "",
        "best": False,
        "note": model.note,
    }
    if fit is None:
        return row
    return {
        **row,
        "df": 0.0,
        "df_residual": fit.df_residual,
        "r_squared": fit.explained(fit.fitted),
        "loo_r_squared": fit.explained(fit.loo_fitted),
        **(fit.overall.columns() if fit.overall else {}),
        **fit.statistics(),
    }


def _frame(
    parts: Iterable[tuple[Mapping[str, Any], Mapping[str, Any]]], columns: list[str]
) -> pd.DataFrame:
    """One table from parts, each of which has values for all its rows and columns of equal length."""
    table: dict[str, list[Any]] = {name: [] for name in columns}
    for shared, own in parts:
        size = len(next(iter(own.values())))
        for name, values in table.items():
            values += (
                np.asarray(own[name]).tolist()
                if name in own
                else [shared.get(name, np.nan)] * size
            )
    return pd.DataFrame(table)
