"""How good is a gold standard?"""

from collections.abc import Mapping
from math import nan

import pandas as pd

from clusterability.analysis.correlations.ranks import spearman
from clusterability.analysis.frame import MIN_LEMMAS, Aligned, align_datasets, stack
from clusterability.data.readers.gold import gold_directions

_RELIABLE = ["annotators", "reliability", "ceiling"]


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
    datasets, signs = (
        align_datasets(measurements, gold),
        gold_directions(gold, directions),
    )
    return quality_of(datasets, gold, signs, reliabilities)


def quality_of(
    datasets: Mapping[str, Aligned],
    gold: pd.DataFrame,
    signs: Mapping[str, int],
    reliabilities: pd.DataFrame | None,
) -> pd.DataFrame:
    """`gold_quality`, for data that are aligned already."""
    tables = {}
    for dataset, aligned in datasets.items():
        given = gold[gold["dataset"] == dataset] if dataset else gold
        others = {f"rho_k[{name}]": k for name, k in aligned.k.items()}
        others |= {f"rho[{name}]": values for name, values in aligned.gold.items()}
        rows = []
        for name in aligned.gold.columns:
            values = aligned.gold[name]
            rhos = {label: _rho(values, other) for label, other in others.items()}
            rhos[f"rho[{name}]"] = nan
            end = "high" if signs[name] > 0 else "low"
            counts = {"lemmas": given[name].count(), "matched": values.count()}
            rows.append(
                {
                    "gold": name,
                    "direction": end,
                    **counts,
                    **dict.fromkeys(_RELIABLE, nan),
                    **rhos,
                }
            )
        tables[dataset] = pd.DataFrame(rows)
    table = stack(tables)
    if reliabilities is not None:
        keys = [
            key for key in ("dataset", "gold") if key in table and key in reliabilities
        ]
        known = table[keys].merge(reliabilities, how="left", on=keys, validate="m:1")
        table[_RELIABLE] = known.reindex(columns=_RELIABLE).astype(float)
    return table


def _rho(first: pd.Series, second: pd.Series) -> float:
    both = pd.concat([first, second], axis=1).dropna().to_numpy()
    return float(spearman(*both.T)) if len(both) >= MIN_LEMMAS else nan
