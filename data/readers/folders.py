"""Corpora laid out as one folder per lemma: Word Usage Graphs and WSsim-2."""

from collections.abc import Sequence
from pathlib import Path

from clusterability.data.errors import ClusterabilityError, listing
from clusterability.data.io.sheet import SUFFIXES, Sheet, read_sheet


def part(folder: Path, stem: str) -> Path | None:
    """The folder's table of this name, whatever its extension."""
    found = [path for suffix in SUFFIXES if (path := folder / f"{stem}{suffix}").is_file()]
    if len(found) > 1:
        raise ClusterabilityError(f"{folder}: holds both {found[0].name} and {found[1].name}. Keep one.")
    return found[0] if found else None


def lemma_folders(root: Path, stem: str) -> list[Path]:
    """The folders at or below `root` that hold a table of this name."""
    folders = sorted({path.parent for path in root.rglob(f"{stem}.*") if path.suffix in SUFFIXES})
    if not folders:
        raise ClusterabilityError(f"{root}: found no {stem}.csv or {stem}.tsv in it or in its folders.")
    parents = sorted({folder.parent for folder in folders})
    if len(parents) > 1:
        raise ClusterabilityError(f"{root}: holds several data sets ({listing(parents)}). Name one of them.")
    return folders


def read_part(folder: Path, stem: str, *layouts: Sequence[str], encoding: str = "utf-8") -> Sheet:
    path = part(folder, stem)
    if path is None:
        raise ClusterabilityError(f"{folder}: {stem}.csv or {stem}.tsv is missing.")
    return read_sheet(path, *layouts, encoding=encoding)
