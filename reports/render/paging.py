"""Cutting a long table into pages. Heights are in lines of the table's type."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from math import ceil
from typing import NamedTuple

from .cells import Cell
from .fitting import Fit, fit_width
from .grid import Grid
from .layout import Layout
from .rows import Row
from .ruler import Ruler


class Piece(NamedTuple):
    """Some columns and rows of a table, under their headers."""

    columns: list[int]
    rows: list[Row]


Page = list[Piece]


def fit_table(table: Grid, layout: Layout, ruler: Ruler) -> tuple[Fit, list[Page]]:
    """How to set the table, and its pages. It takes smaller type to save a page."""
    fit = fit_width(table, layout, ruler)
    pages = _pages(fit)
    if len(pages) > 1:
        smaller = replace(fit, size="footnotesize")
        fewer = _pages(smaller)
        if len(fewer) < len(pages):
            return smaller, fewer
    return fit, pages


def _room(fit: Fit) -> float:
    """What a page has left after the caption and the notes."""
    layout = fit.layout
    texts = {
        "normalsize": f"Table 100: {fit.table.caption}",
        "footnotesize": fit.table.footnote(),
    }
    points = 0.0
    for size, text in texts.items():
        lines = fit.ruler.wrap(text, 0.97 * fit.points / layout.em(size))
        points += (len(lines) + 1) * layout.type_size(size)[1]
    return max(12, (layout.height - points) / layout.type_size(fit.size)[1] - 1)


def _pages(fit: Fit) -> list[Page]:
    pages: list[Page] = []
    used = room = _room(fit)
    for panel in fit.panels:
        headers = [len(fit.header_lines(index)) for index in panel]
        groups = [
            len(fit.lines(name, run)) + 1
            for name, run in fit.table.groups(panel)
            if name
        ]
        head = max(headers, default=0) + max(groups, default=0) + 2
        for rows, height in _runs_of_rows(fit, panel, max(4, room - head)):
            if used + head + height > room:
                pages.append([])
                used = 0
            pages[-1].append(Piece(panel, rows))
            used += head + height
    return pages


def _wrapped_cells(fit: Fit, row: Row, panel: list[int]) -> dict[int, list[str]]:
    """The lines of each cell that has several, by column."""
    cells = row.printed
    return {
        index: fit.ruler.wrap(cells[index].text, fit.widths[index])
        for index in panel
        if fit.airy and fit.wraps(cells[index], index)
    }


def _height(fit: Fit, row: Row, panel: list[int]) -> float:
    lines = max(map(len, _wrapped_cells(fit, row, panel).values()), default=1)
    if fit.heading(row):
        lines += len(fit.lines(row.block, panel))
    if row.opens or row.rule:
        return lines + 0.6
    return lines + 0.25 if fit.airy else lines


def _runs_of_rows(
    fit: Fit, panel: list[int], room: float
) -> Iterator[tuple[list[Row], float]]:
    """Each page's rows and their height. The pages are about equally full."""
    rows = []
    for row in fit.rows_in(panel):
        rows += _cut(fit, row, panel, int(room) - 2)
    if not rows:
        yield [], 0
    heights = [_height(fit, row, panel) for row in rows]
    even = min(room, sum(heights) / (ceil(sum(heights) / room) or 1) + 3)
    while rows:
        rows[0] = replace(rows[0], repeats=0, opens=True, rule=False)
        heights[0] = _height(fit, rows[0], panel)
        totals = list(accumulate(heights))
        taken = max(1, sum(total <= even for total in totals))
        # Rows under one name, such as a model's terms, stay together if they can.
        ends = [
            end
            for end, total in enumerate(totals, 1)
            if total <= room and (end == len(rows) or not rows[end].follows)
        ]
        if ends:
            taken = next((end for end in ends if end >= taken), ends[-1])
        yield rows[:taken], totals[taken - 1]
        del rows[:taken], heights[:taken]


def _cut(fit: Fit, row: Row, panel: list[int], most: int) -> list[Row]:
    """A row that is taller than a page, as several."""
    wrapped = _wrapped_cells(fit, row, panel)
    if not wrapped or _height(fit, row, panel) <= most:
        return [row]
    parts = []
    for top in range(0, max(map(len, wrapped.values())), most):
        cells = [Cell("")] * len(row.cells) if top else list(row.cells)
        for index, lines in wrapped.items():
            text = "".join(lines[top : top + most]).strip()
            cells[index] = Cell(text, bold=row.cells[index].bold)
        parts.append(Row(cells, block=row.block) if top else replace(row, cells=cells))
    return parts
