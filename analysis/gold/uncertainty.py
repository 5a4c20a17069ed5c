"""How far a lemma's gold values would move with other usages by the same team."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from clusterability.analysis.correlations.ranks import Array
from clusterability.data.judgments.layouts import PAIRS

from .panel import Panel, ratio

MAX_GROUPS = 100  # more usages or items than this are left out in groups


def standard_errors(panel: Panel, kinds: list[str], task: str) -> pd.DataFrame:
    """By lemma: `KIND_se` for each kind, and its `ratings`, `items` and `usages`."""
    usage_columns = ["first", "second"] if task == PAIRS else ["first"]
    sides = panel.rows.melt("lemma", usage_columns, value_name="usage")
    counts = panel.rows.groupby("lemma")["item"].agg(ratings="size", items="nunique")
    counts["usages"] = sides.groupby("lemma")["usage"].nunique()
    variance = jackknife_variance(panel, kinds, usage_columns)
    if task == PAIRS:
        # A pair leaves with either of its usages, so its own noise has counted twice.
        pair_variance = jackknife_variance(panel, kinds, ["item"])
        variance = np.maximum(variance - pair_variance, pair_variance)
        disjoint_pairs = (counts["usages"] == 2 * counts["items"]).to_numpy()
        variance[disjoint_pairs] = pair_variance[disjoint_pairs]
    errors = pd.DataFrame(np.sqrt(variance), panel.lemmas, kinds)
    return errors.add_suffix("_se").join(counts)


def jackknife_variance(panel: Panel, kinds: list[str], columns: list[str]) -> Array:
    """(g - 1) / g sum_j (t_j - t)^2, for each lemma and kind of gold standard t.

    The ids in `columns` are dealt into g groups. t_j leaves out every judgment that
    has an id of group j.
    """
    ids, _ = pd.factorize(pd.concat(panel.rows[name] for name in columns), sort=True)
    by_lemma = pd.Series(ids).groupby(np.tile(panel.lemma, len(columns)))
    position = by_lemma.rank(method="dense").to_numpy(dtype=int) - 1
    groups = (position % MAX_GROUPS).reshape(len(columns), -1)
    n_groups = by_lemma.nunique().to_numpy().clip(max=MAX_GROUPS)

    estimate = panel.gold(kinds, panel.everything)
    squares = np.zeros_like(estimate)
    for group in range(n_groups.max()):
        kept = (groups != group).all(axis=0)
        squares += (panel.gold(kinds, kept) - estimate) ** 2
    return np.asarray(squares * ratio(n_groups - 1, n_groups)[:, None])


def with_umid_interval(table: pd.DataFrame, task: str) -> pd.DataFrame:
    """Add Wilson's 95% interval to a table of Umid and its `standard_errors`.

    As in Korn and Graubard's intervals for surveys, n = p (1 - p) / se^2 is the number
    of independent ratings that would be as precise, and Student's t replaces z:

        (n p + t^2 / 2 +- t sqrt(n p (1 - p) + t^2 / 4)) / (n + t^2)

    No standard error shows a rare sense that the sample lacks. So the interval also
    allows for one that U usages would miss once in 20 times, whatever its ratings. It
    would touch 1 - 0.05^(1/U) of the usages (the rule of three), or 1 - 0.05^(2/U) of
    the pairs.
    """
    p = table["Umid"]
    ratings = table["ratings"]
    efficiency = (p * (1 - p) / table["Umid_se"] ** 2 / ratings).clip(upper=1)
    # A share of 0 or 1 shows no spread, so it takes the median lemma's efficiency.
    typical_n = np.fmin(table["items"], ratings * efficiency.dropna().median())
    n = (ratings * efficiency).fillna(typical_n).clip(lower=1)
    # Its error is then that of half a rating going the other way.
    inner_p = p.mask(p.isin([0, 1]), 0.5 / (n + 1))

    t = stdtrit((table["usages"] - 1).clip(lower=1), 0.975)
    centre = (n * p + t**2 / 2) / (n + t**2)
    half_width = t * np.sqrt(n * p * (1 - p) + t**2 / 4) / (n + t**2)
    unseen = 1 - 0.05 ** ((2 if task == PAIRS else 1) / table["usages"])
    low = np.minimum(centre - half_width, p - unseen * p)
    high = np.maximum(centre + half_width, p + unseen * (1 - p))
    return table.assign(
        Umid_se=np.sqrt(inner_p * (1 - inner_p) / n),
        Umid_low=np.maximum(low, 0),
        Umid_high=np.minimum(high, 1),
        # p (1 - p) is biased low by one variance, which makes n one too few.
        effective_ratings=(n + 1).clip(upper=ratings),
    )
