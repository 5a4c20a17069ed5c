"""Data sets that come as several tables: `uses`, `judgments`, `instances` and `senses`.

A table's kind is in its name (bank/uses.csv, bank_uses.csv) or its folder's (uses/bank.csv). The rest of
a path tells only which tables belong together, never what lemma they hold.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from clusterability.data.errors import ClusterabilityError, listing, warn
from clusterability.data.files import unpacked

from .sheet import is_table

_JUDGMENTS = ("judgments", "judgements", "judgment", "judgement")
_LOOSE = ("annotations", "labels")  # the DURel tool's and CoMeDi's names for judgments
_KINDS = {kind: kind for kind in ("uses", "instances", "senses", "judgments")}
_KINDS |= dict.fromkeys((*_JUDGMENTS, *_LOOSE), "judgments") | {"usages": "uses"}

Place = tuple[Path, str]  # a folder, and what a table's name says besides its kind


def _parse(path: Path) -> tuple[str, Place]:
    """The word that tells a table's kind ("" if none does), and the place it shares with its companions."""
    words, folder = (
        re.split(r"[_. -]", unpacked(path).stem.casefold()),
        path.absolute().parent,
    )
    if (
        words[-1] in _KINDS and words[0] not in _JUDGMENTS
    ):  # DWUG DE has judgments_senses.csv
        return words[-1], (folder, " ".join(words[:-1]))
    if words[0] in _KINDS:
        return words[0], (folder, " ".join(words[1:]))
    if folder.name.casefold() in _KINDS:
        return folder.name.casefold(), (folder.parent, " ".join(words))
    return "", (folder, "")


def kind_of(path: Path) -> str:
    """The kind of table that a path names, or "" if it names none."""
    return _KINDS.get(_parse(path)[0], "")


def tables_in(folder: Path, pattern: str = "*") -> list[Path]:
    """The tables that match, without hidden files and a spreadsheet's lock files."""
    found = (
        path
        for path in sorted(folder.glob(pattern))
        if is_table(path) and path.is_file()
    )
    return [
        path
        for path in found
        if not any(name[0] in ".~" for name in path.relative_to(folder).parts)
    ]


def _by_place(paths: Iterable[Path], kind: str) -> dict[Place, Path]:
    found: dict[Place, Path] = {}
    for path in paths:
        if kind_of(path) != kind:
            continue
        first = found.setdefault(_parse(path)[1], path)
        if first != path:
            raise ClusterabilityError(
                f"{path.parent}: holds both {first.name} and {path.name}. Keep one."
            )
    return found


def find_tables(root: Path, kind: str) -> list[Path]:
    """The tables of this kind at or below `root`. Where they are named in several ways, the plainest."""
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
    if ranked:
        skipped = [
            path.relative_to(root) for paths in ranked.values() for path in paths
        ]
        warn(
            f"{root}: read the tables named like {chosen[0].name}, and not {listing(skipped, 3)}."
        )
    return list(_by_place(chosen, kind).values())


def judgment_tables(path: Path) -> list[Path]:
    """A table itself, a data set's tables of judgments, or all tables in a folder that is no data set."""
    if not path.is_dir():
        return [path]
    own, below = tables_in(path), tables_in(path, "**/*")
    in_parts = any(
        kind_of(table) == "uses" or unpacked(table).stem.lower() in _JUDGMENTS
        for table in below
    )
    if own and not in_parts:
        return own
    unnamed = [table for table in own if not kind_of(table)]
    if unnamed and "judgments" not in map(kind_of, below):
        return unnamed
    found = find_tables(path, "judgments")
    if unnamed and found[0].parent == path:
        warn(
            f"{path}: read its tables of judgments, and not {listing(table.name for table in unnamed)}."
        )
    return found


def companions(paths: Sequence[Path], kind: str) -> dict[Path, Path]:
    """For each table that has one, its data set's table of this kind: its own, or else a pooled one."""
    places = {path: _parse(path)[1] for path in paths}
    near: list[Path] = []
    for folder in sorted({folder for folder, _ in places.values()}):
        near += tables_in(folder) + tables_in(folder / kind)
    index = _by_place(dict.fromkeys(near), kind)
    found = {
        path: index.get(place) or index.get((place[0], ""))
        for path, place in places.items()
    }
    return {path: other for path, other in found.items() if other}


def require_one_data_set(root: Path, lemmas: Iterable[tuple[str, Path]]) -> None:
    """Refuse a folder that has a lemma in two data sets, given each lemma with a table that holds it.

    Tables in neighbouring folders are one data set, and so is a pooled table with those below it.
    """
    homes = defaultdict(set)
    for lemma, path in lemmas:
        homes[lemma].add(_parse(path)[1][0])
    for lemma, folders in homes.items():
        pooled = {above for folder in folders for above in folder.parents}
        apart = sorted({folder.parent for folder in folders - pooled})
        if len(apart) > 1:
            raise ClusterabilityError(
                f"{root}: holds several data sets ({listing(apart)}), each with {lemma}. Name one of them."
            )
