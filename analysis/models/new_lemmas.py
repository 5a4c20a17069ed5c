"""Which fitted models can speak for which new lemmas."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import pandas as pd

from clusterability.analysis.frame import Measure, ModelFrame, model_frame
from clusterability.data.errors import ClusterabilityError, listing, note
from clusterability.data.tables.frames import require_columns

from .model import Model
from .specification import column_names


def predictions(
    models: list[Model],
    fitted: ModelFrame,
    new: pd.DataFrame,
    covariates: pd.DataFrame | None,
) -> list[dict[str, Any]]:
    """For each model whose variables `new` has: its names, and its columns by lemma."""
    new = require_columns(new, [], "The table of new lemmas")
    if {"metric", "value"} <= set(new):
        cases = list(_measured(models, new, covariates))
    else:
        lemmas = new.get("lemma", new.index.to_series())
        datasets = new.get("dataset", [""] * len(new))
        table = new.set_axis(pd.MultiIndex.from_arrays([datasets, lemmas]))
        cases = [(model, table) for model in models]

    parts = []
    lacking: dict[str, None] = {}
    for model, table in cases:
        absent = [name for name in model.formula.needed if name not in table]
        lacking |= dict.fromkeys(absent)
        dataset = model.ids["dataset"]
        if "dataset" in new and fitted.named and dataset in fitted.measures:
            table = table[table.index.get_level_values(0) == dataset]
        if len(table) and not absent:
            part = model.ids | model.predict(table)
            part["response"] = model.response
            part["lemma"] = table.index.get_level_values(1)
            origins = table.index.get_level_values(0)
            part["lemma_dataset"] = origins if "dataset" in new else ""
            parts.append(part)
    if not parts:
        raise ClusterabilityError(
            f"No model can predict for these lemmas. {_cause(models, list(lacking))}"
        )
    if lacking:
        note(
            f"The new lemmas lack {listing(lacking)}, so the models that need that "
            "predict nothing."
        )
    return parts


def _cause(models: list[Model], lacking: list[str]) -> str:
    if lacking:
        return f"They lack {listing(lacking)}."
    ids = [model.ids for model in models if model.ids["metric"]]
    measures = dict.fromkeys(map("{metric} of {substitute_set}".format_map, ids))
    return f"The models are of {listing(measures)}."


def _measured(
    models: list[Model], new: pd.DataFrame, covariates: pd.DataFrame | None
) -> Iterator[tuple[Model, pd.DataFrame]]:
    """Each model whose measure is among the measurements, with its variables."""
    if "substitute_set" not in new:
        new = new.assign(substitute_set="new")
    frame = model_frame(new, covariates=covariates)
    columns = column_names(frame)
    measures = set(chain(*frame.measures.values()))
    sets = {name for name, _ in measures}
    fitted_sets = {model.ids["substitute_set"] for model in models}
    stands_in = len(sets) == 1 and sets.isdisjoint(fitted_sets)
    # The set "" takes a metric from whichever set has it.
    measures |= {Measure("", metric) for _, metric in measures}
    for model in models:
        name = "" if stands_in else model.ids["substitute_set"]
        measure = Measure(name, model.ids["metric"])
        if measure.metric and measure not in measures:
            continue
        table = frame.for_model(None, measure if measure.metric else None)
        wanted = model.specification.variables
        known = [name for name in wanted if columns.get(name) in table]
        chosen = table[[columns[name] for name in known]]
        yield model, chosen.set_axis(known, axis="columns")
