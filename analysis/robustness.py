"""How the conclusions move with the graph threshold, the band edges and any one lemma."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from clusterability.analysis.correlations.correlation import LEVEL, banded, succeeds
from clusterability.analysis.correlations.ranks import Array, spearman, t_test_p
from clusterability.analysis.formulas.variables import Variables, lemma_variables
from clusterability.analysis.frame import (
    MIN_LEMMAS,
    Aligned,
    align_datasets,
    align_measurements,
    stack,
    with_auxiliary,
)
from clusterability.analysis.models.model import Model
from clusterability.analysis.models.specification import (
    Formulas,
    Specification,
    expand,
    specify,
)
from clusterability.data.bands import BANDS, Bands, check_bands
from clusterability.data.metrics import metric_order
from clusterability.data.readers.gold import gold_directions
from clusterability.data.study import FORMULAS

_COLUMNS = [
    "gold",
    "metric",
    "variation",
    "setting",
    "rho",
    "trials",
    "successes",
    "models",
    "significant",
]

Datasets = Mapping[str, Aligned]


def sensitivity(
    measurements: pd.DataFrame,
    gold: pd.DataFrame,
    formulas: Formulas = FORMULAS,
    *,
    thresholds: Mapping[int, pd.DataFrame] | None = None,
    bands: Bands = BANDS,
    covariates: pd.DataFrame | None = None,
    directions: Mapping[str, str] | None = None,
    hc3: bool = False,
    family: str = "gaussian",
    weights: str | None = None,
) -> pd.DataFrame:
    """Each metric's results under one change at a time, within each data set.

    `variation` is "none", "threshold" (`thresholds` maps each to its measurements), "bands" (one edge
    moved by 1) or "lemma" (one removed), and `setting` says which. `rho`, `trials` and `successes` are
    those of `summarize`; of the `models` that use `clust`, `significant` pass the overall test. Without a
    lemma, terms such as `rank(clust)` keep the values that they had with it.
    """
    datasets = align_datasets(measurements, gold)
    varied = {
        value: _with_gold_of(datasets, table)
        for value, table in (thresholds or {}).items()
    }
    return sensitivity_of(
        datasets,
        formulas,
        thresholds=varied,
        bands=bands,
        covariates=with_auxiliary(covariates, gold),
        signs=gold_directions(gold, directions),
        hc3=hc3,
        family=family,
        weights=weights,
    )


def _with_gold_of(datasets: Datasets, table: pd.DataFrame) -> Datasets:
    parts = {
        name: table[table["dataset"] == name] if name else table for name in datasets
    }
    return {
        name: replace(align_measurements(part), gold=datasets[name].gold)
        for name, part in parts.items()
    }


def sensitivity_of(
    aligned: Aligned | Datasets,
    formulas: Formulas,
    *,
    thresholds: Mapping[int, Aligned | Datasets],
    bands: Bands,
    covariates: pd.DataFrame | None,
    signs: Mapping[str, int],
    hc3: bool = False,
    family: str = "gaussian",
    weights: str | None = None,
) -> pd.DataFrame:
    """`sensitivity` for one data set or several that are aligned already."""
    bands, reported = check_bands(bands), _variables(aligned, covariates)
    specifications = [
        each
        for each in specify(formulas, reported, family, weights)
        if "clust" in each.formula.variables
    ]
    rows: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
    for (dataset, gold, metric), case in _cases(
        reported, specifications, signs, hc3
    ).items():
        rows[dataset] += [(gold, metric, *row) for row in case.variations(bands)]
    for threshold, varied in thresholds.items():
        cases = _cases(_variables(varied, covariates), specifications, signs, hc3)
        for (dataset, gold, metric), case in cases.items():
            rows[dataset].append(
                (gold, metric, "threshold", str(threshold), *case.results(bands))
            )
    golds = list(signs)
    for own in rows.values():
        own.sort(key=lambda row: (golds.index(row[0]), metric_order(row[1])))
    return stack(
        {dataset: pd.DataFrame(own, columns=_COLUMNS) for dataset, own in rows.items()}
    )


def _variables(
    aligned: Aligned | Datasets, covariates: pd.DataFrame | None
) -> Variables:
    datasets = {"": aligned} if isinstance(aligned, Aligned) else aligned
    # A gold standard can have been matched with other measurements, which need not have the same lemmas.
    own = {
        name: replace(a, gold=a.gold.reindex(a.usages.index))
        for name, a in datasets.items()
    }
    return lemma_variables(own, covariates)


class _Case:
    """One gold standard with one metric, in all sets."""

    def __init__(self, expected: int) -> None:
        self.expected = expected
        self.trials: list[
            tuple[Array, Array]
        ] = []  # the lemmas; and their clust, k and gold
        self.models: list[Model] = []

    def results(self, bands: Bands) -> tuple[float, int, int, int, int]:
        rho, n = self._correlations(bands, [""])
        return *self._summaries(rho, n)[0], *self._counts(self._p_values()[None, :])[0]

    def variations(
        self, bands: Bands
    ) -> Iterator[tuple[str, str, float, int, int, int, int]]:
        yield "none", "", *self.results(bands)
        for label, moved in _moved_edges(bands):
            yield "bands", label, *self.results(moved)
        lemmas = sorted({lemma for own, _ in self.trials for lemma in own})
        summaries = self._summaries(*self._correlations(bands, lemmas))
        counts = self._counts(self._p_values_without(lemmas))
        for lemma, summary, count in zip(lemmas, summaries, counts, strict=True):
            yield "lemma", lemma, *summary, *count

    def _correlations(self, bands: Bands, without: list[str]) -> tuple[Array, Array]:
        """Rho and n, with a row for each lemma to leave out and a column for each set and band."""
        found = []
        for lemmas, (clust, k, gold) in self.trials:
            for _, inside in banded(k, bands):
                x, y, places = (
                    clust[inside],
                    gold[inside],
                    {name: i for i, name in enumerate(lemmas[inside])},
                )
                column = np.full((len(without), 2), (spearman(x, y), len(x)))
                for row, lemma in enumerate(without):
                    if lemma in places:
                        kept = np.arange(len(x)) != places[lemma]
                        column[row] = spearman(x[kept], y[kept]), len(x) - 1
                found.append(column)
        rho, n = np.array(found).reshape(len(found), len(without), 2).T
        return np.where(n >= MIN_LEMMAS, rho, np.nan), n

    def _summaries(self, rho: Array, n: Array) -> list[tuple[float, int, int]]:
        """For each row: the mean rho, the trials and the successes."""
        trials = np.isfinite(rho).sum(axis=1)
        means = np.nansum(rho, axis=1) / np.where(trials, trials, np.nan)
        successes = succeeds(rho, t_test_p(rho, n - 2), self.expected).sum(axis=1)
        return list(
            zip(means.tolist(), trials.tolist(), successes.tolist(), strict=True)
        )

    def _p_values(self) -> Array:
        tests = [model.full.fit and model.full.fit.overall for model in self.models]
        return np.array([test.p_value if test else np.nan for test in tests])

    def _p_values_without(self, lemmas: list[str]) -> Array:
        p_values = np.tile(self._p_values(), (len(lemmas), 1))
        places = {lemma: row for row, lemma in enumerate(lemmas)}
        for column, model in enumerate(self.models):
            if model.full.fit is not None:
                own = model.variables.lemmas(model.full.rows)["lemma"]
                p_values[[places[lemma] for lemma in own], column] = (
                    model.full.fit.p_values_without_each()
                )
        return p_values

    @staticmethod
    def _counts(p_values: Array) -> list[tuple[int, int]]:
        """For each row: the models with a test, and the significant ones."""
        tested, significant = (
            np.isfinite(p_values).sum(axis=1),
            (p_values < LEVEL).sum(axis=1),
        )
        return list(zip(tested.tolist(), significant.tolist(), strict=True))


def _cases(
    variables: Variables,
    specifications: list[Specification],
    signs: Mapping[str, int],
    hc3: bool,
) -> dict[tuple[str, str, str], _Case]:
    cases: dict[tuple[str, str, str], _Case] = {}
    for dataset, aligned in variables.datasets.items():
        for gold, measure in product(aligned.gold.columns, aligned.measures):
            own, metric = variables.measures[measure], measure[1]
            columns = np.array([own["clust"], own["poly"], variables.gold[gold]])
            rows = variables.rows(dataset) & np.isfinite(columns).all(axis=0)
            case = cases.setdefault(
                (dataset, gold, metric), _Case(signs[gold] * aligned.directions[metric])
            )
            case.trials.append((variables.lemmas(rows)["lemma"], columns[:, rows]))
    for key, specification in expand(specifications, variables):
        if (key.dataset, key.gold, key.metric) in cases:
            cases[key.dataset, key.gold, key.metric].models.append(
                Model(key, specification, variables, hc3)
            )
    return cases


def _moved_edges(bands: Bands) -> Iterator[tuple[str, Bands]]:
    for edge in sorted(
        {edge for band in bands.values() for edge in band if np.isfinite(edge)}
    ):
        for new in (edge - 1, edge + 1):
            moved = {
                name: [new if end == edge else end for end in band]
                for name, band in bands.items()
            }
            if all(low < high for low, high in moved.values()):
                yield f"{edge:g} to {new:g}", moved
