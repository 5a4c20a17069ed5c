"""Noticing that a set of ratings would be tested against a gold standard made from it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from clusterability.analysis.frame import MIN_LEMMAS
from clusterability.data.judgments.reader import Judgments
from clusterability.data.lemmas import rename_lemmas
from clusterability.data.study import RawGold

from .source import DataSource

_ROUNDING = 0.0051  # a gold table may have been saved with two decimals


def same_ratings(
    source: DataSource, gold_tables: Sequence[tuple[str, pd.DataFrame]]
) -> Iterator[tuple[str, str]]:
    """Each column of the gold tables and each set that come from the same ratings.

    Judgments are known by their path and annotators, and a gold table by a column that
    equals the set's Umid or k.
    """
    settings = source.settings
    for name, usages in source.sets.items():
        if not isinstance(usages.source, Judgments):
            continue
        set_path = settings.locate(settings.set_entries[name].path).resolve()
        annotators = set(usages.source.table["annotator"])
        measured = source.measurements.query("substitute_set == @name and selected")
        signatures = [_umid(usages.source), measured.groupby("lemma")["k"].first()]
        for origin, table in gold_tables:
            gold = table.set_index("lemma")
            is_same = False
            for derived in source.derived if origin else ():
                if derived.gold is table:
                    is_same = _shares_ratings(
                        source, derived.entry, set_path, annotators
                    )
            for _, column in gold.items():
                is_same |= any(_equal(column, signature) for signature in signatures)
            if is_same:
                yield from ((column, name) for column in gold.columns)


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
