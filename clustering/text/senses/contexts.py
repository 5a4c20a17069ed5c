"""The words around a target, and stop lists."""

from collections.abc import Callable, Collection, Iterable
from functools import cache, lru_cache
from typing import TypeAlias

import pandas as pd
import regex
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from clusterability.data.errors import ClusterabilityError, require_known
from clusterability.data.files import AnyPath, read_text
from clusterability.data.tables.cells import clean
from clusterability.data.usages.reader import marked_usages
from clusterability.data.usages.words import tokens

Contexts: TypeAlias = pd.DataFrame | Iterable[str]
StopWords = str | Collection[str] | None

GAP = ""  # the place of a stop word

# Letters only, as in SenseClusters, where "isn't" is one word. A Chinese or hiragana character stands alone.
_WORD = regex.compile(
    r"[\p{Han}\p{Hiragana}]|[[\p{L}\p{M}]--[\p{Han}\p{Hiragana}]]+(?:'(?:[tsdm]|re|ve|ll)\b)?",
    regex.V1,
)
_PATTERN = regex.compile(r"/(.+)/i?")


def words_of(text: str) -> list[str]:
    return list(_WORD.findall(clean(text).lower().replace("’", "'")))


def read_stop_words(path: AnyPath, encoding: str = "utf-8") -> tuple[str, ...]:
    """The entries of a file of words, or of a SenseClusters stop list, which has a /pattern/ a line."""
    entries: list[str] = []
    for number, line in enumerate(
        map(str.strip, read_text(path, encoding).split("\n")), 1
    ):
        if line.lower().startswith("@stop.mode"):
            if line.partition("=")[2].strip().upper() != "OR":
                raise ClusterabilityError(
                    f"{path}, line {number}: {line} is not supported. One stop word always drops a pair: "
                    "write @stop.mode=OR."
                )
        elif line.startswith("/") and len(line) > 1:
            _compiled(line, f"{path}, line {number}")
            entries.append(line)
        else:
            entries += line.split()
    if not entries:
        raise ClusterabilityError(
            f"{path}: has no stop words. To use none, give --stop-words none."
        )
    return tuple(entries)


def _compiled(entry: str, where: str) -> regex.Pattern[str]:
    between = _PATTERN.fullmatch(entry)
    if not between:
        raise ClusterabilityError(
            f"{where}: {entry} lacks its closing slash. Write one /pattern/ a line."
        )
    try:
        return regex.compile(between[1], regex.IGNORECASE)
    except regex.error as error:
        raise ClusterabilityError(
            f"{where}: {entry} is no regular expression ({error})."
        ) from None


def stop_test(stop_words: StopWords) -> Callable[[str], bool]:
    """Whether a word is a stop word. An entry between slashes is a pattern, and may match part of a word."""
    if isinstance(stop_words, str):
        require_known(stop_words, ["english"], "stop list")
        return _stop_test(ENGLISH_STOP_WORDS)
    return _stop_test(frozenset(stop_words or ()))


@lru_cache(maxsize=4)
def _stop_test(entries: frozenset[str]) -> Callable[[str], bool]:
    slashed = {entry for entry in entries if _PATTERN.fullmatch(entry)}
    patterns = [_compiled(entry, "The stop list") for entry in sorted(slashed)]
    listed = {word for entry in entries - slashed for word in tokens(entry)}

    @cache
    def is_stop(word: str) -> bool:
        return word.partition("'")[0] in listed or any(
            pattern.search(word) for pattern in patterns
        )

    return is_stop


def scoped_tokens(
    contexts: Contexts,
    scope: int,
    stop_words: StopWords,
    *,
    senseclusters: bool = False,
) -> list[list[str]]:
    """The target with `scope` words on either side, not counting stop words.

    With `senseclusters` they do count, and each leaves a `GAP`.
    """
    usages = contexts if isinstance(contexts, pd.DataFrame) else marked_usages(contexts)
    if not {"context", "start", "end"} <= set(usages):
        raise ClusterabilityError(
            "A table of contexts needs context, start and end, as from data.read_usages."
        )
    is_stop = stop_test(stop_words)

    def words(text: str) -> list[str]:
        if senseclusters:
            return [GAP if is_stop(word) else word for word in words_of(text)]
        return [word for word in tokens(text) if not is_stop(word)]

    scoped = []
    for text, start, end in zip(
        usages["context"], usages["start"], usages["end"], strict=True
    ):
        # No word of a text has brackets. The target is not stemmed either: each of its forms is a word.
        target = f"[{' '.join(tokens(text[start:end]))}]"
        scoped.append(
            [*words(text[:start])[-scope:], target, *words(text[end:])[:scope]]
        )
    return scoped
