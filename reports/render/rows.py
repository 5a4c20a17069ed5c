"""A table's rows as print shows them: in blocks, and without repeated names."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from .cells import GAP, Cell
from .grid import Grid


@dataclass(frozen=True)
class Row:
    cells: list[Cell]
    repeats: int = 0  # leading cells that the row above has too
    block: str = ""  # the first cell, if those come in runs
    opens: bool = False  # it starts a block
    rule: bool = False  # it has a line above it
    follows: bool = False  # it stays on the page of the row above, if it can

    @cached_property
    def printed(self) -> list[Cell]:
        return [Cell("")] * self.repeats + self.cells[self.repeats :]


def widest_mark(
    rows: Sequence[Row], index: int, width: Callable[[str], float] = len
) -> float:
    """Each format gives a column's marks this much room, so that decimals align."""
    return max((width(row.cells[index].mark) for row in rows), default=0)


def rows_of(table: Grid, columns: Sequence[int] | None = None) -> list[Row]:
    """`columns` are one part of a split table. It omits the rows of other parts."""
    all_cells = _with_hanging_brackets(table)
    kept = range(len(all_cells)) if columns is None else _filled(table, columns)
    cells = [all_cells[place] for place in kept]
    rules = {bisect_left(kept, place) for place in table.rules} - {0}
    # A row without a name belongs to the row above.
    names = [row[0].text for row in cells]
    for place in range(1, len(names)):
        names[place] = names[place] or names[place - 1]
    in_blocks = table.stub > 0 and 2 * len(list(groupby(names))) <= len(names)
    # The last name of a row is always printed.
    most_repeats = max(table.stub - 1, int(in_blocks))
    rows: list[Row] = []
    for place, row in enumerate(cells):
        block = names[place] if in_blocks else ""
        opens = not rows or block != rows[-1].block
        repeats = 0
        if not opens:
            while repeats < most_repeats and row[repeats] == rows[-1].cells[repeats]:
                repeats += 1
        follows = table.stub > 0 and not _is_named(row, table)
        follows |= table.stub > 2 and repeats == table.stub - 1
        rows.append(Row(row, repeats, block, opens, place in rules, follows))
    return rows


def _is_named(row: list[Cell], table: Grid) -> bool:
    return any(cell.text for cell in row[: table.stub])


def _filled(table: Grid, columns: Sequence[int]) -> list[int]:
    """The rows that have a value in these columns, or none anywhere."""
    kept = []
    needed = False  # by a row without a name, just below
    for place, row in reversed(list(enumerate(table.cells))):
        values = range(table.stub, len(row))
        filled = {index for index in values if row[index].text not in ("", GAP)}
        if needed or not filled or filled.intersection(columns):
            kept.append(place)
            needed = not _is_named(row, table)
    return kept[::-1]


def _with_hanging_brackets(table: Grid) -> list[list[Cell]]:
    """Below bare numbers, a closing bracket hangs out like a star."""
    rows = list(map(list, table.cells))
    for index, column in enumerate(table.columns):
        if column.numeric and any(row[index].text[-1:].isdigit() for row in rows):
            for row in rows:
                cell = row[index]
                if cell.text.endswith((")", "]")) and not cell.mark:
                    row[index] = replace(cell, text=cell.text[:-1], mark=cell.text[-1])
    return rows
