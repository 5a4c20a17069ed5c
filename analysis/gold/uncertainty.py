"""How far a lemma's gold values would move with other usages, judged by the same annotators."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from clusterability.analysis.correlations.ranks import Array
from clusterability.data.judgments.layouts import PAIRS
from clusterability.data.judgments.reader import Judgments

from .panel import Panel, panels, ratio

GROUPS = 100  # a lemma with more usages or items than this leaves them out in groups


def estimates(judgments: Judgments, kinds: Sequence[str]) -> pd.DataFrame:
    """By lemma: its `ratings`, `items` and `usages`, and each kind with its standard error, `KIND_se`.

    Umid also gets `effective`, the number of independent ratings that would be as precise, and
    Wilson's 95% interval with Student's t, `Umid_low` to `Umid_high`.
    """
    from scipy.special import stdtrit

    table = pd.concat(
        _estimates(panel, kinds, judgments.kind == PAIRS) for panel in panels(judgments)
    )
    if "Umid" not in kinds:
        return table
    p, ratings = table["Umid"], table["ratings"]
    worth = (p * (1 - p) / table["Umid_se"] ** 2 / ratings).clip(upper=1)
    # A share of 0 or 1 shows no spread, so its ratings count as other lemmas' do, and half of one dissents.
    usual = np.fmin(table["items"], ratings * worth.dropna().median())
    n = (ratings * worth).fillna(pd.Series(usual, table.index)).clip(lower=1)
    inside = p.mask(p.isin([0, 1]), 0.5 / (n + 1))
    t = stdtrit((table["usages"] - 1).clip(lower=1), 0.975)
    centre = (n * p + t**2 / 2) / (n + t**2)
    reach = t * np.sqrt(n * p * (1 - p) + t**2 / 4) / (n + t**2)
    return table.assign(
        # On average p(1 - p) falls short of its true value by one variance, so n is one too few.
        effective=(n + 1).clip(upper=ratings),
        Umid_se=np.sqrt(inside * (1 - inside) / n),
        Umid_low=(centre - reach).mask(p == 0, 0),
        Umid_high=(centre + reach).mask(p == 1, 1),
    )


def _estimates(panel: Panel, kinds: Sequence[str], paired: bool) -> pd.DataFrame:
    whole = panel.gold(kinds, panel.everything)

    def jackknife(*columns: str) -> Array:
        """The variance from leaving out each id of these columns in turn, with all its judgments."""
        ids = pd.factorize(
            pd.concat([panel.rows[name] for name in columns]), sort=True
        )[0]
        lemma = np.tile(panel.lemma, len(columns))
        place = (
            pd.Series(ids).groupby(lemma).rank(method="dense").to_numpy(dtype=int) - 1
        )
        groups = (place % GROUPS).reshape(len(columns), -1)
        squares = np.zeros_like(whole)
        for group in range(groups.max() + 1):
            squares += (panel.gold(kinds, (groups != group).all(axis=0)) - whole) ** 2
        size = pd.Series(groups.ravel()).groupby(lemma).max().to_numpy() + 1
        return np.asarray(squares * ratio(size - 1, size)[:, None])

    by_lemma = panel.rows.groupby("lemma")["item"]
    sides = panel.rows.melt(
        "lemma", ["first", "second"] if paired else ["first"], value_name="usage"
    )
    items, usages = by_lemma.nunique(), sides.groupby("lemma")["usage"].nunique()
    if paired:
        # A pair leaves with either of its usages, so leaving out usages counts the pairs' own noise twice.
        of_pairs = jackknife("item")
        of_usages = np.maximum(jackknife("first", "second") - of_pairs, of_pairs)
        separate = (usages == 2 * items)[panel.lemmas].to_numpy()
        variance = np.where(separate[:, None], of_pairs, of_usages)
    else:
        variance = jackknife("first")
    table = pd.DataFrame(
        np.hstack([whole, np.sqrt(variance)]),
        panel.lemmas,
        [*kinds, *(f"{kind}_se" for kind in kinds)],
    )
    return table.assign(ratings=by_lemma.size(), items=items, usages=usages)
