"""One formula for one gold standard and measure: its lemmas, its fits and what it predicts."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import nan

import numpy as np

from clusterability.analysis.formulas.design import Coder, Design
from clusterability.analysis.formulas.syntax import Node
from clusterability.analysis.formulas.values import (
    Array,
    Column,
    Data,
    Degenerate,
    defined,
)
from clusterability.analysis.formulas.variables import PER_MEASURE, STACKED, Variables
from clusterability.analysis.frame import MIN_LEMMAS
from clusterability.data.errors import listing

from .fit import Fit, checked_fit, silenced
from .specification import Key, Specification


@dataclass(frozen=True)
class Attempt:
    """A model on some lemmas: its fit, or the reason why there is none."""

    rows: Array  # places among all the lemmas
    coder: Coder
    fit: Fit | None = None
    reason: str = ""
    lost: str = ""  # which lemmas were left out, and why


class Model:
    def __init__(
        self, key: Key, specification: Specification, variables: Variables, hc3: bool
    ) -> None:
        self.key, self.name, self.formula = (
            key,
            specification.name,
            specification.formula,
        )
        self.family, self.hc3, self.variables = specification.family, hc3, variables
        self.data = variables.data(
            self.formula.variables, key.gold, (key.substitute_set, key.metric)
        )
        self.stacked = key.dataset == STACKED and STACKED not in variables.datasets
        self.judged = variables.rows(None if self.stacked else key.dataset) & defined(
            variables.gold[key.gold]
        )
        self._refits: dict[bytes, Attempt] = {}
        self.full = self._attempt(self._complete_rows())
        self.common = (
            self.full
        )  # on the lemmas that all models of the gold standard share

    @cached_property
    def ids(self) -> dict[str, str]:
        ids = {**self.key._asdict(), "model": self.name}
        return {
            name: value
            for name, value in ids.items()
            if name != "dataset" or self.variables.named
        }

    @property
    def labels(self) -> dict[str, str]:
        """The ids, and what a table needs to name a test or a standard error."""
        errors = "HC3" if self.hc3 and self.family.has_hc3 else ""
        return {
            **self.ids,
            "family": self.family.family,
            "errors": errors,
            "weighted_by": self.weighted_by,
        }

    @cached_property
    def response(self) -> str:
        return self.formula.response.spelling(self.key.gold)

    @cached_property
    def weighted_by(self) -> str:
        return self.formula.weights.spelling() if self.formula.weights else ""

    @cached_property
    def kind(self) -> tuple[str, ...]:
        """Models are compared, by AIC or a test, only if this is the same."""
        kind = (
            self.key.dataset,
            self.key.gold,
            self.response,
            self.family.family,
            self.weighted_by,
        )
        if self.formula.weights and set(self.formula.weights.variables) & set(
            PER_MEASURE
        ):
            return *kind, self.key.substitute_set, self.key.metric
        return kind

    @property
    def has_aic(self) -> bool:
        return self.full.fit is not None and bool(
            np.isfinite(self.full.fit.log_likelihood)
        )

    @property
    def remarks(self) -> list[str]:
        """What a reader of the full fit must know."""
        fit, left_out = self.full.fit, self.full.coder.left_out
        found = [self.full.lost, self.full.reason]
        if fit is not None:
            found += fit.notes
            if left_out:
                found.append(
                    f"no coefficient for {listing(left_out, 3)}, as the other columns imply it"
                )
            if not fit.design.intercept:
                found.append("no intercept, so the fit is compared with zero")
            if fit.hc3 and np.isnan(fit.free).any():
                found.append("no HC3 errors: a lemma has leverage 1")
            if fit.overall is None and any(fit.design.terms):
                found.append(
                    "no overall test: the fit without the terms does not converge"
                )
        return [remark for remark in found if remark]

    @property
    def note(self) -> str:
        if self.full.fit is None or not self.common.reason:
            return "; ".join(self.remarks)
        return "; ".join(
            [*self.remarks, f"no AIC on the common subset, {self.common.reason}"]
        )

    def _lemmas(self, rows: Array) -> str:
        return listing(self.variables.lemmas(rows)["lemma"], 3)

    def _complete_rows(self) -> Array:
        complete = self.judged.copy()
        for name in self.formula.predictors.variables:
            complete &= defined(self.data[name])
        return np.flatnonzero(complete)

    def on(self, rows: Array) -> Attempt:
        """The model on some of its lemmas."""
        if len(rows) == len(self.full.rows):
            return self.full
        if rows.tobytes() not in self._refits:
            attempt = self._attempt(rows)
            if attempt.lost:
                attempt = Attempt(rows, attempt.coder, reason=attempt.lost)
            self._refits[rows.tobytes()] = attempt
        return self._refits[rows.tobytes()]

    def _attempt(self, rows: Array) -> Attempt:
        """Fit on those of the lemmas for which no term is undefined, as log(0) is."""
        coder, lost = Coder(self.formula), ""
        try:
            _require_enough(rows)
            y, values, weights, usable = self._evaluate(rows, coder)
            if not usable.all():
                cause = "a term is undefined" if weights.all() else "the weight is 0"
                lost, rows = f"{cause} for {self._lemmas(rows[~usable])}", rows[usable]
                y, values, weights = (
                    y[usable],
                    {n: v[usable] for n, v in values.items()},
                    weights[usable],
                )
                _require_enough(rows)
                # scale() and its like should see only the fitted lemmas, unless that loses yet more of them.
                fresh = Coder(self.formula)
                again = self._evaluate(rows, fresh)
                if again[-1].all():
                    coder, (y, values, weights, _) = fresh, again
            fit = checked_fit(self.family, coder.fitted(y, values, weights), self.hc3)
        except Degenerate as reason:
            return Attempt(rows, coder, None, str(reason), lost)
        return Attempt(rows, coder, fit, lost=lost)

    def _evaluate(
        self, rows: Array, coder: Coder
    ) -> tuple[Array, dict[Node, Column], Array, Array]:
        """The response, the terms' values and the weights, and which lemmas they all suit."""
        formula, data = (
            self.formula,
            {name: column[rows] for name, column in self.data.items()},
        )
        gold = {formula.response.variables[0]: self.variables.gold[self.key.gold][rows]}
        y, values = (
            coder.numbers(formula.response, gold, "The response"),
            coder.values(data),
        )
        usable = np.all([defined(column) for column in (y, *values.values())], axis=0)
        if formula.weights is None:
            return y, values, np.ones(len(rows)), usable
        weights = coder.numbers(formula.weights, data, "A weight")
        faults = {
            "missing": np.isnan(weights),
            "infinite": np.isinf(weights),
            "negative": weights < 0,
        }
        for fault, found in faults.items():
            if (usable & found).any():
                raise Degenerate(
                    f"the weight is {fault} for {self._lemmas(rows[usable & found])}"
                )
        return y, values, weights, usable & (weights > 0)

    def design_for(self, data: Data, size: int) -> Design:
        """The design of other lemmas. One whose weight is unknown gets the fitted lemmas' mean."""
        assert self.full.fit is not None
        gaps = {name: np.full(size, nan) for name in self.formula.variables}
        design = self.full.coder.new(gaps | dict(data), size)
        known = np.isfinite(design.weights) & (design.weights > 0)
        return replace(
            design,
            weights=np.where(
                known, design.weights, self.full.fit.design.weights.mean()
            ),
        )

    def predict(self, data: Data, size: int) -> dict[str, Array]:
        """`predicted`, `pred_low` and `pred_high`; NaN where the formula is undefined."""
        fit, new = self.full.fit, self.design_for(data, size)
        assert fit is not None
        with silenced():
            linear = fit.linear(new)
            linear[~np.isfinite(linear)] = nan
            low, high = fit.limits(new, linear)
        return {"predicted": fit.mean(linear), "pred_low": low, "pred_high": high}


def _require_enough(rows: Array) -> None:
    if len(rows) < MIN_LEMMAS:
        raise Degenerate(f"too small: {len(rows)} lemmas, and a fit takes {MIN_LEMMAS}")
