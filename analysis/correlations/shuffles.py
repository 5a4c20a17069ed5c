"""Many correlations with one gold standard, on many shuffles of it at once.

Shuffling the gold standard over the lemmas keeps whatever the measures have in common
with each other. So it gives the null distribution of anything that sums them up.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from clusterability.analysis.frame import ModelFrame, Trial

from .controls import usages_differ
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
    data: pd.DataFrame  # by lemma: clust, gold, and then each control

    @property
    def controls(self) -> list[str]:
        return self.data.columns[2:].tolist()

    @property
    def rho(self) -> float:
        return float(spearman(*self.data.to_numpy().T))


def correlation_of(
    trial: Trial, *, with_k: bool, band: str = "all", inside: Array | None = None
) -> Correlation:
    """It controls for n wherever the usages differ, so that n explains no result."""
    data = trial.data.rename(columns={"poly": "k"})
    columns = ["clust", "gold"]
    if with_k and data["k"].nunique() > 1:
        columns.append("k")
    if usages_differ(data["n"]):
        columns.append("n")
    lemmas = data if inside is None else data[inside]
    return Correlation(trial, band, lemmas[columns])


def shuffled(
    frame: ModelFrame, values: pd.Series, count: int, seed: int
) -> Iterator[Array]:
    """`count` shuffles of a value per row of the frame, as the rows of some batches.

    Lemmas stay in their data set. Where the usages differ, the part of the values that
    goes with n stays in place, and the rest is shuffled (Freedman and Lane 1983).
    """
    fitted = np.zeros(len(values))
    datasets = list(values.groupby("dataset", sort=False).indices.values())
    for rows in datasets:
        n = frame.data["n"].reindex(values.index[rows])
        if usages_differ(n):
            (direction,) = rank_basis(n.to_numpy())
            fitted[rows] = direction * (direction @ values.to_numpy()[rows])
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
    q = np.zeros((3, *shape))  # the intercept, and at most k and n
    place_of = {key: place for place, key in enumerate(gold.index)}
    for column, (trial, _, data) in enumerate(correlations):
        rows = [place_of[trial.dataset, lemma] for lemma in data.index]
        clust, _, *controls = data.to_numpy().T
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
