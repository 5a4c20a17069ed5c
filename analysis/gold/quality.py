"""How good is a gold standard?"""

from collections.abc import Mapping
from math import nan

import pandas as pd

from clusterability.analysis.correlations.ranks import spearman
from clusterability.analysis.frame import (
    MIN_LEMMAS,
    ModelFrame,
    as_model_frame,
    cluster_counts,
)
from clusterability.data.metrics import DIRECTIONS

_RELIABILITY = ["annotators", "reliability", "ceiling"]


def gold_quality(
    measurements: pd.DataFrame | ModelFrame,
    gold: pd.DataFrame | None = None,
    *,
    reliabilities: pd.DataFrame | None = None,
    directions: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Describe each gold standard that can be analysed.

    Parameters
    ----------
    measurements, gold, directions
        As in `correlate`.
    reliabilities : pandas.DataFrame, optional
        From `reliability`.

    Returns
    -------
    pandas.DataFrame
        A row per `gold`, with these columns:

        - `direction`: the end that means partitionable;
        - `lemmas`, `matched`: how many have a value, and how many of them are measured;
        - `annotators`, `reliability`, `ceiling`: from `reliabilities`;
        - `rho_k[SET]`: Spearman's rho with each set's k;
        - `rho[NAME]`: the same with each other gold standard.

    Examples
    --------
    >>> from clusterability import data
    >>> table = data.read_measurements(data.PACKAGE / "stored/measurements.csv")
    >>> quality = gold_quality(table, data.read_gold(data.PACKAGE / "gold/usim.csv"))
    >>> quality[["gold", "direction", "lemmas", "matched"]]
       gold direction  lemmas  matched
    0  Umid       low      40       40
    1  Uiaa      high      40       40
    """
    frame = as_model_frame(measurements, gold, directions=directions)
    counts = cluster_counts(frame)
    rows = []
    for dataset in frame.measures:
        standards = frame.gold.loc[[dataset], frame.golds(dataset)]
        ks = counts.loc[[dataset]].dropna(axis="columns", how="all")
        for name, values in standards.items():
            row = {
                "dataset": dataset,
                "gold": name,
                "direction": DIRECTIONS[frame.direction(str(name))],
                "lemmas": frame.listed[dataset, str(name)],
                "matched": values.count(),
                **dict.fromkeys(_RELIABILITY, nan),
            }
            for substitute_set, k in ks.items():
                row[f"rho_k[{substitute_set}]"] = _rho(values, k)
            for other, others in standards.items():
                row[f"rho[{other}]"] = nan if other == name else _rho(values, others)
            rows.append(row)

    table = frame.as_result(pd.DataFrame(rows))
    if reliabilities is not None:
        keys = [
            key for key in ("dataset", "gold") if key in table and key in reliabilities
        ]
        known = table[keys].merge(reliabilities, how="left", on=keys, validate="m:1")
        table[_RELIABILITY] = known.reindex(columns=_RELIABILITY).astype(float)
    return table


def _rho(first: pd.Series, second: pd.Series) -> float:
    both = pd.concat([first, second], axis=1).dropna().to_numpy()
    return float(spearman(*both.T)) if len(both) >= MIN_LEMMAS else nan
