"""The words and phrases that set a cluster apart from its word's other clusters."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean, multimode
from typing import NamedTuple

import regex

from .contexts import words_of
from .pairs import SIGNIFICANT, log_likelihood

_WINDOW = 10  # words on either side of the target
_FEWEST = 2  # sentences of the cluster that have a collocate
# Beside a small cluster, no word of a large one could be significant. So a word also
# counts if it is in this many of the cluster's sentences, and in no other.
_EXCLUSIVE = 3
# A phrase spans no punctuation and no number.
_UNBROKEN = regex.compile(r"[\p{L}\p{M}'’ -]*")


class Collocate(NamedTuple):
    text: str
    inside: int  # the cluster's sentences that have it
    outside: int  # the word's other sentences that have it


class Neighbour(NamedTuple):
    key: str  # shared by its inflections
    text: str
    distance: int  # in words from the target


@dataclass(frozen=True)
class Lexicon:
    """Finds a target's neighbours, with one language's stop words and lemmas."""

    is_stop: Callable[[str], bool]
    lemmatise: Callable[[str], str]

    def near_words(self, before: str, target: str, after: str) -> Iterator[Neighbour]:
        """The content words within ten of the target, but for its own forms."""
        target_lemma = self.lemmatise(target.lower())
        for side in (words_of(before)[::-1], words_of(after)):
            for distance, word in enumerate(side[:_WINDOW], 1):
                lemma = self.lemmatise(word)
                if not (
                    self.is_stop(word) or self.is_stop(lemma) or lemma == target_lemma
                ):
                    yield Neighbour(lemma, word, distance)

    def patterns(self, before: str, target: str, after: str) -> Iterator[Neighbour]:
        """The target with the next word, or the last one or, past a stop word, two."""
        target = target.lower()
        left = words_of(_UNBROKEN.match(before[::-1])[0][::-1])[-2:]
        right = words_of(_UNBROKEN.match(after)[0])
        phrases = []
        if left:
            phrases.append([left[-1], target])
        if len(left) == 2 and self.is_stop(left[-1]):
            phrases.append([*left, target])
        if right:
            phrases.append([target, right[0]])
        # Only the target's inflections are pooled, or `is` would join `were`.
        for phrase in phrases:
            key = [self.lemmatise(word) if word == target else word for word in phrase]
            yield Neighbour(" ".join(key), " ".join(phrase), 1)


def distinctive(
    clusters: Iterable[int], sentences: Iterable[Iterable[Neighbour]]
) -> dict[int, list[Collocate]]:
    """Each cluster's collocates, best first, from each sentence's neighbours.

    A collocate's strength is its G2 times its mean nearness, 1 / sqrt(distance). A
    word's only cluster has nothing to differ from, so frequency stands for G2.
    """
    sizes: Counter[int] = Counter()
    frequency: Counter[str] = Counter()
    occurrences = defaultdict(list)
    for cluster, neighbours in zip(clusters, sentences, strict=True):
        sizes[cluster] += 1
        # A sentence counts once for a neighbour, where that is nearest.
        farthest_first = sorted(neighbours, key=lambda neighbour: -neighbour.distance)
        nearest = {neighbour.key: neighbour for neighbour in farthest_first}
        for key, neighbour in nearest.items():
            occurrences[cluster, key].append(neighbour)
            frequency[key] += 1

    total = sizes.total()
    ranked = []
    for (cluster, key), neighbours in occurrences.items():
        inside = len(neighbours)
        if inside < _FEWEST:
            continue
        outside = frequency[key] - inside
        g2 = log_likelihood(inside, frequency[key], sizes[cluster], total)
        attracted = inside * total > frequency[key] * sizes[cluster]
        exclusive = inside >= _EXCLUSIVE and not outside
        if len(sizes) == 1:
            strength = inside
        elif (attracted and g2 > SIGNIFICANT) or exclusive:
            strength = g2
        else:
            continue
        _, texts, distances = zip(*neighbours, strict=True)
        nearness = fmean(distance**-0.5 for distance in distances)
        collocate = Collocate(min(multimode(texts)), inside, outside)
        ranked.append((-round(float(nearness * strength), 8), collocate, cluster))

    collocates = defaultdict(list)
    for _, collocate, cluster in sorted(ranked):
        collocates[cluster].append(collocate)
    return collocates
