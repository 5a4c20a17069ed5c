"""Measurements and gold standards, lined up by lemma."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from clusterability.data.errors import (
    ClusterabilityError,
    count,
    listing,
    note,
    require_known,
    warn,
)
from clusterability.data.lemmas import match_lemmas, rename_lemmas
from clusterability.data.metrics import METRICS, metric_direction, metric_order
from clusterability.data.tables.cells import header_key
from clusterability.data.tables.frames import require_columns

MIN_LEMMAS = 5
KEYS = ["gold", "substitute_set", "metric"]

_VALUES = pd.Index(["clust", "poly", "n"])
_TRIAL = pd.Index([*_VALUES, "gold"])

Measure = tuple[str, str]  # a set and a metric


@dataclass(frozen=True)
class Aligned:
    """One data set. All frames are indexed by lemma, in order, in the measurements' spelling."""

    measures: dict[Measure, pd.DataFrame]  # clust, poly and n, where clust is defined
    gold: pd.DataFrame
    usages: pd.Series
    k: pd.DataFrame  # each set's own number of clusters, k = 1 included
    directions: dict[
        str, int
    ]  # by metric: +1 if high values mean clusterable, -1 if low ones do
    left_out: tuple[str, ...] = ()  # the gold standards that cannot be analysed

    @cached_property
    def trials(self) -> dict[tuple[str, str, str], pd.DataFrame]:
        """Each gold standard with each measure, on the lemmas that have both."""
        trials = {}
        for name, column in self.gold.items():
            judged = column.dropna()
            for key, measure in self.measures.items():
                places = judged.index.get_indexer(measure.index)
                both = places >= 0
                values = np.column_stack(
                    [measure.to_numpy()[both], judged.to_numpy()[places[both]]]
                )
                trials[str(name), *key] = pd.DataFrame(
                    values, measure.index[both], _TRIAL
                )
        return trials

    def measure_names(self) -> dict[str, Measure]:
        """Each measure under its name in formulas, such as SEP_LEXSUB."""
        return {
            f"{metric}_{name.replace('+', '_')}": (name, metric)
            for name, metric in self.measures
        }


def align_measurements(measurements: pd.DataFrame) -> Aligned:
    """The rows at each lemma's own k, with no gold standard yet."""
    keys = ["lemma", "substitute_set", "metric"]
    table = require_columns(
        measurements, keys, "The measurements table", "k", "value", "selected", "n"
    )
    numeric = table[["k", "value", "n"]].select_dtypes("number").shape[1] == 3
    if (
        not numeric
        or not table["selected"].isin([True, False]).all()
        or np.isinf(table["value"]).any()
    ):
        raise ClusterabilityError(
            "Measurements need finite numbers in k, value and n, and booleans in selected."
        )
    table = table.loc[
        table["selected"].astype(bool),
        table.columns.intersection([*keys, "k", "value", "n", "direction"]),
    ]
    if table.empty:
        raise ClusterabilityError(
            "No measurement has selected = True, and the analysis uses only those rows."
        )
    sets = sorted(
        table["substitute_set"].unique(), key=lambda name: ("+" in name, name)
    )
    known: set[str] = set()
    measures, usages, ks = {}, [], {}
    for name in sets:
        rows = table[table["substitute_set"] == name]
        spelling = rename_lemmas(rows["lemma"].unique(), sorted(known))
        rows = rows.assign(
            lemma=[spelling.get(lemma, lemma) for lemma in rows["lemma"].tolist()]
        )
        twice = rows[rows.duplicated(keys)]
        if len(twice):
            raise ClusterabilityError(
                f"{' '.join(twice[keys].iloc[0])} has two selected rows. Keep one."
            )
        known.update(rows["lemma"].tolist())
        rows = rows.set_index("lemma").sort_index()
        usages.append(rows["n"])
        k = _own_k(rows)
        if "+" not in name and len(k):
            ks[name] = k
        values, metrics = (
            rows[["value", "k", "n"]].to_numpy(float, na_value=np.nan),
            rows["metric"].to_numpy(),
        )
        defined = ~np.isnan(values).any(axis=1)
        for metric in sorted(set(metrics), key=metric_order):
            own = defined & (metrics == metric)
            measures[name, metric] = pd.DataFrame(values[own], rows.index[own], _VALUES)
    sizes = pd.concat(usages).groupby(level=0).max()
    no_gold = pd.DataFrame(index=sizes.index)
    return Aligned(
        measures,
        no_gold,
        sizes,
        pd.DataFrame(ks, sizes.index),
        metric_directions(table),
    )


def _own_k(rows: pd.DataFrame) -> pd.Series:
    """A set's k by lemma. A user's metric may count clusters in its own way, so it comes last."""
    ours = rows["metric"].isin(
        [name for name, metric in METRICS.items() if metric.view_k]
    )
    if ours.any():
        return rows.loc[ours, "k"].groupby(level=0).min()
    theirs = rows.loc[~rows["metric"].isin(METRICS), "k"].groupby(level=0)
    return theirs.first() if (theirs.nunique() <= 1).all() else pd.Series(dtype=float)


def metric_directions(table: pd.DataFrame) -> dict[str, int]:
    """Each metric's sign: from the `direction` column, else from the registry, else high."""
    stated = (
        table.reindex(columns=["metric", "direction"])
        .drop_duplicates()
        .dropna()
        .to_numpy()
    )
    signs = {}
    for metric in sorted(table["metric"].unique(), key=metric_order):
        words = (str(word).strip() for name, word in stated if name == metric)
        ends = {
            require_known(word, ["high", "low"], "direction") for word in words if word
        }
        if len(ends) > 1:
            raise ClusterabilityError(
                f"The metric {metric} has the directions high and low. Give it one."
            )
        if ends:
            signs[metric] = 1 if "high" in ends else -1
            continue
        if metric not in METRICS:
            warn(
                f"{metric} has no `direction`, so its high values are taken to mean clusterable."
            )
        signs[metric] = metric_direction(metric)
    return signs


def by_lemma(
    table: pd.DataFrame, name: str, lemmas: pd.Index
) -> tuple[pd.Series, list[str]]:
    """One column of a per-lemma table under the measurements' spellings, and the lemmas that found none."""
    values = table.set_index("lemma")[name].dropna()
    known = lemmas.tolist()
    spelling = rename_lemmas(values.index.tolist(), known)
    matched = values[values.index.isin(list(spelling))].rename(spelling)
    if matched.index.has_duplicates:
        raise ClusterabilityError(
            f"{name}: {matched.index[matched.index.duplicated()][0]} is listed twice. Keep one."
        )
    lost = match_lemmas(sorted(set(values.index) - set(spelling)), known)
    return matched.reindex(lemmas), [
        f"{n} (could be {' or '.join(could)})" if could else n
        for n, could in lost.items()
    ]


def _auxiliary(gold: pd.DataFrame) -> list[str]:
    """The columns that `data.read_gold` kept although they are no gold standards."""
    return [
        name for name in getattr(gold, "attrs", {}).get("extra", []) if name in gold
    ]


def without_auxiliary(gold: pd.DataFrame) -> pd.DataFrame:
    return gold.drop(columns=_auxiliary(gold)) if _auxiliary(gold) else gold


def with_auxiliary(
    covariates: pd.DataFrame | None, gold: pd.DataFrame
) -> pd.DataFrame | None:
    """The covariates and the gold table's auxiliary columns. Each keeps its own rows and spellings."""
    names = _auxiliary(gold)
    if not names:
        return covariates
    own = gold[[*gold.columns.intersection(["dataset", "lemma"]), *names]]
    if covariates is None:
        return own
    twice = covariates.columns.intersection(names)
    if len(twice):
        raise ClusterabilityError(
            f"{listing(twice)} is a covariate and in the gold table too. Rename one."
        )
    return pd.concat([covariates, own], ignore_index=True)


def align(measurements: pd.DataFrame, gold: pd.DataFrame, dataset: str = "") -> Aligned:
    """Match one data set's lemmas, and say how many matched. `dataset` names it in those notices."""
    aligned = align_measurements(measurements)
    lemmas = aligned.usages.index
    sources = getattr(gold, "attrs", {}).get("sources", {})
    gold = require_columns(without_auxiliary(gold), ["lemma"], "The gold table")
    columns, unusable = {}, {}
    for name in gold.columns.drop("lemma"):
        if not pd.api.types.is_numeric_dtype(gold[name]) or np.isinf(gold[name]).any():
            raise ClusterabilityError(
                f"The gold standard '{name}' must hold finite numbers, not text."
            )
        values, lost = by_lemma(gold, name, lemmas)
        found = int(values.count())
        label = f"{name} in {dataset}" if dataset else name
        report = f"{label}: {found} of {count(found + len(lost), 'lemma')} matched"
        if lost and found:
            warn(f"{report}. Not matched: {listing(lost, 50)}.")
        elif found:
            note(f"{report}.")
        if header_key(name) in sources:
            label += f" ({sources[header_key(name)]})"
        if lost and not found:
            unusable[name] = (
                f"{label}: no lemma is shared with the measurements. It has {listing(lost, 3)}; "
                f"they have {listing(lemmas, 3)}."
            )
        elif found < MIN_LEMMAS:
            unusable[name] = (
                f"{label}: too few lemmas to analyse ({found}); it takes at least {MIN_LEMMAS}."
            )
        elif values.nunique() == 1:
            unusable[name] = (
                f"{label}: is constant ({values.max():g} for every lemma), so it cannot be analysed."
            )
        else:
            columns[name] = values.astype(float)
    if not columns:
        raise ClusterabilityError(
            "\n".join(unusable.values())
            or f"The gold table of {dataset or 'the study'} has no gold standard."
        )
    for problem in unusable.values():
        warn(f"{problem} It is left out.")
    return replace(aligned, gold=pd.DataFrame(columns), left_out=tuple(unusable))


def align_datasets(
    measurements: pd.DataFrame, gold: pd.DataFrame
) -> dict[str, Aligned]:
    """Each data set that the column `dataset` names, aligned apart; without that column, one named ""."""
    if not isinstance(measurements, pd.DataFrame) or "dataset" not in measurements:
        return {"": align(measurements, gold)}
    measurements = require_columns(measurements, ["dataset"], "The measurements table")
    gold = require_columns(
        without_auxiliary(gold),
        ["dataset", "lemma"],
        "With several data sets, the gold table",
    )
    names = measurements["dataset"].unique().tolist()
    for name in gold["dataset"].unique():
        if name not in names:
            warn(
                f"The data set {name} has gold standards and no measurements, so it is left out."
            )
    datasets = {}
    for name in names:
        own = (
            gold[gold["dataset"] == name]
            .drop(columns="dataset")
            .dropna(axis="columns", how="all")
        )
        if own.empty:
            warn(
                f"The data set {name} has measurements and no gold standard, so it is left out."
            )
        else:
            datasets[name] = align(
                measurements[measurements["dataset"] == name], own, name
            )
    if not datasets:
        raise ClusterabilityError(
            "No data set has both measurements and a gold standard."
        )
    for sentence in shared_lemmas(datasets):
        warn(sentence)
    return datasets


def shared_lemmas(datasets: Mapping[str, Aligned]) -> list[str]:
    """A sentence on each two data sets that have gold values for the same words."""
    judged = {
        name: aligned.gold.dropna(how="all").index.tolist()
        for name, aligned in datasets.items()
    }
    sentences = []
    for first, second in combinations(judged, 2):
        shared = rename_lemmas(judged[first], judged[second])
        if shared:
            sentences.append(
                f"The data sets {first} and {second} share {count(len(shared), 'lemma')} "
                f"({listing(shared, 3)}). They count as independent, so if these are the same words, "
                "pooled intervals are too narrow."
            )
    return sentences


def stack(frames: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The results of `align_datasets`' data sets as one frame, with `dataset` first if they have names."""
    if list(frames) == [""]:
        return frames[""]
    stacked = pd.concat(frames, names=["dataset"]).reset_index("dataset")
    return stacked.reset_index(drop=True)
