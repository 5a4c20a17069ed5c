"""What a formula can name, and the models that it stands for."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from clusterability.analysis.alignment import Aligned, by_lemma
from clusterability.data.errors import ClusterabilityError, listing, warn
from clusterability.data.io.cells import header_key, is_number
from clusterability.data.io.frames import require_columns
from clusterability.data.lemmas import split_lemma

from .formula import Formula, Formulas, parse_all

_PER_MEASURE = ["clust", "poly"]

Key = tuple[str, str, str]


def lemma_variables(aligned: Aligned, covariates: pd.DataFrame | None) -> pd.DataFrame:
    """Every variable that has one value per lemma, whichever measure a model is about."""
    lemmas = aligned.usages.index
    columns = {
        "n": aligned.usages.astype(float),
        "pos": pd.Series([split_lemma(x)[1] for x in lemmas], lemmas),
    }
    for (name, metric), measure in aligned.measures.items():
        for spelling in (name, name.replace("+", "_")):
            columns[f"{metric}_{spelling}"] = measure["clust"]
            columns[f"k_{metric}_{spelling}"] = measure["poly"]
    own = list(aligned.gold.items())
    if covariates is not None:
        covariates = require_columns(covariates, ["lemma"], "The covariates table")
        for name in covariates.columns.drop("lemma"):
            values, lost = by_lemma(covariates, name, lemmas)
            if lost:
                warn(f"Covariates: {len(lost)} lemmas match no measured lemma: {listing(lost)}.")
            if header_key(name) == "pos":
                columns["pos"] = _typed(values, covariates[name])
            else:
                own.append((name, _typed(values, covariates[name])))
    for name, values in own:
        if header_key(name) in map(header_key, [*columns, *_PER_MEASURE]):
            raise ClusterabilityError(f"The column '{name}' has a name that formulas already use. Rename it.")
        columns[name] = values
    return pd.DataFrame(columns, index=lemmas)


def _typed(values: pd.Series, original: pd.Series) -> pd.Series:
    if pd.api.types.is_bool_dtype(original):
        return values.map({True: "TRUE", False: "FALSE"})
    if pd.api.types.is_numeric_dtype(original):
        return values.astype(float).replace([np.inf, -np.inf], np.nan)
    words = values.astype(object).map(str, na_action="ignore")
    if not isinstance(original.dtype, pd.CategoricalDtype) and words.dropna().map(is_number).any():
        raise ClusterabilityError(
            f"The covariate '{values.name}' holds numbers as text. Convert it to numbers, or to a category."
        )
    return words


def read_formulas(formulas: Formulas, variables: pd.DataFrame, golds: list[str]) -> list[Formula]:
    """Parse formulas, each of whose responses must be one of `golds`."""
    parsed = parse_all(formulas, list(dict.fromkeys(["gold", *_PER_MEASURE, *variables, *golds])))
    for formula in parsed:
        if len(names := formula.response_variables) != 1 or names[0] not in ("gold", *golds):
            raise formula.translation.error(
                0,
                formula.translation.code.index("~") - 1,
                f"The response must use `gold` or one gold standard ({listing(golds)}), and no "
                "other variable.",
            )
    return parsed


def expand(
    formulas: list[Formula], aligned: Aligned, variables: pd.DataFrame
) -> Iterator[tuple[Key, Formula, pd.DataFrame]]:
    """Each model with its data. A formula without `clust` or `poly` is fitted once per gold standard."""
    for gold in aligned.gold:
        mine = [formula for formula in formulas if formula.response_variables[0] in ("gold", gold)]
        used = dict.fromkeys(name for formula in mine for name in formula.variables)
        data = variables.reindex(columns=list(used)).assign(gold=aligned.gold[gold]).dropna(subset="gold")
        per_measure = [formula for formula in mine if set(formula.variables) & set(_PER_MEASURE)]
        others = data.drop(columns=[*_PER_MEASURE, "n"], errors="ignore")
        for key, measure in aligned.measures.items():
            rows = others.join(measure, how="inner")
            yield from (((gold, *key), formula, rows) for formula in per_measure)
        yield from (((gold, "", ""), formula, data) for formula in mine if formula not in per_measure)
