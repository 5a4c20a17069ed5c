"""Which spellings name the same lemma."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

from clusterability.data.tables.cells import clean

from .errors import listing, warn

_TAGS = {
    "n": "n nn noun",
    "v": "v vb verb",
    "a": "a j jj adj adjective",
    "r": "r rb adv adverb",
}
_POS = {tag: pos for pos, tags in _TAGS.items() for tag in tags.split()}
_TAGGED = re.compile(rf"(.+)[._#/-]({'|'.join(_POS)})")


@lru_cache(maxsize=65_536)
def split_lemma(lemma: str) -> tuple[str, str | None]:
    """The lower-case word and its part of speech (n, v, a or r), if the name carries one."""
    name = clean(clean(lemma).casefold())
    return (
        (tagged[1], _POS[tagged[2]])
        if (tagged := _TAGGED.fullmatch(name))
        else (name, None)
    )


def match_lemmas(names: Iterable[str], known: Iterable[str]) -> dict[str, list[str]]:
    """For each name, the known lemmas that it could mean, at the closest level that has any.

    The levels: as written; the same word and part of speech; the same word, where one side is bare.
    """
    by_word = defaultdict(list)
    for lemma in dict.fromkeys(known):
        by_word[split_lemma(lemma)[0]].append(lemma)
    matches = {}
    for name in names:
        word, pos = split_lemma(name)
        kin = by_word[word]
        matches[name] = (
            [lemma for lemma in kin if lemma == name]
            or [lemma for lemma in kin if split_lemma(lemma)[1] == pos]
            or [lemma for lemma in kin if None in (pos, split_lemma(lemma)[1])]
        )
    return matches


def rename_lemmas(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """The names that mean exactly one known lemma."""
    unique = {
        name: found[0]
        for name, found in match_lemmas(names, known).items()
        if len(found) == 1
    }
    claims = Counter(unique.values())
    # A bare `post` fits neither of `post.n` and `post.v`, and yields to a name that is spelled in full.
    return {
        n: lemma
        for n, lemma in unique.items()
        if claims[lemma] == 1 or split_lemma(n) == split_lemma(lemma)
    }


def unify_lemmas(names: Iterable[str]) -> dict[str, str]:
    """Map every spelling of a lemma to one of them: lower case first, whatever the row order."""
    spellings = sorted(set(names), key=lambda name: (name != name.lower(), name))
    chosen: dict[tuple[str, str | None], str] = {}
    return {name: chosen.setdefault(split_lemma(name), name) for name in spellings}


def warn_of_twins(names: Iterable[str], source: object) -> None:
    if twins := [f"{a} / {b}" for a, b in unify_lemmas(names).items() if a != b]:
        warn(f"{source}: lemmas spelled differently are kept apart: {listing(twins)}.")
