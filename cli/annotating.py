"""Commands that take people's judgments."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import Column, Encoding, Output, Seed, parse_columns
from .output import check_output, emit


def gold(
    paths: Annotated[
        list[Path], Argument(metavar="PATH...", help="Judgments: tables, or a folder of lemmas.")
    ],
    output: Output = None,
    scale: Annotated[
        tuple[float, float] | None,
        Option(metavar="LOW HIGH", help="Default: 1 to 5, and 1 to 4 for usage graphs."),
    ] = None,
    cannot_decide: Annotated[
        str | None, Option(help="The value that is no judgment. Default: 0 in usage graphs.")
    ] = None,
    name: Annotated[str, Option(help="Appended to each column's name: Umid_NAME.")] = "",
    seed: Seed = 0,
    encoding: Encoding = "utf-8",
    column: Column = None,
) -> None:
    """Derive a gold table from raw judgments."""
    from clusterability import analysis, data
    from clusterability.data.errors import listing, note
    from clusterability.reports.commands import gold_tables

    check_output(output, paths)
    judgments = data.read_judgments(
        *paths, scale=scale, cannot_decide=cannot_decide, encoding=encoding, columns=parse_columns(column)
    )
    table = analysis.derive_gold(judgments, name=name)
    figures = analysis.reliability(judgments, name=name, seed=seed).dropna()
    if len(figures):
        shown = (
            f"{row.gold} {row.reliability:.2f} (ceiling {row.ceiling:.2f})" for row in figures.itertuples()
        )
        note(f"Split-half reliability: {listing(shown)}.")
    emit(gold_tables.gold(table), output)


COMMANDS: list[Callable[..., None]] = [gold]
