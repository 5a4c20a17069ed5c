"""Commands that take substitutes or vectors."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from .options import (
    Column,
    Encoding,
    Jobs,
    Output,
    Scheduler,
    Seed,
    Sets,
    Threshold,
    named_paths,
    parse_columns,
)
from .output import check_output, emit

if TYPE_CHECKING:
    from clusterability.clustering.measures.sets import UsageSet


def _read_sets(arguments: list[str], encoding: str, column: list[str] | None) -> dict[str, "UsageSet"]:
    from clusterability.clustering.measures.sets import read_set

    paths, columns = named_paths(arguments), parse_columns(column)
    return {name: read_set(path, encoding=encoding, columns=columns) for name, path in paths.items()}


def measure(
    sets: Sets,
    output: Output = None,
    metric: Annotated[
        list[str] | None,
        Option(
            "--metric",
            "--metrics",
            help="Repeat it, or use commas. Default: VR, SEP, WPR, pF, V, ncs, and SIL for vectors. "
            "Also: STAB, NULL, AGREE, CON.",
        ),
    ] = None,
    threshold: Threshold = 7,
    seed: Seed = 0,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    encoding: Encoding = "utf-8",
    column: Column = None,
) -> None:
    """Measure each lemma's clusterability."""
    from clusterability import clustering
    from clusterability.reports.commands import measurement_tables

    check_output(output, sets)
    metrics = [name.strip() for names in metric for name in names.split(",")] if metric else None
    table = clustering.measure(
        _read_sets(sets, encoding, column),
        metrics=metrics,
        threshold=threshold,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
    )
    emit(measurement_tables.measurements(table), output)


def inspect(
    lemma: Annotated[str, Argument(help="Such as post.n.")],
    sets: Sets,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write a .tex or .md file, or the clusters as .csv.")
    ] = None,
    graph: Annotated[
        Path | None, Option(help="Draw the substitute graph into a .png, .pdf or .svg file.")
    ] = None,
    threshold: Threshold = 7,
    encoding: Encoding = "utf-8",
    column: Column = None,
) -> None:
    """Show one lemma's usages, components, cliques and measures."""
    from clusterability.reports.commands.inspection import PICTURES, draw_graph, inspection_tables

    check_output(output, sets)
    check_output(graph, formats=PICTURES)
    sources = _read_sets(sets, encoding, column)
    tables = inspection_tables(sources, lemma, threshold)
    if graph:
        draw_graph(sources, lemma, threshold, graph)
    if output and output.suffix.lower() == ".csv":
        tables = [table for table in tables if table.name == "partitions"]
    emit(tables, output)


COMMANDS: list[Callable[..., None]] = [measure, inspect]
