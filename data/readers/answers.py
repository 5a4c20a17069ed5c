"""Substitutes as they are typed into a table: in which columns, and how many a cell."""

import re
from collections.abc import Sequence
from itertools import chain

from clusterability.data.errors import count, note
from clusterability.data.tables.cells import (
    DITTO,
    clean,
    header_key,
    is_no_answer,
    literal,
    looks_numeric,
)
from clusterability.data.tables.sheet import Sheet

Answer = tuple[str, int]  # a substitute, or "" for none, and its count

_NUMBERED = re.compile(r"(sub|substitute|substitution)\d*")
_ANNOTATOR = re.compile(r"(ann|annotator|rater|worker|judge)(\d+|[a-z])|[a-z]")
_SEMICOLON = re.compile(r"[;；|\r\n]")
_COMMA = re.compile(r"[,，、،\r\n]| / ")
_LIST = re.compile(rf"{_SEMICOLON.pattern}|{_COMMA.pattern}|^[\[{{]+['\"]")
_BRACKETS = re.compile(r"c?\((.*,.*|\".*\")\)|\[(.*)\]", re.DOTALL)
_COUNTED = re.compile(r"(.*[^\s:(])(?: |: ?| ?\()(\d{1,6})\)?")


def answer_columns(sheet: Sheet) -> list[str]:
    """The columns that the user lists, or `substitute`, or a series of annotators'."""
    if "substitute" in sheet.stated:
        return sheet.several("substitute") or ["substitute"]
    headers = sheet.others("lemma", "instance")
    numbered = [name for name in headers if _NUMBERED.fullmatch(header_key(name))]
    if len(numbered) > 1:
        return numbered
    if "substitute" in sheet:
        return ["substitute"]
    annotators = [name for name in headers if _ANNOTATOR.fullmatch(header_key(name))]
    if len(annotators) > 1 and all(holds_words(sheet, name) for name in annotators):
        return annotators
    return []


def holds_words(sheet: Sheet, name: str) -> bool:
    return not any(map(looks_numeric, map(str, sheet.unchecked(name)[:9])))


def row_answers(sheet: Sheet, headers: Sequence[str]) -> list[list[Answer]]:
    """Each row's answers. With a `count` on each row, a comma belongs to its phrase."""
    columns = list(map(sheet.words, headers))
    for header, cells in zip(headers, columns, strict=True):
        sheet.require((cell not in DITTO for cell in cells), header, "written out")
    lists = list(filter(_LIST.search, chain(*columns)))
    singular = len(headers) == 1 and not sheet.header(headers[0]).lower().endswith("s")
    if singular and "count" in sheet and 5 * len(lists) <= len(sheet):
        return [[(word, 1)] for word in sheet.text(headers[0], optional=True)]
    rows: list[list[str]] = [[] for _ in range(len(sheet))]
    for cells in columns:
        for row, cell in enumerate(cells):
            rows[row] += _items(cell, sheet, row) or [""]
    counted = {}
    if lists:
        counted = _with_counts(set().union(*rows))
        note(
            f"{sheet.name}: read {count(len(lists), 'cell')} as lists"
            f"{' with counts' if counted else ''}, such as {lists[0][:40]!r}."
        )
    return [[counted.get(item, (item, 1)) for item in items] for items in rows]


def _with_counts(items: set[str]) -> dict[str, Answer]:
    """The items such as `job 2` and `job (2)`. A lone `top 10` is a phrase."""
    words = [item for item in items if item and not is_no_answer(item)]
    matches = list(filter(None, map(_COUNTED.fullmatch, words)))
    if 2 * len(matches) <= len(words):
        matches = [match for match in matches if match[0].endswith(")")]
    return {match[0]: (match[1], int(match[2])) for match in matches}


def _items(cell: str, sheet: Sheet, row: int) -> list[str]:
    """The items of `a, b`, `a; b`, `["a", "b"]`, `{"a": 2}` or `[["a", 2]]`."""
    value = literal(cell)
    if isinstance(value, list | set | dict):
        items = []
        for item in value.items() if isinstance(value, dict) else value:
            match item:
                case str():
                    items.append(clean(item))
                case (str() as word, int() as times) if times >= 0:
                    items.append(f"{clean(word)} {times}")
                case _:
                    problem = "A list holds words, or words with whole counts."
                    raise sheet.error(row, f"found {cell[:60]!r}. {problem}")
        return items
    inside = _BRACKETS.fullmatch(cell)
    if inside and not is_no_answer(cell):
        cell = (inside[1] or inside[2] or "").replace('"', "")
    separator = _SEMICOLON if re.search(r"[;；|]", cell) else _COMMA
    return list(filter(None, map(clean, separator.split(cell))))
