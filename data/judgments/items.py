"""What each row of a table of judgments is about: its lemma, and its usage, pair or sense.

That comes from the table's columns and its data set's `uses`, `instances` and `senses`, and nowhere else.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pandas as pd

from clusterability.data.errors import ClusterabilityError, count, listing, warn
from clusterability.data.lemmas import match_lemmas, unify_lemmas
from clusterability.data.tables.cells import header_key, identifier
from clusterability.data.tables.folders import companions, kind_of
from clusterability.data.tables.headers import Columns
from clusterability.data.tables.sheet import NoRows, Sheet, read_sheet
from clusterability.data.usages.layouts import own_lemmas

_LAYOUTS = {
    "uses": ["instance"],
    "instances": ["instanceID", "dataIDs"],
    "senses": ["sense"],
}

Usage = tuple[str, str]  # its lemma and its id
Names = dict[
    str, dict[str, str]
]  # for an id in the judgments, its usage's id under each lemma that has one
Target = Literal["usage", "pair", "sense"]


@dataclass
class Companions:
    """The other tables of the data sets that `paths` belong to, each read once."""

    paths: Sequence[Path]
    encoding: str = "utf-8"
    columns: Columns | None = None
    _found: dict[str, dict[Path, Path]] = field(default_factory=dict)
    _read: dict[Path, Sheet | None] = field(default_factory=dict)

    def of(self, sheet: Sheet, kind: str) -> Sheet | None:
        if kind not in self._found:
            self._found[kind] = companions(self.paths, kind)
        path = self._found[kind].get(sheet.path)
        if path is None:
            return None
        if path not in self._read:
            self._read[path] = None
            with suppress(
                NoRows
            ):  # the DURel tool exports the tables that a project does not use, too
                self._read[path] = read_sheet(
                    path, _LAYOUTS[kind], encoding=self.encoding, columns=self.columns
                )
        return self._read[path]


@dataclass(frozen=True)
class Items:
    target: Target
    rows: pd.DataFrame  # lemma, first (a usage), second (a usage, a sense or ""), and whether they are known
    usages: list[Usage]  # all that the uses file lists for these lemmas
    uses: Path | None = None
    instances: Sheet | None = None


def locate(sheet: Sheet, others: Companions, *, with_sense: bool = False) -> Items:
    """The item of every row. `with_sense` says that the `sense` column is part of it."""
    paired = sheet.fits(["instance1", "instance2"])
    by_instance = (
        header_key(sheet.header("instance")) == "instanceid"
        and not paired
        and not with_sense
    )
    instances = others.of(sheet, "instances") if by_instance else None
    # A table that is complete in itself has nothing to do with a uses file that happens to lie beside it.
    belongs = instances or kind_of(sheet.path) == "judgments" or "lemma" not in sheet
    uses = (
        others.of(sheet, "uses")
        if belongs and (paired or "instance" in sheet)
        else None
    )
    if "lemma" not in sheet and (uses is None or "lemma" not in uses):
        raise sheet.error(
            0,
            "nothing says which lemma this is. Add a `lemma` column, here or in a `uses` table beside this "
            "one, or name it with --column lemma=HEADER.",
        )
    if instances and uses is None:
        raise sheet.error(
            0, f"the `uses` table, which {instances.path.name} refers to, is missing."
        )

    target: Target = "usage"
    second = blank = [""] * len(sheet.lines)
    if instances and uses:
        first, second = _data_ids(sheet, instances, set(uses.ids("instance")))
        target = "pair" if any(second) else "usage"
    elif paired:
        target, first, second = "pair", sheet.ids("instance1"), sheet.ids("instance2")
    elif with_sense:
        target, first, second = "sense", sheet.ids("instance"), sheet.ids("sense")
    elif "instance" in sheet:
        first = sheet.ids("instance")
    else:
        first = [f"{sheet.path.name}:{line}" for line in sheet.lines]
    lemmas = sheet.text("lemma") if "lemma" in sheet else blank
    if uses is None:
        rows = pd.DataFrame(
            {
                "lemma": own_lemmas(sheet),
                "first": first,
                "second": second,
                "known": True,
            }
        )
        return Items(target, rows, [])

    names = _names(uses, {*first, *second})
    if target == "pair" and (
        instances or names.keys().isdisjoint(first) or names.keys().isdisjoint(second)
    ):
        senses = others.of(sheet, "senses")
        listed = set(senses.ids("sense")) if senses else set()
        if _are_senses(first, listed, names) and not _are_senses(second, listed, names):
            first, second = second, first
        if _are_senses(second, listed, names) or (
            instances and names.keys().isdisjoint(second)
        ):
            target = "sense"
    rows, usages = _look_up(
        sheet, list(zip(lemmas, first, second, strict=True)), names, target
    )
    unknown = rows.index[~rows["known"]]
    if len(unknown):
        problem = sheet.error(
            unknown[0],
            f"{count(len(unknown), 'judgment')} name ids that match no usage in {uses.path.name}.",
        )
        if len(unknown) == len(rows):
            absent = by_instance and instances is None
            raise (
                ClusterabilityError(f"{problem} Its `instances` table is missing.")
                if absent
                else problem
            )
        warn(f"{problem} They are left out.")
    return Items(target, rows, usages, uses.path, instances)


def _data_ids(
    sheet: Sheet, instances: Sheet, usages: Collection[str]
) -> tuple[list[str], list[str]]:
    """The one or two ids that each instance stands for. Some data sets give these in place of its own id."""
    names, listed = instances.ids("instanceID"), instances.text("dataIDs")
    meaning = dict(zip(names, listed, strict=True))
    if len(meaning) < len(set(zip(names, listed, strict=True))):
        instances.require_unique(names, names, "the instance")
    given = sheet.text("instance")
    parts = {}
    for name in dict.fromkeys(given):
        usage, rest = parts[name] = _split(meaning.get(identifier(name), name), usages)
        if usage and rest not in usages and _split(rest, usages)[0]:
            raise sheet.error(
                given.index(name),
                f"'{name}' stands for more than two usages. Pairs are read.",
            )
    return [parts[name][0] for name in given], [parts[name][1] for name in given]


def _split(ids: str, usages: Collection[str]) -> tuple[str, str]:
    """The usage in a list of ids, at either end, and the rest. An id may itself hold commas."""
    words = [word.strip() for word in ids.split(",")]
    for size in range(1, len(words) + 1):
        for usage, rest in (
            (words[:size], words[size:]),
            (words[-size:], words[:-size]),
        ):
            name = identifier(",".join(usage))
            if name in usages:
                return name, identifier(rest[0]) if len(rest) == 1 else ",".join(rest)
    return "", ""


def _names(uses: Sheet, wanted: set[str]) -> Names:
    """The usages that each id can mean. The DURel tool's exports go by ids of its own."""
    ids = uses.ids("instance")
    lemmas = uses.text("lemma") if "lemma" in uses else [""] * len(ids)
    unified, spellings = unify_lemmas(lemmas), [ids]
    if "identifier_system" in uses:
        spellings.append(
            [identifier(name) for name in uses.text("identifier_system", optional=True)]
        )
    used = max(spellings, key=lambda names: len(wanted.intersection(names)))
    names: Names = {}
    for name, lemma, usage in zip(used, lemmas, ids, strict=True):
        names.setdefault(name, {})[unified[lemma]] = usage
    return names


def _are_senses(ids: Sequence[str], senses: set[str], usages: Names) -> bool:
    return senses.issuperset(ids) or (
        not senses.isdisjoint(ids) and usages.keys().isdisjoint(ids)
    )


def _look_up(
    sheet: Sheet, given: list[tuple[str, str, str]], names: Names, target: Target
) -> tuple[pd.DataFrame, list[Usage]]:
    """Each row's lemma and ids as the uses file has them, and all its usages under the rows' lemmas."""
    listed = {lemma for usages in names.values() for lemma in usages}
    stated = {lemma for lemma, _, _ in given} - {""}
    # Ids need be unique only within a lemma, so in a pooled table a row's own lemma narrows the search.
    scope = {
        name: found for name, found in match_lemmas(stated, listed).items() if found
    }
    found, called, overruled = {}, {}, set()
    for row in dict.fromkeys(given):
        lemma, first, second = row
        homes = set(names.get(first, ()))
        if target == "pair":
            homes &= set(names.get(second, ()))
        if lemma and scope:
            homes &= set(scope.get(lemma, ()))
        if len(homes) > 1:
            raise sheet.error(
                given.index(row),
                f"the usage '{first}' could belong to {listing(sorted(homes))}. Add a `lemma` column that "
                "names one of them.",
            )
        if homes and (target == "usage" or second):
            home = homes.pop()
            agrees = not home or len(scope.get(lemma, ())) == 1
            called[home] = lemma if agrees else home
            if lemma and not agrees:
                overruled.add(f"{home} for {lemma}")
            found[row] = (
                called[home],
                names[first][home],
                names[second][home] if target == "pair" else second,
            )
    if overruled:
        warn(
            f"{sheet.path}: took the lemmas of the `uses` table, which has {listing(sorted(overruled), 3)}."
        )
    rows = pd.DataFrame(
        [found.get(row, row) for row in given], columns=["lemma", "first", "second"]
    )
    usages = [
        (called[home], usage)
        for each in names.values()
        for home, usage in each.items()
        if home in called
    ]
    return rows.assign(known=[row in found for row in given]), usages
