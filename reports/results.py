"""Running a study: each analysis is done when it is first asked for, and once."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from clusterability.analysis.correlations.correlation import (
    banded,
    over_all_lemmas,
    within_bands,
)
from clusterability.analysis.correlations.pooling import pool
from clusterability.analysis.frame import (
    Aligned,
    Measure,
    align_datasets,
    align_measurements,
    with_auxiliary,
)
from clusterability.analysis.gold.quality import quality_of
from clusterability.analysis.models.fits import Fits
from clusterability.analysis.models.regression import fit_models
from clusterability.data.errors import ClusterabilityError, require_known
from clusterability.data.lemmas import rename_lemmas
from clusterability.data.readers.gold import gold_directions
from clusterability.data.study import Settings
from clusterability.reports.render.layout import Layout, as_layout

from .datasets import Datasets
from .inputs import Inputs
from .same_ratings import warn_of_same_ratings

THRESHOLDS = range(4, 13)


def direction_note(gold: str, sign: int) -> str:
    return f"{'High' if sign > 0 else 'Low'} {gold} means partitionable."


@dataclass(frozen=True)
class Given:
    """Tables that take the place of the study's own."""

    measurements: pd.DataFrame | None = None
    gold: pd.DataFrame | None = None
    covariates: pd.DataFrame | None = None


@dataclass(frozen=True)
class Results:
    study: Settings
    given: Given

    @cached_property
    def files(self) -> Datasets:
        return Datasets(self.study)

    @cached_property
    def measurements(self) -> pd.DataFrame:
        return (
            self.files.measurements
            if self.given.measurements is None
            else self.given.measurements
        )

    @cached_property
    def gold(self) -> pd.DataFrame:
        """With the auxiliary columns."""
        if self.given.gold is None:
            return self.files.gold
        gold, named = (
            self.given.gold.copy(),
            [name.casefold() for name in self.study.variables()["extra"]],
        )
        extra = [name for name in gold.columns if name.casefold() in named]
        gold.attrs["extra"] = list(
            dict.fromkeys([*gold.attrs.get("extra", []), *extra])
        )
        return gold

    @cached_property
    def covariates(self) -> pd.DataFrame | None:
        own = (
            self.files.covariates
            if self.given.covariates is None
            else self.given.covariates
        )
        return with_auxiliary(own, self.gold)

    @cached_property
    def signs(self) -> dict[str, int]:
        if self.given.gold is None:
            return self.files.signs
        # What the study says of its own gold standards holds for others of the same name.
        names = self.gold.columns.str.casefold()
        stated = {
            name: end
            for name, end in self.study.directions.items()
            if name.casefold() in names
        }
        return gold_directions(self.gold, stated)

    @cached_property
    def datasets(self) -> dict[str, Aligned]:
        if (
            self.study.datasets
            and self.given.gold is None
            and "dataset" not in self.measurements
        ):
            raise ClusterabilityError(
                "With several data sets, the measurements need a column `dataset`."
            )
        aligned = align_datasets(self.measurements, self.gold)
        if self.given.measurements is None and self.given.gold is None:
            for part in self.files.parts.values():
                warn_of_same_ratings(part)
        return aligned

    @property
    def several(self) -> bool:
        return "" not in self.datasets

    @property
    def aligned(self) -> Aligned:
        """The one data set, for what a study of several does not report."""
        return self.datasets[""]

    @property
    def inputs(self) -> Inputs | None:
        """The files behind the measurements of the one data set."""
        return self.files.parts.get("") if self.given.measurements is None else None

    @cached_property
    def golds(self) -> list[str]:
        """The gold standards that can be analysed."""
        return list(
            dict.fromkeys(
                name
                for aligned in self.datasets.values()
                for name in aligned.gold.columns
            )
        )

    @cached_property
    def directions(self) -> dict[str, int]:
        """By metric."""
        return {
            name: sign
            for each in self.datasets.values()
            for name, sign in each.directions.items()
        }

    @cached_property
    def lemmas(self) -> list[str]:
        return self.aligned.gold.dropna(how="all").index.tolist()

    @cached_property
    def layout(self) -> Layout:
        return as_layout(self.study.layout)

    def measure(self, name: str) -> Measure:
        """The set and metric that a name such as SEP_LEXSUB stands for."""
        known = {
            key: each
            for aligned in self.datasets.values()
            for key, each in aligned.measure_names().items()
        }
        return known[require_known(name.replace("+", "_"), known, "measure")]

    def featured(self, dataset: str = "") -> Measure:
        """The measure that the figures show; by default SEP, the paper's best, in the study's first set."""
        measures = self.datasets[dataset].measures
        part = self.files.parts.get(dataset)
        wanted = (next(iter(part.study.sets), "") if part else "", "SEP")
        if self.study.featured:
            wanted = self.measure(self.study.featured)
            return min(
                measures, key=lambda key: (key[1] != wanted[1], key[0] != wanted[0])
            )
        return min(
            measures,
            key=lambda key: (
                measures[key].empty,
                key[0] != wanted[0],
                key[1] != wanted[1],
            ),
        )

    def featured_trial(self, gold: str) -> pd.DataFrame:
        """`clust`, `poly` and `gold` of the lemmas that have the featured measure and this gold standard."""
        return (
            self.aligned.measures[self.featured()]
            .join(self.aligned.gold[gold].rename("gold"))
            .dropna()
        )

    def interaction(self, gold: str) -> list[float]:
        """The featured measure's coefficients in gold ~ poly * clust; none if it cannot be fitted."""
        trial = self.featured_trial(gold)
        k, x = trial["poly"], trial["clust"]
        if len(trial) < 6 or trial["gold"].nunique() < 2:
            return []
        terms, _, rank, _ = np.linalg.lstsq(
            np.column_stack([k**0, k, x, k * x]), trial["gold"].to_numpy()
        )
        return list(terms) if rank == 4 else []

    @cached_property
    def component_counts(self) -> pd.DataFrame:
        """Each set's k, for the lemmas of the sample."""
        return self.aligned.k.loc[
            self.spelled(self.study.sample) or self.lemmas
        ].dropna(axis=1, how="all")

    def spelled(self, lemmas: list[str]) -> list[str]:
        """Those of the lemmas that were measured, in the measurements' spelling."""
        return list(
            dict.fromkeys(
                rename_lemmas(lemmas, self.aligned.usages.index.tolist()).values()
            )
        )

    def coverage(self, *golds: str) -> str:
        """A sentence for captions, if these gold standards cover only part of the study's sample."""
        if self.several:
            return ""
        sample = set(self.spelled(self.study.sample))
        names: dict[int, list[str]] = {}
        for name in golds:
            lemmas = set(self.aligned.gold[name].dropna().index)
            if lemmas < sample:
                names.setdefault(len(lemmas), []).append(name)
        return "".join(
            f" For {' and '.join(some)}, {n} of {len(sample)} lemmas are used."
            for n, some in names.items()
        )

    def direction(self, gold: str) -> str:
        return direction_note(gold, self.signs[gold])

    @cached_property
    def banded_trials(self) -> list[tuple[str, str, str]]:
        """Each gold standard, set and metric that has a band of five lemmas."""
        return [
            key
            for aligned in self.datasets.values()
            for key, trial in aligned.trials.items()
            if next(banded(trial["poly"].to_numpy(), self.study.bands), None)
        ]

    @cached_property
    def correlations(self) -> pd.DataFrame:
        return within_bands(
            self.datasets, self.signs, self.study.bands, self.study.seed
        )

    @cached_property
    def plain(self) -> pd.DataFrame:
        return over_all_lemmas(
            self.datasets, self.signs, self.study.seed, control=False
        )

    @cached_property
    def partial(self) -> pd.DataFrame:
        return over_all_lemmas(self.datasets, self.signs, self.study.seed, control=True)

    @cached_property
    def pooled(self) -> pd.DataFrame:
        """The plain correlations of the measures that several data sets have."""
        if not self.several or self.plain["rho"].isna().all():
            return pd.DataFrame(columns=["gold"])
        table = pool(self.plain.dropna(subset="rho"))
        return table[table["samples"] > 1].reset_index(drop=True)

    @cached_property
    def fits(self) -> Fits:
        study = self.study
        return fit_models(
            self.datasets,
            study.formulas,
            covariates=self.covariates,
            hc3=study.hc3,
            family=study.family,
            weights=study.weights or None,
        )

    @cached_property
    def glance(self) -> pd.DataFrame:
        return self.fits.glance()

    @cached_property
    def tidy(self) -> pd.DataFrame:
        return self.fits.tidy()

    @cached_property
    def anova(self) -> pd.DataFrame:
        return self.fits.anova()

    @cached_property
    def exclusions(self) -> pd.DataFrame:
        return self.fits.exclusions()

    @cached_property
    def slopes(self) -> pd.DataFrame:
        """Of the models in which the slope depends on poly."""
        slopes = self.fits.slopes()
        return slopes[slopes["level"] != "any"]

    @cached_property
    def residuals(self) -> pd.DataFrame:
        return self.fits.augment()

    @cached_property
    def quality(self) -> pd.DataFrame:
        reliabilities = self.files.reliabilities if self.given.gold is None else None
        return quality_of(self.datasets, self.gold, self.signs, reliabilities)

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        from clusterability.analysis.robustness import sensitivity_of

        study, aligned = self.study, self.aligned
        tables = (
            self.inputs.at_thresholds(THRESHOLDS, self.lemmas) if self.inputs else {}
        )
        return sensitivity_of(
            aligned,
            study.formulas,
            thresholds={
                value: replace(
                    align_measurements(table),
                    gold=aligned.gold,
                    left_out=aligned.left_out,
                )
                for value, table in tables.items()
            },
            bands=study.bands,
            covariates=self.covariates,
            signs=self.signs,
            hc3=study.hc3,
            family=study.family,
            weights=study.weights or None,
        )
