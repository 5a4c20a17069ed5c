"""Usages in a table: sentences with their positions or marks, or the three parts of a concordance."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from shlex import quote

from clusterability.data.errors import listing, note, warn
from clusterability.data.files import read_text, suffix
from clusterability.data.lemmas import split_lemma
from clusterability.data.tables.cells import MISSING, clean, header_key, identifier
from clusterability.data.tables.headers import Columns
from clusterability.data.tables.sheet import Sheet, has_header, read_sheet
from clusterability.data.writing import unguard

from .passages import sentence
from .positions import USUAL, Given, choose_counting, parse_positions, place
from .targets import Placed, is_form, joined, search, without_formatting
from .words import splits_word

LAYOUTS = [
    ["context"],
    *(["left", role, "right"] for role in ("keyword", "target", "lemma")),
]

# Two layouts are published with no header: LEXSUB's preprocessed sentences, and the Leipzig corpora.
_HEADERLESS = {
    r"[^\t]+\t[^\t]+\t\d+\t[^\t]+": {
        "lemma": "V1",
        "instance": "V2",
        "token_index": "V3",
        "context": "V4",
    },
    r"\d+\t[^\t]+ [^\t]+": {"instance": "V1", "context": "V2"},
}
_SURELY_POSITIONS = ("start", "indexestargettoken", "indicestargettoken")
_NO_POSITIONS = (
    "lemma",
    "instance",
    "context",
    "sense",
    "grouping",
    "span",
    "start",
    "end",
    "token_index",
)
_MOST_TRIED = 20  # further columns of numbers
_WORD_OR_FORM = ("word", "targetword", "target")


def usage_sheet(path: Path, encoding: str, columns: Columns | None) -> Sheet:
    if (
        not columns
        and suffix(path) != ".xlsx"
        and not has_header(path, *LAYOUTS, encoding=encoding)
    ):
        lines = list(filter(None, read_text(path, encoding, most=20_000).split("\n")))
        for pattern, known in _HEADERLESS.items():
            if lines and all(
                re.fullmatch(pattern, line) for line in lines[:-1] or lines
            ):
                note(
                    f"{path}: has no header. Its columns are read as {', '.join(known)}."
                )
                columns = known
    return read_sheet(path, *LAYOUTS, encoding=encoding, columns=columns).filled_down(
        "lemma"
    )


def usage_names(sheet: Sheet, forms: Sequence[str]) -> tuple[list[str], list[str]]:
    """Each row's lemma and instance."""
    rows = range(1, len(sheet.lines) + 1)
    return _lemmas(sheet, forms), sheet.ids(
        "instance"
    ) if "instance" in sheet else list(map(str, rows))


def _lemmas(sheet: Sheet, forms: Sequence[str]) -> list[str]:
    if "lemma" in sheet and (
        "lemma" in sheet.stated
        or header_key(sheet.header("lemma")) not in _WORD_OR_FORM
    ):
        return own_lemmas(sheet)
    role = next(
        (role for role in ("lemma", "target", "keyword") if role in sheet), None
    )
    words = (
        [word.lower() for word in sheet.text(role, optional=bool(forms))]
        if role
        else []
    )
    stems = [split_lemma(form)[0] for form in forms]
    # Such a column may hold the forms of one word, or many words, of which --target gives one's forms.
    if forms and (
        role == "keyword"
        or 2 * sum(not word or is_form(word, stems) for word in words) >= len(words)
    ):
        return [forms[0]] * len(sheet.lines)
    if role is None or (role == "keyword" and len(set(words)) > 1):
        raise sheet.error(
            0,
            f"nothing gives the lemma; the headers are {', '.join(sheet.others())}. Name the word with "
            "--target, or its column with --column lemma=HEADER.",
        )
    return _with_parts_of_speech(
        sheet, [forms[0] if word in stems or not word else word for word in words]
    )


def own_lemmas(sheet: Sheet) -> list[str]:
    """The `lemma` column as it is, since other tables refer to it."""
    lemmas = sheet.text("lemma")
    parted = set(_with_parts_of_speech(sheet, lemmas)) - set(lemmas)
    if parted:
        warn(
            f"{sheet.path}: a lemma's parts of speech are taken together. To keep them apart, write the "
            f"lemmas as {listing(sorted(parted), 4)}."
        )
    return lemmas


def _with_parts_of_speech(sheet: Sheet, words: list[str]) -> list[str]:
    """A word that the table has as a noun and as a verb is two lemmas."""
    header = next((header for header in ("target_pos", "pos") if header in sheet), None)
    if header is None:
        return words
    tagged = [
        f"{word}.{tag}"
        for word, tag in zip(words, sheet.text(header, optional=True), strict=True)
    ]
    parts = defaultdict(set)
    for word, name in zip(words, tagged, strict=True):
        parts[word].add(split_lemma(name)[1])
    twofold = {
        word for word, found in parts.items() if len(found) > 1 and None not in found
    }
    return [
        name if word in twofold else word
        for word, name in zip(words, tagged, strict=True)
    ]


def table_targets(
    sheet: Sheet, lemmas: Sequence[str], forms: Sequence[str]
) -> list[Placed]:
    if not sheet.fits(["context"]) or sheet.fits(LAYOUTS[1]):
        middle = next(layout[1] for layout in LAYOUTS[1:] if sheet.fits(layout))
        parts = zip(
            *(sheet.raw(role) for role in ("left", middle, "right")), strict=True
        )
        return [
            _concordance_line(*map(unguard, map(without_formatting, line)))
            for line in parts
        ]
    named = (
        sheet.text("target", optional=True) if "target" in sheet else [""] * len(lemmas)
    )
    stems, single = [split_lemma(form)[0] for form in forms], len(set(lemmas)) == 1
    words = []
    for lemma, form in zip(lemmas, named, strict=True):
        word = split_lemma(lemma)[0]
        # In a table of several lemmas, --target gives the forms of one.
        others = stems if single or word in stems else []
        words.append([split_lemma(form)[0] or word, *others, word])
    contexts = list(map(sentence, sheet.raw("context")))
    placed = _at_positions(sheet, contexts, words)
    if placed:
        return placed
    # A form in the `target` column picks one of several occurrences, unless it is the lemma again.
    return [
        search(
            unguard(text).replace("\r\n", "\n"),
            own[:1] if own[0] != own[-1] else own,
            stated=bool(forms),
        )
        for text, own in zip(contexts, words, strict=True)
    ]


def _concordance_line(left: str, keyword: str, right: str) -> Placed:
    """Spaces are put back around the keyword, in scripts that have them."""
    left, keyword, right = left.strip(), keyword.strip(), right.strip()
    if splits_word(f"a{keyword}", 1):
        left += "" if left.endswith(("(", "[", "“", "‘", "«")) else " "
        right = right if right.startswith(tuple(",.;:!?)]”’»")) else f" {right}"
    return joined(left, keyword, right)


def _at_positions(
    sheet: Sheet, contexts: Sequence[str], words: list[list[str]]
) -> list[Placed]:
    """The targets at the table's positions; none if it gives none."""
    roles = [role for role in ("span", "start", "token_index") if role in sheet]
    # A stated column comes first, and one that can only mean positions before one such as `position`.
    roles.sort(
        key=lambda role: (
            header_key(role) not in sheet.stated,
            not _is_sure(sheet, role),
        )
    )
    # Under any other header, numbers are positions only if nearly all of them point at the word.
    others = [
        name
        for name in sheet.others(*_NO_POSITIONS)
        if parse_positions(sheet.first(name))
    ]
    for role in roles + others[:_MOST_TRIED]:
        cells = list(map(_position, sheet.raw(role)))
        if role == "start" and "end" in sheet:
            pairs = zip(cells, map(_position, sheet.raw("end")), strict=True)
            cells = [f"{start}:{end}" if start and end else "" for start, end in pairs]
        if not any(cells):
            continue
        rows = list(map(Given, contexts, cells, words))
        counting, share = choose_counting(rows)
        with_ends = any(
            end is not None for cell in cells[:100] for _, end in parse_positions(cell)
        )
        needed = (0 if with_ends else 0.5) if role in roles else 0.8
        if _is_sure(sheet, role) or share > needed:
            if counting is not USUAL or role in others:
                note(
                    f"{sheet.path}: the positions in '{sheet.header(role)}' count {counting.name}."
                )
            return place(rows, counting)
        if role in roles or share > 0.5:
            warn(
                f"{sheet.path}: '{sheet.header(role)}' is not used, as too few of its values point at the "
                f"targets. If they are positions, add --column span={quote(sheet.header(role))}."
            )
    return []


def _position(cell: str) -> str:
    return "" if clean(cell).casefold() in MISSING else identifier(unguard(clean(cell)))


def _is_sure(sheet: Sheet, role: str) -> bool:
    if header_key(sheet.header(role)) in _SURELY_POSITIONS:
        return role != "start" or "end" in sheet
    return header_key(role) in sheet.stated
