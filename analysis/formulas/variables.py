"""What a formula can name: one table of all the lemmas of all the data sets."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from clusterability.analysis.frame import Aligned, Measure, by_lemma, stack
from clusterability.data.errors import ClusterabilityError, listing, warn
from clusterability.data.lemmas import split_lemma
from clusterability.data.tables.cells import header_key, is_number
from clusterability.data.tables.frames import require_columns

from .formula import Formula
from .values import Array, Column, label, words

PER_MEASURE = ("clust", "poly")
STACKED = "all"


@dataclass(frozen=True)
class Variables:
    """Every array has one value for each row of `frame`."""

    datasets: Mapping[str, Aligned]
    frame: pd.DataFrame  # `dataset` if they have names, `lemma`, and each variable with one value per lemma
    columns: dict[str, Column]
    gold: dict[str, Array]
    measures: dict[Measure, dict[str, Column]]  # clust, poly and n
    clashes: dict[
        str, str
    ]  # a user's names that formulas use already, each with what it names
    unmatched: list[str]  # the covariates' lemmas that were not measured

    @property
    def named(self) -> bool:
        return list(self.datasets) != [""]

    @property
    def responses(self) -> list[str]:
        """The gold standards, with those that cannot be analysed."""
        return list(
            dict.fromkeys(
                name for a in self.datasets.values() for name in (*a.gold, *a.left_out)
            )
        )

    @property
    def names(self) -> list[str]:
        return list(
            dict.fromkeys(["gold", *PER_MEASURE, *self.columns, *self.responses])
        )

    def rows(self, dataset: str | None) -> Array:
        """Whether each lemma belongs to a data set; None stands for all of them."""
        if dataset is None or not self.named:
            return np.ones(len(self.frame), dtype=bool)
        return np.asarray(self._identities["lemma_dataset"] == dataset)

    @cached_property
    def _identities(self) -> dict[str, Array]:
        names = (
            {"lemma": "lemma", "lemma_dataset": "dataset"}
            if self.named
            else {"lemma": "lemma"}
        )
        return {
            name: self.frame[column].to_numpy(object) for name, column in names.items()
        }

    def lemmas(self, rows: Array) -> dict[str, Array]:
        """The columns that name some of the lemmas in a result."""
        return {name: values[rows] for name, values in self._identities.items()}

    def data(self, names: list[str], gold: str, measure: Measure) -> dict[str, Column]:
        """The variables of one model."""
        known = self.columns | self.measures.get(measure, {})
        if gold in self.gold:
            known["gold"] = self.gold[gold]
        return {
            name: known[name] if name in known else np.full(len(self.frame), np.nan)
            for name in names
        }

    def warn_of(self, names: Collection[str]) -> None:
        """Warn of unmatched covariates, and of each of these names that is ours and also the user's."""
        if self.unmatched:
            warn(
                f"Covariates: {len(self.unmatched)} lemmas match no measured lemma: "
                f"{listing(self.unmatched)}."
            )
        for name, kind in self.clashes.items():
            if name in names:
                warn(
                    f"In formulas, {name} has its own meaning. Your column is called {name}_{kind}."
                )

    def check(self, formula: Formula) -> None:
        """A formula's response must be a gold standard, and its other names must have one meaning."""
        names = formula.response.variables
        if len(names) != 1 or names[0] not in ("gold", *self.responses):
            raise formula.response.error(
                f"The response must use `gold` or one gold standard ({listing(self.responses)}), and no "
                "other variable. To subtract one, add it on the right inside offset()."
            )
        for name in formula.variables:
            if self.clashes.get(name) == "covariate":
                raise ClusterabilityError(
                    f"The covariate '{name}' has a name that formulas already use. Rename it, or write "
                    f"`{name}_covariate` for it."
                )


def lemma_variables(
    datasets: Mapping[str, Aligned], covariates: pd.DataFrame | None
) -> Variables:
    clashes: dict[str, str] = {}
    matched, unmatched = _match_covariates(datasets, covariates)
    ours = {"gold", "lemma", "n", "pos", *PER_MEASURE}
    if list(datasets) != [""]:
        ours.add("dataset")
    aliases = {}
    for aligned in datasets.values():
        for name, (substitute_set, metric) in aligned.measure_names().items():
            aliases[f"{metric}_{substitute_set}"] = name
            aliases[f"k_{metric}_{substitute_set}"] = f"k_{name}"
    ours.update(aliases, aliases.values())
    frames = {}
    for dataset, aligned in datasets.items():
        columns = _own_columns(aligned)
        theirs = [("gold", str(name), values) for name, values in aligned.gold.items()]
        for name, values in matched[dataset].items():
            if header_key(name) != "pos":
                theirs.append(("covariate", name, values))
            elif values.notna().any():
                columns["pos"] = values
        for kind, name, values in theirs:
            if name in ours or name in columns:
                clashes[name] = kind
                name = f"{name}_{kind}"
            columns[name] = values
        frames[dataset] = pd.DataFrame(columns).rename_axis("lemma").reset_index()
    frame = stack(frames)
    variables = {
        str(name): as_column(values)
        for name, values in frame.items()
        if name != "lemma"
    }
    variables |= {alias: variables[name] for alias, name in aliases.items()}
    golds = pd.concat([aligned.gold for aligned in datasets.values()])
    gold = {str(name): values.to_numpy() for name, values in golds.items()}
    keys = dict.fromkeys(
        key for aligned in datasets.values() for key in aligned.measures
    )
    measures = {
        key: _measure(datasets, key) for key in [*keys, *across(datasets.values())]
    }
    return Variables(datasets, frame, variables, gold, measures, clashes, unmatched)


def _own_columns(aligned: Aligned) -> dict[str, pd.Series]:
    lemmas = aligned.usages.index
    columns = {
        "n": aligned.usages.astype(float),
        "pos": pd.Series(
            [split_lemma(lemma)[1] for lemma in lemmas], lemmas, dtype=object
        ),
    }
    for name, key in aligned.measure_names().items():
        measure = aligned.measures[key].reindex(lemmas)
        columns[name], columns[f"k_{name}"] = measure["clust"], measure["poly"]
    return columns


def across(datasets: Collection[Aligned]) -> list[Measure]:
    """The measures of a model of all these data sets.

    As in pooling, each may name its one set as it likes. A metric's set is then "".
    """
    keys = dict.fromkeys(key for aligned in datasets for key in aligned.measures)
    if any(len(aligned.measures) > len(aligned.directions) for aligned in datasets):
        return list(keys)
    sets = Counter(metric for _, metric in keys)
    return list(
        dict.fromkeys(
            (name if sets[metric] == 1 else "", metric) for name, metric in keys
        )
    )


def _measure(datasets: Mapping[str, Aligned], key: Measure) -> dict[str, Column]:
    names = [*PER_MEASURE, "n"]
    absent = pd.DataFrame(columns=names, dtype=float)
    parts = []
    for aligned in datasets.values():
        found = (
            part for own, part in aligned.measures.items() if key in (own, ("", own[1]))
        )
        parts.append(next(found, absent).reindex(aligned.usages.index))
    return {
        name: np.concatenate([part[name].to_numpy(float) for part in parts])
        for name in names
    }


def _match_covariates(
    datasets: Mapping[str, Aligned], covariates: pd.DataFrame | None
) -> tuple[dict[str, dict[str, pd.Series]], list[str]]:
    """Each data set's covariates, and the lemmas that match none.

    Without a column `dataset`, the table serves every data set.
    """
    matched: dict[str, dict[str, pd.Series]] = {dataset: {} for dataset in datasets}
    if covariates is None:
        return matched, []
    apart = list(datasets) != [""] and "dataset" in getattr(covariates, "columns", ())
    keys = ["dataset", "lemma"] if apart else ["lemma"]
    table = require_columns(covariates, keys, "The covariates table").rename(
        columns=str
    )
    names = table.columns.drop(keys).tolist()
    table = table.assign(**{name: _typed(table[name]) for name in names})
    unmatched = []
    for dataset, aligned in datasets.items():
        own = table[table["dataset"] == dataset] if apart else table
        unmatched.append(set[str]())
        for name in names:
            values, lost = by_lemma(own, name, aligned.usages.index)
            if values.notna().any() or not apart:
                matched[dataset][name] = values
            unmatched[-1].update(lost)
    lost_lemmas = (
        set[str].union(*unmatched) if apart else set[str].intersection(*unmatched)
    )
    return matched, sorted(lost_lemmas)


def _typed(values: pd.Series) -> pd.Series:
    """A user's column as numbers or as words."""
    if pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values):
        return values.astype(float).replace([np.inf, -np.inf], np.nan)
    labels = values.astype(object).map(
        lambda x: label(x) if isinstance(x, bool) else str(x), "ignore"
    )
    if (
        not isinstance(values.dtype, pd.CategoricalDtype)
        and labels.dropna().map(is_number).any()
    ):
        raise ClusterabilityError(
            f"The covariate '{values.name}' holds numbers as text. Convert it to numbers, or to a category."
        )
    return labels.astype(object)


def as_column(values: pd.Series) -> Column:
    if pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values):
        return values.to_numpy(float, na_value=np.nan)
    labels = [label(x) if isinstance(x, bool) else str(x) for x in values.tolist()]
    return words(
        np.where(values.isna(), np.array(None), np.array(labels, dtype=object))
    )
