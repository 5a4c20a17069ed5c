"""A table's rows as print shows them: in blocks, and without the names that repeat from the row above."""

from dataclasses import dataclass, replace
from itertools import accumulate, groupby

from .table import Cell, Table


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


def rows_of(table: Table) -> list[Row]:
    cells = _hanging(table)
    # A row without a name belongs to the row above.
    names = list(accumulate((row[0].text for row in cells), lambda above, name: name or above))
    in_blocks = table.stub > 0 and 2 * len(list(groupby(names))) <= len(names)
    # The last name of a row is always printed, and so is a number that could be taken for a gap.
    most = max(table.stub - 1, 1 if in_blocks else 0)
    rows = []
    for place, row in enumerate(cells):
        opens = place == 0 or (in_blocks and names[place] != names[place - 1])
        repeats = 0
        while not opens and repeats < most and row[repeats] == cells[place - 1][repeats]:
            repeats += 1
        unnamed = table.stub > 0 and not any(cell.text for cell in row[: table.stub])
        follows = unnamed or (table.stub > 2 and repeats == table.stub - 1)
        rows.append(
            Row(row, repeats, names[place] if in_blocks else "", opens, place in table.rules, follows)
        )
    return rows


def _hanging(table: Table) -> list[list[Cell]]:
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
