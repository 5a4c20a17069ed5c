"""JSON as a table: an object on each line, or one document that holds the objects."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from clusterability.data.errors import ClusterabilityError
from clusterability.data.files import suffix

from .cells import cell_text
from .headers import Row

KEY = "key"  # the column of a document's keys, where it maps them to records

_START = re.compile(
    r'[\s\[]*+\{\s*"[^"\n]*"\s*:|\s*\[[\s\[]*+"[^"\n]*"\s*(,\s*["\d\[]|\]\s*\n\s*\[)'
)
_FIELD = re.compile(
    r'[{,]\s*+("(?:[^"\\\0-\37]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*+")\s*:'
)
_NO_RECORD = (ValueError, RecursionError, AttributeError)

Record = tuple[int, dict[str, str]]  # its number, and its fields as cells


def is_json(path: Path, top: str) -> bool:
    return suffix(path) in (".json", ".jsonl", ".ndjson") or bool(_START.match(top))


def field_names(top: str) -> list[str]:
    return [KEY, *map(json.loads, dict.fromkeys(_FIELD.findall(top)))]


def records(name: object, lines: Iterable[tuple[int, str]]) -> Iterator[Record]:
    """The objects of JSON Lines, one at a time."""
    for number, line in lines:
        if not line.strip():
            continue
        try:
            cells = _cells(json.loads(line))
        except _NO_RECORD:
            raise ClusterabilityError(
                f"{name}, line {number}: found {line.strip()[:60]!r}. JSON must hold "
                'objects such as {"text": "..."}: a list of them, or one on each line '
                "(JSON Lines)."
            ) from None
        yield number, cells


def record_rows(name: str, text: str) -> tuple[str, list[Row]]:
    """What the rows' numbers count, and a row for each object under all the fields."""
    try:
        objects = list(enumerate(map(_cells, _document_objects(text)), 1))
        unit = "record"
    except _NO_RECORD as error:
        # In JSON Lines, the only fault is that more follows the first object.
        if isinstance(error, json.JSONDecodeError) and error.msg != "Extra data":
            raise ClusterabilityError(f"{name}: is not valid JSON ({error}).") from None
        objects = list(records(name, enumerate(io.StringIO(text, newline=None), 1)))
        unit = "line"
    fields = list(dict.fromkeys(field for _, cells in objects for field in cells))
    if len(fields) * len(objects) > max(len(text), 1_000_000):
        raise ClusterabilityError(
            f"{name}: its objects share few of {len(fields):,} fields. It is no table."
        )
    rows = [(1, fields)]
    for number, cells in objects:
        rows.append((number, [cells.get(field, "") for field in fields]))
    return unit, rows


def _document_objects(text: str) -> list[Any]:
    """The records of [{...}], {"data": [{...}]}, {"a key": {...}} or of columns."""
    document = json.loads(text)
    if isinstance(document, list):
        return document
    if all(map(_is_column, document.values())):
        table = pd.DataFrame(document, dtype=object)
        if str in map(type, table.to_numpy().flat):  # or else its keys are the lemmas
            return list(table.to_dict("records"))
    if all(isinstance(value, dict) for value in document.values()):
        return [{KEY: key, **record} for key, record in document.items()]
    (objects,) = filter(_is_list_of_records, document.values())
    return list(objects)


def _is_column(value: object) -> bool:
    """A list of cells, or cells by their rows' numbers, as pandas writes them."""
    if isinstance(value, dict):
        return "".join(value).isdigit()
    return isinstance(value, list) and not _is_list_of_records(value)


def _is_list_of_records(value: object) -> bool:
    return isinstance(value, list) and dict in map(type, value[:1])


def _cells(record: Any) -> dict[str, str]:
    cells = {field: cell_text(value) for field, value in record.items()}
    "".join([*cells, *cells.values()]).encode()  # JSON can spell half a character
    return cells
