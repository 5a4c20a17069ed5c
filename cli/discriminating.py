"""Commands that split usages into senses."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from .options import (
    Cache,
    Embed,
    Encoding,
    Folder,
    Jobs,
    Layer,
    Model,
    Scheduler,
    Seed,
    Store,
    Target,
    Usages,
    given,
)
from .output import check_output, emit


def _custom(help: str) -> Any:
    return Option(help=help, rich_help_panel="Changes to the methods")


def discriminate(
    file: Usages,
    train: Annotated[
        Path | None, Option(help="Usages to take the features from. Default: FILE's own.")
    ] = None,
    key: Annotated[Path | None, Option(help="Sense tags, for scoring only. Default: those in FILE.")] = None,
    method: Annotated[
        list[str] | None, Option(help="PB1, PB2, PB3, SC1 (the default), SC2, SC3 or BERT; repeat for more.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Write a row per usage (.csv), or the clusters (.tex, .md)."),
    ] = None,
    scores: Annotated[Path | None, Option(help="Write the scores against the sense tags.")] = None,
    confusion: Annotated[bool, Option("--confusion", help="Show clusters against senses.")] = False,
    write_gold: Annotated[Path | None, Option(help="Write the scores as a gold table.")] = None,
    write_vectors: Annotated[
        Path | None, Option(help="Write one method's context vectors, for `measure`.")
    ] = None,
    target: Target = None,
    vectors: Annotated[str | None, _custom("first, second or contextual.")] = None,
    features: Annotated[str | None, _custom("cooccurrences or bigrams.")] = None,
    algorithm: Annotated[str | None, _custom("upgma, wpgma, ward, centroid, kmeans or bisections.")] = None,
    clusters: Annotated[str | None, _custom("A number (7), or pk2, pk3 or silhouette.")] = None,
    scope: Annotated[int | None, _custom("Words kept on either side of the target (20).")] = None,
    window: Annotated[int | None, _custom("A pair lies within this many words (5).")] = None,
    min_count: Annotated[int | None, _custom("How often a pair must be seen (2).")] = None,
    min_g2: Annotated[float | None, _custom("The log-likelihood that a pair must exceed (3.841).")] = None,
    stop_words: Annotated[str | None, _custom("english, none, or a file of words.")] = None,
    dimensions: Annotated[
        int | None, _custom("Kept by the SVD (a tenth of the columns, at most 300).")
    ] = None,
    model: Model = None,
    layer: Layer = None,
    cache: Cache = None,
    seed: Seed = 0,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Split each word's usages into senses, without annotation."""
    from clusterability import analysis, clustering, data
    from clusterability.clustering.senses.methods import changed_methods, stop_list
    from clusterability.data.readers.vectors import WRITTEN
    from clusterability.reports.commands import sense_tables

    check_output(output, [file, train, key])
    check_output(scores, [file, train, key, output])
    check_output(write_gold, [file, train, key, output, scores], [".csv"])
    check_output(write_vectors, [file, train, key, output, scores, write_gold], WRITTEN)
    changes = given(vectors=vectors, features=features, algorithm=algorithm, dimensions=dimensions)
    changes |= given(scope=scope, window=window, min_count=min_count, min_g2=min_g2)
    changes |= given(
        clusters=int(clusters) if clusters and clusters.isdecimal() else clusters and clusters.lower()
    )
    methods = changed_methods(
        method or [], changes | ({"stop_words": stop_list(stop_words, encoding)} if stop_words else {})
    )
    if write_vectors and len(methods) > 1:
        raise data.ClusterabilityError("--write-vectors takes one method at a time.")
    usages = data.read_usages(file, target=target, encoding=encoding)
    training = data.read_usages(train, target=target, encoding=encoding) if train else None
    tags = data.read_senses(file, key=key, target=target, encoding=encoding)
    if tags.empty and (scores or confusion or write_gold):
        raise data.ClusterabilityError(
            f"{file}: has no sense tags to score against. Give --key, or a `sense` column."
        )
    contextual = any(each.vectors == "contextual" for each in methods)
    if not contextual and (model or layer is not None):
        raise data.ClusterabilityError("--model and --layer belong to contextual vectors. Add --method BERT.")
    encoder = clustering.Encoder(**given(model=model, layer=layer, cache=cache)) if contextual else None
    found = clustering.discriminate(
        usages, methods, train=training, encoder=encoder, seed=seed, jobs=jobs, scheduler=scheduler
    )
    table = sense_tables.clusters(found, clustering.describe(usages, found, stop_words=methods[0].stop_words))
    scored = analysis.score(found, tags) if len(tags) else None
    if write_vectors:
        view = (
            encoder.vectors(usages)
            if encoder
            else clustering.context_vectors(usages, methods[0], train=training, seed=seed)
        )
        data.write_vectors(view, write_vectors)
    emit(table)
    if output:
        emit(table, output)
    if confusion:
        emit(sense_tables.confusions(analysis.confusion(found, tags)))
    if scored is not None:
        emit(sense_tables.scores(scored), scores)
        if write_gold:
            data.write_csv(analysis.scores_as_gold(scored), write_gold)


def discrimination(
    output: Folder = Path("build/discrimination"),
    embed: Embed = False,
    store: Store = False,
    jobs: Jobs = 1,
) -> None:
    """Write the tables of Purandare and Pedersen (2004), beside the published ones."""
    from clusterability.reports.experiments.discrimination_report import discrimination_tables

    discrimination_tables(output, embed=embed, store=store, jobs=jobs)


COMMANDS: list[Callable[..., None]] = [discriminate, discrimination]
