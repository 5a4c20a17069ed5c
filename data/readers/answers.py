"""Substitutes as they are typed into a table: in which columns, and how many to a cell."""

import re
from collections.abc import Sequence

from clusterability.data.errors import count, note
from clusterability.data.tables.cells import (
    MISSING,
    clean,
    header_key,
    is_no_answer,
    is_number,
    literal,
)
from clusterability.data.tables.sheet import Sheet
from clusterability.data.writing import unguard

Answer = tuple[str, int]  # a substitute, or "" for none, and its count

NO_ANSWERS = (
    "lemma",
    "instance",
    "context",
    "target",
    "left",
    "keyword",
    "right",
    "grouping",
    "sense",
)
_REMARK = re.compile(
    r"(target)?pos|partofspeech|comments?|notes?|remarks?|gloss|translation|source|genre|date"
)
_NUMBERED = re.compile(r"(sub|substitute|substitution)\d*")
_LONGEST_ANSWER = 5  # words; a column of longer ones holds sentences or remarks
_SURE = re.compile(r"[;；|\r\n]")
_COMMA = re.compile(r"[,，、،\r\n]| / ")
_LIST = re.compile(rf"{_SURE.pattern}|{_COMMA.pattern}|^[\[{{]+['\"]")
_BRACKETS = re.compile(r"c?\((.*,.*|\".*\")\)|\[(.*)\]", re.DOTALL)
_COUNTED = re.compile(r"(.*[^\s:(])(?: |: ?| ?\()(\d{1,6})\)?")


def answer_columns(sheet: Sheet) -> list[str]:
    """The `substitute` columns, or else a column of short answers for each annotator."""
    if sheet.several("substitute"):
        return sheet.several("substitute")
    numbered = [
        name for name in sheet.others() if _NUMBERED.fullmatch(header_key(name))
    ]
    if len(numbered) > 1 and "substitute" not in sheet.stated:
        return numbered
    if "substitute" in sheet:
        return ["substitute"]
    if "annotator" in sheet or "count" in sheet:
        return []
    headers = [
        name
        for name in sheet.others(*NO_ANSWERS)
        if not _REMARK.fullmatch(header_key(name))
    ]
    found = [header for header in headers if _are_answers(sheet.raw(header)[:200])]
    return found if len(found) > 1 and 2 * len(found) > len(headers) else []


def _are_answers(cells: Sequence[str]) -> bool:
    filled = [cell for cell in map(str.strip, cells) if cell.casefold() not in MISSING]
    short = [
        cell
        for cell in filled
        if len(re.split(r"[,;]", cell)[0].split()) < _LONGEST_ANSWER
    ]
    return 2 * sum(not is_number(cell) for cell in short) > len(filled)


def row_answers(sheet: Sheet, headers: Sequence[str]) -> list[list[Answer]]:
    """Each row's answers. A comma belongs to its phrase only in a table that is plainly one to a row."""
    several = [
        cell
        for header in headers
        for cell in sheet.raw(header)
        if _LIST.search(cell.strip())
    ]
    plural = header_key(sheet.header(headers[0])).endswith("s")
    if (
        len(headers) == 1
        and not plural
        and "count" in sheet
        and 5 * len(several) <= len(sheet.lines)
    ):
        return [[(word, 1)] for word in sheet.text(headers[0], optional=True)]
    columns = [
        [unguard(clean(cell)) for cell in sheet.raw(header)] for header in headers
    ]
    rows = [
        [word for cell in cells for word in _listed(cell, sheet, row) or [""]]
        for row, cells in enumerate(zip(*columns, strict=True))
    ]
    words = {word for row in rows for word in row if word and not is_no_answer(word)}
    counted = list(filter(None, map(_COUNTED.fullmatch, words))) if several else []
    # One `top 10` among plain words is a phrase.
    if 2 * len(counted) <= len(words):
        counted = [found for found in counted if found[0].endswith(")")]
    if several:
        kind = "lists with counts" if counted else "lists"
        note(
            f"{sheet.path}: read {count(len(several), 'cell')} as {kind}, such as {several[0][:40]!r}."
        )
    answers = {found[0]: (found[1], int(found[2])) for found in counted}
    return [[answers.get(word, (word, 1)) for word in row] for row in rows]


def _listed(cell: str, sheet: Sheet, row: int) -> list[str]:
    """The items of `a, b` or `a; b`, or of a program's `["a", "b"]`, `{"a": 2}` or `[["a", 2]]`."""
    value = literal(cell)
    if isinstance(value, list | set | dict):
        items = value.items() if isinstance(value, dict) else value
        words = []
        for item in items:
            match item:
                case str():
                    words.append(clean(item))
                case (str() as word, int() as times) if times >= 0:
                    words.append(f"{clean(word)} {times}")
                case _:
                    raise sheet.error(
                        row,
                        f"found {cell[:60]!r}. A list holds words, or words with whole counts.",
                    )
        return words
    inside = None if is_no_answer(cell) else _BRACKETS.fullmatch(cell)
    text = inside[1] or inside[2] if inside else cell
    words = (_SURE if re.search(r"[;；|]", text) else _COMMA).split(text)
    return list(
        filter(
            None, (word.strip('"') if inside else word for word in map(clean, words))
        )
    )
