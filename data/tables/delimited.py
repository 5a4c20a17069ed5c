"""The rows of a table in text: what separates its cells, and whether they are quoted.

pandas' reader gives no line numbers, and lets a stray quote swallow rows.
"""

import csv
import io
import re
from itertools import islice

from clusterability.data.errors import ClusterabilityError

from .headers import (
    HEADER_WITHIN,
    Layouts,
    Row,
    Stated,
    header_row,
    no_header,
    numbered_header,
)

TOP = 2_000_000  # characters in which a header is sought
_WELL_QUOTED = re.compile(r' *"[^"]*+(?:""[^"]*+)*+" *')


def top_rows(text: str) -> dict[str, list[Row]]:
    """The top lines, split at each separator in turn."""
    lines = enumerate(io.StringIO(text[:TOP], newline=None), 1)
    filled = ((number, line) for number, line in lines if line.strip())
    rows: dict[str, list[Row]] = {"\t": [], ";": [], ",": [], "|": []}
    for number, line in islice(filled, HEADER_WITHIN):
        for mark in rows:
            cells = csv.reader([line[:100_000]], delimiter=mark, skipinitialspace=True)
            rows[mark].append((number, next(cells)))
    return rows


def find_header(text: str, layouts: Layouts, stated: Stated) -> tuple[str, Row] | None:
    """The separator, and the header, or the first row of a table that has none."""
    tops = top_rows(text)
    candidates = []
    for separator, rows in tops.items():
        if rows and numbered_header(rows[0][1], stated):
            candidates.append((separator, rows[0]))
    for separator, rows in tops.items():
        index = header_row(rows, layouts, stated)
        if index is not None:
            candidates.append((separator, rows[index]))
    # Any separator leaves a single column whole, so one that splits the row wins.
    return max(candidates, key=lambda header: len(header[1][1]) > 1, default=None)


def text_rows(
    name: str, text: str, layouts: Layouts, stated: Stated
) -> tuple[str, list[Row]]:
    """The separator and the rows."""
    if not text[:TOP].strip():
        return ",", []
    header = find_header(text, layouts, stated)
    if header is None:
        rows = [row for top in top_rows(text).values() for row in top]
        raise no_header(name, rows, layouts, stated)
    separator, (line, cells) = header
    lines = io.StringIO(text, newline="").readlines()
    if separator == "\t" and _is_unquoted(lines[line - 1 :]):
        return separator, list(enumerate(map(_split_at_tabs, lines), 1))
    return separator, _quoted_rows(name, lines, separator, len(cells))


def _split_at_tabs(line: str) -> list[str]:
    return line.rstrip("\r\n").split("\t")


def _is_unquoted(lines: list[str]) -> bool:
    """Whether the quotation marks in tab-separated lines belong to their sentences."""
    if not any('"' in line for line in lines):
        return True
    table = [_split_at_tabs(line) for line in lines if line.strip()]
    if _WELL_QUOTED.fullmatch(table[0][0]):
        return False
    width = len(table[0])
    if any(len(cells) < width or any(cells[width:]) for cells in table):
        return False  # a quoted cell holds a tab or a line break
    quoting = (cell for cells in table for cell in cells if '"' in cell)
    return not all(map(_WELL_QUOTED.fullmatch, quoting))


def _quoted_rows(name: str, lines: list[str], separator: str, width: int) -> list[Row]:
    # Spaces that start a cell are kept, as positions count them, unless quotes follow.
    text = "".join(lines)
    spaced = re.search(rf'(?<![^\r\n{separator}]) ++"(?!["\r\n{separator}])', text)
    reader = csv.reader(
        lines, delimiter=separator, skipinitialspace=bool(spaced), strict=True
    )
    rows = []
    line = 1
    limit = csv.field_size_limit(min(len(text) + 1, 2**31 - 1))
    try:
        for cells in reader:
            last = reader.line_num
            if last > line and _are_rows(lines[line - 1 : last], separator, width):
                raise csv.Error(f"it joins the rows from here to line {last}")
            rows.append((line, cells))
            line = last + 1
    except csv.Error as error:
        raise ClusterabilityError(
            f"{name}, line {line}: a quote is misplaced ({error}). Remove a stray "
            'quote or ditto mark. Inside a quoted cell, write "" for ".'
        ) from None
    finally:
        csv.field_size_limit(limit)
    return rows


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether the lines of one quoted cell are in truth rows of the table."""
    if width == 1:
        return lines[0].strip() == '"'
    counts = [line.count(separator) for line in lines]
    # A comma in prose has a space after it, unless the table's own have one too.
    if f"{separator} " not in lines[0].partition('"')[0]:
        counts = [len(re.findall(f"[{separator}](?! )", line)) for line in lines]
    return min(counts[0], max(counts[1:])) >= width - 1
