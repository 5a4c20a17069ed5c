"""Commands that run language models, and those that advise on new words."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import (
    Cache,
    Cutoffs,
    Embed,
    Encoding,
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
    read_sets,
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
    Option(help="A file with one word per line. Default for running text: its most frequent content words."),
]
Sample = Annotated[
    int | None, Option(help="Usages per word. Default: 100 from running text, and else all that are marked.")
]
Top = Annotated[int, Option(help="How many frequent words to take without --words.")]
Language = Annotated[
    str | None, Option(help="A code or name, such as de or German. It picks the lemmatiser and the encoder.")
]


def embed(
    path: Usages,
    output: Annotated[Path, Option("--output", "-o", help="A .npz, .parquet, .csv or .tsv file.")],
    model: Model = None,
    layer: Layer = None,
    max_tokens: MaxTokens = 128,
    target: Target = None,
    cache: Cache = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Write a contextual vector for the target of each usage (extra `embeddings`)."""
    from clusterability import clustering, data
    from clusterability.data.readers.vectors import WRITTEN

    check_output(output, [path], WRITTEN)
    usages = data.read_usages(path, target=target, encoding=encoding)
    encoder = clustering.Encoder(**given(model=model), layer=layer, max_tokens=max_tokens, cache=cache)
    data.write_vectors(encoder.vectors(usages), output, about=encoder.about)


def substitute(
    path: Usages,
    output: Annotated[Path, Option("--output", "-o", help="A .csv file.")],
    model: Model = None,
    top: Annotated[int, Option(help="Substitutes per usage.")] = 5,
    max_tokens: MaxTokens = 128,
    target: Target = None,
    cache: Cache = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Write model-generated substitutes for the target of each usage (extra `embeddings`)."""
    from clusterability import clustering, data

    check_output(output, [path], [".csv"])
    usages = data.read_usages(path, target=target, encoding=encoding)
    data.write_csv(
        clustering.substitute(usages, **given(model=model), top=top, max_tokens=max_tokens, cache=cache),
        output,
    )


def rank(
    paths: Annotated[list[Path], Argument(metavar="TEXT...", help="Text files, or folders of .txt files.")],
    words: Annotated[Path, Option(help="One word per line, with its other forms after commas.")],
    output: Output = None,
    sample: Annotated[int, Option(help="Sentences per word.")] = 100,
    cutoffs: Cutoffs = None,
    model: Model = None,
    layer: Layer = None,
    cache: Cache = None,
    seed: Seed = 0,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Rank a corpus's words by how cleanly they split into senses (extra `embeddings`)."""
    from clusterability import clustering, reports
    from clusterability.data.readers.word_lists import read_words
    from clusterability.reports.commands import prediction_tables

    check_output(output, [*paths, words])
    forms = read_words(words, encoding=encoding)
    encoder = clustering.Encoder(**given(model=model), layer=layer, cache=cache)
    options = given(
        size=sample, cutoffs=cutoffs, seed=seed, jobs=jobs, scheduler=scheduler, encoding=encoding
    )
    emit(prediction_tables.predictions(reports.rank(paths, forms, encoder=encoder, **options)), output)


def predict(
    source: Annotated[str, Argument(metavar="NAME=FILE", help="New lemmas' substitutes or vectors.")],
    output: Output = None,
    study: Study = None,
    like: Annotated[
        str | None, Option(help="The study's set to fit on. Default: NAME if it has it, else its first.")
    ] = None,
    gold: Annotated[
        str | None, Option(metavar="NAME", help="The gold standard to predict. Default: Umid.")
    ] = None,
    metric: Annotated[str | None, Option(help="Default: SEP; for vectors without --study, CON.")] = None,
    formula: Annotated[str, Option(help="The model.")] = "gold ~ clust",
    cutoffs: Cutoffs = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Predict new lemmas' partitionability, and advise how to represent their senses."""
    from clusterability.reports import advise
    from clusterability.reports.commands import prediction_tables

    check_output(output, [source])
    ((name, new),) = read_sets([source], encoding).items()
    options = given(like=like, study=study, gold=gold, metric=metric, cutoffs=cutoffs)
    emit(prediction_tables.predictions(advise(new, name=name, formula=formula, **options)), output)


def automatic(
    output: Folder = Path("build/automatic"), embed: Embed = False, store: Store = False, jobs: Jobs = 1
) -> None:
    """Write the tables that set the automatic measures beside the manual ones."""
    from clusterability.reports.experiments.automatic import automatic_tables

    automatic_tables(output, embed=embed, store=store, jobs=jobs)


COMMANDS: list[Callable[..., None]] = [predict, rank, embed, substitute, automatic]
