"""Fitting a table to a page, for every format that has pages.

A table takes one column if it can, and else the page. Before it is split, it gets smaller type (never below
the footnotes'), closer columns and wrapped text. Then it is cut between groups of columns, or between rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate

from .cells import Cell
from .grid import Grid
from .layout import Layout
from .rows import Row, rows_of
from .ruler import Ruler

# In ems.
_GAP, _CLOSE = 0.9, 0.55  # between columns
_SHORT_HEADER = 4.5  # is never wrapped
_LONG_WORD = 10.0  # may be broken
_NARROWEST = 3.0
_STUB_SHARE = 0.55  # of the width, in a table that is split


@dataclass(frozen=True)
class Piece:
    """Some columns and rows of a table, under their headers."""

    columns: list[int]
    rows: list[Row]


@dataclass(frozen=True)
class Fit:
    """One way to set a table. Widths are in ems of its type, and heights in lines."""

    table: Grid
    rows: list[Row]
    layout: Layout
    ruler: Ruler
    natural: list[float]  # each column's widest cell, with its marks
    wide: bool  # across the page, not in one column
    size: str
    gap: float
    headings: bool = (
        False  # the first column is printed as headings over its blocks of rows
    )
    least: float | None = None  # the width that text may be wrapped to

    @property
    def points(self) -> float:
        return self.layout.page if self.wide else self.layout.column

    @cached_property
    def room(self) -> float:
        return self.points / self.layout.em(self.size)

    @cached_property
    def columns(self) -> list[int]:
        return list(range(1 if self.headings else 0, len(self.table.columns)))

    def span(self, columns: list[int], widths: list[float] | None = None) -> float:
        return (
            sum((widths or self.widths)[index] + self.gap for index in columns)
            - self.gap
        )

    @cached_property
    def widths(self) -> list[float]:
        table, ruler = self.table, self.ruler
        headers = [ruler.width(column.header) for column in table.columns]
        floors = [
            ems if ems < _SHORT_HEADER else self._least_width(column.header)
            for ems, column in zip(headers, table.columns, strict=True)
        ]
        widths = [
            max(ems, floor) + 0.01
            for ems, floor in zip(self.natural, floors, strict=True)
        ]
        groups = table.groups(self.columns)
        for name, run in groups:
            self._widen(widths, run, self._least_width(name))
        if self.least is not None:
            self._wrap(widths, self.least, floors)
        # Room that is left goes to the headers that would be wrapped.
        for ems, run in [(headers[i], [i]) for i in self.columns] + [
            (ruler.width(n), r) for n, r in groups
        ]:
            more = ems - self.span(run, widths)
            if (
                more < _LONG_WORD / 2
                and self.span(self.columns, widths) + more + 0.01 < self.room
            ):
                self._widen(widths, run, ems)
        return widths

    def _least_width(self, header: str) -> float:
        """For whole words, on about three lines."""
        return min(
            _LONG_WORD,
            max(self.ruler.longest_word(header), self.ruler.width(header) / 2.5),
        )

    def _widen(self, widths: list[float], run: list[int], ems: float) -> None:
        more = max(0, ems + 0.01 - self.span(run, widths))
        for index in run:
            widths[index] += more / len(run)

    def _wrap(self, widths: list[float], least: float, floors: list[float]) -> None:
        """Narrow the widest columns of text: all of them to fit the page, or else enough to split it well."""
        words = [
            index for index in self.columns if not self.table.columns[index].numeric
        ]
        stub, rest = self.columns[: self._stub], self.columns[self._stub :]

        def narrow(columns: list[int], room: float, limits: dict[int, float]) -> None:
            for index in set(columns) & set(words):
                widths[index] = min(widths[index], max(room, limits[index]))
            while self.span(columns, widths) > room:
                loose = [
                    index
                    for index in columns
                    if index in words and widths[index] > limits[index]
                ]
                if not loose:
                    break
                widest = max(loose, key=widths.__getitem__)
                widths[widest] = max(limits[widest], widths[widest] - 0.25)

        whole = {}
        for index in words:
            longest = max(
                map(
                    self.ruler.longest_word,
                    {row.cells[index].text for row in self.rows},
                ),
                default=0,
            )
            whole[index] = max(least, floors[index], min(_LONG_WORD, longest)) + 0.01
        narrow(self.columns, self.room, whole)
        if least == _NARROWEST and self.span(self.columns, widths) > self.room:
            broken = dict.fromkeys(words, _NARROWEST)
            widest = max((widths[index] for index in rest), default=0)
            narrow(
                stub,
                min(_STUB_SHARE * self.room, self.room - widest - self.gap),
                broken,
            )
            for index in rest:
                narrow([*stub, index], self.room, broken)

    @property
    def _stub(self) -> int:
        return self.table.stub - self.columns[0]

    @cached_property
    def panels(self) -> list[list[int]]:
        """The columns of each part that a wide table is cut into. Each part repeats the stub."""
        stub, rest = self.columns[: self._stub], self.columns[self._stub :]
        panels = [stub]
        for _, run in self.table.groups(rest):
            for part in (
                [run]
                if self.span(stub + run) <= self.room
                else [[index] for index in run]
            ):
                if panels[-1] != stub and self.span(panels[-1] + part) > self.room:
                    panels.append(stub)
                panels[-1] = panels[-1] + part
        return panels

    def rows_in(self, panel: list[int]) -> list[Row]:
        return self.rows if len(self.panels) == 1 else rows_of(self.table, panel)

    @property
    def whole(self) -> bool:
        return self.span(self.columns) <= self.room

    def wraps(self, cell: Cell, index: int) -> bool:
        return (
            not self.table.columns[index].numeric
            and self.ruler.width(cell.text) > self.widths[index]
        )

    @cached_property
    def airy(self) -> bool:
        """Whether rows need space between them, because some have several lines."""
        return self.least is not None and any(
            self.wraps(row.cells[index], index)
            for row in self.rows
            for index in self.columns
        )

    def breakable(self, cell: Cell, index: int) -> Cell:
        """The cell with places to break in any word that is wider than its column."""
        places = self.ruler.breaks(cell.text, self.widths[index])
        start, end = (
            edge + sum(place < edge for place in places) for edge in cell.target
        )
        return replace(
            cell,
            text=self.ruler.breakable(cell.text, self.widths[index]),
            target=(start, end),
        )

    def lines(self, text: str, columns: list[int]) -> list[str]:
        """A header or heading, wrapped to these columns."""
        return [line.strip() for line in self.ruler.wrap(text, self.span(columns))]

    def header_width(self, index: int) -> float:
        return max(
            map(self.ruler.width, self.lines(self.table.columns[index].header, [index]))
        )

    def heading(self, row: Row) -> str:
        return row.block if self.headings and row.opens else ""

    @cached_property
    def floats(self) -> list[list[Piece]]:
        """The pieces that share each page."""
        line, texts = self.layout.type_size(self.size)[1], 0.0
        for text, size in (
            (f"Table 100: {self.table.caption}", "normalsize"),
            (self.table.footnote(), "footnotesize"),
        ):
            lines = len(
                self.ruler.wrap(text, 0.97 * self.points / self.layout.em(size))
            )
            texts += (lines + 1) * self.layout.type_size(size)[1]
        room = max(12, (self.layout.height - texts) / line - 1)
        floats: list[list[Piece]] = []
        used = room
        for panel in self.panels:
            head = (
                max(
                    len(self.lines(self.table.columns[index].header, [index]))
                    for index in panel
                )
                + 2
            )
            head += max(
                len(self.lines(name, run)) + 1 if name else 0
                for name, run in self.table.groups(panel)
            )
            for rows, height in self._pages(panel, max(4, room - head)):
                if used + head + height > room:
                    floats.append([])
                    used = 0
                floats[-1].append(Piece(panel, rows))
                used += head + height
        return floats

    def _height(self, row: Row, panel: list[int]) -> float:
        cells = row.printed
        wrapped = [i for i in panel if self.wraps(cells[i], i)] if self.airy else []
        lines = max(
            (len(self.ruler.wrap(cells[i].text, self.widths[i])) for i in wrapped),
            default=1,
        )
        if self.heading(row):
            lines += len(self.lines(row.block, panel))
        return lines + (0.6 if row.opens or row.rule else 0.25 if self.airy else 0)

    def _pages(
        self, panel: list[int], free: float
    ) -> Iterator[tuple[list[Row], float]]:
        """Each page's rows and their height. The pages are about equally full."""
        rows = [
            part
            for row in self.rows_in(panel)
            for part in self._cut(row, panel, int(free) - 2)
        ]
        heights = [self._height(row, panel) for row in rows]
        pages = -(-sum(heights) // free)
        even = free if pages <= 1 else min(free, sum(heights) / pages + 3)
        start = 0
        while True:
            page = [
                replace(row, repeats=0, opens=True, rule=False)
                for row in rows[start : start + 1]
            ]
            filled = list(
                accumulate(
                    [self._height(row, panel) for row in page] + heights[start + 1 :]
                )
            )
            taken = max(1, sum(height <= even for height in filled))
            # Rows under one name, such as a model's terms, stay on one page if they can.
            ends = [
                n
                for n in range(1, len(filled) + 1)
                if n == len(filled) or not rows[start + n].follows
            ]
            ends = [n for n in ends if filled[n - 1] <= free]
            taken = next((n for n in ends if n >= taken), ends[-1] if ends else taken)
            yield (
                page + rows[start + 1 : start + taken],
                filled[taken - 1] if filled else 0,
            )
            start += taken
            if start >= len(rows):
                return

    def _cut(self, row: Row, panel: list[int], most: int) -> list[Row]:
        """A row that is taller than a page, as several."""
        if not self.airy or self._height(row, panel) <= most:
            return [row]
        lines = {
            i: self.ruler.wrap(cell.text, self.widths[i])
            for i, cell in enumerate(row.printed)
            if i in panel and self.wraps(cell, i)
        }
        parts = []
        for top in range(0, max(map(len, lines.values()), default=1), most):
            cells = [Cell("")] * len(row.cells) if top else list(row.cells)
            for index, texts in lines.items():
                cells[index] = Cell(
                    "".join(texts[top : top + most]).strip(), bold=row.cells[index].bold
                )
            parts.append(
                Row(cells, block=row.block) if top else replace(row, cells=cells)
            )
        return parts


@lru_cache(maxsize=256)  # a table is set for its own file, and again for the report
def fit_table(table: Grid, layout: Layout, ruler: Ruler) -> Fit:
    """The first way to set the table that leaves it whole, or else the one that cuts it least."""
    rows = rows_of(table)
    natural = [
        max(
            (
                ruler.width(row.cells[i].text) * (1.1 if row.cells[i].bold else 1)
                for row in rows
            ),
            default=0,
        )
        + max((ruler.width(row.cells[i].mark) for row in rows), default=0)
        for i in range(len(table.columns))
    ]
    in_blocks = table.stub > 1 and len({row.block for row in rows}) > 1
    ways = [
        Fit(table, rows, layout, ruler, natural, wide, size, gap, headings, least)
        for wide in ([False, True] if layout.two_columns else [False])
        for least in (
            [None, _LONG_WORD, _NARROWEST] if wide or not layout.two_columns else [None]
        )
        for headings in ([False, True] if in_blocks else [False])
        for size, gap in (
            ("small", _GAP),
            ("footnotesize", _GAP),
            ("footnotesize", _CLOSE),
        )
    ]
    best = next((way for way in ways if way.whole), None)
    if best is None:
        best = min(
            (way for way in ways if way.least == _NARROWEST),
            key=lambda way: len(way.panels),
        )
    return min(
        best, replace(best, size="footnotesize"), key=lambda way: len(way.floats)
    )
