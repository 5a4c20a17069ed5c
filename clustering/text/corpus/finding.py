"""Where the listed words stand in a sentence, and which words are the most frequent."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

import regex

from clusterability.data.lemmas import word_and_pos
from clusterability.data.usages.passages import Passage
from clusterability.data.usages.words import find_words, tokens

from .morphology import carries_content, content_lemma, lemmatiser
from .running_text import debris
from .word_lists import Words, as_words

Span = tuple[int, int]

# Words are cached and counted, so both their length and their number have a limit.
_WORD = regex.compile(r"\w{1,200}")
_MOST_COUNTED = 200_000


def _folded(word: str) -> str:
    """Lower case keeps ß apart from ss. The lemmatiser mostly writes ё as е."""
    return word.lower().replace("ё", "е")


class Finder:
    """Finds words by their tags where the text has any, and otherwise by their forms.

    A `bare` lemma, listed without further forms, gets them from the lemmatiser.
    Letter case counts only between listed lemmas that differ in nothing else, such as
    Essen and essen. `untagged` collects the lemmas found by their spelling alone.
    """

    def __init__(self, words: Words, language: str | None) -> None:
        self.bare: set[str] = set()
        self.untagged: set[str] = set()
        self._words = words
        self._language = language
        self._phrases = set()
        self._by_word = defaultdict(set)
        self._by_first_token = defaultdict(set)
        for lemma, forms in words.items():
            word, _ = word_and_pos(lemma)
            self._by_word[_folded(word)].add(lemma)
            if set(map(_folded, forms)) <= {_folded(word)}:
                self.bare.add(lemma)
            if not _WORD.fullmatch(word):
                self._phrases.add(lemma)
            for form in forms:
                for first in tokens(form)[:1]:
                    self._by_first_token[first].add(lemma)
        self._candidates = lru_cache(maxsize=65_536)(self._look_up)

    def find(self, sentence: Passage) -> dict[str, list[Span]]:
        """The places of each listed lemma that is in the sentence."""
        text = sentence.text
        if sentence.words is None:
            return self._by_forms(text)
        places = defaultdict(list)
        for start, end, tagged_lemma, pos in sentence.words:
            for lemma in self._of_token(text[start:end], tagged_lemma):
                if not pos:
                    self.untagged.add(lemma)
                if not pos or word_and_pos(lemma)[1] in (None, pos):
                    places[lemma].append((start, end))
        if self._phrases:
            places.update(self._by_forms(text, only=self._phrases))
        return places

    def _of_token(self, form: str, tagged_lemma: str) -> list[str]:
        """The lemmas of one token of a tagged sentence."""
        lemmas = set(self._by_word.get(_folded(tagged_lemma), ()))
        for lemma, forms in self._candidates(form):
            # The corpus's own lemma overrules the lemmatiser's, but no listed form.
            overruled = tagged_lemma and lemma in self.bare
            if not overruled and _folded(form) in map(_folded, forms):
                lemmas.add(lemma)
        written = tagged_lemma or form
        return [
            lemma for lemma in lemmas - self._phrases if self._fits_case(lemma, written)
        ]

    def _by_forms(
        self, text: str, only: set[str] | None = None
    ) -> dict[str, list[Span]]:
        sought: dict[str, set[str]] = defaultdict(set)
        for word in set(_WORD.findall(text)):
            for lemma, forms in self._candidates(word):
                if only is None or lemma in only:
                    sought[lemma].update(forms)
        places = defaultdict(list)
        for lemma, spellings in sought.items():
            for start, end in find_words(text, sorted(spellings)):
                if self._fits_case(lemma, text[start:end]):
                    places[lemma].append((start, end))
        self.untagged.update(places)
        return places

    def _look_up(self, word: str) -> list[tuple[str, Iterable[str]]]:
        """The lemmas that a word of the text may be or begin, each with its forms."""
        candidates: list[tuple[str, Iterable[str]]] = []
        for token in tokens(word):
            for lemma in self._by_first_token.get(token, ()):
                candidates.append((lemma, self._words[lemma]))
        if self.bare:
            lemmatised = _folded(lemmatiser(self._language)(word))
            for lemma in self.bare.intersection(self._by_word.get(lemmatised, ())):
                candidates.append((lemma, [word]))
        return candidates

    def _fits_case(self, lemma: str, written: str) -> bool:
        """False if a lemma in the other case is listed, and that is what is written."""
        rivals = self._by_word[_folded(word_and_pos(lemma)[0])]
        both_cases = len({rival[0].isupper() for rival in rivals}) > 1
        return not both_cases or lemma[0].isupper() == written[0].isupper()


def frequent_words(text: Iterable[Passage], top: int, language: str | None) -> Words:
    """The most frequent content words. Tagged ones get their part of speech."""
    counts: Counter[str] = Counter()
    for sentence in text:
        if not debris(sentence.text):
            counts.update(filter(None, _content_lemmas(sentence, language)))
        if len(counts) > _MOST_COUNTED:  # the rarer half goes
            counts = Counter(dict(counts.most_common(_MOST_COUNTED // 2)))
    ranked = sorted(counts, key=lambda lemma: (-counts[lemma], lemma))
    return as_words(ranked[:top])


def _content_lemmas(sentence: Passage, language: str | None) -> Iterator[str | None]:
    if sentence.words and any(word.pos for word in sentence.words):
        for start, end, tagged_lemma, pos in sentence.words:
            lemma = tagged_lemma or lemmatiser(language)(sentence.text[start:end])
            if pos in ("n", "v", "a", "r") and carries_content(lemma, language):
                yield f"{lemma.lower()}.{pos}"
    else:
        for word in _WORD.findall(sentence.text):
            yield content_lemma(word, language)
