"""What a study analyses: measured afresh where its files are at hand, and otherwise as stored."""

import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd

from clusterability.analysis.gold.agreement import derive_gold, reliability
from clusterability.data.errors import ClusterabilityError, listing, note, warn
from clusterability.data.io.files import AnyPath, read_text, write_csv, write_text
from clusterability.data.io.sheet import read_sheet
from clusterability.data.lemmas import rename_lemmas
from clusterability.data.metrics import METRICS
from clusterability.data.readers.gold import join_gold, read_covariates, read_gold
from clusterability.data.readers.judgments import OneAnnotator, read_judgments
from clusterability.data.readers.measurements import read_measurements
from clusterability.data.readers.sets import read_set
from clusterability.data.readers.substitutes import is_substitutes
from clusterability.data.study import IN_CORPORA, RawGold, Settings, read_study
from clusterability.reports.render.table import slugs

_FETCH = "Run `make corpora`, or set CLUSTERABILITY_CORPORA."


@dataclass(frozen=True)
class Inputs:
    """Each part is read when it is first asked for."""

    study: Settings

    @cached_property
    def sources(self) -> dict[str, Any]:
        """The substitutes or vectors of each set that is at hand."""
        paths = {
            name: self.study.locate(path)
            for name, path in self.study.sets.items()
            if self.study.at_hand(path)
        }
        return {name: read_set(path, encoding=self.study.encoding_of(path)) for name, path in paths.items()}

    @property
    def absent(self) -> list[str]:
        return [name for name, path in self.study.sets.items() if not self.study.at_hand(path)]

    def measure(self, sources: dict[str, Any], threshold: int, metrics: list[str]) -> pd.DataFrame:
        from clusterability.clustering.measures.measurement import measure

        return measure(sources, metrics=metrics, threshold=threshold, seed=self.study.seed)

    @cached_property
    def fresh(self) -> pd.DataFrame:
        return self.measure(self.sources, self.study.threshold, self.study.metrics)

    @cached_property
    def measurements(self) -> pd.DataFrame:
        study, tables, steps = self.study, [], []
        if self.sources and (len(self.sources) > 1 or set(study.metrics) - {"pF", "V"}):
            tables.append(self.fresh)
            steps.append(f"measured {listing(self.sources)} afresh")
        if self.absent:
            tables.append(self._stored_measurements())
            steps.append(f"used the stored measurements of {listing(self.absent)}, as the corpora are absent")
        for path in map(study.locate, study.measurements):
            tables.append(self._own_measurements(path))
            steps.append(f"read the measurements in {path.name}")
        if not tables:
            raise ClusterabilityError(f"{study.path}: pF and V compare two sets, and the study has one.")
        note(f"{study.title}: {'; '.join(steps)}.")
        return pd.concat(tables, ignore_index=True)

    def _own_measurements(self, path: Path) -> pd.DataFrame:
        table = read_measurements(path, encoding=self.study.encoding_of(path))
        unwanted = table["metric"].isin(set(METRICS) - set(self.study.metrics)) & self.study.metrics_stated
        if unwanted.any():
            warn(
                f"{path}: left out {listing(table['metric'][unwanted].unique())}, which the study's "
                "`metrics` lacks."
            )
        return table[~unwanted]

    def _stored(self, name: str) -> Path:
        if not (path := self.study.locate(self.study.stored) / name).exists():
            raise ClusterabilityError(
                f"{self.study.path}: the corpora are absent, and so is {path}. {_FETCH}"
            )
        return path

    @cached_property
    def _stored_settings(self) -> Any:
        path = self._stored("settings.json")
        try:
            return json.loads(read_text(path))
        except json.JSONDecodeError as error:
            raise ClusterabilityError(f"{path}: is damaged ({error}). Run `clusterability store`.") from None

    def _stored_measurements(self) -> pd.DataFrame:
        study, stored = self.study, self._stored_settings
        table = read_measurements(self._stored("measurements.csv"))
        table = table[table["metric"].isin(study.metrics)]
        random = not table["exact"].all() or table["metric"].isin(["STAB", "NULL"]).any()
        known = [name for name, path in study.sets.items() if stored["sets"].get(name) == path]
        changes = [f"the set {name}" for name in self.absent if name not in known]
        changes += [f"the metric {name}" for name in study.metrics if name not in stored["metrics"]]
        changes += [f"threshold {study.threshold}"] * (study.threshold != stored["threshold"])
        changes += [f"seed {study.seed}"] * bool(random and study.seed != stored["seed"])
        if changes:
            raise ClusterabilityError(
                f"{study.path}: the stored measurements do not cover {listing(changes)}, and the corpora "
                f"are absent. {_FETCH}"
            )
        # A set of the user's own may have changed since it was stored, so no stored pair with it is used.
        known = [name for name in known if study.sets[name].startswith(IN_CORPORA)]
        pairs = [pair for pair in combinations(study.sets, 2) if set(pair) & set(self.absent)]
        names = {name: name for name in self.absent}
        names |= {"+".join(way): "+".join(p) for p in pairs if set(p) <= set(known) for way in (p, p[::-1])}
        if (lost := ["+".join(p) for p in pairs if not set(p) <= set(known)]) and {"pF", "V"} & set(
            study.metrics
        ):
            warn(f"pF and V of {listing(lost)} need the corpora, and are left out. {_FETCH}")
        table = table[table["substitute_set"].isin(names)]
        return table.assign(substitute_set=table["substitute_set"].map(names))

    def substitutes_per_usage(self, name: str) -> pd.Series:
        """By lemma; empty where the set has no substitutes."""
        if name not in self.absent:
            return per_usage(self.sources.get(name))
        sheet = read_sheet(self._stored("substitutes.csv"), ["lemma"])
        return pd.Series(sheet.numbers(name), sheet.text("lemma")) if name in sheet else per_usage(None)

    def _derive(self, entry: RawGold) -> tuple[pd.DataFrame, pd.DataFrame]:
        paths = [self.study.locate(name) for name in entry.paths]
        judgments = read_judgments(
            *paths,
            scale=entry.scale or None,
            cannot_decide=entry.cannot_decide,
            encoding=self.study.encoding_of(paths[0]),
        )
        if entry.only_sample:
            kept = judgments.table["lemma"].isin(
                rename_lemmas(judgments.table["lemma"].unique(), self.study.sample)
            )
            if not kept.any():
                raise ClusterabilityError(
                    f"{paths[0]}: only_sample is set, and no lemma is in the study's `sample`."
                )
            note(
                f"{paths[0]}: left out {judgments.table['lemma'][~kept].nunique()} lemmas outside the sample."
            )
            judgments = replace(judgments, table=judgments.table[kept])
        return derive_gold(judgments, name=entry.name), reliability(
            judgments, name=entry.name, seed=self.study.seed
        )

    def _recall(self, entry: RawGold) -> tuple[pd.DataFrame, pd.DataFrame]:
        if asdict(entry) not in self._stored_settings["judgments"]:
            raise ClusterabilityError(
                f"{self.study.path}: {entry.paths[0]} is absent and not stored so. {_FETCH}"
            )
        sheet = read_sheet(self._stored(_file("reliability", entry)), ["gold"])
        figures = {name: sheet.numbers(name) for name in sheet.others("gold")}
        return read_gold(self._stored(_file("gold", entry))), pd.DataFrame(
            {"gold": sheet.text("gold"), **figures}
        )

    @cached_property
    def derived(self) -> list[tuple[RawGold, pd.DataFrame, pd.DataFrame]]:
        """Each entry of `judgments` that gives a gold table, with that table and its reliabilities."""
        found = []
        for entry in self.study.judgments:
            get = self._derive if all(map(self.study.at_hand, entry.paths)) else self._recall
            try:
                found.append((entry, *get(entry)))
            except OneAnnotator as reason:
                warn(f"{reason} The study leaves these judgments out.")
        return found

    @cached_property
    def gold(self) -> pd.DataFrame:
        """The paper's two gold standards come first, so that adding another moves none of its tables."""
        tables = [(entry.paths[0], gold) for entry, gold, _ in self.derived]
        tables += [
            (str(path), read_gold(path, encoding=self.study.encoding_of(path)))
            for path in self.study.gold_files()
        ]
        if not tables:
            raise ClusterabilityError(
                f"{self.study.path}: has no gold standard. Put a table in {self.study.locate('gold')}."
            )
        gold = join_gold(tables)
        return gold[
            list(dict.fromkeys([name for name in ("lemma", "Umid", "Uiaa") if name in gold] + list(gold)))
        ]

    @property
    def reliabilities(self) -> pd.DataFrame | None:
        return pd.concat([figures for _, _, figures in self.derived]) if self.derived else None

    @cached_property
    def covariates(self) -> pd.DataFrame | None:
        path = self.study.locate(self.study.covariates)
        return read_covariates(path, encoding=self.study.encoding_of(path)) if self.study.covariates else None


def per_usage(source: Any) -> pd.Series:
    """Each lemma's mean number of different substitutes per usage."""
    if not is_substitutes(source):
        return pd.Series(dtype=float)
    return source.groupby(["lemma", "instance"])["substitute"].nunique().groupby("lemma").mean()


def _file(kind: str, entry: RawGold) -> str:
    return f"{kind}-{slugs([entry.name])[entry.name]}.csv" if entry.name else f"{kind}.csv"


def store(study: AnyPath | Settings | None = None) -> Path:
    """Save what a study computes from the corpora, so that it also runs without them."""
    study = read_study(study)
    needed = [*study.sets.values(), *(path for entry in study.judgments for path in entry.paths)]
    if absent := [study.locate(name) for name in needed if not study.at_hand(name)]:
        raise ClusterabilityError(f"{absent[0]} is missing. {_FETCH}")
    inputs, folder = Inputs(study), study.locate(study.stored)
    sizes = pd.DataFrame({name: per_usage(source) for name, source in inputs.sources.items()})
    files = {"measurements.csv": inputs.fresh, "substitutes.csv": sizes.rename_axis("lemma").reset_index()}
    for entry, gold, figures in inputs.derived:
        files |= {_file("gold", entry): gold.round(12), _file("reliability", entry): figures.round(12)}
    settings = {
        key: value
        for key, value in asdict(replace(study, judgments=[entry for entry, *_ in inputs.derived])).items()
        if key in ("sets", "metrics", "threshold", "seed", "judgments")
    }
    for name, frame in files.items():
        write_csv(frame, folder / name)
    write_text(folder / "settings.json", json.dumps(settings, indent=2) + "\n")
    note(f"{folder}: stored {listing(files)}.")
    return folder
