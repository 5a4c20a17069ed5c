"""Every table and figure of a study: its name, its place, and what builds it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import pandas as pd

from clusterability.analysis.correlations.correlation import banded
from clusterability.data.metrics import METRICS

from .render.report import Item
from .render.table import Table, slugs
from .studies import lemmas
from .studies.results import Results
from .tabular import checks, correlations, models, paper, paper_lemmas, replication
from .tabular.side_by_side import has_models, side_by_side

RESULTS = "Results"
LEMMAS = "The lemmas"
APPENDIX = ("Correlations", "Models", "Checks", "Replication")
BANDS, MODELS, CHECKS, REPLICATION = APPENDIX

_PAPER_REGRESSIONS = {"Umid": "8", "Uiaa": "9"}

Rows = Callable[[], pd.DataFrame]  # a result that is computed only if it is needed


@dataclass(frozen=True)
class Output:
    name: str
    section: str
    build: Callable[[], Item]
    applies: Callable[[], bool] = lambda: True  # asked only of outputs that are wanted
    golds: Sequence[str] = ()  # the gold standards that it pairs with measures
    number: str = ""  # in McCarthy, Apidianaki and Erk (2016)


def catalogue(results: Results) -> list[Output]:
    """In the order of the report. Nothing is computed here but the model frame."""
    golds = slugs(results.frame.gold.columns.tolist())
    outputs = [*_results(results, golds), *_correlations(results, golds)]
    outputs += _models(results, golds)
    quality = partial(checks.quality, results)
    outputs.append(Output("gold-quality", CHECKS, quality, golds=list(golds)))
    outputs += _specifications(results, golds)
    if results.frame.named:
        outputs += _of_several_datasets(results, golds)
    else:
        outputs += _of_one_dataset(results, golds)
    sections = [RESULTS, LEMMAS, *APPENDIX]
    return sorted(outputs, key=lambda output: sections.index(output.section))


def _figure(name: str, *arguments: object) -> Callable[[], Item]:
    """A function of figures/study.py. matplotlib is loaded only when one is drawn."""

    def draw() -> Item:
        from .figures import study
        from .render.drawing import style

        with style():
            figure: Item = getattr(study, name)(*arguments)
        return figure

    return draw


def _has(rows: Rows, *golds: str) -> Callable[[], bool]:
    return lambda: bool(rows()["gold"].isin(golds).any())


def _per_gold(
    golds: dict[str, str],
    name: str,
    section: str,
    rows: Rows,
    lay_out: Callable[..., Table],
) -> Iterator[Output]:
    """A table of each gold standard's rows."""

    def build(gold: str) -> Table:
        table = rows()
        return lay_out(table[table["gold"] == gold])

    for gold, slug in golds.items():
        yield Output(
            f"{name}-{slug}", section, partial(build, gold), _has(rows, gold), [gold]
        )


def _results(results: Results, golds: dict[str, str]) -> Iterator[Output]:
    has_findings = _has(lambda: results.findings, *golds)
    yield Output(
        "findings",
        RESULTS,
        lambda: correlations.findings(results.findings),
        has_findings,
    )
    yield Output(
        "table06-directions", RESULTS, partial(paper.directions, results), number="6"
    )
    yield Output(
        "table07-correlations",
        RESULTS,
        partial(paper.summary, results),
        golds=list(golds),
        number="7",
    )
    for gold, slug in golds.items():
        number = _PAPER_REGRESSIONS.get(gold, "")
        name = f"table0{number}-regression-{slug}" if number else f"regression-{slug}"
        build = partial(paper.regressions, results, gold)
        has_fits = _has(lambda: results.fits.glance(), gold)
        yield Output(name, RESULTS, build, has_fits, [gold], number)
    for gold, slug in golds.items():
        build = partial(side_by_side, results, gold)
        applies = partial(has_models, results, gold)
        yield Output(f"side-by-side-{slug}", RESULTS, build, applies, [gold])


def _correlations(results: Results, golds: dict[str, str]) -> Iterator[Output]:
    if not results.frame.named:
        yield from _paper_appendix(results, list(golds))
    yield from _per_gold(
        golds, "uncertainty", BANDS, lambda: results.correlations, correlations.banded
    )
    yield from _per_gold(
        golds,
        "plain",
        BANDS,
        lambda: results.plain_correlations,
        correlations.over_all_lemmas,
    )
    yield from _per_gold(
        golds,
        "partial",
        BANDS,
        lambda: results.partial_correlations,
        correlations.partial,
    )


def _paper_appendix(results: Results, golds: list[str]) -> Iterator[Output]:
    """One table per family of metrics and set that has a band, in the paper's order."""
    families = [*dict.fromkeys(metric.family for metric in METRICS.values()), "own"]
    parts = set()
    for trial in results.frame.trials:
        if any(banded(trial.data["poly"].to_numpy(), results.settings.bands)):
            name, metric = trial.measure
            parts.add((families.index(paper.family(metric)), name))
    files = slugs([name for _, name in parts])
    for number, (place, name) in enumerate(sorted(parts), 1):
        family = families[place]
        build = partial(paper.by_band, results, family, name)
        yield Output(
            f"tableA{number}-{family}-{files[name]}",
            BANDS,
            build,
            golds=golds,
            number=f"A.{number}",
        )


def _models(results: Results, golds: dict[str, str]) -> Iterator[Output]:
    def varying_slopes() -> pd.DataFrame:
        slopes = results.fits.slopes()
        return slopes[slopes["level"] != "any"]

    tables: list[tuple[str, Rows, Callable[..., Table]]] = [
        ("models", lambda: results.fits.glance(), models.fit),
        ("nested", lambda: results.fits.anova(), models.nested),
        ("exclusions", lambda: results.fits.exclusions(), models.exclusions),
        ("coefficients", lambda: results.fits.tidy(), models.coefficients),
        ("slopes", varying_slopes, models.slopes),
    ]
    for name, rows, lay_out in tables:
        yield from _per_gold(golds, name, MODELS, cache(rows), lay_out)


def _specifications(results: Results, golds: dict[str, str]) -> Iterator[Output]:
    def rows() -> pd.DataFrame:
        return results.specifications

    yield Output(
        "specifications",
        CHECKS,
        lambda: checks.specifications(rows()),
        _has(rows, *golds),
    )
    for gold, slug in golds.items():
        draw = _figure("specification_curve", results, gold)
        yield Output(f"figure-specifications-{slug}", CHECKS, draw, _has(rows, gold))


def _of_several_datasets(results: Results, golds: dict[str, str]) -> Iterator[Output]:
    def rows() -> pd.DataFrame:
        return results.pooled_correlations

    yield from _per_gold(golds, "pooled", RESULTS, rows, correlations.pooled)
    for gold, slug in golds.items():
        draw = _figure("pooled_forest", results, gold)
        yield Output(f"figure-pooled-{slug}", RESULTS, draw, _has(rows, gold), [gold])


def _of_one_dataset(results: Results, golds: dict[str, str]) -> Iterator[Output]:
    def banded_rho() -> pd.DataFrame:
        return results.correlations.dropna(subset="rho")

    def has_lemmas(gold: str) -> bool:
        return not lemmas.featured_trial(results, gold).empty

    def has_lines(gold: str) -> bool:
        return bool(lemmas.interaction(lemmas.featured_trial(results, gold)))

    every = list(golds)
    yield Output(
        "table10-ranking",
        LEMMAS,
        partial(paper_lemmas.ranking, results),
        golds=every,
        number="10",
    )
    yield Output(
        "table11-components",
        LEMMAS,
        partial(paper_lemmas.components, results),
        partial(paper_lemmas.has_components, results),
        number="11",
    )
    yield Output(
        "table12-examples",
        LEMMAS,
        partial(paper_lemmas.examples, results),
        partial(paper_lemmas.has_examples, results),
        number="12",
    )
    yield Output(
        "figure2-components",
        LEMMAS,
        _figure("component_counts", results),
        lambda: not lemmas.component_counts(results).empty,
        number="2",
    )
    yield Output(
        "sensitivity", CHECKS, partial(checks.sensitivity, results), golds=every
    )
    yield Output(
        "figure-sensitivity",
        CHECKS,
        _figure("sensitivity", results),
        _has(banded_rho, *golds),
        every,
    )
    residuals = cache(lambda: results.fits.augment())
    for gold, slug in golds.items():
        for name, section, applies in (
            ("scatter", RESULTS, partial(has_lemmas, gold)),
            ("forest", BANDS, _has(banded_rho, gold)),
            ("interaction", MODELS, partial(has_lines, gold)),
            ("diagnostics", MODELS, _has(residuals, gold)),
        ):
            draw = _figure(name, results, gold)
            yield Output(f"figure-{name}-{slug}", section, draw, applies, [gold])
    if results.settings.replication:
        yield from _replication(results)


def _replication(results: Results) -> Iterator[Output]:
    compared = cache(partial(replication.comparison, results))

    def details(source: str) -> Table:
        return replication.details(results, compared(), source)

    yield Output("replication", REPLICATION, lambda: replication.overview(compared()))
    for source in replication.SOURCES:
        name = f"replication-table{source.replace('.', '')}"
        yield Output(name, REPLICATION, partial(details, source))
