"""From rows of cells, or a data frame, to the columns of a `Sheet`."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

import pandas as pd

from clusterability.data.errors import count
from clusterability.data.writing import unguard

from .cells import cell_text, clean, header_key
from .headers import (
    ROLE_KEYS,
    Layouts,
    Row,
    describe,
    header_keys,
    header_row,
    listed_keys,
    no_header,
    numbered_header,
)
from .sheet import Column, NoRows, Sheet
from .workbook import UNSAVED

_NO_HEADER = re.compile(r"|unnamed:\d+")  # the second is pandas' name for the first
_ROW_NAMES = ("x", "...1")  # R's names for a first column with no header


def from_rows(blank: Sheet, rows: list[Row], layouts: Layouts) -> Sheet:
    """Fill a sheet with the table under the first row that has a layout's roles."""
    rows = [(line, cells) for line, cells in rows if any(map(str.strip, cells))]
    if not rows:
        raise NoRows(
            f"{blank.name}, line 1: the file is empty. Expected {describe(layouts[0])}."
        )
    numbered = numbered_header(rows, blank.stated)
    if numbered:
        rows.insert(0, (rows[0][0], numbered))
    if numbered and blank.separator == "\t":  # a row ends after its last answer
        for _, cells in rows:
            cells += [""] * (len(numbered) - len(cells))
    start = require_header(blank, rows, layouts)
    if start:
        blank.skipped.append(f"{count(start, 'line')} above the header")
    line, header = rows[start]
    body = [row for row in rows[start + 1 :] if row[1] != header]
    sheet = replace(blank, lines=[number for number, _ in body])
    table = [cells for _, cells in body]
    # R's write.table gives the row names no header, so every row is one cell longer.
    if all(len(cells) == len(header) + 1 and cells[0].isdigit() for cells in table):
        header = ["", *header]
    width = _require_rectangle(sheet, header, table)
    columns = islice(zip(*table, strict=False), width)
    return _with_columns(sheet, zip(header, columns, strict=False), line)


def require_header(blank: Sheet, rows: list[Row], layouts: Layouts) -> int:
    """Which of these rows is the header."""
    start = header_row(rows, layouts, blank.stated)
    if start is None:
        raise no_header(blank.name, rows, layouts, blank.stated)
    return start


def _require_rectangle(sheet: Sheet, header: list[str], table: list[list[str]]) -> int:
    """The number of columns. Empty cells at the end of a row may be there or not."""
    if all(len(cells) == len(header) for cells in table):
        return len(header)
    width = max(index for index, name in enumerate(header, 1) if name.strip())
    for row, cells in enumerate(table):
        if len(cells) < width or any(map(str.strip, cells[width:])):
            raise sheet.error(
                row,
                f"found {count(len(cells), 'cell')} under {count(width, 'header')}. "
                "Give every column a header and a cell, and quote cells that contain "
                f"{sheet.separator!r}.",
            )
    return width


def from_frame(blank: Sheet, frame: pd.DataFrame, layouts: Layouts) -> Sheet:
    """Fill a sheet with a data frame's columns. Rows are counted from 1."""
    roles = ROLE_KEYS | header_keys(blank.stated.values())
    roles -= header_keys(map(str, frame.columns))
    levels = [name for name in frame.index.names if header_key(str(name)) in roles]
    frame = frame.reset_index(levels).rename(columns=str)
    require_header(blank, [(0, list(frame.columns))], layouts)
    frame = frame.set_axis(range(1, len(frame) + 1)).dropna(how="all")
    columns = [(str(name), _column(values)) for name, values in frame.items()]
    return _with_columns(replace(blank, lines=list(frame.index)), columns, 0)


def _column(values: "pd.Series[Any]") -> Column:
    if isinstance(values.array, pd.Categorical):
        return values.array
    # As objects, dates do not turn into numbers.
    return values.to_numpy(None if values.dtype.kind in "fiub" else object)


def _with_columns(
    sheet: Sheet, columns: Iterable[tuple[str, Column]], line: int
) -> Sheet:
    headers: dict[str, str] = {}
    cells: dict[str, Column] = {}
    faults = {}
    for index, (header, column) in enumerate(columns):
        header = unguard(" ".join(clean(header).split()))
        key = header_key(header)
        if _NO_HEADER.fullmatch(key):
            is_filled = "".join(map(cell_text, column)).strip()
            if index and is_filled and not _are_row_numbers(column):
                sheet.skipped.append(f"column {index + 1}, which has no header")
            continue
        if not index and key in _ROW_NAMES and _are_row_numbers(column):
            continue
        if key in cells and key not in ROLE_KEYS and header != headers[key]:
            key = f"={header}"
        if key in cells:
            faults[key] = (
                f"{sheet.name}, {sheet.unit} {line}: the header '{header}' appears "
                "twice. Rename one."
            )
        elif isinstance(column, tuple) and UNSAVED in column:
            faults[key] = (
                f"{sheet.where(column.index(UNSAVED))}: '{header}' has formulas with "
                f"no saved value ({column.count(UNSAVED):,} of {len(sheet):,}). Open "
                "the workbook in a spreadsheet, recalculate it and save it."
            )
        headers[key] = header
        cells[key] = column
    stated = {
        role: header
        for role, header in sheet.stated.items()
        if cells.keys() >= set(listed_keys(header, cells))
    }
    sheet = replace(sheet, headers=headers, cells=cells, stated=stated, faults=faults)
    start = _subheaders(sheet)
    if start == len(sheet):
        raise NoRows(f"{sheet.name}: the table has a header and no rows.")
    return sheet.only(range(start, len(sheet))) if start else sheet


def _are_row_numbers(column: Iterable[object]) -> bool:
    cells = list(map(str, column))
    return all(map(str.isdigit, cells)) and len(set(cells)) == len(cells)


def _subheaders(sheet: Sheet) -> int:
    """Qualtrics writes a row of the questions' texts, and then one of ImportIds."""
    rows = 0
    for key, column in sheet.cells.items():
        for row, cell in enumerate(map(str, column[:2]), 1):
            restated = key in ("responseid", "startdate") and header_key(cell) == key
            if restated or cell.startswith('{"ImportId"'):
                rows = max(rows, row)
    return rows
