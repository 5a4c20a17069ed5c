"""Every table and figure of a study: its name, its place in the report, and the function that builds it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

import pandas as pd

from clusterability.data.metrics import METRICS
from clusterability.reports.experiments import replication
from clusterability.reports.render.report import Item
from clusterability.reports.render.table import Table, slugs
from clusterability.reports.tabular.side_by_side import has_models, side_by_side

from .results import Results
from .tabular import checks as check_tables
from .tabular import correlations as correlation_tables
from .tabular import models as model_tables
from .tabular import paper as paper_tables

RESULTS, LEMMAS = "Results", "The lemmas"
BANDS, MODELS, CHECKS, REPLICATION = APPENDIX = (
    "Correlations",
    "Models",
    "Checks",
    "Replication",
)

_PAPER_REGRESSIONS = {"Umid": "8", "Uiaa": "9"}


@dataclass(frozen=True)
class Output:
    name: str
    section: str
    build: Callable[[], Item]
    applies: Callable[[], bool] = lambda: True  # asked only of outputs that are wanted
    number: str = ""  # in McCarthy, Apidianaki and Erk (2016)


def catalogue(results: Results) -> list[Output]:
    """In the order of the report. Nothing is computed here but the matching of lemmas."""
    outputs = [*_results(results), *_correlations(results), *_models(results)]
    outputs.append(
        Output("gold-quality", CHECKS, partial(check_tables.quality, results))
    )
    if not results.several:
        outputs += _of_one_dataset(results)
    if results.study.replication and not results.several:
        outputs += _replication(results)
    sections = [RESULTS, LEMMAS, *APPENDIX]
    return sorted(outputs, key=lambda output: sections.index(output.section))


def _figure(name: str, *arguments: object) -> Callable[[], Item]:
    """A function of figures.py. matplotlib is loaded only when one is drawn."""

    def draw() -> Item:
        from clusterability.reports.render.drawing import style

        from .figures import study as figures

        with style():
            figure: Item = getattr(figures, name)(*arguments)
        return figure

    return draw


def _has(frame: Callable[[], pd.DataFrame], gold: str) -> Callable[[], bool]:
    return lambda: bool((frame()["gold"] == gold).any())


def _per_gold(
    results: Results,
    name: str,
    section: str,
    frame: Callable[[], pd.DataFrame],
    table: Callable[..., Table],
) -> Iterator[Output]:
    """A table of each gold standard's rows in `frame`."""

    def build(gold: str) -> Table:
        return table(frame()[frame()["gold"] == gold])

    for gold, slug in slugs(results.golds).items():
        yield Output(f"{name}-{slug}", section, partial(build, gold), _has(frame, gold))


def _results(results: Results) -> Iterator[Output]:
    golds = slugs(results.golds)
    yield Output(
        "table06-directions",
        RESULTS,
        partial(paper_tables.directions, results),
        number="6",
    )
    yield Output(
        "table07-correlations",
        RESULTS,
        partial(paper_tables.summary, results),
        number="7",
    )
    for gold, slug in golds.items():
        number = _PAPER_REGRESSIONS.get(gold, "")
        name = f"table0{number}-regression-{slug}" if number else f"regression-{slug}"
        build = partial(paper_tables.regressions, results, gold)
        yield Output(name, RESULTS, build, _has(lambda: results.glance, gold), number)
    for gold, slug in golds.items():
        build = partial(side_by_side, results, gold)
        yield Output(
            f"side-by-side-{slug}", RESULTS, build, partial(has_models, results, gold)
        )
    if results.several:
        yield from _per_gold(
            results,
            "pooled",
            RESULTS,
            lambda: results.pooled,
            correlation_tables.pooled,
        )
        for gold, slug in golds.items():
            draw = _figure("pooled_forest", results, gold)
            yield Output(
                f"figure-pooled-{slug}",
                RESULTS,
                draw,
                _has(lambda: results.pooled, gold),
            )


def _correlations(results: Results) -> Iterator[Output]:
    if not results.several:
        # One table per family of metrics and set, in the paper's order.
        families = list(
            dict.fromkeys([*(metric.family for metric in METRICS.values()), "own"])
        )
        parts = {
            (paper_tables.family(metric), name)
            for _, name, metric in results.banded_trials
        }
        files = slugs([name for _, name in parts])
        ordered = sorted(parts, key=lambda part: (families.index(part[0]), part[1]))
        for number, (family, name) in enumerate(ordered, 1):
            build = partial(paper_tables.by_band, results, family, name)
            yield Output(
                f"tableA{number}-{family}-{files[name]}",
                BANDS,
                build,
                number=f"A.{number}",
            )
    for name, frame, table in (
        ("uncertainty", lambda: results.correlations, correlation_tables.banded),
        ("plain", lambda: results.plain, correlation_tables.plain),
        ("partial", lambda: results.partial, correlation_tables.partial),
    ):
        yield from _per_gold(results, name, BANDS, frame, table)


def _models(results: Results) -> Iterator[Output]:
    for name, frame, table in (
        ("models", lambda: results.glance, model_tables.fit),
        ("nested", lambda: results.anova, model_tables.nested),
        ("exclusions", lambda: results.exclusions, model_tables.exclusions),
        ("coefficients", lambda: results.tidy, model_tables.coefficients),
        ("slopes", lambda: results.slopes, model_tables.slopes),
    ):
        yield from _per_gold(results, name, MODELS, frame, table)


def _of_one_dataset(results: Results) -> Iterator[Output]:
    def has_examples() -> bool:
        return bool(paper_tables.example_lemmas(results))

    def has_rho(gold: str | None = None) -> bool:
        return any(
            gold in (None, name)
            for name in results.correlations.dropna(subset="rho")["gold"]
        )

    yield Output(
        "table10-ranking", LEMMAS, partial(paper_tables.ranking, results), number="10"
    )
    listed = partial(paper_tables.has_components, results)
    yield Output(
        "table11-components",
        LEMMAS,
        partial(paper_tables.components, results),
        listed,
        "11",
    )
    yield Output(
        "table12-examples",
        LEMMAS,
        partial(paper_tables.examples, results),
        has_examples,
        "12",
    )
    draw = _figure("component_counts", results)
    yield Output(
        "figure2-components",
        LEMMAS,
        draw,
        lambda: not results.component_counts.empty,
        "2",
    )
    yield Output("sensitivity", CHECKS, partial(check_tables.sensitivity, results))
    yield Output("figure-sensitivity", CHECKS, _figure("sensitivity", results), has_rho)
    for gold, slug in slugs(results.golds).items():
        for name, section, applies in (
            (
                "scatter",
                RESULTS,
                lambda gold=gold: not results.featured_trial(gold).empty,
            ),
            ("forest", BANDS, partial(has_rho, gold)),
            ("interaction", MODELS, lambda gold=gold: bool(results.interaction(gold))),
            ("diagnostics", MODELS, _has(lambda: results.residuals, gold)),
        ):
            yield Output(
                f"figure-{name}-{slug}", section, _figure(name, results, gold), applies
            )


def _replication(results: Results) -> Iterator[Output]:
    compared = cache(partial(replication.comparison, results))

    def details(source: str) -> Table:
        return replication.details(results, compared(), source)

    yield Output("replication", REPLICATION, lambda: replication.overview(compared()))
    for source in replication.SOURCES:
        yield Output(
            f"replication-table{source.replace('.', '')}",
            REPLICATION,
            partial(details, source),
        )
