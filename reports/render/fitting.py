"""Fitting a table's width to a page, for every format that has pages.

A table takes one column if it can, and else the page. Before it is split, it gets
smaller type, closer columns and wrapped text. Then it is cut between groups of columns.
Widths are in ems of the table's type.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

from .cells import Cell
from .grid import Grid
from .layout import Layout
from .rows import Row, rows_of, widest_mark
from .ruler import Ruler

# The sizes of type and the gaps between columns, the best first.
_TYPES = [("small", 0.9), ("footnotesize", 0.9), ("footnotesize", 0.55)]
_SHORT_HEADER = 4.5  # is never wrapped
_LONG_WORD = 10.0  # may be broken
_NARROWEST = 3.0
_STUB_SHARE = 0.55  # of the width, in a table that is split
_MARGIN = 0.01  # against rounding


@dataclass(frozen=True)
class Fit:
    """One way to set a table."""

    table: Grid
    rows: list[Row]
    layout: Layout
    ruler: Ruler
    natural: list[float]  # each column's widest cell, with its marks
    wide: bool  # across the page, not in one column
    least: float | None  # the width that text may be wrapped to
    headings: bool  # the first column is printed as headings over its blocks of rows
    size: str
    gap: float

    @property
    def points(self) -> float:
        return self.layout.page if self.wide else self.layout.column

    @cached_property
    def room(self) -> float:
        return self.points / self.layout.em(self.size)

    @cached_property
    def columns(self) -> list[int]:
        return list(range(self.headings, len(self.table.columns)))

    @property
    def stub(self) -> list[int]:
        return [index for index in self.columns if index < self.table.stub]

    def is_text(self, index: int) -> bool:
        return not self.table.columns[index].numeric

    def span(self, columns: list[int], widths: list[float] | None = None) -> float:
        widths = widths or self.widths
        return sum(widths[index] + self.gap for index in columns) - self.gap

    @cached_property
    def widths(self) -> list[float]:
        headers = [column.header for column in self.table.columns]
        floors = []
        for header in headers:
            ems = self.ruler.width(header)
            floors.append(ems if ems < _SHORT_HEADER else self._least_width(header))
        widths = [ems + _MARGIN for ems in map(max, self.natural, floors)]
        groups = self.table.groups(self.columns)
        for name, run in groups:
            self._widen(widths, run, self._least_width(name))
        if self.least:
            self._wrap(widths, self.least, floors)
        # Room that is left goes to the headers that would be wrapped.
        for title, run in [(headers[i], [i]) for i in self.columns] + groups:
            ems = self.ruler.width(title)
            more = ems - self.span(run, widths)
            total = self.span(self.columns, widths) + more + _MARGIN
            if more < _LONG_WORD / 2 and total < self.room:
                self._widen(widths, run, ems)
        return widths

    def _least_width(self, header: str) -> float:
        """For whole words, on about three lines."""
        ems = max(self.ruler.longest_word(header), self.ruler.width(header) / 2.5)
        return min(ems, _LONG_WORD)

    def _widen(self, widths: list[float], run: list[int], ems: float) -> None:
        more = max(0, ems + _MARGIN - self.span(run, widths))
        for index in run:
            widths[index] += more / len(run)

    def _wrap(self, widths: list[float], least: float, floors: list[float]) -> None:
        """Narrow the columns of text to fit the page, or else to split it well."""

        def narrow(columns: list[int], room: float) -> None:
            texts = list(filter(self.is_text, columns))
            for index in texts:
                widths[index] = min(widths[index], max(room, limits[index]))
            while self.span(columns, widths) > room:
                loose = [index for index in texts if widths[index] > limits[index]]
                if not loose:
                    return
                widest = max(loose, key=widths.__getitem__)
                widths[widest] = max(limits[widest], widths[widest] - 0.25)

        limits = {}
        for index in filter(self.is_text, self.columns):
            words = " ".join({row.cells[index].text for row in self.rows})
            longest = min(self.ruler.longest_word(words), _LONG_WORD)
            limits[index] = max(least, floors[index], longest) + _MARGIN
        narrow(self.columns, self.room)
        if least == _NARROWEST and self.span(self.columns, widths) > self.room:
            limits = dict.fromkeys(limits, _NARROWEST)
            values = self.columns[len(self.stub) :]
            widest = max((widths[index] for index in values), default=0)
            rest = self.room - widest - self.gap
            narrow(self.stub, min(_STUB_SHARE * self.room, rest))
            for index in values:
                narrow([*self.stub, index], self.room)

    def fits(self, columns: list[int]) -> bool:
        return self.span(columns) <= self.room

    @cached_property
    def panels(self) -> list[list[int]]:
        """The columns of each part that a wide table is cut into, with the stub."""
        stub = self.stub
        panels = [stub]
        for _, run in self.table.groups(self.columns[len(stub) :]):
            parts = [run] if self.fits(stub + run) else [[index] for index in run]
            for part in parts:
                if panels[-1] != stub and not self.fits(panels[-1] + part):
                    panels.append(stub)
                panels[-1] = panels[-1] + part
        return panels

    def rows_in(self, panel: list[int]) -> list[Row]:
        return self.rows if len(self.panels) == 1 else rows_of(self.table, panel)

    def wraps(self, cell: Cell, index: int) -> bool:
        return self.is_text(index) and self.ruler.width(cell.text) > self.widths[index]

    @cached_property
    def airy(self) -> bool:
        """Whether rows need space between them, because some have several lines."""
        cells = product(self.rows, self.columns)
        return bool(self.least) and any(self.wraps(row.cells[i], i) for row, i in cells)

    def breakable(self, cell: Cell, index: int) -> Cell:
        """The cell with places to break in any word that is wider than its column."""
        ems = self.widths[index]
        breaks = self.ruler.breaks(cell.text, ems)
        start, end = (
            edge + sum(place < edge for place in breaks) for edge in cell.target
        )
        text = self.ruler.breakable(cell.text, ems)
        return replace(cell, text=text, target=(start, end))

    def lines(self, text: str, columns: list[int]) -> list[str]:
        """A header or heading, wrapped to these columns."""
        return list(map(str.strip, self.ruler.wrap(text, self.span(columns))))

    def header_lines(self, index: int) -> list[str]:
        return self.lines(self.table.columns[index].header, [index])

    def heading(self, row: Row) -> str:
        return row.block if self.headings and row.opens else ""


def fit_width(table: Grid, layout: Layout, ruler: Ruler) -> Fit:
    """The first way to set the table that leaves it whole, or else cuts it least."""
    rows = rows_of(table)
    natural = []
    for index in range(len(table.columns)):
        cells = [row.cells[index] for row in rows]
        texts = [ruler.width(cell.text) * (1.1 if cell.bold else 1) for cell in cells]
        natural.append(max(texts, default=0) + widest_mark(rows, index, ruler.width))
    wide = layout.two_columns
    # Text is wrapped only once the table has the whole page.
    places = [(False, None), (wide, None), (wide, _LONG_WORD), (wide, _NARROWEST)]
    in_blocks = table.stub > 1 and len({row.block for row in rows}) > 1
    choices = dict.fromkeys(product(places, [False, in_blocks], _TYPES))
    ways = [
        Fit(table, rows, layout, ruler, natural, *place, headings, *type_)
        for place, headings, type_ in choices
    ]
    for way in ways:
        if way.fits(way.columns):
            return way
    narrowest = [way for way in ways if way.least == _NARROWEST]
    return min(narrowest, key=lambda way: len(way.panels))
