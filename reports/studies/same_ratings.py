"""Noticing a set of ratings and a gold standard that is made from those ratings."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from clusterability.analysis.frame import MIN_LEMMAS
from clusterability.data.errors import listing, warn
from clusterability.data.judgments.reader import Judgments
from clusterability.data.lemmas import rename_lemmas
from clusterability.data.study import RawGold, Settings

from .datasets import Sources, new_name
from .gold import Gold
from .source import DataSource

_ROUNDING = 0.0051  # a gold table may have been saved with two decimals


def same_ratings(
    settings: Settings, sources: Sources, gold: Gold
) -> frozenset[tuple[str, str, str]]:
    """Each data set, gold standard and set where the last two share their ratings."""
    triples = set()
    for dataset, source in sources.items():
        for old_name in source.sets:
            name = new_name(settings, old_name)
            columns = _columns_from(source, old_name, gold.parts[dataset])
            golds = [new_name(settings, column) for column in columns]
            golds = [column for column in golds if column not in gold.auxiliary]
            triples |= {(dataset, column, name) for column in golds}
            if golds:
                warn(
                    f"{listing(golds)} and the set {name} come from the same ratings, "
                    "so they give no finding. Take the set from some annotators, and "
                    "the gold standards from the others."
                )
    return frozenset(triples)


def _columns_from(
    source: DataSource, name: str, gold_tables: Sequence[tuple[str, pd.DataFrame]]
) -> Iterator[str]:
    """The columns of the gold tables that come from a set's ratings.

    Judgments are known by their path and annotators. A gold table is known by a column
    that equals the set's Umid or k.
    """
    judgments = source.sets[name].source
    if not isinstance(judgments, Judgments):
        return
    set_path = source.settings.locate(source.settings.set_entries[name].path).resolve()
    annotators = set(judgments.table["annotator"])
    measured = source.measurements.query("substitute_set == @name and selected")
    signatures = [_umid(judgments), measured.groupby("lemma")["k"].first()]
    for path, table in gold_tables:
        gold = table.set_index("lemma")
        is_same = False
        for derived in source.derived if path else ():
            if derived.gold is table:
                is_same = _shares_ratings(source, derived.entry, set_path, annotators)
        for _, column in gold.items():
            is_same |= any(_equal(column, signature) for signature in signatures)
        if is_same:
            yield from gold.columns


def _shares_ratings(
    source: DataSource, entry: RawGold, set_path: Path, annotators: set[str]
) -> bool:
    paths = [source.settings.locate(name).resolve() for name in entry.paths]
    is_nested = any(
        p.is_relative_to(set_path) or set_path.is_relative_to(p) for p in paths
    )
    shared = {name.casefold() for name in annotators}
    if entry.annotators:
        shared &= {name.casefold() for name in entry.annotators}
    shared -= {name.casefold() for name in entry.without_annotators}
    return is_nested and bool(shared)


def _umid(judgments: Judgments) -> pd.Series:
    is_mid_range = ~judgments.table["value"].isin(judgments.scale or ())
    return is_mid_range.groupby(judgments.table["lemma"]).mean()


def _equal(column: pd.Series, signature: pd.Series) -> bool:
    if not pd.api.types.is_numeric_dtype(column):
        return False
    spelling = rename_lemmas(column.dropna().index, signature.dropna().index)
    theirs = column[list(spelling)]
    ours = signature[list(spelling.values())]
    if len(ours) < MIN_LEMMAS or ours.nunique() == 1:
        return False
    return np.allclose(theirs, ours, rtol=0, atol=_ROUNDING)
