"""The sentence around a target, and how well it would serve as an example."""

import regex

from clusterability.clustering.text.corpus.running_text import debris, split_sentences
from clusterability.data.usages.words import tokens

_READABLE = range(6, 26)  # words
_WHOLE = regex.compile(r"[\"'“‘«¿¡`\s]*[\p{Lu}\p{Lo}].*[.!?。！？।؟][\"'”’»)\s]*")
_CLUTTER = regex.compile(
    r"[\[\]{}<>|*_=#@/\\]|\d{5}|\.\s?\.\s?\.|…|\p{Lu}{4,} \p{Lu}{4,}"
)


def whole_sentence(context: str, start: int, end: int) -> tuple[str, int, int]:
    """The sentence that holds the target, with single spaces, and the target's place in it."""
    target = " ".join(context[start:end].split())
    # A sentence is known to have ended only by the start of the next, so each side is split with the target.
    before = split_sentences(context[:end])
    after = split_sentences(context[start:])
    inner = len(split_sentences(target))
    opening, closing = " ".join(before[-inner:]), " ".join(after[:inner])
    place = len(opening) - len(target)
    return opening[:place] + closing, place, len(opening)


def blemishes(sentence: str) -> float:
    """0 for a whole, plain sentence of a readable length, and more for each way in which it is none."""
    size = len(tokens(sentence))
    faults = [
        size < _READABLE.start,
        size >= _READABLE.stop,
        size >= 1.6 * _READABLE.stop,
        not _WHOLE.fullmatch(sentence),
        _CLUTTER.search(sentence) is not None,
        debris(sentence) is not None,
    ]
    return sum(faults)


def excerpt(context: str, start: int, end: int, reach: int = 70) -> str:
    before, after = context[:start], context[end:]
    before = (
        before if len(before) <= reach else "… " + before[-reach:].split(" ", 1)[-1]
    )
    after = after if len(after) <= reach else after[:reach].rsplit(" ", 1)[0] + " …"
    return f"{before}[{context[start:end]}]{after}"
