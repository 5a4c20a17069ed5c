"""Models against each other: by AIC, and by tests between nested ones."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise, product
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from clusterability.analysis.formulas.values import Degenerate
from clusterability.analysis.frame import LEVEL

from .hypotheses import Test, is_nested
from .model import Model

_TIE = 1e-9


def grouped(models: Iterable[Model], attribute: str) -> list[list[Model]]:
    """The models that share their `kind`, or their `standard`."""
    groups = defaultdict(list)
    for model in models:
        groups[getattr(model, attribute)].append(model)
    return list(groups.values())


def holm(models: list[Model]) -> dict[Model, float]:
    """Holm's (1979) adjustment of the overall tests, within each gold standard.

    statsmodels' own collects garbage on each call, which takes longer than the fits.
    """
    tested = [model for model in models if pd.notna(model.overall.p_value)]
    tested.sort(key=lambda model: model.overall.p_value)
    adjusted = {}
    for family in grouped(tested, "standard"):
        largest = 0.0
        for rank, model in enumerate(family):
            largest = max(largest, (len(family) - rank) * model.overall.p_value)
            adjusted[model] = min(largest, 1.0)
    return adjusted


def rank_by_aic(models: list[Model]) -> dict[Model, dict[str, Any]]:
    """`aic`, `aicc`, `bic`, `delta_aic`, `weight` and `best`, on the common subset."""
    rows = {}
    for model in models:
        if model.has_aic and model.on(model.common_rows).has_aic:
            rows[model] = _criteria(model.on(model.common_rows))
    for rivals in grouped(rows, "kind"):
        rivals.sort(key=lambda model: rows[model]["aic"])
        aic = {model: rows[model]["aic"] for model in rivals}
        lowest = aic[rivals[0]]
        # Akaike's weights are exp(-delta / 2), scaled to sum to 1 over distinct fits.
        total = 1.0
        for previous, model in pairwise(rivals):
            if aic[model] - aic[previous] > 1e-6 or not _same(previous, model):
                total += np.exp((lowest - aic[model]) / 2)
        significant = {m: aic[m] for m in rivals if _is_significant(m)}
        for model in rivals:
            rows[model]["delta_aic"] = aic[model] - lowest
            rows[model]["weight"] = np.exp((lowest - aic[model]) / 2) / total
            rows[model]["best"] = _is_best(model, significant)
    return rows


def _criteria(model: Model) -> dict[str, Any]:
    """As R's `AIC` and `BIC`, which count the dispersion among the k parameters."""
    assert model.fit is not None
    n = len(model.rows)
    k = model.fit.parameters
    deviance = -2 * model.log_likelihood
    return {
        "aic": deviance + 2 * k,
        "aicc": deviance + 2 * k * n / (n - k - 1) if n > k + 1 else nan,
        "bic": deviance + k * np.log(n),
    }


def _same(first: Model, second: Model) -> bool:
    a = first.on(first.common_rows).fit
    b = second.on(second.common_rows).fit
    assert a is not None and b is not None
    return a.parameters == b.parameters and is_nested(a.design, b.design)


def _is_significant(model: Model) -> bool:
    """Without an intercept, the overall test only shows that the response is not 0."""
    assert model.fit is not None
    return model.fit.design.intercept and model.overall.p_value < LEVEL


def _is_best(model: Model, aic: dict[Model, float]) -> bool:
    """Rivals share a set, and a model of named variables rivals all."""
    if model not in aic:
        return False
    for rival in aic:
        sets = {model.ids["substitute_set"], rival.ids["substitute_set"]} - {""}
        if len(sets) < 2 and aic[rival] < aic[model] - _TIE:
            return False
    return True


def nested_tests(
    models: list[Model], smaller: str | None, larger: str | None
) -> Iterator[dict[str, Any]]:
    """A row for each nested pair of one kind and measure.

    A model of named variables suits any measure.
    """
    for rivals in grouped((model for model in models if model.fit), "kind"):
        small_ones = [m for m in rivals if smaller in (None, m.ids["model"])]
        large_ones = [m for m in rivals if larger in (None, m.ids["model"])]
        for small, large in product(small_ones, large_ones):
            measures = {_measure(small), _measure(large)} - {("", "")}
            if len(measures) < 2:
                yield from _nested_test(small, large)


def _measure(model: Model) -> tuple[str, str]:
    return model.ids["substitute_set"], model.ids["metric"]


def _nested_test(small: Model, large: Model) -> Iterator[dict[str, Any]]:
    assert small.fit is not None and large.fit is not None
    if small.fit.parameters >= large.fit.parameters:
        return
    shared = np.intersect1d(small.rows, large.rows, assume_unique=True)
    inner = small.on(shared).fit
    outer = large.on(shared).fit
    if inner is None or outer is None or inner.parameters >= outer.parameters:
        return
    if not is_nested(inner.design, outer.design):
        return
    try:
        test = outer.test(inner.design)
    except Degenerate as reason:
        test = Test(note=str(reason))
    if np.isnan(outer.covariance).any():
        test = test._replace(note="no HC3 test: a lemma has leverage 1")
    ids = large.ids if large.ids["metric"] else small.ids
    names = {"smaller": small.ids["model"], "larger": large.ids["model"]}
    yield large.labels | ids | names | test._asdict() | {"n": len(shared)}


def term_tests(model: Model) -> Iterator[dict[str, Any]]:
    """A row for each term, tested after all the others that do not contain it."""
    if model.fit is None:
        yield model.labels | {"term": "", "test": "", "note": model.reason}
        return
    design = model.fit.design
    for term in dict.fromkeys(filter(None, design.terms)):
        others = np.array([not set(term) <= set(other) for other in design.terms])
        of_term = np.array([term == other for other in design.terms])
        smaller = design.with_columns(np.flatnonzero(others))
        larger = design.with_columns(np.flatnonzero(others | of_term))
        test = model.fit.test(smaller, larger)
        note = "; ".join(dict.fromkeys(filter(None, [*model.remarks, test.note])))
        name = ":".join(node.text for node in term)
        yield model.labels | test._asdict() | {"term": name, "note": note}
