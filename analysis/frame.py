"""The model frame: the one table that every analysis works on.

It has a row per data set and lemma, and a column per variable. Beside it stand each
variable's role, direction and origin, so nothing has to travel with a user's tables.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import combinations
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from clusterability.data.errors import (
    ClusterabilityError,
    count,
    listing,
    require_known,
    warn,
)
from clusterability.data.lemmas import rename_lemmas, split_lemma
from clusterability.data.metrics import METRICS
from clusterability.data.readers.gold import auxiliary_columns, gold_directions
from clusterability.data.tables.frames import require_columns

from .matching import MIN_LEMMAS as MIN_LEMMAS
from .matching import (
    cannot_be_gold,
    match_standards,
    match_variables,
    metric_directions,
    selected_rows,
    with_gold,
)

ONE_DATASET = "main"  # the data set of tables that have no column `dataset`
ALL_DATASETS = "all"  # in a result, a model of all the data sets together
LEVEL = 0.05  # of every test
KEYS = ["gold", "substitute_set", "metric"]
PER_MEASURE = ("clust", "poly")

Role = Literal["gold", "measure", "covariate", "auxiliary"]


class Measure(NamedTuple):
    """A metric in one set. An empty set stands for whichever one has the metric."""

    substitute_set: str
    metric: str

    @property
    def name(self) -> str:
        """Its name in formulas, such as SEP_LEXSUB."""
        return f"{self.metric}_{self.substitute_set.replace('+', '_')}"


@dataclass(frozen=True)
class Variable:
    """What a column of the model frame is."""

    name: str  # as the user called it; the column differs if formulas use that name
    role: Role
    origin: str  # a measure's set; else the file, or the kind of table, that held it
    direction: int = 0  # +1 if high values mean partitionable, -1 if low ones do


class Trial(NamedTuple):
    """One gold standard with one measure, in one data set."""

    dataset: str
    gold: str
    measure: Measure
    expected: int  # the sign that their correlation should have
    data: pd.DataFrame  # by lemma, where both are known: gold, clust, poly and n

    @property
    def keys(self) -> dict[str, str]:
        """The columns that name it in a result."""
        return {"dataset": self.dataset, "gold": self.gold, **self.measure._asdict()}


@dataclass(frozen=True, eq=False, repr=False)
class ModelFrame:
    """Measurements, gold standards and covariates, lined up. `model_frame` makes one.

    Attributes
    ----------
    data : pandas.DataFrame
        Indexed by `dataset` and `lemma`, with a column for each variable.
    variables : dict
        Each column's `role` ("gold", "measure", "covariate" or "auxiliary"),
        `direction` and `origin`.
    measured : pandas.DataFrame
        The measurements at each lemma's own k, with the column `dataset`.
    listed : dict
        How many lemmas the gold table had for each data set and gold standard, with
        those that were not measured.
    named : bool
        Whether the user's tables had the column `dataset`. Only then do results.
    same_ratings : frozenset
        Each data set, gold standard and set where the last two come from the same
        ratings. A `Study` fills this in.

    Examples
    --------
    >>> from clusterability import data
    >>> measurements = data.read_measurements(data.PACKAGE / "stored/measurements.csv")
    >>> model_frame(measurements).variables["SEP_LEXSUB"]
    Variable(name='SEP_LEXSUB', role='measure', origin='LEXSUB', direction=-1)
    """

    data: pd.DataFrame
    variables: dict[str, Variable]
    measured: pd.DataFrame
    listed: dict[tuple[str, str], int]
    named: bool
    same_ratings: frozenset[tuple[str, str, str]] = frozenset()

    def __repr__(self) -> str:
        return repr(self.data)

    @cached_property
    def gold(self) -> pd.DataFrame:
        """The gold standards that can be analysed, under the user's names."""
        names = {}
        for column, variable in self.variables.items():
            if variable.role == "gold":
                names[column] = variable.name
        return self.data[list(names)].rename(columns=names)

    @cached_property
    def measures(self) -> dict[str, list[Measure]]:
        """Each data set's measures."""
        measures: dict[str, list[Measure]] = {}
        keys = self.measured[["dataset", *Measure._fields]].drop_duplicates()
        for dataset, substitute_set, metric in keys.itertuples(index=False):
            measures.setdefault(dataset, []).append(Measure(substitute_set, metric))
        return measures

    @cached_property
    def trials(self) -> list[Trial]:
        """Each gold standard with each measure, within each data set."""
        trials = []
        names = pd.Index(["clust", "poly", "n", "gold"])
        for dataset, measures in self.measures.items():
            golds = self.gold.xs(dataset)
            measured = {m: self.values(m).xs(dataset).to_numpy() for m in measures}
            for gold in self.golds(dataset):
                for measure, values in measured.items():
                    rows = np.column_stack([values, golds[gold]])
                    is_known = ~np.isnan(rows).any(axis=1)
                    table = pd.DataFrame(rows[is_known], golds.index[is_known], names)
                    expected = self.direction(gold) * self.direction(measure)
                    trials.append(Trial(dataset, gold, measure, expected, table))
        return trials

    def golds(self, dataset: str) -> list[str]:
        """The gold standards that can be analysed in one data set."""
        has_values = self.gold.loc[[dataset]].notna().any()
        return list(self.gold.columns[has_values])

    def values(self, measure: Measure) -> pd.DataFrame:
        """A measure's `clust`, `poly` and `n`, for every row of the frame."""
        if measure.substitute_set:
            return self._values[measure]
        # Each data set may name its one set as it likes.
        tables = [v for m, v in self._values.items() if m.metric == measure.metric]
        return reduce(lambda first, second: first.fillna(second), tables)

    def direction(self, name: str | Measure) -> int:
        """+1 if high values of a gold standard or measure mean partitionable, or -1."""
        if isinstance(name, Measure):
            return self.variables[name.name].direction
        golds = (v for v in self.variables.values() if v.role == "gold")
        return next(v.direction for v in golds if v.name == name)

    def is_circular(self, dataset: str, gold: str, measure: Measure) -> bool:
        """Whether a measure comes from the ratings that gave the gold standard."""
        for own_dataset, own_gold, name in self.same_ratings:
            in_dataset = dataset in (own_dataset, ALL_DATASETS)
            in_set = name in measure.substitute_set.split("+")
            # A model of all data sets may take its metric from any set that has it.
            if not measure.substitute_set:
                in_set = Measure(name, measure.metric) in self.measures[own_dataset]
            if in_dataset and own_gold == gold and in_set:
                return True
        return False

    def measure(self, name: str) -> Measure:
        """The measure that a name such as SEP_LEXSUB stands for."""
        known = {m.name: m for m in self._values}
        return known[require_known(name.replace("+", "_"), known, "measure")]

    def for_model(self, gold: str | None, measure: Measure | None) -> pd.DataFrame:
        """Every variable that a formula can name, for one gold standard and measure."""
        parts = [self.data]
        if measure is not None:
            parts = [self.data.drop(columns="n"), self.values(measure)]
        if gold is not None:
            parts.append(self.gold[[gold]].set_axis(["gold"], axis="columns"))
        table = pd.concat(parts, axis="columns")
        if "dataset" not in table:
            table["dataset"] = table.index.get_level_values("dataset").astype(object)
        return table

    def remeasured(self, measurements: pd.DataFrame) -> "ModelFrame":
        """The same lemmas and gold standards, with other measurements."""
        measured = _measured(measurements)
        columns, variables = _measure_columns(measured, self.data.index)
        kept = [name for name, v in self.variables.items() if v.role != "measure"]
        return replace(
            self,
            data=self.data[kept].join(columns),
            variables={name: self.variables[name] for name in kept} | variables,
            measured=measured,
        )

    def as_result(self, table: pd.DataFrame) -> pd.DataFrame:
        """A result as users get it: with `dataset` only if their tables had it."""
        if self.named:
            return table
        return table.drop(columns=["dataset", "lemma_dataset"], errors="ignore")

    @cached_property
    def _values(self) -> dict[Measure, pd.DataFrame]:
        table = self.measured.set_index(["dataset", "lemma"])
        table = table.rename(columns={"value": "clust", "k": "poly"})
        values = {}
        groups = table.groupby(list(Measure._fields), sort=False)
        for (substitute_set, metric), rows in groups:
            defined = rows[["clust", "poly", "n"]].dropna()
            measure = Measure(str(substitute_set), str(metric))
            # With the very same index, pandas joins it to `data` without comparing.
            values[measure] = defined.reindex(self.data.index).set_axis(self.data.index)
        return values


def model_frame(
    measurements: pd.DataFrame,
    gold: pd.DataFrame | None = None,
    *,
    covariates: pd.DataFrame | None = None,
    auxiliary: Collection[str] = (),
    directions: Mapping[str, str] | None = None,
    origins: Mapping[str, str] | None = None,
) -> ModelFrame:
    """Line up measurements, gold standards and covariates by lemma.

    Every analysis does this first, and takes the result in place of the two tables.

    Parameters
    ----------
    measurements : pandas.DataFrame
        From `clustering.measure`. If it has a column `dataset`, so must `gold`, and
        equal spellings in two data sets are two lemmas.
    gold : pandas.DataFrame, optional
        `lemma`, and a column per gold standard. Errors, intervals and counts, such as
        `Umid_se` and `ratings`, are auxiliary, and so are columns of words: formulas
        can name them, but they are not tested.
    covariates : pandas.DataFrame, optional
        `lemma`, and further variables. Without `dataset`, it serves every data set.
    auxiliary : collection of str
        Further columns of `gold` that are no gold standards.
    directions : mapping, optional
        Whether "high" or "low" values of a gold standard mean partitionable. The
        default is low for names with the word Umid, and high for all others.
    origins : mapping, optional
        The file that each column of `gold` came from, for messages.

    Returns
    -------
    ModelFrame

    Examples
    --------
    >>> from clusterability import data
    >>> measurements = data.read_measurements(data.PACKAGE / "stored/measurements.csv")
    >>> gold = data.read_gold(data.PACKAGE / "gold/usim.csv")
    >>> frame = model_frame(measurements, gold, auxiliary=["Uiaa"])
    >>> frame.data.loc[("main", "post.n"), ["n", "pos", "Umid", "Uiaa"]].to_dict()
    {'n': 10.0, 'pos': 'n', 'Umid': 0.22, 'Uiaa': 0.69}
    >>> frame.gold.columns.tolist()
    ['Umid']
    """
    measured = _measured(measurements)
    named = "dataset" in measurements
    keys = ["dataset", "lemma"] if named else ["lemma"]
    if gold is not None:
        gold = require_columns(gold, keys, "The gold table").rename(columns=str)
        if named:
            measured = with_gold(measured, gold)

    frame = _of_measurements(measured, named)
    if gold is not None:
        frame = _with_gold(frame, gold, auxiliary, directions, origins or {})
    if covariates is not None:
        matched, unmatched = match_variables(covariates, frame.data.index, named)
        if unmatched:
            warn(
                f"Covariates: {len(unmatched)} lemmas match no measured lemma: "
                f"{listing(unmatched)}."
            )
        variables = [
            Variable(name, "covariate", "covariates") for name in matched.columns
        ]
        frame = _with_variables(frame, variables, matched)
    for sentence in overlaps(frame) if named else ():
        warn(sentence)
    return frame


def as_model_frame(
    measurements: pd.DataFrame | ModelFrame, gold: pd.DataFrame | None, **options: Any
) -> ModelFrame:
    """An analysis's first two arguments, and options of `model_frame`, as a frame."""
    if not isinstance(measurements, ModelFrame):
        if gold is None:
            raise ClusterabilityError("Give a gold table after the measurements.")
        return model_frame(measurements, gold, **options)
    for name, value in {"gold": gold, **options}.items():
        if value is not None:
            raise ClusterabilityError(
                f"A model frame has its own `{name}`. Give that to `model_frame`."
            )
    if measurements.gold.empty:
        raise ClusterabilityError("The model frame has no gold standard.")
    return measurements


def cluster_counts(frame: ModelFrame) -> pd.DataFrame:
    """Each set's own number of clusters k, for every row of the frame."""
    package_metrics = [name for name, metric in METRICS.items() if metric.view_k]
    counts = {}
    for name, rows in frame.measured.groupby("substitute_set", sort=False):
        ours = rows[rows["metric"].isin(package_metrics)]
        # A user's metric may count clusters in its own way, so it comes last.
        usable = ours if len(ours) else rows[~rows["metric"].isin(METRICS)]
        by_lemma = usable.groupby(["dataset", "lemma"])["k"]
        agree = len(ours) or (by_lemma.nunique() <= 1).all()
        if "+" not in str(name) and len(usable) and agree:
            counts[name] = by_lemma.min()
    return pd.DataFrame(counts, frame.data.index)


def overlaps(frame: ModelFrame) -> Iterator[str]:
    """A sentence on each two data sets that have gold values for the same words."""
    judged = frame.gold.dropna(how="all").index.to_frame(index=False)
    lemmas = judged.groupby("dataset", sort=False)["lemma"].agg(list)
    for first, second in combinations(lemmas.index, 2):
        shared = rename_lemmas(lemmas[first], lemmas[second])
        if shared:
            yield (
                f"The data sets {first} and {second} share "
                f"{count(len(shared), 'lemma')} ({listing(shared, 3)}). They count as "
                "independent, so if these are the same words, pooled intervals are "
                "too narrow."
            )


def _measured(measurements: pd.DataFrame) -> pd.DataFrame:
    if "dataset" not in getattr(measurements, "columns", ()):
        return selected_rows(measurements).assign(dataset=ONE_DATASET)
    table = require_columns(measurements, ["dataset"], "The measurements table")
    datasets = table.groupby("dataset", sort=False)
    return pd.concat(selected_rows(rows) for _, rows in datasets)


def _measure_columns(
    measured: pd.DataFrame, index: pd.Index
) -> tuple[pd.DataFrame, dict[str, Variable]]:
    """A column for each measure, and one for its k."""
    signs = metric_directions(measured)
    columns = {}
    variables = {}
    table = measured.set_index(["dataset", "lemma"])
    for key, rows in table.groupby(list(Measure._fields), sort=False):
        measure = Measure(*map(str, key))
        name = measure.name
        defined = rows.dropna(subset=["value", "k", "n"])
        columns[name] = defined["value"]
        columns[f"k_{name}"] = defined["k"]
        origin = measure.substitute_set
        variables[name] = Variable(name, "measure", origin, signs[measure.metric])
        variables[f"k_{name}"] = Variable(f"k_{name}", "measure", origin)
    return pd.DataFrame(columns, index), variables


def _of_measurements(measured: pd.DataFrame, named: bool) -> ModelFrame:
    # The data sets keep their order, and the lemmas are sorted within each.
    usages = {}
    for dataset, rows in measured.groupby("dataset", sort=False):
        usages[dataset] = rows.groupby("lemma")["n"].max()
    data = pd.concat(usages, names=["dataset"]).to_frame()
    parts_of_speech = [split_lemma(lemma)[1] for _, lemma in data.index]
    data["pos"] = pd.Series(parts_of_speech, data.index, dtype=object)
    variables = {
        name: Variable(name, "covariate", "measurements") for name in ("n", "pos")
    }
    columns, measures = _measure_columns(measured, data.index)
    return ModelFrame(data.join(columns), variables | measures, measured, {}, named)


def _with_gold(
    frame: ModelFrame,
    gold: pd.DataFrame,
    auxiliary: Collection[str],
    directions: Mapping[str, str] | None,
    origins: Mapping[str, str],
) -> ModelFrame:
    stated = [
        require_known(name, gold.columns, "auxiliary column") for name in auxiliary
    ]
    is_key = gold.columns.isin(["dataset", "lemma"] if frame.named else ["lemma"])
    auxiliary = [*stated, *auxiliary_columns(gold), *cannot_be_gold(gold)]
    is_auxiliary = gold.columns.isin(auxiliary) & ~is_key
    index = frame.data.index
    standards, listed = match_standards(
        gold.loc[:, ~is_auxiliary], index, frame.named, origins
    )
    others, _ = match_variables(gold.loc[:, is_key | is_auxiliary], index, frame.named)

    signs = gold_directions(gold, directions)
    variables = []
    for name in standards.columns:
        variables.append(Variable(name, "gold", origins.get(name, "gold"), signs[name]))
    for name in others.columns:
        variables.append(Variable(name, "auxiliary", origins.get(name, "gold")))
    frame = replace(frame, listed=listed)
    return _with_variables(frame, variables, standards.join(others))


def _with_variables(
    frame: ModelFrame, variables: list[Variable], table: pd.DataFrame
) -> ModelFrame:
    """A name that formulas already use gets `_gold` or `_covariate` after it."""
    taken = {"gold", "lemma", *PER_MEASURE, *frame.data.columns}
    if frame.named:
        taken.add("dataset")
    columns = dict(frame.data.items())
    described = dict(frame.variables)
    for variable in variables:
        column = variable.name
        values = table[column]
        if column.casefold() == "pos" and variable.role != "gold":
            # A data set that the user gives no parts of speech keeps its lemmas' own.
            is_given = values.notna().groupby("dataset").transform("any")
            columns["pos"] = values.where(is_given, frame.data["pos"])
            continue
        if column in taken:
            column += "_covariate" if variable.role == "covariate" else "_gold"
        columns[column] = values
        described[column] = variable
    return replace(frame, data=pd.DataFrame(columns), variables=described)
