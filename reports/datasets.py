"""A study's data sets as one pair of tables, with a column `dataset` if there are several."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from clusterability.analysis.frame import stack, without_auxiliary
from clusterability.data.errors import ClusterabilityError, listing, require_known
from clusterability.data.readers.gold import gold_directions
from clusterability.data.study import Settings
from clusterability.data.tables.cells import header_key

from .inputs import Inputs


@dataclass(frozen=True)
class Datasets:
    study: Settings

    @cached_property
    def parts(self) -> dict[str, Inputs]:
        """By name; a study without `datasets` is its own one part, named ""."""
        studies = self.study.dataset_studies() or {"": self.study}
        # A part has its auxiliary columns under their names before `rename`.
        variables = self.study.variables()
        for names in (variables["extra"], variables["used"]):
            names.extend(
                [old for old, new in self.study.rename.items() if new in names]
            )
        return {name: Inputs(study, variables) for name, study in studies.items()}

    def files(self) -> list[Path]:
        """Whatever the study and its parts name, whether or not a run needs it."""
        found = [self.study.path]
        for part in self.parts.values():
            study = part.study
            found += [
                study.path,
                *map(study.locate, study.inputs()),
                study.locate("gold"),
                *study.gold_folder(),
            ]
            found += study.locate(study.stored).glob("*")
        return found

    @cached_property
    def measurements(self) -> pd.DataFrame:
        tables = {}
        for name, part in self.parts.items():
            sets = part.measurements["substitute_set"]
            new = self._renamed(sets.unique().tolist(), name)
            tables[name] = part.measurements.assign(substitute_set=sets.map(new))
        return stack(tables)

    @cached_property
    def gold(self) -> pd.DataFrame:
        """With the auxiliary columns."""
        gold = self._by_lemma({name: part.gold for name, part in self.parts.items()})
        extra = (
            name for part in self.parts.values() for name in part.gold.attrs["extra"]
        )
        gold.attrs["extra"] = list(dict.fromkeys(map(self._new_name, extra)))
        for dataset, part in self.parts.items():
            for name in map(self._new_name, without_auxiliary(part.gold).columns):
                if name in gold.attrs["extra"]:
                    raise ClusterabilityError(
                        f"{self.study.path}: {name} is a gold standard in {dataset}, and auxiliary in "
                        "another data set. List it under `auxiliary` here, or give the two different names."
                    )
        for name in self.study.auxiliary:
            require_known(name, gold.columns.drop("lemma"), "auxiliary column")
        for old in self.study.rename:
            names = [name for part in self.parts.values() for name in self._names(part)]
            require_known(old, dict.fromkeys(names), "name to rename")
        return gold

    @staticmethod
    def _names(part: Inputs) -> list[str]:
        covariates = [] if part.covariates is None else part.covariates.columns.tolist()
        return [
            *part.gold.columns,
            *covariates,
            *part.measurements["substitute_set"].unique(),
        ]

    @property
    def covariates(self) -> pd.DataFrame | None:
        tables = {
            name: part.covariates
            for name, part in self.parts.items()
            if part.covariates is not None
        }
        return self._by_lemma(tables) if tables else None

    @cached_property
    def reliabilities(self) -> pd.DataFrame | None:
        tables = {
            name: part.reliabilities.assign(
                gold=part.reliabilities["gold"].map(self._new_name)
            )
            for name, part in self.parts.items()
            if part.reliabilities is not None
        }
        return stack(tables) if tables else None

    @cached_property
    def signs(self) -> dict[str, int]:
        """Each gold standard's direction, which all data sets must agree on unless the study states it."""
        stated = self.study.directions
        signs = gold_directions(self.gold, stated)
        settled = {require_known(name, signs, "gold standard") for name in stated}
        owners: dict[str, str] = {}
        for dataset, part in self.parts.items():
            for old, sign in gold_directions(part.gold, part.study.directions).items():
                name = self._new_name(old)
                if name in settled:
                    continue
                if owners.setdefault(name, dataset) != dataset and sign != signs[name]:
                    raise ClusterabilityError(
                        f"{self.study.path}: {name} runs one way in {owners[name]} and the other in "
                        f"{dataset}. Mend a study's `directions`, or give the two different names."
                    )
                signs[name] = sign
        return signs

    def _by_lemma(self, tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
        renamed = {}
        for name, table in tables.items():
            if name and "dataset" in map(header_key, table.columns):
                raise ClusterabilityError(
                    f"{self.parts[name].study.path}: has a column 'dataset'. Rename it."
                )
            renamed[name] = table.rename(
                columns=self._renamed(table.columns.tolist(), name)
            )
        return stack(renamed)

    def _new_name(self, name: str) -> str:
        return {old.casefold(): new for old, new in self.study.rename.items()}.get(
            name.casefold(), name
        )

    def _renamed(self, names: list[str], dataset: str) -> dict[str, str]:
        new = {name: self._new_name(name) for name in names}
        merged = [name for name in names if list(new.values()).count(new[name]) > 1]
        if merged:
            raise ClusterabilityError(
                f"{self.study.path}: `rename` would give {listing(merged)} in {dataset} one name."
            )
        return new
