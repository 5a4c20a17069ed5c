"""One formula for one data set, gold standard and measure."""

from dataclasses import replace
from functools import cached_property
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from clusterability.analysis.formulas.design import Design, NoDesign, build_design
from clusterability.analysis.formulas.values import (
    Array,
    Data,
    Degenerate,
    Factor,
    take,
)
from clusterability.analysis.frame import MIN_LEMMAS, PER_MEASURE
from clusterability.data.errors import ClusterabilityError, listing

from .fit import Fit, silenced
from .hypotheses import Test
from .specification import Specification

IDS = ["dataset", "gold", "substitute_set", "metric", "model"]


class Model:
    """A model's `fit`, or the `reason` why it has none.

    `ids` has the columns that name it in a result. `data` has its variables for every
    lemma in `index`, and `rows` the positions of those that it can use.
    """

    def __init__(
        self,
        specification: Specification,
        ids: dict[str, str],
        data: Data,
        index: pd.Index,
    ) -> None:
        self.specification = specification
        self.formula = specification.formula
        self.ids = ids
        self.standard = ids["dataset"], ids["gold"]
        self.data = data
        self.index = index
        self.fit: Fit | None = None
        self.reason = ""
        self._refits: dict[bytes, Model] = {}
        try:
            design = build_design(self.formula, data, MIN_LEMMAS)
            self.rows = design.rows
            if specification.se:
                design = replace(design, weights=self._standard_errors() ** -2)
            robust = specification.robust
            self.fit = specification.family(design, robust, specification.small_sample)
        except NoDesign as error:
            self.rows = error.rows
            self.reason = str(error)
        except Degenerate as error:
            self.reason = "; ".join([*design.notes, str(error)])
        self.common_rows = self.rows  # those that all rivals for the best AIC have

    def _standard_errors(self) -> Array:
        name = self.specification.se
        errors = self.data[name][self.rows]
        if isinstance(errors, Factor):
            raise ClusterabilityError(f"The standard errors '{name}' must be numbers.")
        faults = {"missing": np.isnan(errors), "0": errors == 0, "negative": errors < 0}
        for fault, faulty in faults.items():
            if faulty.any():
                lemmas = listing(self.lemmas.get_level_values("lemma")[faulty], 3)
                raise Degenerate(f"the standard error is {fault} for {lemmas}")
        return errors

    @cached_property
    def lemmas(self) -> pd.Index:
        """The data set and the name of each lemma that it uses."""
        return self.index[self.rows]

    @property
    def observed(self) -> Array:
        """The gold standard, for every lemma of the data set."""
        return np.asarray(self.data["gold"])

    @cached_property
    def response(self) -> str:
        return self.formula.response.spelling(self.ids["gold"])

    @cached_property
    def labels(self) -> dict[str, Any]:
        """The ids, `n`, and what a table needs to name a test or a standard error."""
        specification = self.specification
        family = specification.family
        df_method = "effective" if specification.small_sample else ""
        return self.ids | {
            "n": len(self.rows),
            "family": family.family,
            "weighted_by": specification.weighted_by,
            "errors": "HC3" if specification.robust else family.errors,
            "df_method": family.errors if self.formula.random else df_method,
        }

    @cached_property
    def kind(self) -> tuple[str, ...]:
        """Models are compared, by AIC or by a test, only if this is the same."""
        names = ["dataset", "gold", "family", "weighted_by"]
        if set(self.specification.weighting) & set(PER_MEASURE):
            names += ["substitute_set", "metric"]
        return self.response, *(self.labels[name] for name in names)

    @cached_property
    def overall(self) -> Test:
        """The test of all its terms at once. Without a fit or a term, it has gaps."""
        if self.fit is None:
            return Test()
        if not any(self.fit.design.terms):
            return Test(df=0.0, df_residual=self.fit.df_residual)
        return self.fit.overall_test()

    @cached_property
    def log_likelihood(self) -> float:
        return self.fit.log_likelihood() if self.fit else nan

    @property
    def has_aic(self) -> bool:
        return bool(np.isfinite(self.log_likelihood))

    @cached_property
    def remarks(self) -> list[str]:
        """What a reader of its results must know."""
        fit = self.fit
        if fit is None:
            return [self.reason]
        remarks = [*fit.design.notes, *fit.notes]
        if not fit.design.intercept:
            remarks.append("no intercept, so the fit is compared with zero")
        if np.isnan(fit.covariance).any():
            remarks.append("no HC3 errors: a lemma has leverage 1")
        if self.overall.note:
            remarks.append(self.overall.note)
        return remarks

    @property
    def note(self) -> str:
        """The remarks, and why it has no AIC."""
        reason = self.fit and self.on(self.common_rows).reason
        gap = [f"no AIC on the common subset, {reason}"] if reason else []
        return "; ".join(self.remarks + gap)

    def on(self, rows: Array) -> "Model":
        """The model on some of its lemmas. It has no fit unless it can use them all."""
        if len(rows) == len(self.rows):
            return self
        if rows.tobytes() not in self._refits:
            data = take(self.data, rows)
            refit = Model(self.specification, self.ids, data, self.index[rows])
            if refit.fit and len(refit.rows) < len(rows):
                refit.reason = "; ".join(refit.fit.design.notes)
                refit.fit = None
            self._refits[rows.tobytes()] = refit
        return self._refits[rows.tobytes()]

    def design_for(self, new: Data | pd.DataFrame) -> Design:
        """The design of other lemmas. An unknown standard error is a typical one."""
        assert self.fit is not None
        design = self.fit.design.for_new(new)
        if not self.specification.se:
            return design
        gaps = np.full(len(design.y), nan)
        errors = np.asarray(new.get(self.specification.se, gaps), float)
        typical = np.mean(1 / self.fit.design.weights)
        return replace(design, weights=1 / np.where(errors > 0, errors**2, typical))

    def predict(self, new: pd.DataFrame) -> dict[str, Any]:
        """`predicted`, `pred_low`, `pred_high` and `note`, from raw variables."""
        if self.fit is None:
            return {"note": self.reason}
        design = self.design_for(new)
        with silenced():
            linear = self.fit.linear(design)
            limits = self.fit.limits(design)
            predictions = np.array([self.fit.link.inverse(linear), *limits])
        undefined = ~np.isfinite(linear)
        predictions[:, undefined] = nan
        notes = np.full(len(new), "", dtype=object)
        notes[np.isnan(predictions[1])] = "; ".join(self.remarks)
        notes[undefined] = "a term is undefined for this lemma, or its level is new"
        for name in self.formula.needed:
            notes[undefined & new[name].isna().to_numpy()] = f"this lemma has no {name}"
        columns = ["predicted", "pred_low", "pred_high", "note"]
        return dict(zip(columns, [*predictions, notes], strict=True))
