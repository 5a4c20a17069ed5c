"""One correlation from several samples: a random-effects mean of Fisher's z."""

from collections.abc import Sequence
from math import nan

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from clusterability.analysis.frame import KEYS
from clusterability.data.errors import ClusterabilityError, count, listing, warn
from clusterability.data.tables.frames import require_columns

from .correlation import holm, holm_by_gold
from .ranks import Array

_COLUMNS = [
    "samples",
    "n",
    "rho",
    "conf_low",
    "conf_high",
    "p_value",
    "p_holm",
    "tau2",
    "i2",
]


def pool(
    correlations: pd.DataFrame, *, by: Sequence[str] | None = None
) -> pd.DataFrame:
    """Pool rows with `rho` and `n` that rest on different lemmas: other data sets, or other bands of k.

    Rows are pooled within each combination of the columns `by`. The default is whichever of `gold`,
    `substitute_set` and `metric` the table has, but without the set if no data set has a metric in two.

    Fisher's z gets the variance 1 / (n - 3 - `controls`) and DerSimonian and Laird's `tau2`. Returns the
    number of `samples`, their total `n`, the mean `rho`, its 95% interval `conf_low` to `conf_high` (Hartung
    and Knapp's, or the normal one where that is wider), the `p_value` that goes with it, `p_holm` over one
    gold standard's rows of several samples, `tau2` on the scale of z, and `i2`: the share of the variation,
    from 0 to 1, that sampling does not explain. `expected` and `opposite` are as in `correlate`, if the
    table has them.

    >>> found = pool(pd.DataFrame({"rho": [0.28, 0.3, 0.31, 0.32], "n": [40, 26, 46, 40]}))
    >>> found[["rho", "conf_low", "conf_high", "tau2"]].round(2).values.tolist()
    [[0.3, 0.15, 0.45, 0.0]]
    """
    keys = [by] if isinstance(by, str) else by
    table = require_columns(
        correlations, [], "The correlations table", "rho", "n", *(keys or [])
    )
    if (
        table[["rho", "n"]].select_dtypes("number").shape[1] < 2
        or (table["rho"].abs() > 1).any()
    ):
        raise ClusterabilityError(
            "To be pooled, `rho` and `n` must be numbers, and `rho` from -1 to 1."
        )
    keys = pooling_keys(table) if keys is None else list(keys)
    controls = table["controls"].fillna(0) if "controls" in table else 0
    table = table.assign(precision=table["n"] - 3 - controls)
    usable = table["rho"].notna() & (table["precision"] > 0) & np.isfinite(table["n"])
    if not usable.any():
        raise ClusterabilityError(
            "No row can be pooled: each needs a `rho`, and an `n` of at least 4."
        )
    if not usable.all():
        warn(
            f"Pooling leaves out {count(int((~usable).sum()), 'row')} with no rho or too few lemmas."
        )
    table = table[usable]
    if (table["rho"].abs() == 1).any():
        warn(
            "A rho of 1 in size has no Fisher's z, so it is taken halfway to the next possible rho."
        )
    groups = (
        [rows for _, rows in table.groupby(keys, sort=False, dropna=False)]
        if keys
        else [table]
    )
    pooled = pd.DataFrame([_pooled_row(rows, keys) for rows in groups])
    tested = pooled[pooled["samples"] > 1]
    pooled["p_holm"] = (
        holm_by_gold(tested, "p_value") if "gold" in keys else holm(tested["p_value"])
    )
    if tested.empty:
        warn(
            f"Nothing was pooled: no two rows have the same {listing(keys) or 'keys'}. A study's `rename` "
            "gives the gold standards or sets of its data sets one name."
        )
    return pooled[
        [*keys, *_COLUMNS, *pooled.columns.intersection(["expected", "opposite"])]
    ]


def pooling_keys(table: pd.DataFrame) -> list[str]:
    """Each language may name its one set as it likes; two sets of one data set are never pooled."""
    keys = [key for key in KEYS if key in table]
    if "dataset" in table and "substitute_set" in keys:
        others = [key for key in keys if key != "substitute_set"]
        if table.groupby(["dataset", *others])["substitute_set"].nunique().max() == 1:
            return others
    return keys


def _pooled_row(rows: pd.DataFrame, keys: list[str]) -> dict[str, object]:
    row: dict[str, object] = {key: rows[key].iloc[0] for key in keys}
    place = " ".join(map(str, row.values())) or "the table"
    if "band" in rows and _overlap(rows):
        raise ClusterabilityError(
            f"Some rows of {place} rest on the same lemmas, and would count twice. Pool one set, one "
            "metric and one kind of correlation at a time."
        )
    rho, n = rows["rho"].to_numpy(float), rows["n"].to_numpy(float)
    rho = np.where(abs(rho) == 1, rho * (1 - 6 / (n * (n**2 - 1))), rho)
    mean = random_effects(np.arctanh(rho), 1 / rows["precision"].to_numpy(float))
    row |= {"samples": len(rows), "n": int(n.sum()), **mean}
    if "expected" in rows:
        if rows["expected"].nunique() > 1:
            raise ClusterabilityError(
                f"The rows of {place} expect opposite signs. Give them one direction."
            )
        expected = int(rows["expected"].iloc[0])
        row |= {"expected": expected, "opposite": mean["rho"] * expected < -1e-12}
    return row


def _overlap(rows: pd.DataFrame) -> bool:
    """Whether a data set has one band twice, or all its lemmas beside a band."""
    samples = rows.reindex(columns=["dataset", "band"])
    beside_others = samples["dataset"].duplicated(keep=False)
    return bool(
        samples.duplicated().any() or (beside_others & (samples["band"] == "all")).any()
    )


def random_effects(z: Array, variance: Array) -> dict[str, float]:
    """The mean of Fisher's z and its interval, both as correlations, with the spread between the samples."""
    df, weights = len(z) - 1, 1 / variance
    tau2 = i2 = nan
    # statsmodels' combine_effects lets tau2 be negative, and then gives a wrong mean.
    if df:
        q = weights @ (z - np.average(z, weights=weights)) ** 2
        excess = max(q - df, 0)
        tau2 = excess / (weights.sum() - (weights**2).sum() / weights.sum())
        i2 = excess / max(q, df)
        weights = 1 / (variance + tau2)
    mean, error = np.average(z, weights=weights), np.sqrt(1 / weights.sum())
    reach, p_value = ndtri(0.975) * error, 2 * ndtr(-abs(mean) / error)
    # The normal interval is too narrow for few samples, and Hartung and Knapp's if they happen to agree.
    if np.ptp(z):
        error = np.sqrt(np.average((z - mean) ** 2, weights=weights) / df)
        reach = max(reach, stdtrit(df, 0.975) * error)
        p_value = max(p_value, 2 * stdtr(df, -abs(mean) / error))
    rho, low, high = np.tanh([mean, mean - reach, mean + reach])
    return {
        "rho": rho,
        "conf_low": low,
        "conf_high": high,
        "p_value": p_value,
        "tau2": tau2,
        "i2": i2,
    }
