"""Commands that take people's judgments, or plan them."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import (
    Column,
    Encoding,
    Output,
    Seed,
    Target,
    Usages,
    given,
    parse_columns,
)
from .output import check_output, emit

Scale = Annotated[
    tuple[float, float] | None,
    Option(
        metavar="LOW HIGH",
        help="Default: the files' own, 1 to 4 for usage graphs, else 1 to 5.",
    ),
]
CannotDecide = Annotated[
    str | None,
    Option(
        help="The value that is no judgment. Default: 0 in usage graphs and pilots."
    ),
]
Toward = Annotated[
    Path | None,
    Option(
        metavar="FILE", help="Shrink Umid toward this table from `predict` or `rank`."
    ),
]


def gold(
    paths: Annotated[
        list[Path],
        Argument(metavar="PATH...", help="Judgments: tables, or a data set's folder."),
    ],
    output: Output = None,
    scale: Scale = None,
    cannot_decide: CannotDecide = None,
    name: Annotated[
        str, Option(help="Appended to each gold standard's name: Umid_NAME.")
    ] = "",
    errors: Annotated[
        bool,
        Option(
            "--errors",
            help="Add counts of ratings, standard errors and Umid's interval.",
        ),
    ] = False,
    shrink: Annotated[
        bool, Option("--shrink", help="Add Umid shrunk toward the other lemmas.")
    ] = False,
    toward: Toward = None,
    seed: Seed = 0,
    encoding: Encoding = "utf-8",
    column: Column = None,
) -> None:
    """Derive a gold table from raw judgments, or from a pilot's sheets."""
    from clusterability import analysis, data
    from clusterability.data.errors import listing, note
    from clusterability.data.readers.predictions import read_predictions
    from clusterability.reports.tabular import gold as gold_tables

    check_output(output, paths)
    columns = parse_columns(column)
    judgments = data.read_judgments(
        *paths,
        scale=scale,
        cannot_decide=cannot_decide,
        encoding=encoding,
        columns=columns,
        min_annotators=1 if shrink or toward else 2,
    )
    predictions = (
        read_predictions(toward, encoding=encoding, columns=columns) if toward else None
    )
    table = analysis.derive_gold(
        judgments, name=name, errors=errors, shrink=shrink, toward=predictions
    )
    figures = analysis.reliability(judgments, name=name, seed=seed).dropna()
    if len(figures):
        shown = (
            f"{row.gold} {row.reliability:.2f} (ceiling {row.ceiling:.2f})"
            for row in figures.itertuples()
        )
        note(f"Split-half reliability: {listing(shown)}.")
    emit(gold_tables.gold(table), output)


def pilot(
    path: Usages,
    output: Annotated[
        Path, Option("--output", "-o", help="The sheet: .xlsx, or .csv.")
    ],
    pairs: Annotated[
        int, Option(help="Pairs per lemma; in a later round, on average.")
    ] = 10,
    after: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="The ratings of earlier rounds; repeat for more."),
    ] = None,
    toward: Toward = None,
    scale: Annotated[
        tuple[int, int] | None,
        Option(metavar="LOW HIGH", help="Default: that of --after, else 1 to 4."),
    ] = None,
    target: Target = None,
    seed: Seed = 0,
    encoding: Encoding = "utf-8",
    column: Column = None,
) -> None:
    """Draw pairs of usages into a sheet for an annotator to rate."""
    from clusterability import analysis, data
    from clusterability.data.errors import note
    from clusterability.data.readers.predictions import read_predictions
    from clusterability.reports.pages.pilot_sheet import FORMATS, write_sheet

    check_output(output, [path, *(after or [])], FORMATS)
    columns = parse_columns(column)
    usages = data.read_usages(path, target=target, encoding=encoding, columns=columns)
    rated = None
    if after:
        rated = data.read_judgments(
            *after, scale=scale, encoding=encoding, columns=columns, min_annotators=1
        )
    predictions = (
        read_predictions(toward, encoding=encoding, columns=columns) if toward else None
    )
    drawn = analysis.draw_pairs(
        usages, pairs, after=rated, toward=predictions, seed=seed
    )
    write_sheet(drawn, output, **given(scale=rated.scale if rated else scale))
    note(
        f"{output}: give each annotator a copy. `clusterability gold` reads the filled ones."
    )


def plan(
    paths: Annotated[
        list[Path] | None,
        Argument(
            metavar="[PATH]...", help="A pilot or any judgments. Default: DWUG EN's."
        ),
    ] = None,
    output: Output = None,
    pairs: Annotated[
        list[int] | None,
        Option(help="Pairs per lemma; repeat for more. Default: 10, 20 and 50."),
    ] = None,
    annotators: Annotated[
        list[int] | None,
        Option(help="Annotators of each pair; repeat for more. Default: 1, 2 and 3."),
    ] = None,
    reliability: Annotated[float, Option(help="The reliability that is wanted.")] = 0.8,
    rho: Annotated[
        float, Option(help="The true correlation that a study should detect.")
    ] = 0.4,
    power: Annotated[float, Option(help="The chance of detecting it.")] = 0.8,
    figure: Annotated[
        Path | None, Option(help="Draw the projections: a .pdf, .png or .svg file.")
    ] = None,
    layout: Annotated[
        str, Option(help="The page that the files are for: article or acl.")
    ] = "article",
    scale: Scale = None,
    cannot_decide: CannotDecide = None,
    seed: Seed = 0,
    encoding: Encoding = "utf-8",
    column: Column = None,
) -> None:
    """Project how many pairs, annotators and lemmas a study needs."""
    from clusterability import analysis, data
    from clusterability.data.writing import replacing
    from clusterability.reports.tabular import plans as plan_tables

    check_output(output, paths or [])
    check_output(figure, paths or [], [".pdf", ".png", ".svg"])
    judgments = None
    if paths:
        judgments = data.read_judgments(
            *paths,
            scale=scale,
            cannot_decide=cannot_decide,
            encoding=encoding,
            columns=parse_columns(column),
            min_annotators=1,
        )
    chosen = given(pairs=pairs or None, annotators=annotators or None)
    designs = analysis.plan(
        judgments, **chosen, reliability=reliability, rho=rho, power=power, seed=seed
    )
    if figure:
        with replacing(figure) as scratch:
            plan_tables.plan_figure(designs, layout=layout).savefig(scratch)
    emit(plan_tables.table(designs), output, layout)


COMMANDS: list[Callable[..., None]] = [gold, pilot, plan]
