"""Noticing that a set of ratings is tested against a gold standard made from those ratings."""

import numpy as np
import pandas as pd

from clusterability.analysis.frame import MIN_LEMMAS
from clusterability.data.errors import listing, warn
from clusterability.data.judgments.reader import Judgments
from clusterability.data.lemmas import rename_lemmas

from .inputs import Inputs

_ROUNDING = 0.0051  # a gold table may have been saved with two decimals


def warn_of_same_ratings(inputs: Inputs) -> None:
    """A gold table is known by its path, or else by a column that is the ratings' Umid or k."""
    study = inputs.study
    for name, usages in inputs.sources.items():
        if not isinstance(usages.source, Judgments):
            continue
        own = study.locate(study.sets[name]).resolve()
        measured = inputs.measurements.query("substitute_set == @name and selected")
        signatures = [_umid(usages.source), measured.groupby("lemma")["k"].first()]
        for source, table in inputs.gold_tables:
            path, gold = study.locate(source).resolve(), table.set_index("lemma")
            nested = path.is_relative_to(own) or own.is_relative_to(path)
            if nested or any(
                _equal(gold[column], each) for column in gold for each in signatures
            ):
                warn(
                    f"{listing(gold.columns.difference(table.attrs.get('extra', []), sort=False))} and the "
                    f"set {name} come from the same ratings, so their correlations are inflated. Test that "
                    "set against other annotators' ratings."
                )


def _umid(judgments: Judgments) -> pd.Series:
    middle = ~judgments.table["value"].isin(judgments.scale or ())
    return middle.groupby(judgments.table["lemma"]).mean()


def _equal(column: pd.Series, signature: pd.Series) -> bool:
    if not pd.api.types.is_numeric_dtype(column):
        return False
    spelling = rename_lemmas(column.dropna().index, signature.dropna().index)
    theirs, ours = column[list(spelling)], signature[list(spelling.values())]
    return (
        len(ours) >= MIN_LEMMAS
        and ours.nunique() > 1
        and np.allclose(theirs, ours, 0, _ROUNDING)
    )
