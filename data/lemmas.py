"""What makes a lemma, and which spellings may be joined between two tables.

In a reader, a lemma is its name as written: `Essen` and `essen` are two lemmas. Only a
join of two tables matches loosely, and only where one candidate fits.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from unicodedata import normalize

from .errors import ClusterabilityError, listing, warn
from .tables.cells import MISSING, clean

_SUFFIXES = {
    "n": "n nn noun",
    "v": "v vb verb",
    "a": "a j jj adj adjective",
    "r": "r rb adv adverb",
}
_POS = {tag: pos for pos, tags in _SUFFIXES.items() for tag in tags.split()}
_TAGGED = re.compile(rf"(.+)[._#/-]({'|'.join(_POS)})", re.IGNORECASE | re.ASCII)
# A tagger's NN and NNS, or VVFIN and VVINF, are forms of one lemma.
_TAGGER = re.compile(
    r"(?P<n>n[enp]?|n[np]\w+|noun|propn)|(?P<v>v\w*|aux)"
    r"|(?P<a>[aj]|(jj|aj|adj)\w*)|(?P<r>r|(rb|rr|av|adv)\w*)"
)


def word_and_pos(lemma: str) -> tuple[str, str | None]:
    """The word as written, and n, v, a or r if the name carries a part of speech."""
    name = clean(lemma)
    tagged = _TAGGED.fullmatch(name)
    if tagged is None:
        return name, None
    return tagged[1], _POS[tagged[2].lower()]


@lru_cache(maxsize=65_536)
def split_lemma(lemma: str) -> tuple[str, str | None]:
    """The case-folded word, to look for in text, and n, v, a, r or None.

    Different lemmas may give the same result, so it is no key for a lemma.
    """
    word, pos = word_and_pos(lemma)
    return clean(word.casefold()), pos


@lru_cache(maxsize=4_096)
def part_of_speech(cell: str) -> str:
    """n, v, a, r or another tag, from a cell of a `pos` column; "" if it gives none."""
    tag = clean(cell).lower().rstrip(".")
    # Such a column may also hold positions, or a tag for each word of a sentence.
    if tag in MISSING or not tag[0].isalpha() or len(tag.split()) > 2:
        return ""
    known = _TAGGER.fullmatch(tag)
    return str(known.lastgroup) if known else tag


def join_pos(
    words: Sequence[str], tags: Sequence[str], *, tag_all: bool = False
) -> list[str]:
    """The lemmas that a `lemma` and a `pos` column give.

    A word with several parts of speech, or with `tag_all` any noun, verb, adjective or
    adverb, becomes `fire.n` or `fire.v`. A name that carries its tag stays as it is.
    """
    rows = list(zip(words, tags, strict=True))
    parts = defaultdict(set)
    for word, tag in set(rows):
        if part_of_speech(tag) and not split_lemma(word)[1]:
            parts[word].add(part_of_speech(tag))
    lemmas = {}
    for word, tag in dict.fromkeys(rows):
        known = sorted(parts[word])
        if len(known) > 1 and not part_of_speech(tag):
            raise ClusterabilityError(
                f"The lemma '{word}' has several parts of speech ({listing(known)}), "
                "and a row with none. Give its part of speech on every row."
            )
        if len(known) > 1 or (tag_all and known and known[0] in _SUFFIXES):
            lemmas[word, tag] = f"{word}.{part_of_speech(tag) or known[0]}"
    return [lemmas.get(row, row[0]) for row in rows]


def _distance(name: str, lemma: str) -> int | None:
    """How far apart two spellings of one word are; None if their tags conflict."""
    word, pos = word_and_pos(name)
    other_word, other_pos = word_and_pos(lemma)
    if pos and other_pos and pos != other_pos:
        return None
    return (name != lemma) + (pos != other_pos) + 2 * (word != other_word)


@lru_cache(maxsize=65_536)
def spelling(lemma: str) -> str:
    """The word in lower case, which unlike `casefold` keeps Maße and Masse apart."""
    return clean(word_and_pos(lemma)[0].lower())


def match_lemmas(names: Iterable[str], known: Iterable[str]) -> dict[str, list[str]]:
    """For each name, the known lemmas that it could mean.

    Only the closest count: as written; with the tag spelled otherwise; with no tag on
    one side; and then the last two in another letter case. A lemma that another of the
    names fits more closely is not offered.
    """
    by_spelling = defaultdict(list)
    for lemma in dict.fromkeys(known):
        by_spelling[spelling(lemma)].append(lemma)
    matches: dict[str, list[str]] = {name: [] for name in names}
    candidates = []
    for name in matches:
        for lemma in by_spelling[spelling(name)]:
            distance = _distance(name, lemma)
            if distance is not None:
                candidates.append((distance, name, lemma))
    from_name: dict[str, int] = {}
    to_lemma: dict[str, int] = {}
    for distance, name, lemma in sorted(candidates, key=lambda match: match[0]):
        if from_name.setdefault(name, distance) < distance:
            continue
        if to_lemma.setdefault(lemma, distance) == distance:
            matches[name].append(lemma)
    return matches


def rename_lemmas(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """The names that mean exactly one known lemma, which no other name means."""
    matches = match_lemmas(names, known)
    unique = {name: lemmas[0] for name, lemmas in matches.items() if len(lemmas) == 1}
    claims = Counter(unique.values())
    return {name: lemma for name, lemma in unique.items() if claims[lemma] == 1}


def careless_key(name: str) -> str:
    """What stays the same when a name is typed with other case, width or spacing."""
    return "".join(normalize("NFKC", name).lower().split()).strip(".,;:")


def twins(names: Iterable[str], key: Callable[[str], object]) -> list[list[str]]:
    """The groups of different names that have one key."""
    groups = defaultdict(list)
    for name in sorted(set(names)):
        groups[key(name)].append(name)
    return [group for group in groups.values() if len(group) > 1]


def warn_of_twins(names: Iterable[str], source: object) -> None:
    """Name the lemmas that may be one, typed in two ways."""

    def key(name: str) -> tuple[str, str | None]:
        word, pos = word_and_pos(name)
        return careless_key(word), pos

    groups = twins(names, key)
    if groups:
        spellings = listing(map(" / ".join, groups))
        warn(f"{source}: lemmas spelled differently are kept apart: {spellings}.")
