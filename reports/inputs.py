"""What a study of one data set analyses: measured afresh where its files are at hand, or else as stored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from pandas.util import hash_pandas_object

from clusterability import analysis, clustering
from clusterability.data.errors import ClusterabilityError, count, listing, note, warn
from clusterability.data.files import AnyPath
from clusterability.data.judgments.reader import OneAnnotator, read_judgments
from clusterability.data.lemmas import rename_lemmas
from clusterability.data.metrics import METRICS
from clusterability.data.readers.gold import join_gold, read_covariates, read_gold
from clusterability.data.readers.measurements import read_measurements
from clusterability.data.runs import guarded, memory
from clusterability.data.study import RawGold, Settings, Variables, read_study
from clusterability.data.tables.cells import header_key

from .stored import FETCH, Derived, Stored

if TYPE_CHECKING:
    from clusterability.clustering.sets import UsageSet


@dataclass(frozen=True)
class Inputs:
    """Each part is read when it is first asked for."""

    study: Settings
    outer: Variables | None = None  # of a study that has this one among its data sets

    @cached_property
    def variables(self) -> Variables:
        own, outer = self.study.variables(), self.outer or Variables(extra=[], used=[])
        return {
            "extra": own["extra"] + outer["extra"],
            "used": own["used"] + outer["used"],
        }

    @cached_property
    def absent(self) -> list[str]:
        """The sets that are in corpora which have not been fetched."""
        return [
            name
            for name, path in self.study.sets.items()
            if not self.study.at_hand(path)
        ]

    @cached_property
    def sources(self) -> dict[str, "UsageSet"]:
        """The sets that are at hand."""
        study, found = self.study, {}
        for name in study.sets:
            if name not in self.absent:
                from clusterability.clustering.sets import read_set

                path = study.locate(study.sets[name])
                found[name] = read_set(
                    path, scale=study.scale or None, **study.reading(path)
                )
        return found

    @cached_property
    def fresh(self) -> pd.DataFrame:
        study = self.study
        # The paper's metrics are for points. Other kinds of sets bring their own defaults.
        usual = study.stated("metrics") or all(
            source.has("points") for source in self.sources.values()
        )
        metrics = study.metrics if usual else None
        work = partial(
            clustering.measure,
            self.sources,
            metrics=metrics,
            threshold=study.threshold,
            seed=study.seed,
        )
        tables = {
            name: each.source
            for name, each in self.sources.items()
            if isinstance(each.source, pd.DataFrame)
        }
        if len(tables) < len(self.sources):
            return work()
        # Under --watch the sets are read every time, and measured again only if they or the settings differ.
        digests = [
            (
                name,
                *table,
                sha256(hash_pandas_object(table).to_numpy().tobytes()).hexdigest(),
            )
            for name, table in tables.items()
        ]
        key, kept = repr([digests, work.keywords]), memory()
        if key not in kept:
            kept[key] = work()
        return pd.DataFrame(kept[key])

    @cached_property
    def measurements(self) -> pd.DataFrame:
        study, tables, steps = self.study, [], []
        if not study.sets and not study.measurements:
            raise ClusterabilityError(
                f'{study.path}: it names nothing to analyse. Add sets = {{ NAME = "substitutes.csv" }}.'
            )
        if self.sources and (len(self.sources) > 1 or set(study.metrics) - {"pF", "V"}):
            tables.append(self.fresh)
            steps.append(f"measured {listing(self.sources)} afresh")
        if self.absent:
            tables.append(Stored(study).measurements(self.absent))
            steps.append(
                f"used the stored measurements of {listing(self.absent)}, as the corpora are absent"
            )
        for path in map(study.locate, study.measurements):
            tables.append(self._own_measurements(path))
            steps.append(f"read the measurements in {path.name}")
        if not tables:
            raise ClusterabilityError(
                f"{study.path}: pF and V compare two sets, and the study has one."
            )
        note(f"{study.title}: {'; '.join(steps)}.")
        return pd.concat(tables, ignore_index=True)

    def _own_measurements(self, path: Path) -> pd.DataFrame:
        table = read_measurements(path, **self.study.reading(path))
        if not self.study.stated("metrics"):
            return table
        unwanted = table["metric"].isin(set(METRICS) - set(self.study.metrics))
        if unwanted.any():
            names = listing(table["metric"][unwanted].unique())
            warn(f"{path}: left out {names}, which the study's `metrics` lacks.")
        return table[~unwanted]

    def substitutes_per_usage(self, name: str) -> pd.Series:
        """By lemma; empty where the set has no substitutes."""
        if name in self.absent:
            return Stored(self.study).substitutes_per_usage(name)
        return (
            self.sources[name].substitutes_per_usage()
            if name in self.sources
            else pd.Series(dtype=float)
        )

    def at_thresholds(
        self, thresholds: Sequence[int], lemmas: Sequence[str]
    ) -> dict[int, pd.DataFrame]:
        """The measurements with these lemmas at other thresholds; none unless every set is at hand."""
        if self.absent or not any(
            source.has("graph") for source in self.sources.values()
        ):
            return {}
        from clusterability.clustering.measurement import measure_thresholds

        sources = {}
        for name, source in self.sources.items():
            wanted = rename_lemmas(source.lemmas, lemmas)
            sources[name] = source.only(wanted) if wanted else source
        table = self.measurements[self.measurements["selected"]]
        metrics = self.fresh["metric"].unique().tolist()
        measured = measure_thresholds(
            sources, thresholds, metrics=metrics, seed=self.study.seed
        )
        keys = ["lemma", "substitute_set", "metric"]
        return {
            value: pd.concat([new, table]).drop_duplicates(keys)
            for value, new in measured.items()
        }

    def _derive(self, entry: RawGold) -> Derived | None:
        study = self.study
        paths = list(map(study.locate, entry.paths))
        try:
            judgments = read_judgments(
                *paths,
                scale=entry.scale or None,
                cannot_decide=entry.cannot_decide,
                **study.reading(paths[0]),
            )
        except OneAnnotator as reason:
            note(str(reason))
            return None
        if entry.only_sample:
            lemmas = judgments.table["lemma"]
            kept = lemmas.isin(rename_lemmas(lemmas.unique(), study.sample))
            if not kept.any():
                raise ClusterabilityError(
                    f"{paths[0]}: only_sample is set, and no lemma is in the study's `sample`."
                )
            note(
                f"{paths[0]}: left out {count(lemmas[~kept].nunique(), 'lemma')} outside the sample."
            )
            judgments = replace(judgments, table=judgments.table[kept])
        reliability = analysis.reliability(judgments, name=entry.name, seed=study.seed)
        extra, used = (
            set(map(header_key, self.variables[key])) for key in ("extra", "used")
        )
        errors = bool(extra) or any(
            word.startswith("ratings") or word.endswith("se") for word in used
        )
        gold = analysis.derive_gold(judgments, name=entry.name, errors=errors)
        named = [name for name in gold.columns if header_key(name) in extra]
        named += [
            name for name in gold.attrs["extra"] if header_key(name) in used - extra
        ]
        gold = gold[list(dict.fromkeys(["lemma", *reliability["gold"], *named]))]
        gold.attrs["extra"] = named
        return Derived(entry, gold, reliability)

    @cached_property
    def derived(self) -> list[Derived]:
        """The entries of `judgments` that give gold standards."""
        found = []
        for entry in self.study.judgments:
            at_hand = all(map(self.study.at_hand, entry.paths))
            derived = (
                self._derive(entry)
                if at_hand
                else Stored(self.study).derived(entry, self.variables)
            )
            if derived is None:
                warn(
                    f"{entry.paths[0]}: has only one annotator. The study leaves these judgments out."
                )
            else:
                found.append(derived)
        return found

    @cached_property
    def gold_tables(self) -> list[tuple[str, pd.DataFrame]]:
        """Each after the path that it comes from."""
        study = self.study
        tables = [(each.entry.paths[0], each.gold) for each in self.derived]
        for path in study.gold_files():
            tables.append(
                (str(path), read_gold(path, **self.variables, **study.reading(path)))
            )
        if not tables:
            raise ClusterabilityError(
                f"{study.path}: has no gold standard. Put a table in {study.locate('gold')}."
            )
        return tables

    @cached_property
    def gold(self) -> pd.DataFrame:
        """With the auxiliary columns. The paper's two come first, so that adding others moves no table."""
        gold = join_gold(self.gold_tables)
        first = [name for name in ("lemma", "Umid", "Uiaa") if name in gold]
        return gold[list(dict.fromkeys([*first, *gold.columns]))]

    @property
    def reliabilities(self) -> pd.DataFrame | None:
        return (
            pd.concat([each.reliability for each in self.derived])
            if self.derived
            else None
        )

    @cached_property
    def covariates(self) -> pd.DataFrame | None:
        path = self.study.locate(self.study.covariates)
        return (
            read_covariates(path, **self.study.reading(path))
            if self.study.covariates
            else None
        )


def store(study: AnyPath | None = None) -> None:
    """Save what a study, or each of its data sets, computes from the corpora."""
    with guarded():
        settings = read_study(study)
        for each in settings.dataset_studies().values() or [settings]:
            absent = [
                each.locate(name) for name in each.inputs() if not each.at_hand(name)
            ]
            if absent:
                raise ClusterabilityError(f"{absent[0]} is missing. {FETCH}")
            inputs, tables = Inputs(each), {}
            if each.sets:
                sizes = pd.DataFrame(
                    {name: inputs.substitutes_per_usage(name) for name in each.sets}
                )
                tables["measurements.csv"] = inputs.fresh
                tables["substitutes.csv"] = sizes.rename_axis("lemma").reset_index()
            Stored(each).write(tables, inputs.derived)
