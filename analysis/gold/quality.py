"""How good is a gold standard?"""

from collections.abc import Mapping
from math import nan

import pandas as pd

from clusterability.analysis.alignment import MIN_LEMMAS, align
from clusterability.analysis.correlations.ranks import spearman
from clusterability.data.readers.gold import gold_directions


def gold_quality(
    measurements: pd.DataFrame,
    gold: pd.DataFrame,
    *,
    reliabilities: pd.DataFrame | None = None,
    directions: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """One row per gold standard that can be analysed.

    `lemmas` have a value and `matched` of them are measured; `direction` is the end that means
    partitionable. `annotators`, `reliability` and `ceiling` come from `reliabilities` (see `reliability`).
    `rho_k[SET]` is Spearman's rho with each set's k, and `rho[NAME]` with each other gold standard.
    """
    aligned, signs = align(measurements, gold), gold_directions(gold, directions)
    others = {f"rho_k[{name}]": k for name, k in aligned.k.items()} | {
        f"rho[{n}]": v for n, v in aligned.gold.items()
    }
    rows = [
        {
            "gold": name,
            "direction": "high" if signs[name] > 0 else "low",
            "lemmas": gold[name].count(),
            "matched": values.count(),
            **{
                label: nan if label == f"rho[{name}]" else _rho(values, other)
                for label, other in others.items()
            },
        }
        for name, values in aligned.gold.items()
    ]
    table = pd.DataFrame(rows)
    known = (pd.DataFrame(columns=["gold"]) if reliabilities is None else reliabilities).set_index("gold")
    extra = known.reindex(index=table["gold"], columns=["annotators", "reliability", "ceiling"]).astype(float)
    return pd.concat([table.iloc[:, :4], extra.reset_index(drop=True), table.iloc[:, 4:]], axis=1)


def _rho(first: pd.Series, second: pd.Series) -> float:
    both = pd.concat([first, second], axis=1).dropna().to_numpy()
    return float(spearman(*both.T)) if len(both) >= MIN_LEMMAS else nan
