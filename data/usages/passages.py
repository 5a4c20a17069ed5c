"""Running text, a passage at a time: plain, CoNLL-U, JSON Lines or a table's column."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, NamedTuple

import regex

from clusterability.data.errors import ClusterabilityError
from clusterability.data.files import AnyPath, read_lines, read_text, suffix
from clusterability.data.tables import records
from clusterability.data.tables.cells import clean, header_key, literal
from clusterability.data.tables.headers import (
    Columns,
    find_column,
    no_header,
    stated_columns,
)
from clusterability.data.tables.sheet import has_header, is_table, read_sheet
from clusterability.data.writing import unguard

_TOP = 100_000  # characters by which a file's form is told
_CONLLU = re.compile(
    r"(\s*+#.*\n)*+\s*+1(-\d+)?((\t[^\t\n]*){9}|(?=.* _ )( ++\S++){9})\n"
)
_MARKUP = re.compile(r"\s*(<\?xml|<!doctype|<html|<tei\b|\{\\rtf)", re.IGNORECASE)
# Prose has a space after a comma, but for numbers and in scripts without spaces.
_SEPARATOR = regex.compile(
    r'\||[,;](?!(?<=\d,)\d+[\s.])"?[\w--\p{Han}--\p{Hiragana}--\p{Katakana}]', regex.V1
)
_TAGGED = re.compile(r"\S{1,40}[/_][!-~]{1,15}")  # bank/nn, bank_NN1
# Fields under other names are not parsed, which saves most of the time.
_FIELDS = ("id", "form", "lemma", "upos", "5", "6", "7", "8", "9", "miscellany")
_PARTS = {
    "NOUN": "n",
    "PROPN": "n",
    "VERB": "v",
    "AUX": "v",
    "ADJ": "a",
    "ADV": "r",
    "X": "",
    "_": "",
}


class Word(NamedTuple):
    start: int
    end: int
    lemma: str  # "" if the corpus gives none
    pos: str  # n, v, a or r; the corpus's own tag for other parts of speech; "" if unknown


@dataclass(frozen=True)
class Passage:
    id: str
    text: str
    line: int
    words: list[Word] | None = None  # in CoNLL-U, whose passages are sentences


def text_form(
    path: Path, encoding: str, columns: Columns | None
) -> Literal["conllu", "json", "table", "prose"]:
    """What a file is, by its name or else by its first lines."""
    if suffix(path) in (".xlsx", ".xls", ".ods", ".numbers"):
        return "table"
    top = read_text(path, encoding, most=_TOP)
    if suffix(path) == ".conllu" or _CONLLU.match(top + "\n"):
        return "conllu"
    if records.is_json(path, top):
        return "json"
    lines = list(filter(None, map(str.strip, top.split("\n"))))[:200]
    tabbed = sum("\t" in line for line in lines) > 0.5 * len(lines)
    separated = sum(bool(_SEPARATOR.search(line)) for line in lines) > 0.9 * len(lines)
    layouts = [["context", role] for role in ("lemma", "target", "instance")] + [
        ["left", "right"]
    ]
    if is_table(path) or has_header(path, *layouts, encoding=encoding, columns=columns):
        return "table"
    if _MARKUP.match(top):
        raise ClusterabilityError(
            f"{path}: holds markup, whose tags would pass for words. Save it as plain text."
        )
    pieces = " ".join(lines).split()
    if sum(bool(_TAGGED.fullmatch(piece)) for piece in pieces) > 0.9 * len(pieces):
        raise ClusterabilityError(
            f"{path}: has a tag on each word, as in {pieces[0][:40]!r}. Remove the tags, or give CoNLL-U."
        )
    if tabbed or separated:
        return "table"
    fields = [line.split() for line in lines]
    if all(len(line) <= 4 for line in fields) and any(
        line[0] == "." for line in fields
    ):
        raise ClusterabilityError(
            f"{path}: has a word on each line. Give a sentence per line, or CoNLL-U."
        )
    return "prose"


def sentence(cell: str) -> str:
    """A cell's text, which a program may have written as a list of words."""
    words = literal(cell)
    return " ".join(map(str, words)) if isinstance(words, list) else cell


def read_passages(
    path: AnyPath, *, encoding: str = "utf-8", columns: Columns | None = None
) -> Iterator[Passage]:
    """A file's lines, sentences or texts. Only a table is held whole."""
    path = Path(path)
    form = text_form(path, encoding, columns)
    if form == "table":
        sheet = read_sheet(path, ["context"], encoding=encoding, columns=columns)
        for line, text in zip(sheet.lines, sheet.raw("context"), strict=True):
            yield Passage(str(line), unguard(sentence(text)), line)
    elif form == "conllu":
        yield from _sentences(path, read_lines(path, encoding))
    elif form == "json":
        yield from _texts(path, read_lines(path, encoding), stated_columns(columns))
    else:
        yield from (
            Passage(str(n), line, n)
            for n, line in read_lines(path, encoding)
            if line.strip()
        )


def _texts(
    path: Path, lines: Iterable[tuple[int, str]], stated: Columns
) -> Iterator[Passage]:
    for line, record in records.records(path, lines):
        fields = {header_key(name): text for name, text in record.items()}
        key = find_column("context", fields, stated)
        if key is None:
            raise no_header(path, [(line, list(record))], [["context"]], stated)
        yield Passage(str(line), sentence(fields[key]), line)


def _sentences(path: Path, lines: Iterable[tuple[int, str]]) -> Iterator[Passage]:
    from conllu.exceptions import ParseException
    from conllu.parser import parse_token_and_metadata

    blocks = (
        list(block)
        for filled, block in groupby(lines, lambda line: bool(line[1].strip()))
        if filled
    )
    for number, block in enumerate(blocks, 1):
        for line, text in block:
            if not text.startswith("#") and text.count("\t") != 9:
                raise ClusterabilityError(
                    f"{path}, line {line}: found {text.strip()[:60]!r}. CoNLL-U has ten fields, with tabs."
                )
        try:
            parsed = parse_token_and_metadata(
                clean("".join(text for _, text in block)), _FIELDS
            )
            text, words = _aligned(list(parsed), parsed.metadata.get("text") or "")
        except (ParseException, KeyError, ValueError) as error:
            raise ClusterabilityError(
                f"{path}, line {block[0][0]}: is not CoNLL-U ({error})."
            ) from None
        yield Passage(
            parsed.metadata.get("sent_id") or str(number), text, block[0][0], words
        )


def _aligned(tokens: list[Any], text: str) -> tuple[str, list[Word]]:
    """Each word's place in the text, which is rebuilt if it does not hold them. `del` spans `de` and `el`."""
    written: list[tuple[Any, list[Any]]] = []
    covered = 0
    for token in tokens:
        number = token["id"]
        if isinstance(number, int) and number <= covered:
            written[-1][1].append(token)
        elif isinstance(number, int):
            written.append((token, [token]))
        elif number and number[1] == "-":
            written.append((token, []))
            covered = number[2]
    if "".join(text.split()) != "".join(
        "".join(token["form"] for token, _ in written).split()
    ):
        text = ""
    if not text or any(token["form"] not in text for token, _ in written):
        spaces = [
            "" if "SpaceAfter=No" in token["miscellany"] else " "
            for token, _ in written
        ]
        text = "".join(
            token["form"] + space
            for (token, _), space in zip(written, spaces, strict=True)
        )
    words, end = [], 0
    for token, parts in written:
        start = text.index(token["form"], end)
        end = start + len(token["form"])
        for part in parts:
            lemma = "" if part["lemma"] == "_" else part["lemma"]
            words.append(
                Word(start, end, lemma, _PARTS.get(part["upos"], part["upos"]))
            )
    return text.rstrip(), words


def with_unique_ids(passages: Iterable[Passage]) -> Iterator[tuple[str, Passage]]:
    """Parsers number each document's sentences from 1, so a second `7` becomes `7#2`."""
    seen: Counter[str] = Counter()
    for passage in passages:
        seen[passage.id] += 1
        yield (
            passage.id if seen[passage.id] == 1 else f"{passage.id}#{seen[passage.id]}",
            passage,
        )
