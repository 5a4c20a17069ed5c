"""Commands that take substitutes, vectors, distances or ratings of pairs."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import (
    Column,
    Encoding,
    Jobs,
    Output,
    Scheduler,
    Seed,
    Sets,
    Target,
    Threshold,
    given,
    named_paths,
    parse_columns,
)
from .output import check_output, emit

Scale = Annotated[
    tuple[float, float] | None,
    Option(
        metavar="LOW HIGH",
        help="Of ratings. Default: 1 to 5, and 1 to 4 for usage graphs.",
    ),
]
CannotDecide = Annotated[
    str | None,
    Option(help="The rating that is no judgment. Default: 0 in usage graphs."),
]


def measure(
    sets: Sets,
    output: Output = None,
    metric: Annotated[
        list[str] | None,
        Option(
            "--metric",
            "--metrics",
            help="Repeat it, or use commas. Default: VR, SEP, WPR, pF, V, ncs; SIL for vectors and "
            "distances; CONFLICT and RGAP for ratings. docs/metrics.md has the others, such as CON.",
        ),
    ] = None,
    threshold: Threshold = 7,
    seed: Seed = 0,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    scale: Scale = None,
    cannot_decide: CannotDecide = None,
    encoding: Encoding = "utf-8",
    column: Column = None,
) -> None:
    """Measure each lemma's clusterability."""
    from clusterability import clustering
    from clusterability.data.errors import warn
    from clusterability.reports.tabular import measurements as measurement_tables

    check_output(output, sets)
    metrics = (
        [name.strip() for names in metric for name in names.split(",")]
        if metric
        else None
    )
    columns = parse_columns(column)
    sources = {
        name: clustering.read_set(
            path,
            encoding=encoding,
            columns=columns,
            scale=scale,
            cannot_decide=cannot_decide,
        )
        for name, path in named_paths(sets).items()
    }
    table = clustering.measure(
        sources,
        metrics=metrics,
        threshold=threshold,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
    )
    for name, source in sources.items():
        if source.has("ratings"):
            warn(
                f"{name} is measured on ratings. A gold standard from the same ratings correlates with these "
                "measures by construction, so test them against other annotators' ratings."
            )
    emit(measurement_tables.measurements(table), output)


def inspect(
    lemma: Annotated[str, Argument(help="Such as post.n.")],
    sets: Sets,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="Write a page (.html), the tables (.tex, .docx, .typ, .md) or the clusters (.csv).",
        ),
    ] = None,
    graph: Annotated[
        Path | None,
        Option(help="Draw each set's graph or map into a .png, .pdf or .svg file."),
    ] = None,
    usages: Annotated[
        Path | None,
        Option(
            help="The sentences, as `embed` reads them, where the sets' files have none."
        ),
    ] = None,
    target: Target = None,
    threshold: Threshold = 7,
    scale: Scale = None,
    cannot_decide: CannotDecide = None,
    encoding: Encoding = "utf-8",
    column: Column = None,
) -> None:
    """Show one lemma's usages, clusters and measures, as tables, a picture or a page."""
    from clusterability.clustering.view import ReadOptions
    from clusterability.reports.tabular import inspection

    check_output(output, [*sets, usages])
    check_output(graph, formats=inspection.PICTURES)
    options = ReadOptions(encoding, parse_columns(column), scale, cannot_decide)
    found = inspection.inspect(
        lemma, named_paths(sets), options, threshold, usages, target
    )
    suffix = output.suffix.lower() if output else ""
    if graph:
        from clusterability.reports.figures.usage_maps import write_picture

        write_picture(found, graph)
    if output and suffix == ".html":
        from clusterability.reports.pages.inspection import write_page

        write_page(found, output)
    else:
        emit(found.clusters if suffix == ".csv" else found.tables, output)


def partition(
    paths: Annotated[
        list[Path],
        Argument(
            metavar="JUDGMENTS...",
            help="Ratings of pairs: tables, or a folder of lemmas.",
        ),
    ],
    output: Output = None,
    gold: Annotated[
        Path | None,
        Option(
            "--write-gold",
            help="Also write each lemma's k and entropy to this .csv, as gold standards.",
        ),
    ] = None,
    name: Annotated[
        str, Option(help="Appended to the names of the gold standards.")
    ] = "",
    budget: Annotated[
        int | None,
        Option(
            min=0,
            help="Simplex iterations to spend on a lemma's proof. Default: 30,000.",
        ),
    ] = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    scale: Scale = None,
    cannot_decide: CannotDecide = None,
    encoding: Encoding = "utf-8",
    column: Column = None,
) -> None:
    """Split usages into senses by the ratings of their pairs, with a proof."""
    from clusterability import clustering, data
    from clusterability.reports.tabular import measurements as measurement_tables

    check_output(output, paths)
    check_output(gold, [*paths, output], formats=[".csv"])
    judgments = data.read_judgments(
        *paths,
        scale=scale,
        cannot_decide=cannot_decide,
        encoding=encoding,
        columns=parse_columns(column),
        min_annotators=1,
    )
    table = clustering.partition(
        judgments, jobs=jobs, scheduler=scheduler, **given(budget=budget)
    )
    if gold:
        data.write_csv(clustering.partition_gold(table, name=name), gold)
    emit(measurement_tables.partition(table), output)


COMMANDS: list[Callable[..., None]] = [measure, inspect, partition]
