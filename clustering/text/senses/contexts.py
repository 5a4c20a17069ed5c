"""The words around a target, and stop lists."""

from collections.abc import Callable, Collection, Iterable
from functools import cache, lru_cache
from typing import Any, TypeAlias

import pandas as pd
import regex

from clusterability.clustering.text.corpus.morphology import stop_words_of
from clusterability.clustering.text.corpus.targets import split_contexts
from clusterability.data.errors import ClusterabilityError, require_known
from clusterability.data.files import AnyPath
from clusterability.data.tables.cells import clean
from clusterability.data.tables.reading import open_input
from clusterability.data.usages.reader import marked_usages
from clusterability.data.usages.words import tokens

Contexts: TypeAlias = pd.DataFrame | Iterable[str]
StopWords = str | Collection[str] | None

GAP = ""  # the place of a stop word

# Letters only, as in SenseClusters, where "isn't" is one word. A Chinese or hiragana
# character stands alone.
_WORD = regex.compile(
    r"[\p{Han}\p{Hiragana}]"
    r"|[[\p{L}\p{M}]--[\p{Han}\p{Hiragana}]]+(?:'(?:[tsdm]|re|ve|ll)\b)?",
    regex.V1,
)
_PATTERN = regex.compile(r"/(.+)/i?")


def words_of(text: str) -> list[str]:
    """Lower-case words, without digits."""
    return list(_WORD.findall(clean(text).lower().replace("’", "'")))


def scoped_tokens(
    contexts: Contexts,
    scope: int,
    stop_words: StopWords,
    *,
    senseclusters: bool = False,
) -> list[list[str]]:
    """Each target with `scope` words on either side, not counting stop words.

    With `senseclusters` they do count, and each leaves a `GAP`. The target stands in
    brackets, which no word of a text has. Each of its forms is a word of its own.
    """
    if not isinstance(contexts, pd.DataFrame):
        contexts = marked_usages(contexts)
    if not {"context", "start", "end"} <= set(contexts):
        raise ClusterabilityError(
            "A table of contexts needs context, start and end, as from "
            "data.read_usages."
        )
    is_stop = stop_test(stop_words)

    def words(text: str) -> list[str]:
        if senseclusters:
            return [GAP if is_stop(word) else word for word in words_of(text)]
        return [word for word in tokens(text) if not is_stop(word)]

    scoped = []
    for before, target, after in split_contexts(contexts):
        bracketed = f"[{' '.join(tokens(target))}]"
        scoped.append([*words(before)[-scope:], bracketed, *words(after)[:scope]])
    return scoped


def stop_test(stop_words: StopWords) -> Callable[[str], bool]:
    """Tells whether a word is a stop word. A /pattern/ may match part of a word."""
    if isinstance(stop_words, str):
        stop_words = stop_words_of(require_known(stop_words, ["english"], "stop list"))
    return _stop_test(frozenset(stop_words or ()))


@lru_cache(maxsize=4)
def _stop_test(entries: frozenset[str]) -> Callable[[str], bool]:
    """Cached, as trying each word on the authors' 200 patterns is slow."""
    patterns = []
    listed = set()
    for entry in entries:
        if _PATTERN.fullmatch(entry):
            patterns.append(_compiled(entry, "The stop list"))
        else:
            listed.update(tokens(entry))

    @cache
    def is_stop(word: str) -> bool:
        stem = word.partition("'")[0]
        return stem in listed or any(pattern.search(word) for pattern in patterns)

    return is_stop


def stop_list(name: str | None, language: str | None, **reading: Any) -> StopWords:
    """The list that --stop-words names. Without a name, it is the language's own."""
    if name is None:
        return stop_words_of(language)
    if name.lower() == "english":
        return "english"
    if name.lower() == "none":
        return None
    return read_stop_words(name, **reading)


def read_stop_words(path: AnyPath, **reading: Any) -> tuple[str, ...]:
    """The entries of a file of words, or of SenseClusters' /patterns/."""
    entries = []
    for number, line in open_input(path, **reading).lines():
        line = line.strip()
        where = f"{path}, line {number}"
        if line.lower().startswith("@stop.mode"):
            if line.partition("=")[2].strip().upper() != "OR":
                raise ClusterabilityError(
                    f"{where}: {line} is not supported. One stop word always drops a "
                    "pair: write @stop.mode=OR."
                )
        elif line.startswith("/") and line != "/":
            _compiled(line, where)
            entries.append(line)
        else:
            entries += line.split()
    if not entries:
        raise ClusterabilityError(
            f"{path}: has no stop words. To use none, give --stop-words none."
        )
    return tuple(entries)


def _compiled(entry: str, where: str) -> regex.Pattern[str]:
    slashed = _PATTERN.fullmatch(entry)
    if not slashed:
        raise ClusterabilityError(
            f"{where}: {entry} lacks its closing slash. Write one /pattern/ a line."
        )
    try:
        return regex.compile(slashed[1], regex.IGNORECASE)
    except regex.error as error:
        raise ClusterabilityError(
            f"{where}: {entry} is no regular expression ({error})."
        ) from None
