"""The command that compares two periods, or other groups of usages."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import (
    Annotators,
    CannotDecide,
    Column,
    Encodings,
    Jobs,
    Output,
    Resamples,
    Scale,
    Scheduler,
    Seed,
    Threshold,
    WithoutAnnotators,
    given,
    reading_options,
)
from .output import check_output, emit


def change(
    paths: Annotated[
        list[Path],
        Argument(
            metavar="JUDGMENTS...",
            help="Ratings of pairs: tables, or a folder of lemmas. Or one set of "
            "vectors, distances, substitutes or cluster labels.",
        ),
    ],
    output: Output = None,
    usages: Annotated[
        Path | None,
        Option(help="A table with lemma, instance and grouping, if the set has none."),
    ] = None,
    groups: Annotated[
        tuple[str, str] | None,
        Option(metavar="EARLIER LATER", help="Default: every two, in sorted order."),
    ] = None,
    gold: Annotated[
        Path | None,
        Option("--write-gold", help="Also write the scores as gold standards (.csv)."),
    ] = None,
    name: Annotated[
        str, Option(help="Appended to the names of the gold standards.")
    ] = "",
    figure: Annotated[
        Path | None, Option(help="Also draw the lemmas into a .pdf, .png or .svg file.")
    ] = None,
    layout: Annotated[str, Option(help="article or acl (two columns).")] = "article",
    resamples: Resamples = 100,
    budget: Annotated[int | None, Option(min=0, help="As in `partition`.")] = None,
    threshold: Threshold = 7,
    annotators: Annotators = None,
    without_annotators: WithoutAnnotators = None,
    seed: Seed = 0,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    scale: Scale = None,
    cannot_decide: CannotDecide = None,
    encoding: Encodings = None,
    column: Column = None,
) -> None:
    """Say how far each lemma's senses differ between two periods or groups."""
    from clusterability import clustering, data
    from clusterability.analysis.gold import change as changes
    from clusterability.clustering.sets import as_set
    from clusterability.data.judgments.reader import Judgments
    from clusterability.data.usages.groups import read_groups
    from clusterability.reports.render.layout import as_layout
    from clusterability.reports.tabular import change as tables

    inputs = [*paths, usages]
    check_output(output, inputs)
    check_output(gold, [*inputs, output], formats=[".csv"])
    check_output(figure, formats=[".pdf", ".png", ".svg"])
    page = as_layout(layout)
    reading = reading_options(encoding, column, *inputs)
    options = given(
        scale=scale,
        cannot_decide=cannot_decide,
        annotators=annotators,
        without_annotators=without_annotators,
        **reading,
    )
    if len(paths) == 1:
        source = clustering.read_set(paths[0], **options)
    else:
        ratings = data.read_judgments(*paths, min_annotators=1, **options)
        source = as_set(ratings, "The ratings")
    stated = read_groups(usages, **reading) if usages else None
    known = {group for part in source.parts.values() for group in part.groups.values()}
    pairs = changes.group_pairs(known if stated is None else stated["grouping"], groups)
    if gold and len(pairs) > 1:
        raise data.ClusterabilityError(changes.ONE_PAIR)

    partition = clustering.partition(
        source,
        resamples=resamples,
        threshold=threshold,
        seed=seed,
        jobs=jobs,
        **given(budget=budget, scheduler=scheduler),
    )
    judgments = source.source if isinstance(source.source, Judgments) else None
    scores = changes.change(
        partition, judgments, usages=stated, groups=groups, seed=seed
    )
    if gold:
        data.write_csv(changes.change_gold(scores, name=name), gold)
    emit(tables.scores(scores), output, page)
    if figure:
        from clusterability.reports.figures.change import change_figure

        change_figure(scores, layout=page).savefig(figure)


COMMANDS: list[Callable[..., None]] = [change]
