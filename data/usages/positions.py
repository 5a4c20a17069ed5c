"""Targets at the positions that a file gives, however it counts them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from unicodedata import normalize

import regex

from clusterability.data.tables.cells import identifier
from clusterability.data.writing import unguard

from .targets import WORDS, Placed, Span, differs_in_vowels, is_form, plain, stem
from .words import find_words, splits_word, tokens

Position = tuple[
    int, int | None
]  # a start and perhaps an end, in the file's own way of counting

_SAMPLE = 50  # rows by which the way of counting is chosen
_ATTESTED = 3  # usages that make an irregular form trusted
_NUMBERS = re.compile(r"[(\[\s]*\d[\d\s:;,.()\[\]–-]*")
_CLOCK = re.compile(r"(\d\d?\d?):(\d\d):00( [AP]M)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_WORD_AT = regex.compile(r"\w+")
_EXACT, _FORM, _WHOLE, _INSIDE, _OUTSIDE = 4, 3, 2, 1, 0


@dataclass(frozen=True)
class Given:
    context: str
    position: str  # as written: 9:14, 9-14, [9, 14], several of these, or one number
    words: Sequence[str]


@dataclass(frozen=True)
class Counting:
    name: str
    unit: Callable[[str, int, int | None], Span | None]
    first: int = 0  # the number of the first character or word
    end_included: bool = False

    def span(self, text: str, position: Position) -> Span | None:
        start, end = position
        if end is not None:
            end += 1 - self.first if self.end_included else -self.first
        if start < self.first or (end is not None and end <= start - self.first):
            return None
        return self.unit(text, start - self.first, end)


def _characters(text: str, start: int, end: int | None) -> Span | None:
    if end is None:
        word = _WORD_AT.match(text, start)
        return word.span() if word else None
    return (start, end) if end <= len(text) else None


def _bytes(text: str, start: int, end: int | None) -> Span | None:
    content = text.encode()
    if end is None or end > len(content):
        return None
    return len(content[:start].decode(errors="ignore")), len(
        content[:end].decode(errors="ignore")
    )


def _words(text: str, start: int, end: int | None) -> Span | None:
    spans = [word.span() for word in re.finditer(r"\S+", text)]
    end = end or start + 1
    if end > len(spans):
        return None
    inner = WORDS.search(text, spans[start][0], spans[end - 1][1])
    return inner.span() if inner else None


USUAL = Counting("characters from 0, without the end", _characters)
_COUNTINGS = [
    USUAL,
    Counting("characters from 0, with the end", _characters, end_included=True),
    Counting(
        "characters from 1, with the end", _characters, first=1, end_included=True
    ),
    Counting("characters from 1, without the end", _characters, first=1),
    Counting("bytes", _bytes),
    Counting("words from 0", _words),
    Counting("words from 1", _words, first=1, end_included=True),
    Counting("words from 0, with the end", _words, end_included=True),
]


def parse_positions(cell: str) -> list[Position]:
    """The positions in a cell, earliest first. A spreadsheet takes 9:14 for a time, and adds seconds."""
    clock = _CLOCK.fullmatch(cell)
    if clock:
        hours = {
            None: int(clock[1]),
            " AM": int(clock[1]) % 12,
            " PM": int(clock[1]) % 12 + 12,
        }
        return [(hours[clock[3]], int(clock[2]))]
    numbers = [int(digits) for digits in re.findall(r"\d{1,9}", identifier(cell))]
    if (
        not _NUMBERS.fullmatch(cell)
        or _DATE.match(cell)
        or (len(numbers) % 2 and len(numbers) > 1)
    ):
        return []
    return (
        sorted(zip(numbers[::2], numbers[1::2], strict=True))
        if numbers[1:]
        else [(numbers[0], None)]
    )


def choose_counting(rows: Sequence[Given]) -> tuple[Counting, float]:
    """The way of counting that puts most positions on their word, and the share that it puts there."""
    sample = [row for row in rows if row.position]
    sample = sample[:: 1 + len(sample) // _SAMPLE]
    best, best_score = USUAL, (0, 0)
    for counting in _COUNTINGS:
        fits = [_best_reading(row, counting, quoted=False)[0] for row in sample]
        score = sum(fit >= _FORM for fit in fits), fits.count(_EXACT)
        if score > best_score and (counting is USUAL or 2 * score[0] > len(sample)):
            best, best_score = counting, score
        if best_score[0] >= 0.9 * len(sample):
            break
    return best, best_score[0] / max(len(sample), 1)


def place(rows: Sequence[Given], counting: Counting) -> list[Placed]:
    """Each row's target, unless its position is outside the sentence or on another word."""
    readings = [_best_reading(row, counting)[1] for row in rows]
    # A form such as `went` is sound if it is also given where nothing else could be meant.
    alone = Counter(
        (row.words[-1], plain(placed.target))
        for row, placed in zip(rows, readings, strict=True)
        if placed.span
        and not is_form(placed.target, row.words)
        and not _has_rival(placed, row.words)
    )
    return [
        _checked(row, placed, alone[row.words[-1], plain(placed.target)])
        for row, placed in zip(rows, readings, strict=True)
    ]


def _readings(cell: str, quoted: bool) -> Iterator[str]:
    """The text that the positions may have been counted in, before it was written and saved again."""
    text = unguard(cell)
    yield text
    if text != cell:
        yield cell
    if "\n" in text:
        yield text.replace("\r\n", "\n") if "\r" in text else text.replace("\n", "\r\n")
    yield text.lstrip()
    yield normalize("NFC", text)
    # Quotation marks around a whole sentence look like those around a cell. They would also pass for
    # counting from 1, so they have no part in choosing how to count.
    if quoted:
        yield '"' + text.replace('"', '""') + '"'
    if quoted and text.startswith('"') and text.endswith('"'):
        yield text[1:-1].replace('""', '"')


def _best_reading(
    row: Given, counting: Counting, *, quoted: bool = True
) -> tuple[int, Placed]:
    positions, best = (
        parse_positions(row.position),
        (_OUTSIDE, Placed(row.context, None)),
    )
    for index, text in enumerate(_readings(row.context, quoted)):
        for position in positions[:10]:
            span = counting.span(text, position)
            if span and position[1] is None:
                span = _as_listed(text, span, row.words)
            fit = _fit(text, span, row.words) if span else _OUTSIDE
            # Another reading must do better than to land inside the sentence.
            if fit > best[0] and (index == 0 or fit > _INSIDE):
                best = fit, Placed(text, span)
            if fit >= _FORM and len(positions) > 1:
                return best
        if best[0] == _EXACT or (best[0] == _FORM and " " in text):
            break
    return best


def _as_listed(text: str, span: Span, words: Sequence[str]) -> Span:
    """A target with no given end may be a phrase, or in a script without spaces: its word tells the end."""
    for word in words:
        end = span[0] + len(word)
        if (
            plain(text[span[0] : end]) == plain(word)
            and end <= len(text)
            and not splits_word(text, end)
        ):
            return span[0], end
    return span


def _fit(text: str, span: Span, words: Sequence[str]) -> int:
    form = text[slice(*span)]
    if (
        splits_word(text, span[0])
        or splits_word(text, span[1])
        or not _WORD_AT.match(form)
    ):
        return _INSIDE
    if plain(form) in map(plain, words):
        return _EXACT
    if not _WORD_AT.match(form[-1]):
        return _INSIDE
    return _FORM if is_form(form, words) or differs_in_vowels(form, words) else _WHOLE


def _has_rival(placed: Placed, words: Sequence[str]) -> bool:
    """Whether the word itself, or a plain inflection of it, stands elsewhere in the sentence."""
    start, end = placed.span or (0, 0)
    rest = f"{placed.context[:start]} {placed.context[end:]}"
    inflected = (
        plain(token).startswith(stem(word)) and len(word) <= len(token) <= len(word) + 2
        for token in tokens(rest)
        for word in words
        if len(stem(word)) > 3
    )
    return bool(find_words(rest, words)) or any(inflected)


def _checked(row: Given, placed: Placed, attested: int) -> Placed:
    if placed.span is None:
        if parse_positions(row.position):
            reason = f"the span {row.position} is outside its sentence of {len(row.context)} characters"
        else:
            reason = f"'{row.position[:40]}' is no position such as 9:14 (a spreadsheet may have altered it)"
        return Placed(
            row.context, None, reason if row.position else "it has no position"
        )
    context, text = placed.context, placed.target
    start, end = (
        placed.span[1] - len(text.lstrip()),
        placed.span[0] + len(text.rstrip()),
    )
    form, sound = text.strip(), is_form(text.strip(), row.words)
    # A span may leave out a suffix or sit inside a compound, but then it spells the word itself.
    cut = splits_word(context, start) or splits_word(context, end)
    broken = cut and not plain(form).startswith(tuple(map(plain, row.words)))
    rivalled = not sound and not attested and _has_rival(placed, row.words)
    ablaut = differs_in_vowels(form, row.words)
    if broken or not any(map(str.isalnum, form)) or (rivalled and not ablaut):
        reason = f"the span {row.position} is on '{text[:40]}', the wrong word for '{row.words[0]}'"
        return Placed(context, None, reason)
    before, after = (
        part.replace("\r\n", "\n") for part in (context[:start], context[end:])
    )
    doubtful = rivalled or not (sound or ablaut or attested >= _ATTESTED)
    return Placed(
        before + form + after, (len(before), len(before) + len(form)), doubtful=doubtful
    )
