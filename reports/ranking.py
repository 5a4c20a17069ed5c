"""From a corpus to a ranking of its words, with the sentences behind it."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from clusterability.clustering.hierarchy import MAX_TREE
from clusterability.clustering.sets import UsageSet, as_set
from clusterability.clustering.text.corpus.sampling import (
    SIZE,
    TOP,
    Sample,
    describe_left_out,
    gather_usages,
)
from clusterability.clustering.text.corpus.word_lists import AnyWords
from clusterability.clustering.text.encoders.cosines import Cosines
from clusterability.clustering.text.encoders.embedding import Encoder, model_for
from clusterability.clustering.text.encoders.standardising import (
    CONTEXT,
    LAYERS,
    encoder_name,
)
from clusterability.clustering.view import Undefined
from clusterability.data.errors import ClusterabilityError
from clusterability.data.files import AnyPath
from clusterability.data.readers.vectors import IDS, Vectors
from clusterability.data.tables.headers import Columns
from clusterability.reports.experiments.benchmark_models import UNCERTAIN

from .advice import advise

KINDS = ("typical", "distant", "between")
_EXAMPLES = 3


@dataclass(frozen=True)
class Ranking:
    table: pd.DataFrame
    examples: (
        pd.DataFrame
    )  # a usages table with each sentence's `kind`, the best of a kind first


def rank(
    paths: AnyPath | Iterable[AnyPath],
    words: AnyWords | None = None,
    *,
    encoder: Encoder | None = None,
    size: int = SIZE,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    encoding: str = "utf-8",
    language: str | None = None,
    top: int = TOP,
    target: str | None = None,
    columns: Columns | None = None,
) -> pd.DataFrame:
    """Rank a corpus's words by how cleanly their usages split into senses. Needs the `embeddings` extra.

    `paths` are running text (plain, CoNLL-U or JSON Lines), or anything that `data.read_usages` reads.
    `words` lists lemmas, maps each to its forms, or names a file of them; without it, the `top` most frequent
    content words are ranked. Up to `size` sentences a word are sampled. `language`, such as "de", picks the
    lemmatiser and the default `encoder`.

    Returns the columns of `advise`, best first, with each word's `frequency` and three of its sentences: the
    most `typical`, the most `distant` from that, and one `between` them. The target is marked as [[word]].
    """
    check_ranking(size)
    sample = gather_usages(
        paths,
        words=words,
        target=target,
        size=size,
        top=top,
        language=language,
        seed=seed,
        encoding=encoding,
        columns=columns,
    )
    encoder = encoder or ranking_encoder(model_for(language))
    vectors = encoder.vectors(sample.usages, jobs=jobs, scheduler=scheduler)
    return ranked(sample, vectors).table


def check_ranking(size: int) -> None:
    if not 3 <= size <= MAX_TREE:
        raise ClusterabilityError(
            f"The sample size is {size}. Give 3 to {MAX_TREE:,} usages per word."
        )


def ranking_encoder(
    model: str,
    *,
    layer: int | None = None,
    cache: AnyPath | None = None,
) -> Encoder:
    """With the settings that the model of ratings was fitted with."""
    if layer is None and encoder_name({"model": model}):
        layer = LAYERS[-1]
    return Encoder(model, layer=layer, max_tokens=CONTEXT, cache=cache)


def ranked(
    sample: Sample,
    vectors: Vectors,
) -> Ranking:
    source = as_set(vectors, "the sample")
    table = advise(source)
    # A word that stands only in debris has no vectors, and still gets its row.
    lost = sorted(set(sample.frequency) - set(table["lemma"]))
    if lost:
        shared = table.columns.intersection(
            ["gold", "metric", "out_of", "loo_r_squared", "task"]
        )
        row = {
            **table[shared].iloc[0],
            "n": 0,
            "verdict": UNCERTAIN,
            "note": "no sentence",
        }
        table = pd.concat(
            [table, pd.DataFrame({"lemma": lost, **row})], ignore_index=True
        )[table.columns]
    table["frequency"] = table["lemma"].map(sample.frequency)
    left_out = {
        lemma: f"left out: {describe_left_out(reasons)}"
        for lemma, reasons in sample.left_out.items()
    }
    notes = zip(table["note"], table["lemma"].map(left_out.get).fillna(""), strict=True)
    table["note"] = ["; ".join(filter(None, parts)) for parts in notes]
    examples = _examples(source).merge(sample.usages)
    best = examples.drop_duplicates(["lemma", "kind"])
    for kind in KINDS:
        rows = best.loc[
            best["kind"] == kind, ["lemma", "context", "start", "end"]
        ].to_numpy()
        marked = {
            lemma: f"{text[:a]}[[{text[a:b]}]]{text[b:]}" for lemma, text, a, b in rows
        }
        table[kind] = [marked.get(lemma, "") for lemma in table["lemma"]]
    return Ranking(table, examples)


def _examples(source: UsageSet) -> pd.DataFrame:
    rows = []
    for lemma in source.lemmas:
        view = source.view(lemma)
        try:
            found = Cosines.of(view).examples(_EXAMPLES)
        except Undefined:
            found = {KINDS[0]: view.instances[:1]}
        rows += [
            (lemma, instance, kind)
            for kind, instances in found.items()
            for instance in instances
        ]
    return pd.DataFrame(rows, columns=[*IDS, "kind"])
