"""The formats of plain text: CSV, Markdown, and tables in a terminal."""

import re
from collections.abc import Sequence
from textwrap import fill

import pandas as pd
from tabulate import tabulate

from clusterability.data.writing import csv_text

from .cells import Cell, one_line
from .grid import Grid
from .layout import Layout
from .report import Heading, Report, as_report

_WIDEST_CELL, _WIDEST_LINE = 60, 100
_BULLET = "•"  # follows a cell that would be bold
_MARKUP = re.compile(r"[\\|*`~$]|\](?=[(\[:])|<(?! )|&(?=\S)|(?<!\w)_|_(?!\w)|_(?=_)")
_BLOCK = re.compile(
    r"^(?:(?=[#>+-])|\d+(?=[.)] ))"
)  # would start a heading, a quotation or a list


def csv(report: Report, layout: Layout) -> str:
    """Several tables are stacked. If they have different names, a first column tells their rows apart."""
    tables = report.tables
    if len(tables) == 1:
        return csv_text(tables[0].frame)
    # As objects, whole numbers stay whole beside the gaps.
    frames = [table.frame.astype(object) for table in tables]
    stacked = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
    if len({table.name for table in tables}) > 1:
        key = "table"
        while key in stacked:
            key += "_"
        stacked.insert(
            0, key, [table.name for table in tables for _ in range(len(table.frame))]
        )
    return csv_text(stacked)


def markdown(report: Report, layout: Layout) -> str:
    parts = [f"# {_escape(one_line(report.title))}"] if report.title else []
    for block in report.flow():
        if isinstance(block, Heading):
            parts.append(f"## {_escape(one_line(block.text))}")
        elif isinstance(block, str):
            parts.append(_paragraph(block))
        elif isinstance(block, Grid):
            headers = [
                _escape(one_line(f"{column.group} {column.header}"))
                for column in block.columns
            ]
            rows = [list(map(_markdown_cell, row)) for row in block.cells]
            grid = _grid(block, rows, headers, "pipe")
            parts += [_paragraph(block.caption), grid, _paragraph(block.footnote())]
    return "\n\n".join(filter(None, parts)) + "\n"


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _paragraph(text: str) -> str:
    return _BLOCK.sub(r"\g<0>\\", _escape(one_line(text)))


def _markdown_cell(cell: Cell) -> str:
    parts = (
        f"**{_escape(text)}**" if look == "b" else _escape(text)
        for text, look in cell.parts()
    )
    return "".join(parts) + _escape(cell.mark)


def terminal(content: Grid | Sequence[Grid] | Report) -> str:
    report = as_report(content)
    parts = [report.title]
    for block in report.flow():
        if isinstance(block, Grid):
            parts += [
                _filled(block.caption),
                _terminal_grid(block),
                _filled(block.footnote(_BULLET)),
            ]
        elif isinstance(block, Heading | str):
            parts.append(_filled(block if isinstance(block, str) else block.text))
    return "".join(
        f"{line.rstrip()}\n" for line in "\n\n".join(filter(None, parts)).split("\n")
    )


def _filled(text: str) -> str:
    return fill(
        one_line(text), _WIDEST_LINE, break_on_hyphens=False, break_long_words=False
    )


def _terminal_grid(table: Grid) -> str:
    headers = (
        [one_line(column.header) for column in table.columns] if table.headed else []
    )
    if any(column.group for column in table.columns):
        headers = [
            f"{one_line(column.group)}\n{one_line(column.header)}"
            for column in table.columns
        ]
    # Marks are padded to keep the decimals aligned, with NUL because tabulate strips spaces.
    marks = [
        [cell.mark + (_BULLET if cell.bold else "") for cell in row]
        for row in table.cells
    ]
    sizes = [max(map(len, column)) for column in zip(*marks, strict=True)]
    rows = [
        [
            _terminal_text(cell) + mark.ljust(size, "\0")
            for cell, mark, size in zip(*row, sizes, strict=True)
        ]
        for row in zip(table.cells, marks, strict=True)
    ]
    return _grid(table, rows, headers, "simple").replace("\0", " ")


def _terminal_text(cell: Cell) -> str:
    text, (start, end) = cell.text, cell.target
    if start < end:
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    return (
        fill(text, _WIDEST_CELL, break_on_hyphens=False)
        if len(text) > _WIDEST_CELL
        else text
    )


def _grid(table: Grid, rows: list[list[str]], headers: list[str], style: str) -> str:
    sides = (
        ["right" if column.numeric else "left" for column in table.columns]
        if rows
        else None
    )
    return str(tabulate(rows, headers, style, disable_numparse=True, colalign=sides))
