"""Running a study: every analysis, done once."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from clusterability.analysis.alignment import Aligned, align
from clusterability.analysis.correlations.correlation import correlate, partial_correlate
from clusterability.analysis.correlations.robustness import sensitivity
from clusterability.analysis.gold.quality import gold_quality
from clusterability.analysis.models.fits import Fits
from clusterability.analysis.models.regression import regress
from clusterability.data.errors import quietly
from clusterability.data.lemmas import rename_lemmas
from clusterability.data.readers.gold import gold_directions
from clusterability.data.study import Settings
from clusterability.reports.render.table import slugs

from .inputs import Inputs

THRESHOLDS = range(4, 13)


def direction_note(gold: str, sign: int) -> str:
    return f"{'High' if sign > 0 else 'Low'} {gold} means partitionable."


@dataclass(frozen=True)
class Results:
    inputs: Inputs

    @property
    def study(self) -> Settings:
        return self.inputs.study

    @property
    def data(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self.inputs.measurements, self.inputs.gold

    @cached_property
    def aligned(self) -> Aligned:
        return align(*self.data)

    @cached_property
    def golds(self) -> dict[str, str]:
        """The gold standards that can be analysed, each with its name in files."""
        return slugs(list(self.aligned.gold))

    @cached_property
    def signs(self) -> dict[str, int]:
        return gold_directions(self.inputs.gold, self.study.directions)

    @cached_property
    def lemmas(self) -> pd.Index:
        return self.aligned.gold.dropna(how="all").index

    @cached_property
    def featured(self) -> tuple[str, str]:
        """The measure that the figures show: SEP, the paper's best, in the study's first set."""
        keys = [key for key, measure in self.aligned.measures.items() if len(measure)] or list(
            self.aligned.measures
        )
        return min(keys, key=lambda key: (key[0] != next(iter(self.study.sets), ""), key[1] != "SEP"))

    def spelled(self, lemmas: list[str]) -> list[str]:
        """Those of the lemmas that were measured, in the measurements' spelling."""
        return list(dict.fromkeys(rename_lemmas(lemmas, self.aligned.usages.index).values()))

    def coverage(self, *golds: str) -> str:
        """A sentence for captions, if these gold standards cover only part of the study's sample."""
        sample = set(self.spelled(self.study.sample))
        names: dict[int, list[str]] = {}
        for name in golds:
            if (lemmas := set(self.aligned.gold[name].dropna().index)) < sample:
                names.setdefault(len(lemmas), []).append(name)
        return "".join(
            f" For {' and '.join(some)}, {n} of {len(sample)} lemmas are used." for n, some in names.items()
        )

    def direction(self, gold: str) -> str:
        return direction_note(gold, self.signs[gold])

    @cached_property
    def correlations(self) -> pd.DataFrame:
        return correlate(
            *self.data, bands=self.study.bands, directions=self.study.directions, seed=self.study.seed
        )

    @cached_property
    def partial(self) -> pd.DataFrame:
        return partial_correlate(*self.data, directions=self.study.directions, seed=self.study.seed)

    @cached_property
    def fits(self) -> Fits:
        return regress(*self.data, self.study.formulas, covariates=self.inputs.covariates, hc3=self.study.hc3)

    @cached_property
    def glance(self) -> pd.DataFrame:
        return self.fits.glance()

    @cached_property
    def quality(self) -> pd.DataFrame:
        return gold_quality(
            *self.data, reliabilities=self.inputs.reliabilities, directions=self.study.directions
        )

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        study = self.study
        return sensitivity(
            *self.data,
            study.formulas,
            thresholds=self._thresholds(),
            bands=study.bands,
            covariates=self.inputs.covariates,
            directions=study.directions,
        )

    def _thresholds(self) -> dict[int, pd.DataFrame]:
        """The measurements at each threshold; none unless every set is at hand."""
        sources = dict(self.inputs.sources)
        words = [name for name, source in sources.items() if isinstance(source, pd.DataFrame)]
        if self.inputs.absent or not words:
            return {}
        for name in words:
            source = sources[name]
            wanted = source["lemma"].isin(rename_lemmas(source["lemma"].unique(), self.lemmas))
            sources[name] = source[wanted] if wanted.any() else source
        table, key = self.inputs.measurements, ["lemma", "substitute_set", "metric"]
        table = table[table["selected"]]
        tables = {}
        for value in THRESHOLDS:
            with quietly():
                new = (
                    table
                    if value == self.study.threshold
                    else self.inputs.measure(sources, value, self.study.metrics)
                )
            # The other lemmas have no gold, but they decide what a bare lemma in a gold table can mean.
            tables[value] = pd.concat([new[new["selected"]], table]).drop_duplicates(key)
        return tables
