"""Models against each other: by AIC, and by tests between nested ones."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from clusterability.analysis.correlations.correlation import LEVEL

from .fit import Fit
from .model import Model

_TIE = 1e-9


def _by_kind(models: list[Model]) -> list[list[Model]]:
    kinds = defaultdict(list)
    for model in models:
        kinds[model.kind].append(model)
    return list(kinds.values())


def rank_by_aic(models: list[Model]) -> dict[Model, dict[str, Any]]:
    """`aic`, `aicc`, `bic`, `delta_aic`, `weight` and `best`, for each model that has an AIC."""
    rows: dict[Model, dict[str, Any]] = {}
    for kind in _by_kind(models):
        fits = {
            model: model.common.fit
            for model in kind
            if model.has_aic and model.common.fit is not None
        }
        if not fits:
            continue
        criteria = {model: fit.criteria() for model, fit in fits.items()}
        aic = {model: row["aic"] for model, row in criteria.items()}
        lowest = min(aic.values())
        ordered = sorted(aic, key=aic.__getitem__)
        repeats = {
            b
            for a, b in pairwise(ordered)
            if aic[b] - aic[a] < 1e-6 and _same(fits[a], fits[b])
        }
        total = sum(
            np.exp((lowest - aic[model]) / 2)
            for model in ordered
            if model not in repeats
        )
        best = _best({model: aic[model] for model in ordered if _is_significant(model)})
        for model, own in aic.items():
            weight = np.exp((lowest - own) / 2) / total
            rows[model] = {
                **criteria[model],
                "delta_aic": own - lowest,
                "weight": weight,
                "best": model in best,
            }
    return rows


def _same(first: Fit, second: Fit) -> bool:
    return first.parameters == second.parameters and first.contains(second)


def _is_significant(model: Model) -> bool:
    """Without an intercept, the overall test only shows that the gold standard is not zero."""
    fit = model.full.fit
    return (
        fit is not None
        and fit.design.intercept
        and fit.overall is not None
        and fit.overall.p_value < LEVEL
    )


def _best(aic: dict[Model, float]) -> set[Model]:
    """The models that no rival beats. Rivals share a set, and a model of named variables rivals all."""
    lowest: dict[str, float] = {}
    for model, value in aic.items():
        lowest[model.key.substitute_set] = min(
            value, lowest.get(model.key.substitute_set, value)
        )
    best = set()
    for model, value in aic.items():
        own = model.key.substitute_set
        if (
            value
            <= min(low for name, low in lowest.items() if not own or name in (own, ""))
            + _TIE
        ):
            best.add(model)
    return best


def nested_tests(
    models: list[Model], smaller: str | None, larger: str | None
) -> Iterator[dict[str, Any]]:
    """A row for each nested pair of one kind and measure. A model of named variables suits any measure."""
    for kind in _by_kind([model for model in models if model.full.fit is not None]):
        rivals = defaultdict(list)
        for model in kind:
            rivals[model.key].append(model)
        named = [model for model in kind if not model.key.metric]
        for small in kind:
            if smaller not in (None, small.name):
                continue
            for large in rivals[small.key] + named if small.key.metric else kind:
                if larger in (None, large.name):
                    yield from _nested_test(small, large)


def _nested_test(small: Model, large: Model) -> Iterator[dict[str, Any]]:
    assert small.full.fit is not None and large.full.fit is not None
    if small.full.fit.parameters >= large.full.fit.parameters:
        return
    shared = small.full.rows
    if not np.array_equal(shared, large.full.rows):
        shared = np.intersect1d(shared, large.full.rows, assume_unique=True)
    a, b = small.on(shared).fit, large.on(shared).fit
    if a is None or b is None or a.parameters >= b.parameters or not b.contains(a):
        return
    test = b.test(a)
    yield {
        **large.labels,
        **(large if large.key.metric else small).ids,
        **test.columns(),
        "smaller": small.name,
        "larger": large.name,
        "n": len(shared),
        "df_residual": b.df_residual,
        "note": "no HC3 test: a lemma has leverage 1"
        if np.isnan(test.statistic)
        else "",
    }
