"""Putting an encoder's dimensions on one scale, so that a few large ones do not decide every cosine."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from clusterability.clustering.arrays import Floats
from clusterability.data.files import PACKAGE

from .model import DEFAULT_MODEL, XLM_ROBERTA

BENCHMARK = PACKAGE / "experiments/benchmark"
REFERENCES = BENCHMARK / "references.csv"
# The settings of the references, and of the benchmark. The last layer is the better one.
ENCODERS = {"BERT": DEFAULT_MODEL, "XLMR": XLM_ROBERTA}
LAYERS = (10, 11)
CONTEXT = 40  # word pieces


def encoder_name(about: Mapping[str, Any]) -> str | None:
    """Which of `ENCODERS` made some vectors. A folder may hold other weights, whatever it is called."""
    if str(about.get("revision")).startswith("local-"):
        return None
    names = (
        name
        for name, model in ENCODERS.items()
        if about.get("model") in (model, model.split("/")[1])
    )
    return next(names, None)


def set_name(about: Mapping[str, Any]) -> str | None:
    """Such as BERT11, for vectors that have a reference."""
    name = encoder_name(about)
    return f"{name}{about['layer']}" if name and about.get("layer") in LAYERS else None


@cache
def references(name: str, without: str | None) -> tuple[Floats, Floats]:
    """A set's means and SDs over its languages, which weigh alike."""
    table = pd.read_csv(REFERENCES).filter(regex=f"^{name} (?!{without} )")
    means, sds = (
        table.filter(regex=" mean$").to_numpy(),
        table.filter(regex=" sd$").to_numpy(),
    )
    return means.mean(axis=1), np.sqrt((sds**2).mean(axis=1) + means.var(axis=1))


def reference(about: Mapping[str, Any]) -> tuple[Floats, Floats] | None:
    """Each dimension's mean and SD over many words' usages, if they are known for this encoder and layer.

    The benchmark names under `held_out` the language that it scores.
    """
    name = set_name(about)
    return references(name, about.get("held_out")) if name else None


def standardise(rows: Floats, about: Mapping[str, Any]) -> Floats:
    """Vectors fit for cosines, each regardless of the others.

    Another encoder's values become their ranks within the vector, which does nearly as well as a reference.
    Vectors of unknown origin stay as they are.
    """
    known = reference(about)
    if known is not None and rows.shape[1] == len(known[0]):
        return (rows - known[0]) / known[1]
    if "model" in about:
        return np.asarray(
            rows.argsort(axis=1).argsort(axis=1) - (rows.shape[1] - 1) / 2
        )
    return rows
