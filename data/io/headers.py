"""Which row of a table is its header, and which column has which role."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from clusterability.data.errors import ClusterabilityError, listing, suggest

from .cells import clean, header_key, is_number
from .roles import HEADERS

HEADER_WITHIN = 50

Row = tuple[int, list[str]]  # a line's number and its cells
Layouts = Sequence[Sequence[str]]
Columns = Mapping[str, str]  # the header that the user names for a role

_USUAL = {header_key(role): [header_key(name) for name in names] for role, names in HEADERS.items()}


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
    return next((key for key in _USUAL.get(role, ()) if key in keys and key not in taken), None)


def lacking(layout: Sequence[str], keys: Collection[str], stated: Columns) -> list[str]:
    """The layout's roles that are left without a column of their own."""
    free, absent = set(keys), []
    for role in sorted(
        layout, key=lambda role: (header_key(role) not in stated, header_key(role) not in keys)
    ):
        key = find_column(role, free, stated)
        if key is None:
            absent.append(role)
        else:
            free.remove(key)
    return [role for role in layout if role in absent]


def header_row(rows: Sequence[Row], layouts: Layouts, stated: Columns) -> int | None:
    """The first row with a layout's own or stated names; failing that, the first with its usual ones."""
    named = [{header_key(stated.get(header_key(role), role)) for role in layout} for layout in layouts]
    usual, widest = None, 0
    for index, (_, cells) in enumerate(rows[:HEADER_WITHIN]):
        keys = {header_key(cell) for cell in cells} - {""}
        if any(names <= keys for names in named):
            return index
        # `word` and `target` are lemmas too, so a row of data must not pass for the header.
        could_head = index == 0 or (len(keys) > widest and not any(map(is_number, keys)))
        if usual is None and could_head and any(not lacking(layout, keys, stated) for layout in layouts):
            usual = index
        widest = max(widest, len(keys))
    return usual


def describe(layout: Sequence[str]) -> str:
    return f"the column{'' if len(layout) == 1 else 's'} {', '.join(layout)}"


def no_header(path: Path, rows: Iterable[Row], layouts: Layouts, stated: Columns) -> ClusterabilityError:
    """Names the layout that some row comes nearest to; of equals, the one listed first."""
    candidates = []
    for line, cells in rows:
        keys = {header_key(cell) for cell in cells} - {""}
        for layout in layouts:
            absent = lacking(layout, keys, stated)
            candidates.append((len(layout) - len(absent), len(keys), line, cells, layout, absent))
    _, _, line, cells, layout, absent = max(candidates, key=lambda entry: entry[:2])
    headers = [clean(cell)[:40] or "(none)" for cell in cells]
    advice = " ".join(f"--column {role}=HEADER" for role in absent)
    message = (
        f"{path}, line {line}: found no header with {describe(layout)}. It lacks {listing(absent)}; "
        f"the headers are {listing(headers, 20)}. If a column is there under another name, add {advice} "
        "(`columns` in a study file); if the file has no header, give it one."
    )
    for role in absent:
        if header_key(role) in stated:
            message += f" No header is '{stated[header_key(role)]}', which was named for {role}."
    return ClusterabilityError(message)
