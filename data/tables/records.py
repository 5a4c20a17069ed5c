"""JSON Lines: one object on each line."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from clusterability.data.errors import ClusterabilityError
from clusterability.data.files import suffix

from .cells import number_text
from .headers import Row

SUFFIXES = (".jsonl", ".ndjson")
_JSON = re.compile(
    r'[\s\[]*+\{\s*"[^"\n]*"\s*:|\s*\[[\s\[]*+"[^"\n]*"\s*(,\s*["\d\[]|\]\s*\n\s*\[)'
)


def is_json(path: Path, top: str) -> bool:
    return suffix(path) in (*SUFFIXES, ".json") or _JSON.match(top) is not None


def records(
    path: Path, lines: Iterable[tuple[int, str]]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each line's number, and its fields as the cells of a table."""
    for number, line in lines:
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            cells = {name: _text(value) for name, value in record.items()}
            "".join(
                [*cells, *cells.values()]
            ).encode()  # JSON can spell half a character
        except (ValueError, RecursionError, AttributeError):
            raise ClusterabilityError(
                f"{path}, line {number}: found {line.strip()[:60]!r}. JSON is read as JSON Lines, with one "
                'whole object such as {"text": "..."} on each line.'
            ) from None
        yield number, cells


def record_rows(path: Path, text: str) -> list[Row]:
    """A header of all the fields, and a row for each object."""
    found = list(records(path, enumerate(text.split("\n"), 1)))
    names = list(dict.fromkeys(name for _, record in found for name in record))
    if len(names) * len(found) > max(len(text), 1_000_000):
        raise ClusterabilityError(
            f"{path}: its lines share few of its {len(names):,} fields. It is no table."
        )
    return [
        (1, names),
        *(
            (number, [record.get(name, "") for name in names])
            for number, record in found
        ),
    ]


def _text(value: object) -> str:
    if isinstance(value, float):
        return number_text(value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)
