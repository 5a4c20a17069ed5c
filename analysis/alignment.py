"""Measurements and gold standards, lined up by lemma."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterability.data.errors import ClusterabilityError, count, listing, note, warn
from clusterability.data.io.cells import header_key
from clusterability.data.io.frames import require_columns
from clusterability.data.lemmas import match_lemmas, rename_lemmas
from clusterability.data.metrics import metric_order

MIN_LEMMAS = 5
KEYS = ["gold", "substitute_set", "metric"]


@dataclass(frozen=True)
class Aligned:
    """All frames are indexed by lemma, in order, in the measurements' spelling."""

    measures: dict[tuple[str, str], pd.DataFrame]  # (set, metric): clust, poly and n where clust is defined
    gold: pd.DataFrame
    usages: pd.Series
    k: pd.DataFrame  # each set's number of components, k = 1 included

    def trials(self) -> Iterator[tuple[tuple[str, str, str], pd.DataFrame]]:
        """Each gold standard with each measure, on the lemmas that have both."""
        for name in self.gold:
            values = self.gold[name].dropna().rename("gold")
            for key, measure in self.measures.items():
                yield (name, *key), measure.join(values, how="inner")


def align_measurements(measurements: pd.DataFrame) -> Aligned:
    """The rows at each lemma's own k, with no gold standard yet."""
    keys = ["lemma", "substitute_set", "metric"]
    table = require_columns(measurements, keys, "The measurements table", "k", "value", "selected", "n")
    numeric = table[["k", "value", "n"]].select_dtypes("number").shape[1] == 3
    if not numeric or not table["selected"].isin([True, False]).all() or np.isinf(table["value"]).any():
        raise ClusterabilityError(
            "Measurements need finite numbers in k, value and n, and booleans in selected."
        )
    table = table[table["selected"].astype(bool)]
    if table.empty:
        raise ClusterabilityError(
            "No measurement has selected = True, and the analysis uses only those rows."
        )
    sets = sorted(table["substitute_set"].unique(), key=lambda name: ("+" in name, name))
    known: set[str] = set()
    measures, usages, ks = {}, [], {}
    for name in sets:
        rows = table[table["substitute_set"] == name]
        spelling = rename_lemmas(rows["lemma"].unique(), sorted(known))
        rows = rows.assign(lemma=[spelling.get(lemma, lemma) for lemma in rows["lemma"]])
        if (twice := rows.duplicated(keys)).any():
            raise ClusterabilityError(
                f"{' '.join(rows.loc[twice, keys].iloc[0])} has two selected rows. Keep one."
            )
        known.update(rows["lemma"])
        rows = rows.set_index("lemma").sort_index().rename(columns={"value": "clust", "k": "poly"})
        usages.append(rows["n"])
        if "+" not in name and len(k := rows.loc[rows["metric"] != "ncs", "poly"]):
            ks[name] = k.groupby(level=0).first()
        for metric in sorted(rows["metric"].unique(), key=metric_order):
            measures[name, metric] = (
                rows.loc[rows["metric"] == metric, ["clust", "poly", "n"]].dropna().astype(float)
            )
    sizes = pd.concat(usages).groupby(level=0).max()
    return Aligned(measures, pd.DataFrame(index=sizes.index), sizes, pd.DataFrame(ks, sizes.index))


def by_lemma(table: pd.DataFrame, name: str, lemmas: pd.Index) -> tuple[pd.Series, list[str]]:
    """One column of a per-lemma table under the measurements' spellings, and the lemmas that found none."""
    values = table.set_index("lemma")[name].dropna()
    spelling = rename_lemmas(values.index, lemmas)
    matched = values[values.index.isin(list(spelling))].rename(spelling)
    if matched.index.has_duplicates:
        raise ClusterabilityError(
            f"{name}: {matched.index[matched.index.duplicated()][0]} is listed twice. Keep one."
        )
    lost = match_lemmas(sorted(set(values.index) - set(spelling)), lemmas)
    return matched.reindex(lemmas), [
        f"{n} (could be {' or '.join(could)})" if could else n for n, could in lost.items()
    ]


def align(measurements: pd.DataFrame, gold: pd.DataFrame) -> Aligned:
    aligned = align_measurements(measurements)
    usages = aligned.usages
    sources = getattr(gold, "attrs", {}).get("sources", {})
    gold = require_columns(gold, ["lemma"], "The gold table")
    columns, unusable = {}, []
    for name in gold.columns.drop("lemma"):
        if not pd.api.types.is_numeric_dtype(gold[name]) or np.isinf(gold[name]).any():
            raise ClusterabilityError(f"The gold standard '{name}' must hold finite numbers, not text.")
        values, lost = by_lemma(gold, name, usages.index)
        found = int(values.count())
        label = f"{name} ({sources[header_key(name)]})" if header_key(name) in sources else name
        report = f"{name}: {found} of {count(found + len(lost), 'lemma')} matched"
        if lost and found:
            warn(f"{report}. Not matched: {listing(lost, 50)}.")
        elif found:
            note(f"{report}.")
        if lost and not found:
            unusable.append(
                f"{label}: no lemma is shared with the measurements. It has {listing(lost, 3)}; "
                f"they have {listing(usages.index, 3)}."
            )
        elif found < MIN_LEMMAS:
            unusable.append(f"{label}: too few lemmas to analyse ({found}); it takes at least {MIN_LEMMAS}.")
        elif values.nunique() == 1:
            unusable.append(
                f"{label}: is constant ({values.max():g} for every lemma), so it cannot be analysed."
            )
        else:
            columns[name] = values.astype(float)
    if not columns:
        raise ClusterabilityError("\n".join(unusable) or "The gold table has no column besides 'lemma'.")
    for problem in unusable:
        warn(f"{problem} It is left out.")
    return replace(aligned, gold=pd.DataFrame(columns))
