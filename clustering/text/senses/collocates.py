"""The words and phrases that set a cluster's sentences apart from the word's other sentences."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from statistics import fmean, multimode
from typing import NamedTuple

import regex

from .contexts import words_of
from .pairs import SIGNIFICANT, log_likelihood

REACH = 10  # words on either side of the target
_SEEN = 2
_EXCLUSIVE = (
    3  # sentences. Beside a small cluster, no word of a large one could be significant.
)
_UNBROKEN = regex.compile(
    r"[\p{L}\p{M}'’ -]*"
)  # a phrase spans no punctuation and no number


class Collocate(NamedTuple):
    text: str
    inside: int  # the cluster's sentences that have it
    outside: int  # the word's other sentences that have it


class Neighbour(NamedTuple):
    key: str  # shared by its inflections
    text: str
    distance: int


def distinctive(
    sentences: Mapping[int, Sequence[Iterable[Neighbour]]], most: int
) -> dict[int, list[Collocate]]:
    """Each cluster's best collocates, from its sentences' neighbours: by G2, and the nearer the better.

    A word's only cluster has nothing to differ from, so it gets the most frequent.
    """
    seen = {cluster: _by_key(neighbours) for cluster, neighbours in sentences.items()}
    everywhere = sum(
        (Counter({key: len(at) for key, at in keys.items()}) for keys in seen.values()),
        Counter[str](),
    )
    total, best = sum(map(len, sentences.values())), {}
    for cluster, keys in seen.items():
        size, scored = len(sentences[cluster]), []
        for key, found in keys.items():
            inside, outside = len(found), everywhere[key] - len(found)
            if inside < _SEEN:
                continue
            g2 = float(log_likelihood(inside, inside + outside, size, total))
            significant = g2 > SIGNIFICANT and inside * (total - size) > outside * size
            if size == total or significant or (inside >= _EXCLUSIVE and not outside):
                nearness = fmean(neighbour.distance**-0.5 for neighbour in found)
                strength = nearness * (inside if size == total else g2)
                wording = min(multimode(neighbour.text for neighbour in found))
                scored.append(
                    (-round(strength, 8), Collocate(wording, inside, outside))
                )
        best[cluster] = [collocate for _, collocate in sorted(scored)[:most]]
    return best


def _by_key(sentences: Iterable[Iterable[Neighbour]]) -> dict[str, list[Neighbour]]:
    """A sentence counts once for a neighbour, where that is nearest."""
    found = defaultdict(list)
    for neighbours in sentences:
        nearest = {
            each.key: each
            for each in sorted(neighbours, key=lambda each: -each.distance)
        }
        for key, neighbour in nearest.items():
            found[key].append(neighbour)
    return found


def near_words(
    sentence: str,
    start: int,
    end: int,
    is_stop: Callable[[str], bool],
    lemmatise: Callable[[str], str],
) -> Iterator[Neighbour]:
    target = lemmatise(sentence[start:end].lower())
    for side in (words_of(sentence[:start])[::-1], words_of(sentence[end:])):
        for distance, word in enumerate(side[:REACH], 1):
            if not (
                is_stop(word) or is_stop(lemmatise(word)) or lemmatise(word) == target
            ):
                yield Neighbour(lemmatise(word), word, distance)


def patterns(
    sentence: str,
    start: int,
    end: int,
    is_stop: Callable[[str], bool],
    lemmatise: Callable[[str], str],
) -> Iterator[Neighbour]:
    """The target with the word after it, and with the word before it or, past a stop word, two."""
    target = sentence[start:end].lower()
    left = words_of(_unbroken(sentence[:start][::-1])[::-1])[-2:]
    right = words_of(_unbroken(sentence[end:]))[:1]
    phrases = [[left[-1], target]] if left else []
    if len(left) == 2 and is_stop(left[-1]):
        phrases.append([*left, target])
    if right:
        phrases.append([target, *right])
    # Only the target's inflections are pooled: a lemmatiser would also join `is` with `were`.
    for phrase in phrases:
        key = " ".join(lemmatise(word) if word == target else word for word in phrase)
        yield Neighbour(key, " ".join(phrase), 1)


def _unbroken(text: str) -> str:
    return str(_UNBROKEN.findall(text)[0])
