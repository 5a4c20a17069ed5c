"""A study's results. Each is computed when it is first asked for, and once."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, wraps
from typing import Any

import pandas as pd

from clusterability import analysis, data
from clusterability.analysis.correlations.controls import Control
from clusterability.analysis.frame import LEVEL, Measure, ModelFrame, model_frame
from clusterability.data.errors import (
    ClusterabilityError,
    listing,
    note,
    require_known,
    warn,
)
from clusterability.data.readers.gold import join_gold
from clusterability.data.runs import AnyPath, will_read
from clusterability.data.study import Settings, read_study

from . import datasets
from .same_ratings import same_ratings
from .source import DataSource, only_metrics

THRESHOLDS = range(4, 13)  # of the sensitivity table and the specification curve

PathOrFrame = AnyPath | pd.DataFrame

# What the default study says of the 2016 paper does not hold for other data.
_NOT_THE_PAPER = {
    key: Settings.model_fields[key].default
    for key in ("title", "numbering", "replication", "sample", "examples")
}


def _computed_once(
    compute: Callable[[Any], pd.DataFrame],
) -> Callable[[Any], pd.DataFrame]:
    """The table is handed out as a copy, so that editing it changes no other result."""

    @wraps(compute)
    def copy(results: "Results") -> pd.DataFrame:
        if compute.__name__ not in results._tables:
            results._tables[compute.__name__] = compute(results)
        return results._tables[compute.__name__].copy()

    return copy


class Results:
    """The half of `Study` that computes. Its tables and figures are made from this."""

    def __init__(
        self,
        study: AnyPath | None = None,
        *,
        measurements: PathOrFrame | None = None,
        gold: PathOrFrame | Sequence[PathOrFrame] | None = None,
        covariates: PathOrFrame | None = None,
        **keys: Any,
    ) -> None:
        if study is None and (measurements is not None or gold is not None):
            keys = _NOT_THE_PAPER | keys
        self.settings = read_study(study, **keys)
        self.sources = datasets.data_sources(self.settings)
        self._measurements = measurements
        self._gold = gold
        self._covariates = covariates
        self._keys = keys
        self._tables: dict[str, pd.DataFrame] = {}
        will_read(*self.settings.files())

    @property
    @_computed_once
    def measurements(self) -> pd.DataFrame:
        """The table of `clustering.measure`, with `dataset` if there are several."""
        table = self._measurements
        if table is None:
            return datasets.stacked_measurements(self.settings, self.sources)
        if not isinstance(table, pd.DataFrame):
            table = data.read_measurements(table)
        if "metrics" in self._keys and "metric" in table:
            return only_metrics(table, self.settings.metrics, "The measurements")
        return table

    @property
    def gold(self) -> pd.DataFrame:
        """`lemma` and one column per gold standard, as they were read."""
        return self._gold_table.drop(columns=self._auxiliary)

    @cached_property
    def frame(self) -> ModelFrame:
        """The `analysis.model_frame` that every result comes from."""
        settings = self.settings
        if (
            settings.datasets
            and self._gold is None
            and "dataset" not in self.measurements
        ):
            raise ClusterabilityError(
                "With several data sets, the measurements need a column `dataset`."
            )
        frame = model_frame(
            self.measurements,
            self._gold_table,
            covariates=self._covariate_table(),
            auxiliary=self._auxiliary,
            directions=self._directions(),
            origins=self._origins(),
        )
        if settings.featured and (
            self._measurements is None or "featured" in self._keys
        ):
            frame.measure(settings.featured)
        for (dataset, gold), size in frame.listed.items():
            if gold in frame.gold and frame.gold[gold].xs(dataset).count() == size:
                place = f" in {dataset}" if frame.named else ""
                note(f"{gold}{place}: {size} of {size} lemmas matched.")
        return replace(frame, same_ratings=self._same_ratings(frame))

    def model_frame(self) -> pd.DataFrame:
        """Give every variable that a formula can name.

        Returns
        -------
        pandas.DataFrame
            A row per `dataset` and `lemma`.
        """
        for column, variable in self.frame.variables.items():
            if column != variable.name:
                warn(
                    f"In formulas, {variable.name} has its own meaning. Your column is called {column}."
                )
        table = self.frame.data
        # With one data set, `dataset` may be a covariate of the user's.
        if "dataset" in table:
            table = table.droplevel("dataset")
        return table.reset_index()

    @property
    @_computed_once
    def correlations(self) -> pd.DataFrame:
        """Within bands of k, as from `analysis.correlate`."""
        return analysis.correlate(
            self.frame, bands=self.settings.bands, seed=self.settings.seed
        )

    @property
    @_computed_once
    def plain_correlations(self) -> pd.DataFrame:
        """Over all lemmas, as from `analysis.partial_correlate` with `control=False`."""
        return analysis.partial_correlate(
            self.frame, control=False, seed=self.settings.seed
        )

    @property
    @_computed_once
    def partial_correlations(self) -> pd.DataFrame:
        """Controlling for k, and for n if it differs, as from `partial_correlate`."""
        return analysis.partial_correlate(self.frame, seed=self.settings.seed)

    @property
    @_computed_once
    def pooled_correlations(self) -> pd.DataFrame:
        """The plain ones of the measures that several data sets have, as from `pool`."""
        plain = self.plain_correlations.dropna(subset="rho") if self.frame.named else ()
        if not len(plain):
            return pd.DataFrame(columns=["gold"])
        pooled = analysis.pool(pd.DataFrame(plain))
        return pooled[pooled["samples"] > 1].reset_index(drop=True)

    @cached_property
    def fits(self) -> "analysis.Fits":
        """The study's formulas, as from `analysis.regress`."""
        return analysis.regress(self.frame, **self.settings.models())

    @property
    @_computed_once
    def joint_tests(self) -> pd.DataFrame:
        """Every test that could have given a finding, with the columns of `findings`."""
        from clusterability.analysis.findings import joint_tests

        return joint_tests(
            self.frame, self.fits, self.settings.bands, self.settings.seed
        )

    @property
    def findings(self) -> pd.DataFrame:
        """What the report's opening page claims: a row for each test that holds.

        A row has the `gold` standard, the `substitute_set` and `metric`, and these:

        - `test`: "plain", "partial", a band such as "low band", "pooled" or "model";
        - `controlled_for`, `n`, `rho`, `opposite`: as in `analysis.partial_correlate`;
        - `p_adjusted`: from the gold standard's one joint test, and below 0.05;
        - `model`, `loo_r_squared`: the model that predicts best, and its score;
        - `shuffled_r_squared`: the 95th percentile of the best score on shuffled gold.
        """
        tests = self.joint_tests
        return tests[tests["p_adjusted"] < LEVEL].reset_index(drop=True)

    @property
    @_computed_once
    def specifications(self) -> pd.DataFrame:
        """The specification curve: a signed `rho` for each way to ask the question.

        A row is a `threshold`, set, metric and treatment of `k`. Each also has its
        gold standard's `median`, and the joint `p_value` of that.
        """
        from clusterability.analysis.correlations.specifications import (
            specification_curve,
        )

        settings = self.settings
        frames = {
            str(value): self.frame.remeasured(table)
            for value, table in self._at_thresholds.items()
        }
        curves = [
            specification_curve(
                frames or {"": self.frame}, gold, settings.bands, settings.seed
            )
            for gold in self.frame.gold.columns
        ]
        return self.frame.as_result(pd.concat(curves, ignore_index=True))

    @property
    @_computed_once
    def quality(self) -> pd.DataFrame:
        """Of the gold standards, as from `analysis.gold_quality`."""
        reliabilities = None
        if self._gold is None:
            reliabilities = datasets.stacked_reliabilities(self.settings, self.sources)
        return analysis.gold_quality(self.frame, reliabilities=reliabilities)

    @property
    @_computed_once
    def sensitivity(self) -> pd.DataFrame:
        """The results under one change at a time, as from `analysis.sensitivity`."""
        return analysis.sensitivity(
            self.frame,
            thresholds=self._at_thresholds,
            bands=self.settings.bands,
            **self.settings.models(),
        )

    def compare(
        self, first: str, second: str, *, control: Control = False
    ) -> pd.DataFrame:
        """Estimate the lead of one measure over another.

        Parameters
        ----------
        first, second, control
            As in `analysis.compare`.

        Returns
        -------
        pandas.DataFrame
            The columns of `analysis.compare`.
        """
        seed = self.settings.seed
        return analysis.compare(
            self.frame, None, first, second, control=control, seed=seed
        )

    @cached_property
    def featured(self) -> dict[str, Measure]:
        """Each data set's measure for the figures and the side-by-side table.

        The default is SEP, the paper's best, in the first set. A measure from a gold
        standard's own ratings is passed over.
        """
        frame = self.frame
        featured = {}
        for dataset, measures in frame.measures.items():
            source = self.sources.get(dataset)
            wanted = Measure(
                next(iter(source.settings.sets), "") if source else "", "SEP"
            )
            if self.settings.featured:
                wanted = frame.measure(self.settings.featured)
            faults = {}
            for measure in measures:
                is_circular = any(
                    frame.is_circular(dataset, g, measure) for g in frame.gold.columns
                )
                is_empty = frame.values(measure).xs(dataset).dropna().empty
                other_set = measure.substitute_set != wanted.substitute_set
                other_metric = measure.metric != wanted.metric
                if self.settings.featured:
                    faults[measure] = (is_circular, other_metric, other_set, is_empty)
                else:
                    faults[measure] = (is_empty, is_circular, other_set, other_metric)
            featured[dataset] = min(measures, key=faults.__getitem__)
            if (
                self.settings.featured
                and wanted in measures
                and featured[dataset] != wanted
            ):
                warn(
                    f"{wanted.name} comes from a gold standard's own ratings, so "
                    f"{featured[dataset].name} is featured instead."
                )
        return featured

    @property
    def source(self) -> DataSource | None:
        """The files behind the measurements, in a study of one data set."""
        if self._measurements is not None or self.settings.datasets:
            return None
        return next(iter(self.sources.values()))

    @cached_property
    def _at_thresholds(self) -> dict[int, pd.DataFrame]:
        if self.source is None:
            return {}
        judged = self.frame.gold.dropna(how="all").index.get_level_values("lemma")
        return self.source.at_thresholds(THRESHOLDS, judged.tolist())

    @cached_property
    def _given_gold(self) -> list[tuple[str, pd.DataFrame]]:
        """Each table that takes the place of the study's gold, after its path."""
        tables = []
        for table in (
            self._gold if isinstance(self._gold, list | tuple) else [self._gold]
        ):
            if isinstance(table, pd.DataFrame):
                tables.append(("", table.rename(columns=str)))
            elif table is not None:
                tables.append(
                    (str(table), data.read_gold(table, **self.settings.variables()))
                )
        return tables

    @cached_property
    def _gold_table(self) -> pd.DataFrame:
        """With the auxiliary columns."""
        if self._gold is None:
            datasets.check_rename(self.settings, self.sources)
            tables = {name: source.gold for name, source in self.sources.items()}
            return datasets.stacked_by_lemma(self.settings, tables)
        if len(self._given_gold) == 1:
            return self._given_gold[0][1]
        return join_gold(self._given_gold)

    @cached_property
    def _auxiliary(self) -> list[str]:
        if self._gold is None or "auxiliary" in self._keys:
            for name in self.settings.auxiliary:
                require_known(
                    name, self._gold_table.columns.drop("lemma"), "auxiliary column"
                )
        if self._gold is None:
            return list(
                dict.fromkeys(datasets.agreed_auxiliary(self.settings, self.sources))
            )
        return datasets.auxiliary_in(
            self._gold_table, self.settings.variables()["extra"]
        )

    def _covariate_table(self) -> pd.DataFrame | None:
        if isinstance(self._covariates, pd.DataFrame):
            return self._covariates
        if self._covariates is not None:
            return data.read_covariates(self._covariates)
        tables = {}
        for name, source in self.sources.items():
            if source.covariates is not None:
                tables[name] = source.covariates
        return datasets.stacked_by_lemma(self.settings, tables) if tables else None

    def _directions(self) -> dict[str, str]:
        stated = self.settings.directions
        if self._gold is None:
            return datasets.agreed_directions(self.settings, self.sources)
        # What the study says of its own gold standards holds for others of that name.
        names = self._gold_table.columns.str.casefold()
        return {name: end for name, end in stated.items() if name.casefold() in names}

    def _origins(self) -> dict[str, str]:
        """The file that each gold standard comes from."""
        origins = {}
        for source in self.sources.values():
            for path, table in self._given_gold or source.gold_tables:
                for name in table.columns if path else ():
                    origins[datasets.new_name(self.settings, name)] = path
        return origins

    def _same_ratings(self, frame: ModelFrame) -> frozenset[tuple[str, str, str]]:
        triples = set()
        for dataset, source in (
            self.sources.items() if self._measurements is None else ()
        ):
            golds_of: dict[str, list[str]] = {}
            for gold, name in same_ratings(
                source, self._given_gold or source.gold_tables
            ):
                gold = datasets.new_name(self.settings, gold)
                name = datasets.new_name(self.settings, name)
                if gold in frame.gold:
                    triples.add((dataset, gold, name))
                    golds_of.setdefault(name, []).append(gold)
            for name, golds in golds_of.items():
                warn(
                    f"{listing(golds)} and the set {name} come from the same ratings, so "
                    "they give no finding. Take the set from some annotators, and the "
                    "gold standards from the others."
                )
        return frozenset(triples)
