"""Umid from few ratings, drawn toward the other lemmas or toward a prediction."""

import numpy as np
import pandas as pd
from scipy.special import betaln

from clusterability.analysis.correlations.ranks import Array
from clusterability.data.errors import ClusterabilityError, listing, warn
from clusterability.data.lemmas import rename_lemmas
from clusterability.data.readers.predictions import read_predictions
from clusterability.data.tables.reading import Source

# The concentration of a beta prior, a + b, is what it is worth in ratings.
_CONCENTRATIONS = np.geomspace(0.5, 200, 120)
_USUAL_CONCENTRATION = 8
_SLOPE_PRECISION = 4  # of the prior on the predictions' slope, whose mean is 1


def posterior(
    umid: pd.Series, ratings: pd.Series, toward: Source | None = None
) -> pd.DataFrame:
    """Beta-binomial empirical Bayes, for shares p of n independent ratings each.

    The lemmas' true shares follow a beta distribution with the concentration c. Its
    mean m is that of all lemmas, or lies on a line through the predictions `toward`.
    By lemma, the result has the posterior's `mean`, (n p + c m) / (n + c), and its
    `concentration`, n + c. A lemma may have no ratings.
    """
    p = umid.fillna(0).to_numpy()
    n = ratings.to_numpy()
    # Past a few dozen ratings, a lemma says no more about the others.
    weights = n / (n + _USUAL_CONCENTRATION)
    prior_mean = np.full(len(p), np.average(p, weights=weights))
    if toward is not None:
        prior_mean = _calibrated(_predictions(toward, umid.index), p, weights)
    prior_mean = prior_mean.clip(0.01, 0.99)

    # A few lemmas say little about c, so it has a wide log-normal prior of its own.
    a = np.outer(_CONCENTRATIONS, prior_mean)
    b = np.outer(_CONCENTRATIONS, 1 - prior_mean)
    log_likelihood = (betaln(a + n * p, b + n * (1 - p)) - betaln(a, b)).sum(axis=1)
    log_prior = -(np.log(_CONCENTRATIONS / _USUAL_CONCENTRATION) ** 2) / 2
    concentration = _CONCENTRATIONS[np.argmax(log_likelihood + log_prior)]

    mean = (n * p + concentration * prior_mean) / (n + concentration)
    return pd.DataFrame({"mean": mean, "concentration": n + concentration}, umid.index)


def _calibrated(predicted: Array, p: Array, weights: Array) -> Array:
    """The fitted values of a Bayesian regression of the shares on the predictions."""
    mean_p = np.average(p, weights=weights)
    mean_predicted = np.average(predicted, weights=weights)
    x = predicted - mean_predicted
    y = p - mean_p
    precision = weights * _USUAL_CONCENTRATION / max(mean_p * (1 - mean_p), 0.05)
    covariation = precision @ (x * y) + _SLOPE_PRECISION
    slope = covariation / (precision @ x**2 + _SLOPE_PRECISION)
    # For the level, the predictions count as one more lemma.
    level = mean_p + (mean_predicted - mean_p) / (weights.sum() + 1)
    return np.asarray(level + max(slope, 0) * x)


def _predictions(source: Source, lemmas: pd.Index) -> Array:
    """Each lemma's predicted Umid."""
    table = read_predictions(source)
    if "gold" in table:
        is_umid = table["gold"].str.lower().str.startswith("umid")
        if not is_umid.any():
            raise ClusterabilityError(
                f"The predictions are of {listing(table['gold'].unique())}, "
                "not of Umid."
            )
        table = table[is_umid]
    repeated = table["lemma"][table["lemma"].duplicated()].unique()
    if len(repeated):
        raise ClusterabilityError(
            f"The table of predictions has several for {listing(repeated)}. Keep one."
        )
    names = lemmas.map(rename_lemmas(lemmas, table["lemma"]))
    predicted = table.set_index("lemma")["predicted"].reindex(names)
    missing = lemmas[predicted.isna()]
    if len(missing) == len(lemmas):
        raise ClusterabilityError(
            f"The table of predictions has none for {listing(lemmas, 5)}."
        )
    if not predicted.dropna().between(-0.5, 1.5).all():
        raise ClusterabilityError(
            "The predictions lie far outside 0 to 1, so they are not of Umid."
        )
    if len(missing):
        warn(f"No prediction for {listing(missing)}. The others' mean stands in.")
    return predicted.fillna(predicted.mean()).to_numpy()
