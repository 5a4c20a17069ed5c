"""Running text, a sentence at a time, and where the listed words stand in it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

import regex

from clusterability.data.lemmas import split_lemma
from clusterability.data.tables.cells import clean
from clusterability.data.usages.passages import Passage
from clusterability.data.usages.words import find_words, tokens

from .morphology import carries_content, content_lemmatiser, lemmatiser
from .word_lists import Words

Span = tuple[int, int]

# A stop after an initial or a short capitalised word (J., e.g., Mrs.) ends no sentence.
_SENTENCE_END = regex.compile(
    r"(?<=[.!?][\"'”’)]?)(?<!\b(?:\p{Lu}\p{Ll}{1,2}|\p{L})\.)\s+(?=[\"'“‘(]?\p{Lu})|(?<=[。！？])"
)
_WORD = regex.compile(r"\w+")
_NO_LETTER = regex.compile(r"[^\p{L}\p{M}]")
_MARKUP = regex.compile(r"://|\bwww\.|</\w+>")
_FEWEST_WORDS = 3
_MOST_COUNTED = 200_000


def split_sentences(text: str) -> list[str]:
    """With single spaces."""
    return list(_SENTENCE_END.split(" ".join(clean(text).split())))


def sentences(passages: Iterable[Passage]) -> Iterator[Passage]:
    for passage in passages:
        if passage.words is not None:
            yield passage
        else:
            # The bars keep a row of a table known for one, once its tabs have become spaces.
            text = passage.text.strip()
            parts = split_sentences(
                text.replace("\t", " | ") if text.count("\t") > 1 else text
            )
            yield from (replace(passage, text=part) for part in parts)


def debris(sentence: str) -> str | None:
    """Why this is no sentence, if it is none."""
    if sentence.count("|") > 1:
        return "table rows"
    if _MARKUP.search(sentence):
        return "markup or addresses"
    if len(_NO_LETTER.sub("", sentence)) < len(sentence.replace(" ", "")) / 2:
        return "mostly numbers or signs"
    if len(tokens(sentence)) < _FEWEST_WORDS and len(sentence) < 30:
        return "fragments"
    return None


class Finder:
    """Finds words by their tags where the text has any, and otherwise by their forms.

    A word that is listed without further forms gets its inflections from the lemmatiser.
    """

    def __init__(self, words: Words, language: str | None) -> None:
        self._words, self._language = words, language
        self._by_opening: dict[str, set[str]] = defaultdict(set)
        self._by_stem: dict[str, set[str]] = defaultdict(set)
        self.bare: set[str] = set()
        for lemma, forms in words.items():
            stem = split_lemma(lemma)[0]
            self._by_stem[stem].add(lemma)
            for form in forms:
                for opening in tokens(form)[:1]:
                    self._by_opening[opening].add(lemma)
            if {form.casefold() for form in forms} <= {stem}:
                self.bare.add(lemma)
        self._phrases = {
            lemma for lemma in words if not _WORD.fullmatch(split_lemma(lemma)[0])
        }
        self._candidates = lru_cache(maxsize=65_536)(self._look_up)
        self.untagged: set[str] = (
            set()
        )  # the words that have been found by their forms alone

    def find(self, sentence: Passage) -> dict[str, list[Span]]:
        if sentence.words is None:
            return self._by_forms(sentence.text)
        found = defaultdict(list)
        for start, end, tagged, tag in sentence.words:
            form = sentence.text[start:end]
            if tagged:
                listed = self._by_opening.get(form.lower(), set()) - self.bare
                lemmas = self._by_stem.get(tagged.casefold(), set()) | {
                    lemma
                    for lemma in listed
                    if form.lower() in map(str.lower, self._words[lemma])
                }
            else:
                lemmas = {
                    lemma
                    for lemma, forms in self._candidates(form)
                    if find_words(form, forms)
                }
            for lemma in lemmas - self._phrases:
                if not tag:
                    self.untagged.add(lemma)
                if not tag or split_lemma(lemma)[1] in (None, tag):
                    found[lemma].append((start, end))
        return {
            **found,
            **(self._by_forms(sentence.text, self._phrases) if self._phrases else {}),
        }

    def _by_forms(
        self, text: str, only: set[str] | None = None
    ) -> dict[str, list[Span]]:
        present: dict[str, set[str]] = defaultdict(set)
        for word in set(_WORD.findall(text)):
            for lemma, forms in self._candidates(word):
                if only is None or lemma in only:
                    present[lemma].update(forms)
        spans = {
            lemma: find_words(text, sorted(forms)) for lemma, forms in present.items()
        }
        found = {lemma: places for lemma, places in spans.items() if places}
        self.untagged.update(found)
        return found

    def _look_up(self, word: str) -> list[tuple[str, list[str]]]:
        """The lemmas that this word of the text may be or begin, each with the forms to look for."""
        opened = {
            lemma for token in tokens(word) for lemma in self._by_opening.get(token, ())
        }
        found = [(lemma, list(self._words[lemma])) for lemma in opened]
        if self.bare:
            stem = lemmatiser(self._language)(word).casefold()
            found += [
                (lemma, [word]) for lemma in self._by_stem.get(stem, set()) & self.bare
            ]
        return found


def frequent_words(text: Iterable[Passage], top: int, language: str | None) -> Words:
    """The most frequent content words. Tagged ones are named with their part of speech."""
    counts: Counter[str] = Counter()
    for sentence in text:
        if not debris(sentence.text):
            counts.update(_content_words(sentence, language))
        if len(counts) > _MOST_COUNTED:  # the rare half goes, so that memory stays flat
            counts = Counter(dict(counts.most_common(_MOST_COUNTED // 2)))
    ranked = sorted(counts, key=lambda lemma: (-counts[lemma], lemma))
    return {lemma: [split_lemma(lemma)[0]] for lemma in ranked[:top]}


def _content_words(sentence: Passage, language: str | None) -> Iterator[str]:
    if sentence.words is None or not any(word.pos for word in sentence.words):
        yield from filter(
            None, map(content_lemmatiser(language), _WORD.findall(sentence.text))
        )
        return
    for start, end, tagged, tag in sentence.words:
        lemma = tagged or lemmatiser(language)(sentence.text[start:end])
        if tag in ("n", "v", "a", "r") and carries_content(lemma, language):
            yield f"{lemma.lower()}.{tag}"
