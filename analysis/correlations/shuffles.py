"""Many correlations with one gold standard, on many shuffles of it at once.

Shuffling the gold standard over the lemmas keeps whatever the measures have in common
with each other. So it gives the null distribution of anything that sums them up.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from clusterability.analysis.frame import MIN_LEMMAS, ModelFrame, Trial
from clusterability.data.bands import Bands

from .controls import bends_of, usages_differ
from .correlation import banded
from .ranks import (
    ROUNDING,
    Array,
    batch_sizes,
    centred_ranks,
    rank_basis,
    spearman,
    unit_residuals,
)


class Correlation(NamedTuple):
    """A measure with the gold standard, on some lemmas and with some controls."""

    trial: Trial
    band: str  # "all", or a band of k
    lemmas: list[str]
    controls: list[str]
    columns: Array  # its rows are clust, gold, each control, and the bends of n
    rho: float


def correlations_of(trial: Trial, bands: Bands) -> dict[str, list[Correlation]]:
    """A trial's correlations with k "ignored", "controlled" and "banded".

    Each controls for n where the usages differ, so that n explains no result. Those
    that are undefined are left out.
    """
    values = dict(zip(trial.data.columns, trial.data.to_numpy().T, strict=True))
    values["k"] = values["poly"]
    lemmas = trial.data.index.to_numpy()
    n_control = ["n"] if usages_differ(values["n"]) else []

    def within(band: str, inside: Array, controls: list[str]) -> list[Correlation]:
        if inside.sum() < max(MIN_LEMMAS, 4 + len(controls)):
            return []
        rows = [values[name][inside] for name in ["clust", "gold", *controls]]
        if n_control:
            rows += bends_of(values["n"][inside])
        columns = np.array(rows)
        rho = float(spearman(*columns))
        if np.isnan(rho):
            return []
        return [
            Correlation(trial, band, lemmas[inside].tolist(), controls, columns, rho)
        ]

    everything = np.ones(len(lemmas), dtype=bool)
    k_control = ["k"] if len(set(values["k"])) > 1 else []
    in_bands = []
    for band, inside in banded(values["k"], bands):
        in_bands += within(band, inside, n_control)
    return {
        "ignored": within("all", everything, n_control),
        "controlled": within("all", everything, k_control + n_control),
        "banded": in_bands,
    }


def tested_trials(frame: ModelFrame, gold: str) -> Iterator[Trial]:
    """Those of one gold standard, but for measures that come from its own ratings."""
    for trial in frame.trials:
        if trial.gold == gold and not frame.is_circular(
            trial.dataset, gold, trial.measure
        ):
            yield trial


def shuffled(
    frame: ModelFrame, values: pd.Series, count: int, seed: int
) -> Iterator[Array]:
    """`count` shuffles of a value per row of the frame, as the rows of some batches.

    Lemmas stay in their data set. Where the usages differ, the part of the values that
    goes with n stays in place, and the rest is shuffled (Freedman and Lane 1983).
    """
    fitted = np.zeros(len(values))
    datasets = list(values.groupby("dataset", sort=False).indices.values())
    n = frame.data["n"].reindex(values.index).to_numpy()
    for rows in datasets:
        if usages_differ(n[rows]):
            basis = np.array(rank_basis(n[rows], *bends_of(n[rows])))
            fitted[rows] = basis @ values.to_numpy()[rows] @ basis
    residuals = values.to_numpy() - fitted

    random = np.random.default_rng(seed)
    for size in batch_sizes(count, len(values)):
        batch = np.tile(residuals, (size, 1))
        for rows in datasets:
            batch[:, rows] = random.permuted(batch[:, rows], axis=1)
        yield fitted + batch


def observed_and_shuffled_rho(
    frame: ModelFrame, correlations: Sequence[Correlation], count: int, seed: int
) -> tuple[Array, Array]:
    """Each correlation's rho; and the same with a row for each of `count` shuffles.

    The gold standard is ranked once in each data set, not again for each subset of the
    lemmas. That makes all the shuffles a few matrix products. With the gold's ranks y,
    an orthonormal basis Q of the intercept and the controls, and the measure's ranks x
    made orthogonal to Q and of length 1:

        rho = y'x / sqrt(y'y - y'QQ'y),  over the correlation's lemmas.
    """
    gold = frame.gold[correlations[0].trial.gold].dropna()
    ranks = gold.groupby("dataset").rank()
    shape = (len(gold), len(correlations))
    x = np.zeros(shape)
    member = np.zeros(shape)
    # A layer for the intercept, and one for each control.
    q = np.zeros((max(len(c.columns) for c in correlations) - 1, *shape))
    place_of = {key: place for place, key in enumerate(gold.index)}
    for column, correlation in enumerate(correlations):
        dataset = correlation.trial.dataset
        rows = [place_of[dataset, lemma] for lemma in correlation.lemmas]
        clust, _, *controls = correlation.columns
        basis = rank_basis(*controls)
        x[rows, column] = unit_residuals(centred_ranks(clust), basis)
        member[rows, column] = 1
        for layer, direction in enumerate([len(rows) ** -0.5, *basis]):
            q[layer, rows, column] = direction

    def rho(y: Array) -> Array:
        residual_squares = y**2 @ member - ((y @ q) ** 2).sum(axis=0)
        return np.asarray(y @ x / np.sqrt(np.maximum(residual_squares, 1e-6)))

    batches = [rho(y) for y in shuffled(frame, ranks, count, seed)]
    return rho(ranks.to_numpy()), np.concatenate(batches)


def share_as_large(null: Array, observed: Array | float) -> Array:
    """A permutation p for each observed value. The data count as one of the draws."""
    n_smaller = np.sort(null).searchsorted(np.asarray(observed) - ROUNDING)
    return np.asarray((1 + len(null) - n_smaller) / (1 + len(null)))
