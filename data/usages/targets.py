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
_EMPHASIS = re.compile(r"<(i|em|u|mark)>([^<>]{1,100})</\1>", re.IGNORECASE)
_FORMATTING = re.compile(
    r"</?(i|em|u|s|span|font|mark)(\s[^<>]*=[^<>]*)?>", re.IGNORECASE
)
WORDS = regex.compile(r"\w(.*\w)?", regex.DOTALL)  # from the first letter to the last
_VOWELS = "aeiouyæøœаеиоуыэюяьйіїєαεηιουω"


@dataclass(frozen=True)
class Placed:
    """A context with its target's span, or else the reason that it has none."""

    context: str
    span: Span | None
    reason: str = ""
    doubtful: bool = (
        False  # the target is unlike the word: an irregular form, or a mistake
    )

    @property
    def target(self) -> str:
        return self.context[slice(*self.span)] if self.span else ""


@lru_cache(maxsize=65_536)
def plain(word: str) -> str:
    """Without letter case and accents."""
    return str(regex.sub(r"\p{Mn}", "", normalize("NFKD", word).casefold()))


@lru_cache(maxsize=4_096)
def stem(word: str) -> str:
    """The start of a word that inflection leaves alone in most languages: a longer word may lose more."""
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
    if (
        word in form
        or form.startswith(stem(word))
        or (len(word) >= 6 and stem(word) in form)
    ):
        return True
    # A last vowel may drop out before an ending, as in замок, замка and Segel, Segler.
    if re.fullmatch(
        f".{{2,}}[^{_VOWELS}][{_VOWELS}][^{_VOWELS}]", word
    ) and form.startswith(word[:-2] + word[-1]):
        return True
    # One letter makes another short word, but only another spelling of a long one.
    return len(word) >= 8 and SequenceMatcher(None, word, form[:100]).ratio() >= 0.8


def is_inflected(form: str, words: Sequence[str]) -> bool:
    """Whether this is one of the words with at most a short ending: `banks`, but not `bankruptcy`."""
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


def joined(before: str, target: str, after: str) -> Placed:
    before, after = (
        re.sub(r"\s+", " ", normalize("NFC", text)) for text in (before, after)
    )
    before, target, after = (
        before.lstrip(),
        " ".join(clean(target).split()),
        after.rstrip(),
    )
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

    Bold type and wiki links may be the text's own. They yield to a word that the user `stated`, or if they
    cover a clause, and without `any_mark` they count only on a form of the word. <head> always counts.
    """
    text = clean(text)
    if not is_marked(text):
        # Italics and underlining mark the target only on a form of the word.
        text = _EMPHASIS.sub(
            lambda mark: (
                f"<b>{mark[2]}</b>" if is_inflected(mark[2], words) else mark[2]
            ),
            text,
        )
    context, marks = _unmarked(text)
    found = find_words(context, words) if words else []
    chosen = [span for kind, span in marks if kind in ("head", "target", "tgt")]
    fits = is_inflected if stated and found else is_form
    for kind, (start, end) in marks:
        inside = [span for span in found if start <= span[0] and span[1] <= end]
        size = len(context[start:end].split())
        if inside and (kind != "linked" or size > 3):
            chosen.append(inside[0])
        elif size <= 3 and fits(context[start:end], words):
            chosen.append((start, end))
    if any_mark and not (stated and found):
        chosen += [
            (a, b) for _, (a, b) in marks if not found or len(context[a:b].split()) <= 3
        ]
    if chosen:
        start, end = chosen[0]
        placed = joined(context[:start], context[start:end], context[end:])
        regular = is_form(placed.target, words) or differs_in_vowels(
            placed.target, words
        )
        return Placed(placed.context, placed.span, doubtful=bool(words) and not regular)
    if found:
        return Placed(context, found[0])
    return Placed(
        context, None, f"the target {' / '.join(dict.fromkeys(words))} is not in it"
    )


def _unmarked(text: str) -> tuple[str, list[tuple[str, Span]]]:
    """The text without its marks, and each mark's kind and place, which leaves out punctuation."""
    if not is_marked(text):
        return text, []
    text, pieces, marks, done, size = without_formatting(text), [], [], 0, 0
    for mark in _MARK.finditer(text):
        before, inner = text[done : mark.start()], mark[mark.lastgroup or 0]
        inner = _MARK.sub(lambda nested: nested[nested.lastgroup or 0], inner).strip(
            "*_"
        )
        size += len(before)
        word = WORDS.search(inner) or regex.search(r"\S+", inner)
        if word:
            marks.append(
                (
                    (mark["tag"] or mark.lastgroup or "").lower(),
                    (size + word.start(), size + word.end()),
                )
            )
        pieces += [before, inner]
        done, size = mark.end(), size + len(inner)
    return "".join(pieces) + text[done:], marks
