"""Fitted models, seen as broom sees them: by model, by term and by lemma."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from clusterability.analysis.alignment import KEYS
from clusterability.analysis.correlations.correlation import LEVEL
from clusterability.analysis.formulas.formula import Formula
from clusterability.analysis.formulas.variables import Key
from clusterability.data.errors import ClusterabilityError, listing, require_known

from .ols import Fit, fit, spans

_IDS = [*KEYS, "model"]
_GLANCE = [
    *_IDS,
    *["formula", "n", "f", "p_value", "r_squared", "n_aic", "aic", "adj_r_squared", "loo_r_squared", "sigma"],
    *["df", "df_residual", "aicc", "bic", "delta_aic", "weight", "best", "response", "note"],
]
_TIDY = ["term", "estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high"]
_AUGMENT = [
    "lemma",
    "observed",
    "fitted",
    "residual",
    "std_residual",
    "leverage",
    "cooks_distance",
    "loo_fitted",
]
_ANOVA = [*KEYS, "smaller", "larger", "n", "df", "df_residual", "f", "p_value"]


@dataclass(frozen=True)
class Model:
    key: Key
    formula: Formula
    full: Fit  # on every lemma valid for this model
    common: Fit  # on the gold standard's common subset
    lost: str

    @property
    def ids(self) -> dict[str, str]:
        return dict(zip(_IDS, (*self.key, self.formula.name), strict=True))

    @property
    def response(self) -> str:
        return self.formula.response(self.key[0])

    @property
    def note(self) -> str:
        common = self.common.note and f"no AIC on the common subset, {self.common.note}"
        return "; ".join(filter(None, [self.lost, self.full.note, common]))


class Fits:
    """What `regress` returns. Every method gives a data frame, except `fit`."""

    def __init__(self, models: list[Model], gold: pd.DataFrame, hc3: bool) -> None:
        self._models, self._gold, self._hc3 = models, gold, hc3

    def __repr__(self) -> str:
        return str(self._overview().to_string(index=False, na_rep="", float_format="{:.3g}".format))

    def _repr_html_(self) -> str:
        return str(self._overview().to_html(index=False, na_rep="", float_format="{:.3g}".format))

    def _overview(self) -> pd.DataFrame:
        table = self.glance()
        shown = [*_IDS, "n", "f", "p_value", "r_squared", "loo_r_squared", "n_aic", "aic", "delta_aic"]
        return table[shown + ["note"] * bool(table["note"].any())]

    def glance(self) -> pd.DataFrame:
        """One row per model.

        On the model's own `n` lemmas: the overall `f` test with `df`, `df_residual` and `p_value`,
        `r_squared`, `adj_r_squared`, `loo_r_squared` (left one out) and `sigma`. On the `n_aic` common
        lemmas: `aic`, `aicc`, `bic`, and, among fits of the same `response`, `delta_aic` and the Akaike
        `weight`. Identical fits count once and show the same weight. `best` marks, per set, the lowest AIC
        with an intercept and a significant F. `note` explains gaps.
        """
        rows = [
            {
                **model.ids,
                **model.full.statistics(),
                **model.common.criteria(),
                "formula": model.formula.text,
                "n": len(model.full.rows),
                "n_aic": len(model.common.rows),
                "response": model.response,
                "note": model.note,
            }
            for model in self._models
        ]
        table = pd.DataFrame(rows, columns=_GLANCE).assign(best=False)
        for _, rivals in table.dropna(subset="aic").groupby(["gold", "response"]):
            delta = rivals["aic"] - rivals["aic"].min()
            support = np.exp(-delta / 2)
            table.loc[rivals.index, "delta_aic"] = delta
            table.loc[rivals.index, "weight"] = support / support[self._distinct(rivals.index)].sum()
            # Without an intercept, F only tests that the gold standard is not zero.
            centred = [self._models[row].formula.intercept for row in rivals.index]
            significant = rivals[(rivals["p_value"] < LEVEL) & np.array(centred)]
            lowest = significant.groupby("substitute_set")["aic"].transform("min")
            table.loc[significant.index, "best"] = significant["aic"] <= lowest + 1e-9
        return table

    def _distinct(self, rows: pd.Index) -> list[int]:
        kept: dict[int, Any] = {}
        for row in rows:
            mine = self._models[row].common.result
            same_size = (other for other in kept.values() if other.df_resid == mine.df_resid)
            if not any(
                np.isclose(o.ssr, mine.ssr) and spans(o.model.exog, mine.model.exog) for o in same_size
            ):
                kept[row] = mine
        return list(kept)

    def tidy(self) -> pd.DataFrame:
        """One row per term: `estimate`, `std_error`, t `statistic`, `p_value` and the 95% interval.

        A model that could not be fitted has one row, with gaps and a `note`.
        """
        rows = []
        for model in self._models:
            if (result := model.full.result) is None:
                rows.append({**model.ids, "term": "", "n": len(model.full.rows), "note": model.full.note})
                continue
            terms, note = result.model.exog_names, model.lost
            if self._hc3 and np.isnan(model.full.loo_residuals).any():
                columns, note = [terms, result.params], "no HC3 errors: a lemma has leverage 1"
            else:
                result = result.get_robustcov_results("HC3", use_t=True) if self._hc3 else result
                limits = np.asarray(result.conf_int()).T
                columns = [terms, result.params, result.bse, result.tvalues, result.pvalues, *limits]
            for values in zip(*columns, strict=True):
                rows.append(
                    {
                        **model.ids,
                        **dict(zip(_TIDY, values, strict=False)),
                        "n": int(result.nobs),
                        "note": note,
                    }
                )
        return pd.DataFrame(rows, columns=[*_IDS, *_TIDY, "n", "note"])

    def augment(self) -> pd.DataFrame:
        """One row per model and lemma: the `observed` response, `fitted`, `residual`, `std_residual`,
        `leverage`, `cooks_distance`, and `loo_fitted` (the prediction of a fit without that lemma).
        """
        rows = []
        for model in self._models:
            if (result := model.full.result) is not None:
                y, hat, loo = result.model.endog, model.full.leverage, model.full.loo_residuals
                standard = loo * np.sqrt(abs(1 - hat) / result.scale)
                cook = loo**2 * hat / (len(result.params) * result.scale)
                columns = [
                    model.full.rows.index,
                    y,
                    result.fittedvalues,
                    result.resid,
                    standard,
                    hat,
                    cook,
                    y - loo,
                ]
                rows += [(*model.ids.values(), *values) for values in zip(*columns, strict=True)]
        return pd.DataFrame(rows, columns=[*_IDS, *_AUGMENT])

    def anova(self, smaller: str | None = None, larger: str | None = None) -> pd.DataFrame:
        """F tests between nested models of one response and measure, refitted on the `n` lemmas they share.

        Tests every nested pair, or the two models named; naming two that are not nested is an error.
        """
        names = dict.fromkeys(model.formula.name for model in self._models)
        wanted = [name and require_known(name, names, "model") for name in (smaller, larger)]
        groups = defaultdict(list)
        for model in self._models:
            if model.full.result is not None:
                groups[model.key[0], model.response].append(model)
        rows = [
            row
            for group in groups.values()
            for small, large in permutations(group, 2)
            if (small.key == large.key or "" in (small.key[1], large.key[1]))
            and all(
                name in (None, model.formula.name) for name, model in zip(wanted, (small, large), strict=True)
            )
            if (row := _nested_test(small, large))
        ]
        if any(wanted) and not rows:
            raise ClusterabilityError(
                f"'{smaller or 'any model'}' is not nested in '{larger or 'any model'}': the larger "
                "model needs "
                "the same response, all the smaller one's terms and at least one more. Compare them by AIC."
            )
        return pd.DataFrame(rows, columns=_ANOVA)

    def exclusions(self) -> pd.DataFrame:
        """Which model cost the common subset which lemmas: one row per model and `lemma` it lacks."""
        rows = [
            (*model.ids.values(), lemma)
            for model in self._models
            if model.full.result is not None
            for lemma in self._gold[model.key[0]].dropna().index.difference(model.full.rows.index)
        ]
        return pd.DataFrame(rows, columns=[*_IDS, "lemma"])

    def fit(
        self,
        gold: str | None = None,
        substitute_set: str | None = None,
        metric: str | None = None,
        model: str | None = None,
    ) -> Any:
        """The statsmodels results of the one model that the arguments pick out, on all its valid lemmas.

        statsmodels' own `.aic` is 2 lower than R's and `glance`'s.
        """
        wanted = (gold, substitute_set, metric, model)
        found = [
            m
            for m in self._models
            if all(w in (None, v) for w, v in zip(wanted, m.ids.values(), strict=True))
        ]
        if len(found) != 1:
            options = listing((tuple(m.ids.values()) for m in found or self._models), 3)
            raise ClusterabilityError(f"{len(found)} models fit {wanted}. Pick one, such as {options}.")
        if found[0].full.result is None:
            raise ClusterabilityError(f"This model could not be fitted ({found[0].full.note}).")
        return found[0].full.result


def _nested_test(small: Model, large: Model) -> tuple[Any, ...] | None:
    if len(small.full.result.params) >= len(large.full.result.params):
        return None
    shared = small.full.rows.index.intersection(large.full.rows.index)
    a, b = (
        (m.full if len(m.full.rows) == len(shared) else fit(m.formula, m.full.rows.loc[shared])).result
        for m in (small, large)
    )
    if a is None or b is None or a.df_resid <= b.df_resid or not spans(b.model.exog, a.model.exog):
        return None
    f, p_value, df = b.compare_f_test(a)
    key = max(small.key, large.key)
    return *key, small.formula.name, large.formula.name, len(shared), df, b.df_resid, f, p_value
