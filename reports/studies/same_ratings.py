"""Noticing a set of ratings and a gold standard that is made from those ratings."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

import pandas as pd

from clusterability import analysis, data
from clusterability.analysis.frame import MIN_LEMMAS, ModelFrame
from clusterability.data.errors import listing, warn
from clusterability.data.judgments.reader import Judgments
from clusterability.data.lemmas import rename_lemmas
from clusterability.data.metrics import METRICS
from clusterability.data.study import Settings
from clusterability.data.study_entries import RawGold

from .datasets import Sources, new_name
from .gold import Gold
from .source import DataSource

_ROUNDING = 0.0051  # a gold table may have been saved with two decimals
_MOST_ANNOTATORS = 8  # whose every subset is tried
_FROM_RATINGS = re.compile(r"Umid|Uiaa|alpha|partition|change")


def same_ratings(
    frame: ModelFrame, settings: Settings, sources: Sources, gold: Gold
) -> frozenset[tuple[str, str, str]]:
    """Each data set, gold standard and set where the last two share their ratings.

    `sources` are those whose sets were measured. A table of measurements does not say
    whose ratings it has, so they are taken to be those of any gold from ratings.
    """
    triples = set()
    for dataset, measures in frame.measures.items():
        golds_of = {}
        for name, metric in measures:
            if metric in METRICS and METRICS[metric].family == "ratings":
                golds_of[name] = list(filter(_FROM_RATINGS.match, frame.gold.columns))
        for name in sources[dataset].settings.sets if dataset in sources else ():
            columns = _columns_from(sources[dataset], name, gold.parts[dataset])
            golds = [new_name(settings, column) for column in columns]
            golds_of[new_name(settings, name)] = [g for g in golds if g in frame.gold]

        for name, golds in golds_of.items():
            triples |= {(dataset, column, name) for column in golds}
            if golds:
                warn(
                    f"{listing(golds)} and the set {name} are taken to come from the "
                    "same ratings, so they give no finding. In a study, name the "
                    "ratings under `sets` and `judgments`, with other annotators in "
                    "each."
                )
    return frozenset(triples)


def _columns_from(
    source: DataSource, name: str, gold_tables: Sequence[tuple[str, pd.DataFrame]]
) -> Iterator[str]:
    """The columns of the gold tables that come from a set's ratings."""
    for path, table in gold_tables:
        entries = [d.entry for d in source.derived if d.gold is table] if path else []
        is_same = any(_shares_annotators(source, name, entry) for entry in entries)
        if is_same or _has_values_of(source, name, table.set_index("lemma"), entries):
            yield from table.columns


def _shares_annotators(source: DataSource, name: str, entry: RawGold) -> bool:
    """Whether a set and an entry of `judgments` take one annotator from one file."""
    settings = source.settings
    own = settings.set_entries[name]
    path = settings.locate(own.path).resolve()
    others = [settings.locate(other).resolve() for other in entry.paths]
    if not any(p.is_relative_to(path) or path.is_relative_to(p) for p in others):
        return False
    annotators = own.annotators or entry.annotators or ["someone"]
    if name in source.sets:
        judgments = source.sets[name].source
        if not isinstance(judgments, Judgments):
            return False
        annotators = judgments.table["annotator"].unique().tolist()
    shared = set(map(str.casefold, annotators))
    if entry.annotators:
        shared &= set(map(str.casefold, entry.annotators))
    left_out = own.without_annotators + entry.without_annotators
    return bool(shared - set(map(str.casefold, left_out)))


def _has_values_of(
    source: DataSource, name: str, gold: pd.DataFrame, entries: list[RawGold]
) -> bool:
    """Whether a column of a gold table is what a set's ratings would give."""
    judgments = source.sets[name].source if name in source.sets else None
    if not isinstance(judgments, Judgments):
        return False
    measured = source.measurements.query("substitute_set == @name and selected")
    signatures = [measured.groupby("lemma")["k"].first()]
    annotators = set(judgments.table["annotator"])
    entry = source.settings.set_entries[name]
    if entry.choice and not entries:
        # The table may be of the whole file, with annotators that the set leaves out.
        path = source.settings.locate(entry.path)
        reading = source.settings.reading(path)
        judgments = data.read_judgments(path, scale=judgments.scale, **reading)
    signatures += _mid_range_shares(judgments, annotators)
    has_umid = gold.columns.str.startswith("Umid").any()
    if not has_umid and judgments.table["annotator"].nunique() > 1:
        derived = analysis.derive_gold(judgments).set_index("lemma")
        signatures += [column for _, column in derived.items()]
    numeric = gold.select_dtypes("number")
    return any(_equal(numeric[column], signatures) for column in numeric.columns)


def _mid_range_shares(judgments: Judgments, annotators: set[str]) -> list[pd.Series]:
    """Umid by lemma, from each group of annotators that includes one of these."""
    table = judgments.table
    is_mid_range = ~table["value"].isin(judgments.scale or ())
    counts = is_mid_range.groupby([table["lemma"], table["annotator"]])
    mid_range = counts.sum().unstack(fill_value=0)
    total = counts.size().unstack(fill_value=0)
    everyone = list(total.columns)
    groups = [everyone, sorted(annotators)]
    for size in range(1, len(everyone) if len(everyone) <= _MOST_ANNOTATORS else 1):
        groups += map(list, combinations(everyone, size))
    groups = [group for group in groups if annotators.intersection(group)]
    return [mid_range[group].sum(axis=1) / total[group].sum(axis=1) for group in groups]


def _equal(column: pd.Series, signatures: list[pd.Series]) -> bool:
    ours = pd.concat(signatures, axis=1, ignore_index=True)
    spelling = rename_lemmas(column.dropna().index, ours.index)
    ours = ours.loc[list(spelling.values())]
    differences = ours.sub(column[list(spelling)].to_numpy(), axis=0).abs()
    is_telling = (ours.count() >= MIN_LEMMAS) & (ours.nunique() > 1)
    return bool((is_telling & (differences.max() <= _ROUNDING)).any())
