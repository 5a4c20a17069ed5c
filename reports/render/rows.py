"""A table's rows as print shows them: in blocks, and without the names that repeat from the row above."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from .cells import GAP, Cell
from .grid import Grid


@dataclass(frozen=True)
class Row:
    cells: list[Cell]
    repeats: int = 0  # leading cells that the row above has too; they are printed only at the top of a page
    block: str = ""  # the first cell, if those come in runs
    opens: bool = False  # it starts a block
    rule: bool = False  # it has a line above it
    follows: bool = False  # it stays on the page of the row above, if it can

    @property
    def printed(self) -> list[Cell]:
        return [Cell("")] * self.repeats + self.cells[self.repeats :]


def rows_of(table: Grid, columns: Sequence[int] | None = None) -> list[Row]:
    """With `columns`, for one part of a split table, without the rows that have values only elsewhere."""
    hanging = _hanging(table)
    kept = list(range(len(hanging))) if columns is None else _filled(table, columns)
    cells = [hanging[place] for place in kept]
    rules = {bisect_left(kept, place) for place in table.rules} - {0}
    # A row without a name belongs to the row above.
    names = [row[0].text for row in cells]
    for place in range(1, len(names)):
        names[place] = names[place] or names[place - 1]
    in_blocks = table.stub > 0 and 2 * len(list(groupby(names))) <= len(names)
    # The last name of a row is always printed, and so is a number that could be taken for a gap.
    most = max(table.stub - 1, 1 if in_blocks else 0)
    rows = []
    for place, row in enumerate(cells):
        opens = place == 0 or (in_blocks and names[place] != names[place - 1])
        repeats = 0
        while (
            not opens and repeats < most and row[repeats] == cells[place - 1][repeats]
        ):
            repeats += 1
        unnamed = table.stub > 0 and not any(cell.text for cell in row[: table.stub])
        follows = unnamed or (table.stub > 2 and repeats == table.stub - 1)
        rows.append(
            Row(
                row,
                repeats,
                names[place] if in_blocks else "",
                opens,
                place in rules,
                follows,
            )
        )
    return rows


def _filled(table: Grid, columns: Sequence[int]) -> list[int]:
    def has_value(row: list[Cell], among: Sequence[int]) -> bool:
        return any(
            row[index].text not in ("", GAP) for index in among if index >= table.stub
        )

    rows = table.cells
    wanted = [
        has_value(row, columns) or not has_value(row, range(len(row))) for row in rows
    ]
    # A row without a name needs the row above.
    for place in reversed(range(1, len(rows))):
        if wanted[place] and not any(cell.text for cell in rows[place][: table.stub]):
            wanted[place - 1] = True
    return [place for place, keep in enumerate(wanted) if keep]


def _hanging(table: Grid) -> list[list[Cell]]:
    """Below bare numbers, a closing bracket hangs out like a star, so that the decimals align."""
    bare = [
        column.numeric and any(row[index].text[-1:].isdigit() for row in table.cells)
        for index, column in enumerate(table.columns)
    ]
    return [
        [
            replace(cell, text=cell.text[:-1], mark=cell.text[-1])
            if hangs and cell.text.endswith((")", "]")) and not cell.mark
            else cell
            for cell, hangs in zip(row, bare, strict=True)
        ]
        for row in table.cells
    ]
