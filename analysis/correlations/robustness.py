"""How the conclusions move with the graph threshold, the band edges and any one lemma."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress

import numpy as np
import pandas as pd
from scipy import stats

from clusterability.analysis.alignment import MIN_LEMMAS, Aligned, align
from clusterability.analysis.formulas.formula import Formulas
from clusterability.analysis.formulas.transforms import Degenerate
from clusterability.analysis.formulas.variables import expand, lemma_variables, read_formulas
from clusterability.analysis.models.ols import residual_sum
from clusterability.data.bands import BANDS, Bands, check_bands
from clusterability.data.errors import quietly
from clusterability.data.metrics import metric_direction, metric_order
from clusterability.data.readers.gold import gold_directions
from clusterability.data.study import FORMULAS

from .correlation import LEVEL, banded, succeeds
from .ranks import Array, spearman

_COLUMNS = ["gold", "metric", "variation", "setting", "rho", "trials", "successes", "models", "significant"]


def sensitivity(
    measurements: pd.DataFrame,
    gold: pd.DataFrame,
    formulas: Formulas = FORMULAS,
    *,
    thresholds: Mapping[int, pd.DataFrame] | None = None,
    bands: Bands = BANDS,
    covariates: pd.DataFrame | None = None,
    directions: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Each metric's results under one change at a time.

    `variation` is "none", "threshold" (`thresholds` maps each to its measurements), "bands" (one edge
    moved by 1) or "lemma" (one removed), and `setting` says which. `rho`, `trials` and `successes` are
    those of `summarize`; of the `models` that use `clust`, `significant` pass the F test.
    """
    with quietly():
        varied = {value: align(table, gold) for value, table in (thresholds or {}).items()}
    signs = gold_directions(gold, directions)
    return sensitivity_of(
        align(measurements, gold),
        formulas,
        thresholds=varied,
        bands=bands,
        covariates=covariates,
        signs=signs,
    )


def sensitivity_of(
    aligned: Aligned,
    formulas: Formulas,
    *,
    thresholds: Mapping[int, Aligned],
    bands: Bands,
    covariates: pd.DataFrame | None,
    signs: Mapping[str, int],
) -> pd.DataFrame:
    """`sensitivity` for data that are aligned already."""
    bands = check_bands(bands)
    rows = []
    for threshold, varied in [(None, aligned), *thresholds.items()]:
        with quietly():
            cases = _cases(varied, formulas, covariates, list(signs))
        for (name, metric), case in cases.items():
            changes: list[tuple[str, str, Bands, str]] = [("threshold", str(threshold), bands, "")]
            if threshold is None:
                changes = [("none", "", bands, "")]
                changes += [("bands", label, moved, "") for label, moved in _moved_edges(bands)]
                changes += [("lemma", lemma, bands, lemma) for lemma in case.lemmas()]
            expected = signs[name] * metric_direction(metric)
            for variation, setting, edges, without in changes:
                results = *case.correlations(edges, without, expected), *case.f_tests(without)
                rows.append((name, metric, variation, setting, *results))
    rows.sort(key=lambda row: (list(signs).index(row[0]), metric_order(row[1])))
    return pd.DataFrame(rows, columns=_COLUMNS)


class _Case:
    """One gold standard with one metric, in all sets, as bare arrays: thousands of refits must be quick."""

    def __init__(self) -> None:
        self.trials: list[tuple[Array, Array]] = []
        self.designs: list[tuple[Array, Array, Array, bool]] = []

    def lemmas(self) -> list[str]:
        return sorted({lemma for lemmas, _ in self.trials for lemma in lemmas})

    def correlations(self, bands: Bands, without: str, expected: int) -> tuple[float, int, int]:
        found = []
        for lemmas, columns in self.trials:
            clust, k, gold = columns[lemmas != without].T
            found += [(spearman(clust[inside], gold[inside]), inside.sum()) for _, inside in banded(k, bands)]
        rho, n = np.array([pair for pair in found if not np.isnan(pair[0])]).reshape(-1, 2).T
        p_value = stats.beta.sf(rho**2, 0.5, (n - 2) / 2)  # the t approximation
        return rho.mean() if len(rho) else np.nan, len(rho), int(succeeds(rho, p_value, expected).sum())

    def f_tests(self, without: str) -> tuple[int, int]:
        found = []
        for lemmas, y, x, intercept in self.designs:
            y, x = y[lemmas != without], x[lemmas != without]
            with suppress(Degenerate):
                explained = 1 - residual_sum(y, x) / ((y - y.mean() * intercept) ** 2).sum()
                found.append((explained, (x.shape[1] - intercept) / 2, (len(y) - x.shape[1]) / 2))
        return len(found), int((stats.beta.sf(*np.array(found).reshape(-1, 3).T) < LEVEL).sum())


def _cases(
    aligned: Aligned, formulas: Formulas, covariates: pd.DataFrame | None, golds: list[str]
) -> dict[tuple[str, str], _Case]:
    variables = lemma_variables(aligned, covariates)
    parsed = read_formulas(formulas, variables, golds)
    cases: dict[tuple[str, str], _Case] = defaultdict(_Case)
    for (name, _, metric), trial in aligned.trials():
        cases[name, metric].trials.append(
            (trial.index.to_numpy(), trial[["clust", "poly", "gold"]].to_numpy())
        )
    for (name, _, metric), formula, data in expand(
        [f for f in parsed if "clust" in f.variables], aligned, variables
    ):
        if len(rows := formula.usable(data)[0]) >= MIN_LEMMAS:
            with suppress(Degenerate):
                design = formula.design(rows)
                cases[name, metric].designs.append(
                    (rows.index.to_numpy(), design.y, design.x, formula.intercept)
                )
    return cases


def _moved_edges(bands: Bands) -> Iterator[tuple[str, Bands]]:
    for edge in sorted({edge for band in bands.values() for edge in band if np.isfinite(edge)}):
        for new in (edge - 1, edge + 1):
            moved = {name: [new if end == edge else end for end in band] for name, band in bands.items()}
            if all(low < high for low, high in moved.values()):
                yield f"{edge:g} to {new:g}", moved
