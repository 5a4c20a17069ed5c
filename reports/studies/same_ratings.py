"""Noticing that a set of ratings would be tested against a gold standard made from it."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from clusterability.analysis.frame import MIN_LEMMAS
from clusterability.data.judgments.reader import Judgments
from clusterability.data.lemmas import rename_lemmas

from .source import DataSource

_ROUNDING = 0.0051  # a gold table may have been saved with two decimals


def same_ratings(
    source: DataSource, gold_tables: Sequence[tuple[str, pd.DataFrame]]
) -> Iterator[tuple[str, str]]:
    """Each column of the gold tables and each set that come from the same ratings.

    A table is known by its path, or by a column that equals the set's Umid or k.
    """
    settings = source.settings
    for name, usages in source.sets.items():
        if not isinstance(usages.source, Judgments):
            continue
        set_path = settings.locate(settings.sets[name]).resolve()
        measured = source.measurements.query("substitute_set == @name and selected")
        signatures = [_umid(usages.source), measured.groupby("lemma")["k"].first()]
        for origin, table in gold_tables:
            path = settings.locate(origin).resolve()
            gold = table.set_index("lemma")
            is_nested = path.is_relative_to(set_path) or set_path.is_relative_to(path)
            is_same = bool(origin) and is_nested
            for _, column in gold.items():
                is_same |= any(_equal(column, signature) for signature in signatures)
            if is_same:
                yield from ((column, name) for column in gold.columns)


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
