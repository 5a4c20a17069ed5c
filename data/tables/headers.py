"""Which row of a table is its header, and which column has which role."""

import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence

from clusterability.data.errors import ClusterabilityError, listing, suggest

from .cells import clean, header_key, is_number
from .roles import HEADERS

HEADER_WITHIN = 50  # rows
FRAME = "The data frame"  # its name in messages

Row = tuple[int, list[str]]  # a line's number and its cells
Layouts = Sequence[Sequence[str]]  # each lists the roles that a table must have
Stated = Mapping[str, str]  # the header that the user names for a role's key

_USUAL = {
    header_key(role): list(map(header_key, names)) for role, names in HEADERS.items()
}
ROLE_KEYS = set(_USUAL).union(*_USUAL.values())


def stated_columns(columns: Mapping[str, object] | None) -> dict[str, str]:
    """The user's headers, by the keys of their roles."""
    stated = {}
    for role, header in (columns or {}).items():
        key = header_key(str(role))
        if key not in _USUAL:
            raise ClusterabilityError(
                f"'{role}={header}': '{role}' is no role. {suggest(str(role), HEADERS)}"
            )
        stated[key] = str(header)
    return stated


def column_advice(name: str, role: str, header: str = "HEADER") -> str:
    """The option that gives a column of this table its role."""
    if name.startswith(FRAME):
        return f'columns={{"{role}": "{header}"}}'
    return "--column " + shlex.quote(f"{name}:{role}={header}")


def header_keys(cells: Iterable[str]) -> set[str]:
    return set(map(header_key, cells)) - {""}


def listed_keys(header: str, keys: Collection[str]) -> list[str]:
    """The keys that `A,B,C` names. A header with a comma of its own is one key."""
    if header_key(header) in keys:
        return [header_key(header)]
    return list(map(header_key, header.split(",")))


def find_column(role: str, keys: Collection[str], stated: Stated) -> str | None:
    """The key of the role's column: the one stated, its namesake, or a usual one."""
    role = header_key(role)
    if role in stated and header_key(stated[role]) in keys:
        return header_key(stated[role])
    if role in keys:
        return role
    for key in _USUAL.get(role, ()):
        if key in keys and key not in header_keys(stated.values()):
            return key
    return None


def lacking(layout: Sequence[str], keys: Collection[str], stated: Stated) -> list[str]:
    """The layout's roles that are left without a column of their own."""

    def claim(role: str) -> tuple[bool, bool]:
        return header_key(role) in stated, header_key(role) in keys

    unclaimed = set(keys)
    absent = list(layout)
    for role in sorted(layout, key=claim, reverse=True):
        key = find_column(role, unclaimed, stated)
        if key:
            unclaimed.remove(key)
            absent.remove(role)
    return absent


def header_row(
    rows: Sequence[Row], layouts: Layouts, stated: Stated, usual: bool = True
) -> int | None:
    """The first row with a layout's own or stated names, or else its usual ones."""
    first_usual = None
    widest = 0
    for index, (_, cells) in enumerate(rows[:HEADER_WITHIN]):
        keys = header_keys(cells)
        named = keys | {role for role in stated if header_key(stated[role]) in keys}
        # `word` and `lemma` are words too, so a row of data must not pass for a header.
        wider = len(keys) > widest
        no_numbers = not any(map(is_number, keys))
        widest = max(widest, len(keys))
        may_be_usual = first_usual is None and (index == 0 or (wider and no_numbers))
        for layout in layouts:
            is_named = (wider or no_numbers) and named >= header_keys(layout)
            if (is_named or may_be_usual) and not lacking(layout, keys, stated):
                if is_named:
                    return index
                first_usual = index
    return first_usual if usual else None


def numbered_header(rows: Sequence[Row], stated: Stated) -> list[str]:
    """V1, V2 and so on, if the user names columns so and the first row is data."""
    keys = header_keys(rows[0][1])
    width = max(len(cells) for _, cells in rows)
    header = [f"V{number + 1}" for number in range(width)]
    numbers = header_keys(header) - keys
    roles = [role for role in stated if header_keys(stated[role].split(",")) <= numbers]
    is_data = lacking(roles, keys, {}) == roles or any(map(is_number, keys))
    return header if roles and is_data else []


def describe(layout: Sequence[str]) -> str:
    return f"the column{'' if len(layout) == 1 else 's'} {', '.join(layout)}"


def no_header(
    name: object, rows: Sequence[Row], layouts: Layouts, stated: Stated
) -> ClusterabilityError:
    """Names the row that is most like a header, and the layout nearest to it."""

    def absent(layout: Sequence[str], cells: list[str]) -> Sequence[str]:
        # A row that lacks nothing is a row of data with a role's name in it.
        return lacking(layout, header_keys(cells), stated) or layout

    def likeness(row: Row) -> tuple[int, int, int]:
        line, cells = row
        present = max(len(layout) - len(absent(layout, cells)) for layout in layouts)
        # With nothing to go by, it is the first line, split as finely as it can be.
        return present, 0 if present else -line, len(cells)

    line, cells = max(rows[: 4 * HEADER_WITHIN], key=likeness)
    layout = layouts[0]
    if likeness((line, cells))[0]:
        layout = max(layouts, key=lambda one: len(one) - 2 * len(absent(one, cells)))
    roles = absent(layout, cells)
    headers = listing((clean(cell)[:40] or "(none)" for cell in cells), 20)
    where = f"{name}, line {line}" if line else name
    advice = " ".join(column_advice(str(name), role) for role in roles)
    if "distance" in roles:
        advice += ", with `similarity` for `distance` if high values mean alike"
    return ClusterabilityError(
        f"{where}: found no header with {describe(layout)}. It lacks "
        f"{listing(roles)}; the headers are {headers}. If a column is there under "
        f"another name, add {advice} (`columns` in a study file). In a file with no "
        "header, the columns are V1, V2 and so on."
    )
