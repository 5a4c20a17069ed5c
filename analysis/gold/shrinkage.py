"""Umid from few ratings, drawn toward what the other lemmas or a prediction suggest."""

import numpy as np
import pandas as pd

from clusterability.data.errors import ClusterabilityError, listing, warn
from clusterability.data.lemmas import rename_lemmas
from clusterability.data.tables.frames import require_columns

# What the prior is worth, in ratings. A few lemmas say little about it, so it has a wide prior of its own.
_STRENGTHS = np.geomspace(0.5, 200, 120)
_USUAL_STRENGTH = 8
_SLOPE_SD = 0.5


def shrunk(
    share: pd.Series, n: pd.Series, toward: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Empirical Bayes for shares by lemma, each from `n` independent ratings; a lemma may have none.

    The lemmas' true shares follow a beta distribution about their mean or, with a table of predictions,
    about a line through those. Returns each lemma's posterior `mean`, and its `weight` in ratings.
    """
    from scipy.special import betaln

    p, size = share.fillna(0).to_numpy(), n.to_numpy()
    # Past a few dozen ratings, a lemma says no more about the others.
    weights = size / (size + _USUAL_STRENGTH)
    centre = np.full(len(p), np.average(p, weights=weights))
    if toward is not None:
        predicted = _predictions(toward, share.index)
        # The predictions count as one more lemma for the level, and their slope is 1 until shown otherwise.
        level = np.average(predicted, weights=weights)
        x, y = predicted - level, p - centre
        precision = weights * _USUAL_STRENGTH / max(centre[0] * (1 - centre[0]), 0.05)
        slope = (precision @ (x * y) + _SLOPE_SD**-2) / (
            precision @ x**2 + _SLOPE_SD**-2
        )
        centre += (level - centre) / (weights.sum() + 1) + max(slope, 0) * x
    centre = centre.clip(0.01, 0.99)
    a, b = np.outer(_STRENGTHS, centre), np.outer(_STRENGTHS, 1 - centre)
    likelihood = (betaln(a + size * p, b + size * (1 - p)) - betaln(a, b)).sum(axis=1)
    strength = _STRENGTHS[
        np.argmax(likelihood - np.log(_STRENGTHS / _USUAL_STRENGTH) ** 2 / 2)
    ]
    weight = size + strength
    return pd.DataFrame(
        {"mean": (size * p + strength * centre) / weight, "weight": weight}, share.index
    )


def _predictions(table: pd.DataFrame, lemmas: pd.Index) -> np.ndarray:
    table = require_columns(table, ["lemma"], "The table of predictions", "predicted")
    if "gold" in table:
        of_umid = table["gold"].astype(str).str.lower().str.startswith("umid")
        if not of_umid.any():
            raise ClusterabilityError(
                f"The predictions are of {listing(table['gold'].unique())}, not of Umid."
            )
        table = table[of_umid]
    if table["lemma"].duplicated().any():
        twice = table["lemma"][table["lemma"].duplicated()].unique()
        raise ClusterabilityError(
            f"The table of predictions has several for {listing(twice)}. Keep one."
        )
    names = rename_lemmas(lemmas, table["lemma"])
    predicted = (
        table.set_index("lemma")["predicted"]
        .astype(float)
        .reindex([names.get(each) for each in lemmas])
    )
    if predicted.isna().all():
        raise ClusterabilityError(
            f"The table of predictions has none for {listing(lemmas, 5)}."
        )
    if not -0.5 <= predicted.min() <= predicted.max() <= 1.5:
        raise ClusterabilityError(
            "The predictions lie far outside 0 to 1, so they are not of Umid."
        )
    if predicted.isna().any():
        warn(
            f"No prediction for {listing(lemmas[predicted.isna()])}: the others' mean stands in for it."
        )
    return predicted.fillna(predicted.mean()).to_numpy()
