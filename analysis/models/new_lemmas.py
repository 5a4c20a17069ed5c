"""Which fitted models can speak for which new lemmas."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from clusterability.analysis.formulas.values import Array, Column, defined
from clusterability.analysis.formulas.variables import as_column, lemma_variables
from clusterability.analysis.frame import align_measurements
from clusterability.data.errors import ClusterabilityError, listing, note
from clusterability.data.tables.frames import require_columns

from .model import Model

Part = tuple[dict[str, str], dict[str, Any]]


def predictions(
    models: list[Model], new: pd.DataFrame, covariates: pd.DataFrame | None
) -> list[Part]:
    """For each model that `new` has the variables of: its names, and its columns by lemma."""
    new = require_columns(new, [], "The table of new lemmas")
    cases = (
        _measured(models, new, covariates)
        if {"metric", "value"} <= set(new)
        else _given(models, new)
    )
    parts, lacking = [], dict[str, None]()
    for model, lemmas, data in cases:
        absent = [name for name in model.formula.needed if name not in data]
        lacking |= dict.fromkeys(absent)
        rows = np.arange(len(lemmas["lemma"]))
        if "lemma_dataset" in lemmas and model.variables.named and not model.stacked:
            rows = rows[lemmas["lemma_dataset"] == model.key.dataset]
        if len(rows) and not absent:
            own = {name: values[rows] for name, values in lemmas.items()}
            own |= _predicted(
                model, {name: column[rows] for name, column in data.items()}, len(rows)
            )
            parts.append(
                ({**model.ids, "response": model.response, "lemma_dataset": ""}, own)
            )
    if not parts:
        measures = dict.fromkeys(
            f"{m.key.metric} of {m.key.substitute_set}" for m in models if m.key.metric
        )
        cause = (
            f"They lack {listing(lacking)}."
            if lacking
            else f"The models are of {listing(measures)}."
        )
        raise ClusterabilityError(f"No model can predict for these lemmas. {cause}")
    if lacking:
        note(
            f"The new lemmas lack {listing(lacking)}, so the models that need that predict nothing."
        )
    return parts


def _predicted(model: Model, data: dict[str, Column], size: int) -> dict[str, Array]:
    if model.full.fit is None:
        return {"note": np.full(size, model.full.reason)}
    found = model.predict(data, size)
    notes = np.full(size, "", dtype=object)
    notes[np.isnan(found["predicted"])] = (
        "a term is undefined for this lemma, or its level is new"
    )
    for name in model.formula.needed:
        notes[~defined(data[name])] = f"this lemma has no {name}"
    return {
        name: np.where(notes == "", values, np.nan) for name, values in found.items()
    } | {"note": notes}


_Cases = Iterator[tuple[Model, dict[str, Array], dict[str, Column]]]


def _given(models: list[Model], new: pd.DataFrame) -> _Cases:
    """A table with a column for each variable."""
    lemmas = {
        "lemma": np.asarray(new.get("lemma", new.index.to_series()), dtype=object)
    }
    if "dataset" in new:
        lemmas["lemma_dataset"] = new["dataset"].to_numpy(object)
    for model in models:
        yield (
            model,
            lemmas,
            {
                name: as_column(new[name])
                for name in model.formula.variables
                if name in new
            },
        )


def _measured(
    models: list[Model], new: pd.DataFrame, covariates: pd.DataFrame | None
) -> _Cases:
    """A table of measurements."""
    if "substitute_set" not in new:
        new = new.assign(substitute_set="new")
    parts = (
        {str(name): part for name, part in new.groupby("dataset", sort=False)}
        if "dataset" in new
        else {"": new}
    )
    variables = lemma_variables(
        {name: align_measurements(part) for name, part in parts.items()}, covariates
    )
    variables.warn_of([])
    sets = {name for name, _ in variables.measures if name}
    stand_in = None
    if len(sets) == 1 and sets.isdisjoint(model.key.substitute_set for model in models):
        (stand_in,) = sets
    lemmas = variables.lemmas(np.arange(len(variables.frame)))
    for model in models:
        name, metric = stand_in or model.key.substitute_set, model.key.metric
        # A model of several sets takes the metric from whichever one set has it.
        owners = [key for key in variables.measures if key[1] == metric]
        measure = variables.measures.get(
            owners[0] if not name and len(owners) == 1 else (name, metric), {}
        )
        if measure or not model.key.metric:
            known = variables.columns | measure
            yield (
                model,
                lemmas,
                {
                    name: known[name]
                    for name in model.formula.variables
                    if name in known
                },
            )
