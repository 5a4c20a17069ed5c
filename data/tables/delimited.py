"""The rows of a table in text: which mark separates its cells, and whether they are quoted."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from clusterability.data.errors import ClusterabilityError

from .cells import header_key
from .headers import HEADER_WITHIN, Columns, Layouts, Row, header_row, no_header

TOP = 2_000_000  # characters in which a header is sought
_LINE_END = re.compile(r"\r\n|\r|\n")
_WELL_QUOTED = re.compile(r' *"[^"]*+(?:""[^"]*+)*+" *')
_NUMBERED = re.compile(r"v\d{1,4}")


def find_header(text: str, layouts: Layouts, stated: Columns) -> tuple[str, Row] | None:
    """The separator under which one of the top lines is a header, and that line."""
    one_column = None
    for separator, rows in _splittings(text):
        index = header_row(rows, layouts, stated)
        if index is not None and len(rows[index][1]) > 1:
            return separator, rows[index]
        if index is not None and one_column is None:
            one_column = separator, rows[index]
    return one_column


def text_rows(
    path: Path, text: str, layouts: Layouts, stated: Columns
) -> tuple[str, list[Row]]:
    """The separator and the rows. With no header, columns that are stated as V1, V2 and so on get one."""
    numbers = [
        int(key[1:])
        for key in map(header_key, stated.values())
        if _NUMBERED.fullmatch(key)
    ]
    if (
        numbers
        and len(numbers) == len(stated)
        and not find_header(text, [list(stated.values())], {})
    ):
        for separator, top in _splittings(text):
            if top and len(top[0][1]) >= max(numbers):
                header = [f"V{number + 1}" for number in range(len(top[0][1]))]
                return separator, [(0, header), *_rows(path, text, separator, top[0])]
    found = find_header(text, layouts, stated)
    if found:
        return found[0], _rows(path, text, *found)
    if not text[:TOP].strip():
        return ",", []
    raise no_header(
        path, [row for _, top in _splittings(text) for row in top], layouts, stated
    )


def _splittings(text: str) -> Iterator[tuple[str, list[Row]]]:
    """The top lines, split at each separator in turn."""
    lines = io.StringIO(text[:TOP], newline=None)
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    top = [(number, line[:100_000]) for number, line in islice(filled, HEADER_WITHIN)]
    for mark in "\t;,|":
        yield (
            mark,
            [
                (n, next(csv.reader([line], delimiter=mark, skipinitialspace=True)))
                for n, line in top
            ],
        )


def _rows(path: Path, text: str, separator: str, first: Row) -> list[Row]:
    if separator != "\t":
        return _quoted_rows(path, text, separator)
    # Tab-separated text is often unquoted, with quotation marks that belong to its sentences.
    plain = [
        (number, line.split("\t"))
        for number, line in enumerate(_LINE_END.split(text), 1)
        if line
    ]
    if '"' not in text:
        return plain
    table = [cells for number, cells in plain if number >= first[0]]
    if all(_WELL_QUOTED.fullmatch(cell) for cell in table[0][:1]):
        return _quoted_rows(path, text, separator)
    if all(len(cells) == len(table[0]) for cells in table) and any(
        '"' in cell and not _WELL_QUOTED.fullmatch(cell)
        for cells in table
        for cell in cells
    ):
        return plain
    try:
        return _quoted_rows(path, text, separator)
    except ClusterabilityError:
        return plain


def _quoted_rows(path: Path, text: str, separator: str) -> list[Row]:
    """Spaces at the start of a cell are kept, as positions count them, unless quotes come after them."""
    typed_apart = (
        re.search(rf'(?<![^\r\n{separator}]) ++"(?!["\r\n{separator}])', text)
        is not None
    )
    lines = io.StringIO(text, newline="")
    reader = csv.reader(
        lines, delimiter=separator, skipinitialspace=typed_apart, strict=True
    )
    rows: list[Row] = []
    line, limit = 1, csv.field_size_limit(min(len(text) + 1, 2**31 - 1))
    try:
        for cells in reader:
            if cells:
                rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise ClusterabilityError(
            f'{path}, line {line}: a quote is misplaced ({error}). Inside a quoted cell, write "" for ".'
        ) from None
    finally:
        csv.field_size_limit(limit)
    return rows
