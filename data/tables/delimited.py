"""The rows of a table in text: what separates its cells, and whether they are quoted.

pandas' reader gives no line numbers, and lets a stray quote swallow rows.
"""

import csv
import io
import re
from collections.abc import Iterator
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


def top_rows(text: str) -> Iterator[tuple[str, list[Row]]]:
    """Each separator in turn, and the top lines as it splits them."""
    lines = enumerate(io.StringIO(text[:TOP], newline=None), 1)
    filled = ((number, line[:100_000]) for number, line in lines if line.strip())
    top = list(islice(filled, HEADER_WITHIN))
    for separator in "\t;,|" if top else "":
        rows = []
        for number, line in top:
            (cells,) = csv.reader([line], delimiter=separator, skipinitialspace=True)
            rows.append((number, cells))
        yield separator, rows


def find_header(text: str, layouts: Layouts, stated: Stated) -> tuple[str, Row] | None:
    """The separator, and the header, or the first row of a table that has none."""
    single = None  # any separator leaves a single column whole
    for separator, rows in top_rows(text):
        is_headerless = numbered_header(rows, stated)
        index = 0 if is_headerless else header_row(rows, layouts, stated)
        if index is None:
            continue
        if len(rows[index][1]) > 1:
            return separator, rows[index]
        single = single or (separator, rows[index])
    return single


def text_rows(
    name: str, text: str, layouts: Layouts, stated: Stated
) -> tuple[str, list[Row]]:
    """The separator and the rows."""
    if not text[:TOP].strip():
        return ",", []
    header = find_header(text, layouts, stated)
    if header is None:
        rows = [row for _, top in top_rows(text) for row in top]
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
