"""The figures that a study keeps of the corpora, so that it also runs without them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from clusterability.data.errors import ClusterabilityError, listing, note, warn
from clusterability.data.files import read_text
from clusterability.data.readers.gold import read_gold
from clusterability.data.readers.measurements import read_measurements
from clusterability.data.runs import will_write
from clusterability.data.study import IN_CORPORA, RawGold, Settings, Variables
from clusterability.data.tables.sheet import read_sheet
from clusterability.data.writing import write_csv, write_text
from clusterability.reports.render.table import slug

FETCH = "Run `make corpora`, or set CLUSTERABILITY_CORPORA."


class Derived(NamedTuple):
    """What an entry of `judgments` gives."""

    entry: RawGold
    gold: pd.DataFrame
    reliability: pd.DataFrame


@dataclass(frozen=True)
class Stored:
    study: Settings

    @property
    def folder(self) -> Path:
        return self.study.locate(self.study.stored)

    def _path(self, name: str) -> Path:
        path = self.folder / name
        if not path.exists():
            raise ClusterabilityError(
                f"{self.study.path}: the corpora are absent, and so is {path}. {FETCH}"
            )
        return path

    @cached_property
    def _settings(self) -> dict[str, Any]:
        path = self._path("settings.json")
        try:
            return dict(json.loads(read_text(path)))
        except (ValueError, TypeError) as error:
            raise ClusterabilityError(
                f"{path}: is damaged ({error}). Run `clusterability store`."
            ) from None

    def measurements(self, absent: Sequence[str]) -> pd.DataFrame:
        """Those of the absent sets, and of their pairs with other corpora."""
        study, stored = self.study, self._settings
        table = read_measurements(self._path("measurements.csv"))
        table = table[table["metric"].isin(study.metrics)]
        known = [
            name
            for name, path in study.sets.items()
            if stored["sets"].get(name) == path
        ]
        changes = [f"the set {name}" for name in absent if name not in known]
        changes += [
            f"the metric {name}"
            for name in study.metrics
            if name not in stored["metrics"]
        ]
        if study.threshold != stored["threshold"]:
            changes.append(f"threshold {study.threshold}")
        if study.scale != stored.get("scale", []):
            changes.append(f"the scale {study.scale}")
        seeded = (
            not table["exact"].all() or table["metric"].isin(["STAB", "NULL"]).any()
        )
        if seeded and study.seed != stored["seed"]:
            changes.append(f"seed {study.seed}")
        if changes:
            raise ClusterabilityError(
                f"{study.path}: the stored measurements do not cover {listing(changes)}, and the corpora "
                f"are absent. {FETCH}"
            )
        # A set of the user's own may have changed since it was stored, so no stored pair with it is used.
        corpora = {name for name in known if study.sets[name].startswith(IN_CORPORA)}
        names, lost = {name: name for name in absent}, []
        for first, second in combinations(study.sets, 2):
            if first not in absent and second not in absent:
                continue
            if {first, second} <= corpora:
                names[f"{first}+{second}"] = names[f"{second}+{first}"] = (
                    f"{first}+{second}"
                )
            else:
                lost.append(f"{first}+{second}")
        if lost and {"pF", "V"} & set(study.metrics):
            warn(
                f"pF and V of {listing(lost)} need the corpora, and are left out. {FETCH}"
            )
        table = table[table["substitute_set"].isin(names)]
        return table.assign(substitute_set=table["substitute_set"].map(names))

    def substitutes_per_usage(self, name: str) -> pd.Series:
        sheet = read_sheet(self._path("substitutes.csv"), ["lemma"])
        return (
            pd.Series(sheet.numbers(name), sheet.text("lemma"))
            if name in sheet
            else pd.Series(dtype=float)
        )

    def derived(self, entry: RawGold, variables: Variables) -> Derived | None:
        """None where the judgments gave no gold standard."""
        if entry.model_dump() in self._settings.get("left_out", []):
            return None
        if entry.model_dump() not in self._settings["judgments"]:
            raise ClusterabilityError(
                f"{self.study.path}: {entry.paths[0]} is absent and not stored so. {FETCH}"
            )
        sheet = read_sheet(
            self._path(self._earlier_file("reliability", entry)), ["gold"]
        )
        figures = {"gold": sheet.text("gold")} | {
            name: sheet.numbers(name) for name in sheet.others("gold")
        }
        gold = read_gold(self._path(self._earlier_file("gold", entry)), **variables)
        return Derived(entry, gold, pd.DataFrame(figures))

    def _earlier_file(self, kind: str, entry: RawGold) -> str:
        """Folders without `left_out` in their settings have no checksum in a name of another script."""
        name = _file(kind, entry)
        if "left_out" in self._settings or (self.folder / name).exists():
            return name
        return f"{name.rpartition('-')[0]}.csv"

    def write(
        self, tables: Mapping[str, pd.DataFrame], derived: Sequence[Derived]
    ) -> None:
        files = dict(tables)
        for entry, gold, reliability in derived:
            files[_file("gold", entry)] = gold
            files[_file("reliability", entry)] = reliability.round(12)
        kept = [each.entry for each in derived]
        settings = self.study.model_dump(
            include={"sets", "scale", "metrics", "threshold", "seed"}
        )
        settings["judgments"] = [entry.model_dump() for entry in kept]
        settings["left_out"] = [
            entry.model_dump() for entry in self.study.judgments if entry not in kept
        ]
        will_write(*(self.folder / name for name in [*files, "settings.json"]))
        for name, frame in files.items():
            write_csv(frame, self.folder / name)
        write_text(self.folder / "settings.json", json.dumps(settings, indent=2) + "\n")
        note(f"{self.folder}: stored {listing(files)}.")


def _file(kind: str, entry: RawGold) -> str:
    return f"{kind}-{slug(entry.name)}.csv" if entry.name else f"{kind}.csv"
