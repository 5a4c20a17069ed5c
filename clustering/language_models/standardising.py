"""Putting an encoder's dimensions on one scale, so that a few large ones do not decide every cosine."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from clusterability.clustering.arrays import Floats
from clusterability.data.io.files import PACKAGE

from .model import DEFAULT_MODEL, XLM_ROBERTA

REFERENCES = PACKAGE / "experiments/benchmark/references.csv"
ENCODERS = {"BERT": DEFAULT_MODEL, "XLMR": XLM_ROBERTA}  # those with references, by their sets' names
LAYERS = (10, 11)


def encoder_name(about: Mapping[str, Any]) -> str | None:
    """Which of `ENCODERS` made some vectors. A folder may hold other weights, whatever it is called."""
    if str(about.get("revision")).startswith("local-"):
        return None
    names = (name for name, model in ENCODERS.items() if about.get("model") in (model, model.split("/")[1]))
    return next(names, None)


@cache
def _references() -> pd.DataFrame:
    return pd.read_csv(REFERENCES)


def reference(about: Mapping[str, Any]) -> tuple[Floats, Floats] | None:
    """Each dimension's mean and SD over many words' usages, if they are known for this encoder and layer."""
    name = encoder_name(about)
    if f"{name} {about.get('layer')} mean" not in _references():
        return None
    mean, sd = (_references()[f"{name} {about['layer']} {part}"].to_numpy() for part in ("mean", "sd"))
    return mean, sd


def standardise(rows: Floats, about: Mapping[str, Any]) -> Floats:
    """Vectors fit for cosines, each regardless of the others.

    Another encoder's values become their ranks within the vector, which does nearly as well as a reference.
    Vectors of unknown origin stay as they are.
    """
    known = reference(about)
    if known is not None and rows.shape[1] == len(known[0]):
        return (rows - known[0]) / known[1]
    if "model" in about:
        return np.asarray(rows.argsort(axis=1).argsort(axis=1) - (rows.shape[1] - 1) / 2)
    return rows
