"""Commands that run language models, and those that advise on new words."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import (
    Cache,
    Column,
    Cutoffs,
    Embed,
    Encoding,
    Family,
    Folder,
    Jobs,
    Layer,
    MaxTokens,
    Model,
    Output,
    Scheduler,
    Seed,
    Store,
    Study,
    Target,
    Usages,
    given,
    named_paths,
    parse_columns,
)
from .output import check_output, emit

Corpus = Annotated[
    list[Path],
    Argument(
        metavar="FILE...",
        help="Files or folders of running text (plain, CoNLL-U, JSON Lines), or of marked usages.",
    ),
]
Words = Annotated[
    Path | None,
    Option(
        help="A file with one word per line. Default for running text: its most frequent content words."
    ),
]
Sample = Annotated[
    int | None,
    Option(
        help="Usages per word. Default: 100 from running text, and else all that are marked."
    ),
]
Top = Annotated[int, Option(help="How many frequent words to take without --words.")]
WriteUsages = Annotated[
    Path | None, Option(help="Save the sampled sentences as a .csv table of usages.")
]
Language = Annotated[
    str | None,
    Option(
        help="A code or name, such as de or German. It picks the lemmatiser and the encoder."
    ),
]


def embed(
    paths: Corpus,
    output: Annotated[
        Path, Option("--output", "-o", help="A .npz, .parquet, .csv or .tsv file.")
    ],
    words: Words = None,
    target: Target = None,
    language: Language = None,
    sample: Sample = None,
    top: Top = 50,
    write_usages: WriteUsages = None,
    model: Model = None,
    layer: Layer = None,
    max_tokens: MaxTokens = 128,
    cache: Cache = None,
    seed: Seed = 0,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    encoding: Encoding = "utf-8",
    column: Column = None,
) -> None:
    """Write a contextual vector for the target of each usage (extra `embeddings`)."""
    from clusterability import clustering, data
    from clusterability.clustering.text.corpus.sampling import gather_usages
    from clusterability.clustering.text.encoders.embedding import model_for
    from clusterability.data.readers.vectors import WRITTEN

    check_output(output, [*paths, words], WRITTEN)
    check_output(write_usages, [*paths, words, output], [".csv"])
    reading = given(
        words=words,
        target=target,
        language=language,
        encoding=encoding,
        columns=parse_columns(column),
    )
    usages = gather_usages(paths, size=sample, top=top, seed=seed, **reading).usages
    encoder = clustering.Encoder(
        model or model_for(language), layer=layer, max_tokens=max_tokens, cache=cache
    )
    data.write_vectors(encoder.vectors(usages, jobs=jobs, scheduler=scheduler), output)
    if write_usages:
        data.write_csv(usages, write_usages)


def substitute(
    path: Usages,
    output: Annotated[Path, Option("--output", "-o", help="A .csv file.")],
    model: Model = None,
    top: Annotated[int, Option(help="Substitutes per usage.")] = 5,
    max_tokens: MaxTokens = 128,
    target: Target = None,
    cache: Cache = None,
    encoding: Encoding = "utf-8",
    column: Column = None,
) -> None:
    """Write model-generated substitutes for the target of each usage (extra `embeddings`)."""
    from clusterability import clustering, data

    check_output(output, [path], [".csv"])
    usages = data.read_usages(
        path, target=target, encoding=encoding, columns=parse_columns(column)
    )
    data.write_csv(
        clustering.substitute(
            usages, **given(model=model), top=top, max_tokens=max_tokens, cache=cache
        ),
        output,
    )


def rank(
    paths: Corpus,
    words: Words = None,
    output: Output = None,
    target: Target = None,
    language: Language = None,
    sample: Annotated[int, Option(help="Usages per word.")] = 100,
    top: Top = 50,
    write_usages: WriteUsages = None,
    write_vectors: Annotated[
        Path | None, Option(help="Save the sample's vectors, as .npz or .parquet.")
    ] = None,
    model: Model = None,
    layer: Annotated[
        int | None,
        Option(help="Default: 11, or five sixths of an unfitted model's depth."),
    ] = None,
    cache: Cache = None,
    seed: Seed = 0,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    encoding: Encoding = "utf-8",
    column: Column = None,
) -> None:
    """Tell which of a corpus's words have one sense, distinct senses or graded ones (extra `embeddings`)."""
    from clusterability import data
    from clusterability.clustering.text.corpus.sampling import gather_usages
    from clusterability.clustering.text.encoders.embedding import model_for
    from clusterability.data.readers.vectors import WRITTEN
    from clusterability.reports import ranking
    from clusterability.reports.tabular import predictions as prediction_tables

    check_output(output, [*paths, words])
    check_output(write_usages, [*paths, words, output], [".csv"])
    check_output(write_vectors, [*paths, words, output, write_usages], WRITTEN)
    ranking.check_ranking(sample)
    reading = given(
        words=words,
        target=target,
        language=language,
        encoding=encoding,
        columns=parse_columns(column),
    )
    found = gather_usages(paths, size=sample, top=top, seed=seed, **reading)
    encoder = ranking.ranking_encoder(
        model or model_for(language), layer=layer, cache=cache
    )
    vectors = encoder.vectors(found.usages, jobs=jobs, scheduler=scheduler)
    ranked = ranking.ranked(found, vectors)
    if write_usages:
        data.write_csv(found.usages, write_usages)
    if write_vectors:
        data.write_vectors(vectors, write_vectors)
    if output and output.suffix.lower() == ".csv":
        emit(prediction_tables.predictions(ranked.table), output)
    else:
        emit(
            prediction_tables.with_sentences(
                ranked.table, ranked.examples, brief=output is None
            ),
            output,
        )


def predict(
    source: Annotated[
        str, Argument(metavar="NAME=FILE", help="New lemmas' substitutes or vectors.")
    ],
    output: Output = None,
    study: Study = None,
    like: Annotated[
        str | None,
        Option(
            help="The study's set to fit on. Default: NAME if it has it, else its first."
        ),
    ] = None,
    gold: Annotated[
        str | None,
        Option(metavar="NAME", help="The gold standard to predict. Default: Umid."),
    ] = None,
    metric: Annotated[str | None, Option(help="Default: SEP.")] = None,
    formula: Annotated[str, Option(help="The model.")] = "gold ~ clust",
    cutoffs: Cutoffs = None,
    family: Family = None,
    encoding: Encoding = "utf-8",
    column: Column = None,
) -> None:
    """Predict new lemmas' partitionability, and advise how to represent their senses."""
    from clusterability.clustering.sets import read_set
    from clusterability.reports import advise
    from clusterability.reports.tabular import predictions as prediction_tables

    check_output(output, [source])
    ((name, path),) = named_paths([source]).items()
    new = read_set(path, encoding=encoding, columns=parse_columns(column))
    options = given(
        like=like, study=study, gold=gold, metric=metric, cutoffs=cutoffs, family=family
    )
    emit(
        prediction_tables.predictions(
            advise(new, name=name, formula=formula, **options)
        ),
        output,
    )


def benchmark(
    entries: Annotated[
        list[str] | None,
        Argument(
            metavar="[NAME=FILE]...",
            help="Your own vectors, measurements, or values by lemma.",
        ),
    ] = None,
    output: Folder = Path("build/benchmark"),
    write_usages: Annotated[
        Path | None,
        Option(
            help="Write only the benchmark's sentences, for your own encoder (needs the corpora)."
        ),
    ] = None,
    embed: Embed = False,
    store: Store = False,
    jobs: Jobs = 1,
    encoding: Encoding = "utf-8",
    column: Column = None,
) -> None:
    """Score the predictions from text, and any of your own, against people's ratings in five languages."""
    from clusterability import data
    from clusterability.reports.experiments.benchmark import benchmark_report
    from clusterability.reports.experiments.benchmark_run import all_usages, read_entry

    if write_usages:
        check_output(write_usages, [], [".csv"])
        data.write_csv(all_usages(), write_usages)
        return
    paths, columns = named_paths(entries or []), parse_columns(column)
    own = [
        read_entry(name, path, encoding, columns, jobs) for name, path in paths.items()
    ]
    benchmark_report(output, own, embed=embed, store=store, jobs=jobs)


COMMANDS: list[Callable[..., None]] = [predict, rank, embed, substitute, benchmark]
