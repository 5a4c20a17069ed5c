"""Data sets in several tables: `uses`, `judgments`, `instances` and `senses`.

A table's kind is in its name (bank/uses.csv, bank_uses.csv) or its folder's
(uses/bank.csv). The rest of a path tells only which tables belong together, never what
lemma they hold.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from clusterability.data.errors import ClusterabilityError, listing, warn
from clusterability.data.files import is_table, unpacked

_JUDGMENTS = ("judgments", "judgements", "judgment", "judgement")
_LOOSE = ("annotations", "labels")  # the DURel tool's and CoMeDi's names for judgments
_KINDS = {kind: kind for kind in ("uses", "instances", "senses", "judgments")}
_KINDS |= dict.fromkeys((*_JUDGMENTS, *_LOOSE), "judgments") | {"usages": "uses"}

Place = tuple[Path, str]  # a folder, and what a table's name says besides its kind


def _parse(path: Path) -> tuple[str, Place]:
    """The word for a table's kind, or "", and the place that its companions share."""
    # Essen_uses.csv and essen_uses.csv are of different lemmas, so case is kept.
    words = re.split(r"[_. -]", unpacked(path).stem)
    first = words[0].lower()
    last = words[-1].lower()
    folder = path.absolute().parent
    if last in _KINDS and first not in _JUDGMENTS:  # DWUG DE has judgments_senses.csv
        return last, (folder, " ".join(words[:-1]))
    if first in _KINDS:
        return first, (folder, " ".join(words[1:]))
    if folder.name.lower() in _KINDS:
        return folder.name.lower(), (folder.parent, " ".join(words))
    return "", (folder, "")


def kind_of(path: Path) -> str:
    """The kind of table that a path names, or "" if it names none."""
    return _KINDS.get(_parse(path)[0], "")


def tables_in(folder: Path, pattern: str = "*") -> list[Path]:
    """The tables that match, without hidden files and a spreadsheet's lock files."""
    tables = []
    for path in filter(is_table, sorted(folder.glob(pattern))):
        is_hidden = any(name[0] in ".~" for name in path.relative_to(folder).parts)
        if path.is_file() and not is_hidden:
            tables.append(path)
    return tables


def has_tables(root: Path, kind: str) -> bool:
    return kind in map(kind_of, tables_in(root, "**/*"))


def _by_place(paths: Iterable[Path], kind: str) -> dict[Place, Path]:
    tables: dict[Place, Path] = {}
    for path in paths:
        if kind_of(path) == kind:
            first = tables.setdefault(_parse(path)[1], path)
            if first != path:
                raise ClusterabilityError(
                    f"{path.parent}: holds both {first.name} and {path.name}. Keep one."
                )
    return tables


def find_tables(root: Path, kind: str, *, notices: bool = True) -> list[Path]:
    """The tables of this kind at or below `root`: those with the plainest names."""
    ranked = defaultdict(list)
    for path in tables_in(root, "**/*"):
        word, (_, rest) = _parse(path)
        if _KINDS.get(word) == kind:
            ranked[word in _LOOSE, bool(rest)].append(path)
    if not ranked:
        raise ClusterabilityError(
            f"{root}: found no {kind}.csv or {kind}.tsv in it or in its folders."
        )
    chosen = ranked.pop(min(ranked))
    skipped = [path.relative_to(root) for path in chain(*ranked.values())]
    if skipped and notices:
        warn(
            f"{root}: read the tables named like {chosen[0].name}, and not "
            f"{listing(skipped, 3)}."
        )
    return list(_by_place(chosen, kind).values())


def judgment_tables(folder: Path, *, notices: bool = True) -> list[Path]:
    """A data set's tables of judgments, or all tables in any other folder."""
    top = tables_in(folder)
    below = tables_in(folder, "**/*")
    kinds = set(map(kind_of, below))
    stems = {unpacked(table).stem.lower() for table in below}
    if top and "uses" not in kinds and stems.isdisjoint(_JUDGMENTS):
        return top
    unnamed = [table for table in top if not kind_of(table)]
    if unnamed and "judgments" not in kinds:
        return unnamed
    tables = find_tables(folder, "judgments", notices=notices)
    if unnamed and tables[0].parent == folder and notices:
        names = listing(table.name for table in unnamed)
        warn(f"{folder}: read its tables of judgments, and not {names}.")
    return tables


def companions(paths: Sequence[Path], kind: str) -> dict[Path, Path]:
    """For each table that has one, its own table of this kind, or else a pooled one."""
    places = {path: _parse(path)[1] for path in paths}
    near: list[Path] = []
    for folder in sorted({folder for folder, _ in places.values()}):
        near += tables_in(folder) + tables_in(folder / kind)
    exact = _by_place(dict.fromkeys(near), kind)
    loose = {(folder, name.lower()): path for (folder, name), path in exact.items()}
    tables = {}
    for path, (folder, name) in places.items():
        table = exact.get((folder, name)) or loose.get((folder, name.lower()))
        table = table or exact.get((folder, ""))
        if table:
            tables[path] = table
    return tables


def require_one_data_set(root: object, lemmas: Iterable[tuple[str, Path]]) -> None:
    """Refuse a folder with a lemma in two data sets, given each lemma's tables.

    Tables in neighbouring folders are one data set, as is a pooled table with those
    below it.
    """
    homes = defaultdict(set)
    for lemma, path in lemmas:
        homes[lemma].add(_parse(path)[1][0])
    for lemma, folders in homes.items():
        pooled = {above for folder in folders for above in folder.parents}
        apart = sorted({folder.parent for folder in folders - pooled})
        if lemma and len(apart) > 1:
            raise ClusterabilityError(
                f"{root}: holds several data sets ({listing(apart)}), each with "
                f"{lemma}. Name one of them."
            )
