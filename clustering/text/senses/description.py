"""What a lexicographer needs to know of each cluster: its collocates, examples and borders."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from math import isnan, nan
from statistics import fmean, multimode
from typing import NamedTuple

import numpy as np
import pandas as pd

from clusterability.clustering.text.corpus.morphology import lemmatiser
from clusterability.data.readers.vectors import IDS
from clusterability.data.tables.frames import require_columns
from clusterability.data.usages.reader import check_usages

from .collocates import Collocate, Neighbour, distinctive, near_words, patterns
from .contexts import StopWords, scoped_tokens, stop_test
from .pairs import scored_pairs
from .sentences import blemishes, excerpt, whole_sentence

BORDER = 0.05  # a usage with a lower silhouette lies between two clusters
_BIGRAMS, _COLLOCATES, _PATTERNS, _LABEL, _EXAMPLES, _BETWEEN = 5, 8, 4, 3, 3, 2


class Example(NamedTuple):
    instance: str
    sentence: str
    start: int  # of the target
    end: int
    second_cluster: int | None


class _Usage(NamedTuple):
    instance: str
    sentence: str
    start: int
    end: int
    second_cluster: int | None
    centrality: float
    silhouette: float
    excerpt: str
    tokens: list[str]


def with_sentences(usages: pd.DataFrame, clusters: pd.DataFrame) -> pd.DataFrame:
    """The clusters table with each usage's `sentence`, and the target's `start` and `end` in that."""
    usages = check_usages(usages)
    found = map(whole_sentence, usages["context"], usages["start"], usages["end"])
    sentences = usages[IDS].join(
        pd.DataFrame(found, columns=["sentence", "start", "end"])
    )
    clusters = require_columns(
        clusters, [*IDS, "method"], "The clusters table", "cluster"
    )
    places = ["centrality", "second_cluster", "silhouette"]
    return clusters.reindex(columns=[*IDS, "method", "cluster", *places]).merge(
        sentences, on=IDS
    )


def describe(
    usages: pd.DataFrame,
    clusters: pd.DataFrame,
    *,
    stop_words: StopWords = "english",
    language: str | None = None,
) -> pd.DataFrame:
    """One row per cluster of `discriminate`: a draft of a dictionary's sense.

    The collocates' inflections are counted together by the lemmatiser for `language` (default: English).
    Returns `lemma`, `method`, `cluster`, `size`, its `share` of the lemma's usages, a `label`, and

    - `collocates` (within ten words) and `patterns` (the target with the words next to it) that set it
      apart from the other clusters: lists of (`text`, sentences `inside` the cluster, sentences `outside`);
    - `forms`: the target's spellings, with their counts;
    - `examples`: typical and readable sentences, as (`instance`, `sentence`, `start`, `end`,
      `second_cluster`);
    - `silhouette`: its usages' mean, and `nearest`: their commonest second cluster;
    - `borderline`: how many have a silhouette under 0.05, and `in_between`: examples of those;
    - `featureless`: how many have no features;
    - SenseClusters' `descriptive` labels (the best bigrams by G2), the `discriminating` ones (in no other
      cluster's list), and excerpts of the most `central` contexts.

    >>> from clusterability import clustering, data
    >>> usages = data.read_usages(data.PACKAGE / "examples/bank.csv")
    >>> found = clustering.discriminate(usages, clustering.Method("two", clusters=2, min_g2=0))
    >>> describe(usages, found).collocates[1][0]
    Collocate(text='river', inside=10, outside=0)
    """
    usages = check_usages(usages)
    contexts = usages[IDS].assign(
        excerpt=list(map(excerpt, usages["context"], usages["start"], usages["end"])),
        tokens=pd.Series(scoped_tokens(usages, 20, stop_words)),
    )
    placed = with_sentences(usages, clusters).merge(contexts, on=IDS)
    seconds = placed["second_cluster"].astype("Int64").astype(object)
    placed["second_cluster"] = seconds.where(seconds.notna(), None)
    rows = []
    for (lemma, method), word in placed.groupby(["lemma", "method"], sort=False):
        word = word.sort_values(
            ["cluster", "centrality", "instance"], ascending=[True, False, True]
        )
        members = defaultdict(list)
        for number, *fields in word[["cluster", *_Usage._fields]].itertuples(
            index=False
        ):
            members[number].append(_Usage(*fields))
        senses = _senses(members, stop_test(stop_words), lemmatiser(language))
        rows += [{"lemma": lemma, "method": method, **sense} for sense in senses]
    return pd.DataFrame(rows)


def _senses(
    clusters: Mapping[int, Sequence[_Usage]],
    is_stop: Callable[[str], bool],
    lemmatise: Callable[[str], str],
) -> Iterator[dict[str, object]]:
    """One word's rows. Each cluster's usages come most central first."""
    distinct = {number: _distinct(members) for number, members in clusters.items()}

    def best(
        neighbours: Callable[..., Iterator[Neighbour]], most: int
    ) -> dict[int, list[Collocate]]:
        found = {
            number: [
                neighbours(each.sentence, each.start, each.end, is_stop, lemmatise)
                for each in members
            ]
            for number, members in distinct.items()
        }
        return distinctive(found, most)

    words, phrases = best(near_words, _COLLOCATES), best(patterns, _PATTERNS)
    bigrams = {number: _best_bigrams(members) for number, members in clusters.items()}
    for number, members in clusters.items():
        elsewhere = {
            name
            for other, names in bigrams.items()
            if other != number
            for name in names
        }
        placed = [each for each in members if each.second_cluster is not None]
        examples = _examples(distinct[number])
        border = [
            each
            for each in distinct[number]
            if each.silhouette < BORDER and each not in examples
        ]
        border.sort(key=lambda each: (blemishes(each.sentence), each.silhouette))
        yield {
            "cluster": number,
            "size": len(members),
            "descriptive": bigrams[number],
            "discriminating": [
                name for name in bigrams[number] if name not in elsewhere
            ],
            "central": [each.excerpt for each in members[:_EXAMPLES]],
            "share": len(members) / sum(map(len, clusters.values())),
            "label": _label(words[number], phrases[number]),
            "forms": Counter(
                each.sentence[each.start : each.end] for each in members
            ).most_common(),
            "collocates": words[number],
            "patterns": phrases[number],
            "examples": [Example(*each[:5]) for each in examples],
            "silhouette": fmean(each.silhouette for each in placed) if placed else nan,
            "nearest": min(
                multimode(each.second_cluster or 0 for each in placed), default=nan
            ),
            "borderline": sum(each.silhouette < BORDER for each in placed),
            "in_between": [Example(*each[:5]) for each in border[:_BETWEEN]],
            "featureless": sum(isnan(each.centrality) for each in members),
        }


def _label(words: Sequence[Collocate], phrases: Sequence[Collocate]) -> str:
    """The best words, and a pattern without them if there is room or it is commoner than one of them."""
    texts = [each.text for each in words[:_LABEL]]
    fewest = min(each.inside for each in words[:_LABEL]) if len(texts) == _LABEL else 0
    fresh = (
        each
        for each in phrases
        if each.inside > fewest and not set(each.text.split()) & set(texts)
    )
    return ", ".join([*texts, *(each.text for each in islice(fresh, 1))])


def _distinct(members: Sequence[_Usage]) -> list[_Usage]:
    """A repeated sentence counts once."""
    first: dict[str, _Usage] = {}
    for usage in members:
        first.setdefault(usage.sentence, usage)
    return list(first.values())


def _best_bigrams(members: Sequence[_Usage]) -> list[str]:
    pairs = scored_pairs(
        [usage.tokens for usage in members], ordered=True, window=5, min_count=2
    )
    names = pairs.names()
    return [names[index] for index in np.argsort(-pairs.g2, kind="stable")[:_BIGRAMS]]


def _examples(members: Sequence[_Usage]) -> list[_Usage]:
    """The most readable of those off the border. To lie in the less typical half is one more blemish."""

    def cost(place: int) -> tuple[bool, float]:
        faults = blemishes(members[place].sentence)
        if place >= max(_EXAMPLES, len(members) / 2):
            faults += 1
        return members[place].silhouette < BORDER, faults

    return [
        members[place] for place in sorted(range(len(members)), key=cost)[:_EXAMPLES]
    ]
