"""Which row of a table is its header, and which column has which role."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from pathlib import Path

from clusterability.data.errors import ClusterabilityError, count, listing, suggest
from clusterability.data.writing import unguard

from .cells import clean, header_key, is_number
from .roles import HEADERS

HEADER_WITHIN = 50

Row = tuple[int, list[str]]  # a line's number and its cells
Layouts = Sequence[Sequence[str]]
Columns = Mapping[str, str]  # the header that the user names for a role

_ROW_NAMES = re.compile(r"|unnamed:0|x|\.\.\.1")
_USUAL = {
    header_key(role): [header_key(name) for name in names]
    for role, names in HEADERS.items()
}


def stated_columns(columns: Columns | None) -> dict[str, str]:
    """The user's headers, by the keys of their roles."""
    for role, header in (columns or {}).items():
        if header_key(str(role)) not in _USUAL:
            raise ClusterabilityError(
                f"'{role}={header}': '{role}' is no role. {suggest(str(role), HEADERS)}"
            )
    return {header_key(role): str(header) for role, header in (columns or {}).items()}


def find_column(role: str, keys: Collection[str], stated: Columns) -> str | None:
    """The key of the column with this role: the one stated, else its namesake, else a usual one."""
    role = header_key(role)
    if role in stated and header_key(stated[role]) in keys:
        return header_key(stated[role])
    if role in keys:
        return role
    taken = {header_key(header) for header in stated.values()}
    return next(
        (key for key in _USUAL.get(role, ()) if key in keys and key not in taken), None
    )


def lacking(layout: Sequence[str], keys: Collection[str], stated: Columns) -> list[str]:
    """The layout's roles that are left without a column of their own."""
    free, absent = set(keys), []
    for role in sorted(
        layout,
        key=lambda role: (header_key(role) not in stated, header_key(role) not in keys),
    ):
        key = find_column(role, free, stated)
        if key is None:
            absent.append(role)
        else:
            free.remove(key)
    return [role for role in layout if role in absent]


def header_row(
    rows: Sequence[Row], layouts: Layouts, stated: Columns, usual: bool = True
) -> int | None:
    """The first row with a layout's own or stated names; failing that, the first with its usual ones."""
    found, widest = None, 0
    for index, (_, cells) in enumerate(rows[:HEADER_WITHIN]):
        keys = {header_key(cell) for cell in cells} - {""}
        fitting = [layout for layout in layouts if not lacking(layout, keys, stated)]
        named = keys | {
            role for role, header in stated.items() if header_key(header) in keys
        }
        # `word` and `lemma` are words too, so a row of data must not pass for the header.
        wider, numeric = len(keys) > widest, any(map(is_number, keys))
        if (wider or not numeric) and any(
            named.issuperset(map(header_key, layout)) for layout in fitting
        ):
            return index
        if fitting and found is None and (index == 0 or (wider and not numeric)):
            found = index
        widest = max(widest, len(keys))
    return found if usual else None


def describe(layout: Sequence[str]) -> str:
    return f"the column{'' if len(layout) == 1 else 's'} {', '.join(layout)}"


def no_header(
    path: Path, rows: Sequence[Row], layouts: Layouts, stated: Columns
) -> ClusterabilityError:
    """Names the layout that some row comes nearest to; of equals, the one listed first."""
    candidates = []
    for line, cells in rows[: 4 * HEADER_WITHIN]:
        keys = {header_key(cell) for cell in cells} - {""}
        for layout in layouts:
            absent = lacking(layout, keys, stated)
            absent = absent or list(
                layout
            )  # a row of data that has a role's name in it
            present = len(layout) - len(absent)
            # With nothing to go by, the header is the first line, split as finely as it can be.
            candidates.append(
                (
                    (present, 0 if present else -line, len(keys)),
                    line,
                    cells,
                    layout,
                    absent,
                )
            )
    _, line, cells, layout, absent = max(candidates, key=lambda entry: entry[0])
    if len(absent) < len(layout):
        # A role that is lacking counts against a layout as much as one that is there counts for it.
        of_row = (entry[3:] for entry in candidates if entry[2] is cells)
        layout, absent = max(
            of_row, key=lambda entry: len(entry[0]) - 2 * len(entry[1])
        )
    headers = [clean(cell)[:40] or "(none)" for cell in cells]
    advice = " ".join(f"--column {role}=HEADER" for role in absent)
    message = (
        f"{path}, line {line}: found no header with {describe(layout)}. It lacks {listing(absent)}; "
        f"the headers are {listing(headers, 20)}. If a column is there under another name, add {advice} "
        "(`columns` in a study file). In a text file with no header, the columns are V1, V2 and so on."
    )
    for role in absent:
        if header_key(role) in stated:
            message += f" No header is '{stated[header_key(role)]}', which was named for {role}."
    return ClusterabilityError(message)


def split_columns(
    path: Path, top: Row, body: list[Row], separator: str
) -> tuple[dict[str, str], dict[str, Sequence[str]]]:
    """Each column's header as written, and its cells."""
    line, header = top
    first = [cells[0].strip() for _, cells in body]
    # R's write.table gives the row names no header, so every row is one cell longer.
    if all(len(cells) == len(header) + 1 for _, cells in body) and all(
        cell.isdigit() for cell in first
    ):
        header = ["", *header]
    width = max(index + 1 for index, name in enumerate(header) if name.strip())
    for number, cells in body:
        if len(cells) < width or any(map(str.strip, cells[width:])):
            quoting = (
                f", and quote cells that contain {separator!r}" if separator else ""
            )
            raise ClusterabilityError(
                f"{path}, line {number}: found {count(len(cells), 'cell')} under {count(width, 'header')}. "
                f"Give every column a header and a cell{quoting}."
            )
    headers: dict[str, str] = {}
    columns: dict[str, Sequence[str]] = {}
    for index, column in enumerate(
        islice(zip(*(cells for _, cells in body), strict=False), width)
    ):
        name = unguard(" ".join(clean(header[index]).split()))
        key = header_key(name)
        if (
            index == 0
            and _ROW_NAMES.fullmatch(key)
            and (not key or _are_row_numbers(first))
        ):
            continue
        if key in columns:
            raise ClusterabilityError(
                f"{path}, line {line}: the header '{name}' appears twice. Rename one."
            )
        if key:
            headers[key], columns[key] = name, column
        elif any(map(str.strip, column)) and not _are_row_numbers(column):
            raise ClusterabilityError(
                f"{path}, line {line}: column {index + 1} has values but no header."
            )
    return headers, columns


def _are_row_numbers(cells: Sequence[str]) -> bool:
    return all(cell.isdigit() for cell in cells) and len(set(cells)) == len(cells)
