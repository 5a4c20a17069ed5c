"""Does one measure go with a gold standard more closely than another?"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from clusterability.analysis.frame import MIN_LEMMAS, align_datasets, stack
from clusterability.data.errors import ClusterabilityError, require_known, warn
from clusterability.data.readers.gold import gold_directions

from .correlation import Datasets, Signs
from .ranks import Array, bootstrap, spearman

_COLUMNS = [
    *["gold", "first", "second", "n", "rho_first", "rho_second"],
    *["difference", "conf_low", "conf_high", "p_value", "controls", "note"],
]


def compare(
    measurements: pd.DataFrame,
    gold: pd.DataFrame,
    first: str,
    second: str,
    *,
    control: bool = False,
    directions: Mapping[str, str] | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """The lead of one measure over another, such as "SEP_LEXSUB" over "VR_LEXSUB", for each gold standard.

    Returns `rho_first` and `rho_second` on the `n` lemmas that have both measures, each signed so that the
    expected direction is positive, and their `difference`. Its 95% interval (`conf_low`, `conf_high`) and
    two-sided `p_value` come from resampling those lemmas for both measures at once. With `control`, each rho
    controls for its measure's k, and `controls` is 1. `note` explains a gap.

    >>> from clusterability import data
    >>> table = data.read_measurements(data.PACKAGE / "stored/measurements.csv")
    >>> lead = compare(table, data.read_gold(data.PACKAGE / "gold/usim.csv"), "SEP_LEXSUB", "VR_LEXSUB")
    >>> lead[["gold", "n", "difference"]].round(2).values.tolist()[0]
    ['Umid', 40, 0.03]
    """
    signs = gold_directions(gold, directions)
    return leads(
        align_datasets(measurements, gold),
        signs,
        (first, second),
        seed,
        control=control,
    )


def leads(
    datasets: Datasets,
    signs: Signs,
    names: tuple[str, str],
    seed: int,
    *,
    control: bool = False,
) -> pd.DataFrame:
    """`compare`, for data that are aligned already."""
    known = dict.fromkeys(
        name for aligned in datasets.values() for name in aligned.measure_names()
    )
    first, second = (
        require_known(name.replace("+", "_"), known, "measure") for name in names
    )
    if first == second:
        raise ClusterabilityError(
            f"{first} is compared with itself. Name two measures."
        )
    tables = {}
    for dataset, aligned in datasets.items():
        measures = aligned.measure_names()
        if first not in measures or second not in measures:
            warn(
                f"The data set {dataset} lacks {first} or {second}, so it is left out."
            )
            continue
        keys = measures[first], measures[second]
        signed = [
            aligned.measures[key]["clust"] * aligned.directions[key[1]] for key in keys
        ]
        ks = [aligned.measures[key]["poly"] for key in keys] if control else []
        rows = []
        for name in aligned.gold.columns:
            shared = pd.concat(
                [aligned.gold[name] * signs[name], *signed, *ks], axis=1
            ).dropna()
            names_of_row = {
                "gold": name,
                "first": first,
                "second": second,
                "controls": int(control),
            }
            rows.append(names_of_row | paired_test(*shared.to_numpy().T, seed=seed))
        tables[dataset] = pd.DataFrame(rows, columns=_COLUMNS)
    if not tables:
        raise ClusterabilityError(f"No data set has both {first} and {second}.")
    return stack(tables)


def _rhos(gold: Array, first: Array, second: Array, *ks: Array) -> tuple[Array, Array]:
    return spearman(first, gold, *ks[:1]), spearman(second, gold, *ks[1:])


def _lead(*columns: Array) -> Array:
    # Rounded, so that two measures that rank the lemmas alike differ by exactly 0.
    return np.asarray(np.subtract(*_rhos(*columns)).round(12))


def paired_test(*columns: Array, seed: int) -> dict[str, Any]:
    """`columns` are the gold standard, the two measures and, to control for them, their two k."""
    n = len(columns[0])
    if n < MIN_LEMMAS:
        return {"n": n, "note": f"fewer than {MIN_LEMMAS} lemmas have both measures"}
    difference = float(_lead(*columns))
    if np.isnan(difference):
        return {"n": n, "note": "a variable is constant"}
    resampled = bootstrap(*columns, seed=seed, statistic=_lead)
    low, high = np.quantile(resampled, [0.025, 0.975])
    # The level at which the interval would just reach 0.
    tail = min((resampled <= 0).sum(), (resampled >= 0).sum())
    first, second = map(float, _rhos(*columns))
    return {
        "n": n,
        "rho_first": first,
        "rho_second": second,
        "difference": difference,
        "conf_low": low,
        "conf_high": high,
        "p_value": min(1.0, 2 * (tail + 1) / (len(resampled) + 1)),
        "note": "",
    }
