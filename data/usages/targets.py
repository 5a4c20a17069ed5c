"""The target in a sentence: marked, or found by its spelling."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from unicodedata import normalize

import regex

from clusterability.data.tables.cells import clean

from .words import find_words, splits_word

Span = tuple[int, int]

_MARK = re.compile(
    r"<(?P<tag>head|target|tgt|b|strong)>(?P<tagged>.{1,300}?)</(?P=tag)>"
    r"|\[\[(?P<linked>[^\[].{0,300}?)\]\]|\*\*\*?(?P<starred>[^*].{0,300}?)\*\*\*?",
    re.DOTALL | re.IGNORECASE,
)
_EMPHASIS = re.compile(
    r"<(i|em|u|mark)>(?P<tagged>[^<>]{1,100})</\1>|\B\*(?P<starred>\w+)\*\B",
    re.IGNORECASE,
)
_FORMATTING = re.compile(
    r"</?(i|em|u|s|span|font|mark)(\s[^<>]*=[^<>]*)?>", re.IGNORECASE
)
WORDS = regex.compile(r"\w(.*\w)?", regex.DOTALL)  # from the first letter to the last
_VOWELS = "aeiouyæøœаеиоуыэюяьйіїєαεηιουω"
_LONGEST_MARK = 3  # words; a longer mark covers a clause


@dataclass(frozen=True)
class Placed:
    """A context with its target's span, or else the reason that it has none."""

    context: str
    span: Span | None
    reason: str = ""
    doubtful: bool = False  # unlike the word: an irregular form, or a mistake

    @property
    def target(self) -> str:
        return self.context[slice(*self.span)] if self.span else ""


@lru_cache(maxsize=65_536)
def plain(word: str) -> str:
    """Without letter case and accents."""
    return str(regex.sub(r"\p{Mn}", "", normalize("NFKD", word).casefold()))


@lru_cache(maxsize=4_096)
def stem(word: str) -> str:
    """The start of a word that inflection leaves alone in most languages."""
    word = plain(word.partition(" ")[0])
    if len(word) >= 6:
        return word[:-3] if len(word) >= 8 else word[:-2]
    return word[:-1] if len(word) >= 3 and word[-1] in _VOWELS else word


def is_form(form: str, words: Sequence[str]) -> bool:
    """Whether this is plainly one of the words, inflected or in a compound."""
    form = plain(form)
    return any(_is_form(form, plain(word)) for word in words)


@lru_cache(maxsize=65_536)
def _is_form(form: str, word: str) -> bool:
    if word in form or form.startswith(stem(word)):
        return True
    if len(word) >= 6 and stem(word) in form:
        return True
    # A last vowel may drop out before an ending, as in замок, замка and Segel, Segler.
    may_drop = re.fullmatch(f".{{2,}}[^{_VOWELS}][{_VOWELS}][^{_VOWELS}]", word)
    if may_drop and form.startswith(word[:-2] + word[-1]):
        return True
    # One letter makes another short word, but only another spelling of a long one.
    return len(word) >= 8 and SequenceMatcher(None, word, form[:100]).ratio() >= 0.8


def is_inflected(form: str, words: Sequence[str]) -> bool:
    """Whether this is a word with at most a short ending: banks, not bankruptcy."""
    return any(
        plain(form).startswith(stem(word)) and len(form) <= len(word) + 3
        for word in words
    )


def differs_in_vowels(form: str, words: Sequence[str]) -> bool:
    """As `ran` does from `run`, but also `bunk` from `bank`."""
    consonants = [
        re.sub(f"[{_VOWELS}]+", "_", plain(text)).rstrip("_") for text in (form, *words)
    ]
    return consonants[0] in consonants[1:]


def is_regular(form: str, words: Sequence[str]) -> bool:
    return is_form(form, words) or differs_in_vowels(form, words)


def joined(before: str, target: str, after: str) -> Placed:
    """The three parts as one context, with single spaces."""
    before = re.sub(r"\s+", " ", normalize("NFC", before)).lstrip()
    target = " ".join(clean(target).split())
    after = re.sub(r"\s+", " ", normalize("NFC", after)).rstrip()
    # SENSEVAL-2 often has no space after </head>.
    if splits_word(before + target, len(before)):
        before += " "
    if splits_word(target + after, len(target)):
        after = " " + after
    if not target:
        return Placed(before + after, None, "no target is marked")
    return Placed(before + target + after, (len(before), len(before) + len(target)))


def without_formatting(text: str) -> str:
    return _FORMATTING.sub("", text)


def is_marked(text: str) -> bool:
    return _MARK.search(text) is not None


def search(
    text: str, words: Sequence[str], *, stated: bool = False, any_mark: bool = True
) -> Placed:
    """The target by its mark, or else the first of `words`.

    <head> always counts. Bold type and wiki links may be the text's own: on anything
    but a form of the word they count only with `any_mark`, and they yield to a word
    that the user `stated`.
    """
    text = clean(text)
    if not is_marked(text):
        text = _EMPHASIS.sub(lambda mark: _bold_if_target(mark, words), text)
    context, marks = _unmarked(without_formatting(text) if is_marked(text) else text, 0)
    occurrences = find_words(context, words) if words else []
    fits = is_inflected if stated and occurrences else is_form
    heads, on_word, elsewhere = [], [], []
    for kind, (start, end) in marks:
        marked = context[start:end]
        is_short = len(marked.split()) <= _LONGEST_MARK
        inside = [span for span in occurrences if start <= span[0] and span[1] <= end]
        # In mid-sentence, a capital shows a name and not a form such as `went`.
        is_name = start > 0 and marked.istitle()
        if kind in ("head", "target", "tgt"):
            heads.append((start, end))
        elif inside and not (kind == "linked" and is_short):
            on_word.append(inside[0])
        elif is_short and fits(marked, words):
            on_word.append((start, end))
        elif any_mark and not occurrences:
            if is_short or kind == "linked" or " " in "".join(words):
                elsewhere.append((start, end))
        elif any_mark and not stated and is_short and not is_name:
            elsewhere.append((start, end))
    for start, end in heads + on_word + elsewhere:
        placed = joined(context[:start], context[start:end], context[end:])
        doubtful = bool(words) and not is_regular(placed.target, words)
        return Placed(placed.context, placed.span, doubtful=doubtful)
    if occurrences:
        return Placed(context, occurrences[0])
    wanted = " / ".join(dict.fromkeys(words))
    return Placed(context, None, f"the target {wanted} is not in it")


def _bold_if_target(mark: re.Match[str], words: Sequence[str]) -> str:
    """Italics and underlining mark the target only on a form of the word."""
    word = mark["tagged"] or mark["starred"]
    return f"<b>{word}</b>" if is_inflected(word, words) else mark["tagged"] or mark[0]


def _unmarked(text: str, offset: int) -> tuple[str, list[tuple[str, Span]]]:
    """The text without its marks, and each one's kind and span, inner marks first."""
    context = ""
    marks = []
    done = 0
    for mark in _MARK.finditer(text):
        context += text[done : mark.start()]
        start = offset + len(context)
        inner, nested = _unmarked(mark[mark.lastgroup or 0].strip("_"), start)
        inner = inner if nested else inner.strip("*")
        marks += nested
        word = WORDS.search(inner) or regex.search(r"\S+", inner)
        if word:
            kind = (mark["tag"] or str(mark.lastgroup)).lower()
            marks.append((kind, (start + word.start(), start + word.end())))
        context += inner
        done = mark.end()
    return context + text[done:], marks
