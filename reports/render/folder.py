"""Replacing the files that earlier runs wrote in a folder: all of them or none, and nobody else's."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from clusterability.data.errors import ClusterabilityError, listing
from clusterability.data.runs import will_write

# Each line has a file's name and its checksum. Version 0.1.0 wrote the name alone.
MANIFEST = ".written"
_SCRATCH = ".part-"


def replace_files(
    folder: Path, files: Mapping[str, bytes], *, force: bool, partial: bool
) -> None:
    """Put `files` in the folder and, unless `partial`, remove the other files that earlier runs wrote."""
    with _writing(folder):
        listed = _read_manifest(folder)
        present = {path.name for path in folder.iterdir()} if folder.exists() else set()
        others = [name for name in listed if name in present and name not in files]
        stale = (
            []
            if partial
            else [name for name in others if _intact(folder / name, listed[name])]
        )
        will_write(*(folder / name for name in [*files, *stale, MANIFEST]))
        _refuse_others(folder, files, listed, stale, force=force)
        entries = {name: listed[name] for name in others} if partial else {}
        entries |= {name: _checksum(content) for name, content in files.items()}
        manifest = "".join(
            f"{name} {entries[name]}".rstrip() + "\n" for name in sorted(entries)
        )
        _swap(folder, {**files, MANIFEST: manifest.encode()}, stale)
    for leftover in folder.glob(f"{_SCRATCH}*"):
        shutil.rmtree(leftover, ignore_errors=True)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ClusterabilityError(
            f"{path}: cannot be written ({error.strerror or error})."
        ) from None


def _read_manifest(folder: Path) -> dict[str, str]:
    if not (folder / MANIFEST).is_file():
        return {}
    lines = (
        line.split()
        for line in (folder / MANIFEST).read_text("utf-8-sig", "replace").splitlines()
    )
    return {words[0]: "".join(words[1:]) for words in lines if words}


def _checksum(content: bytes) -> str:
    """Line ends do not count, because git and editors change them."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def _intact(path: Path, checksum: str) -> bool:
    return path.is_file() and checksum in ("", _checksum(path.read_bytes()))


def _refuse_others(
    folder: Path,
    files: Mapping[str, bytes],
    listed: Mapping[str, str],
    stale: list[str],
    *,
    force: bool,
) -> None:
    # Where letter case makes no difference, a new name may be that of a file which is on its way out.
    leaving = {name.lower(): folder / name for name in stale}
    folders, foreign, edited = [], [], []
    for name, content in files.items():
        path = folder / name
        if not os.path.lexists(path) or (
            name.lower() in leaving and path.samefile(leaving[name.lower()])
        ):
            continue
        if path.is_dir():
            folders.append(name)
        elif force or _intact(path, _checksum(content)):
            continue
        elif name not in listed:
            foreign.append(name)
        elif not _intact(path, listed[name]):
            edited.append(name)
    if folders:
        raise ClusterabilityError(
            f"{folder}: a folder stands in place of {listing(folders)}. Nothing was changed. Move it away."
        )
    found = {
        "files that clusterability did not write": foreign,
        "files edited since it wrote them": edited,
    }
    if foreign or edited:
        names = "; and ".join(
            f"{kind}: {listing(names, 30)}" for kind, names in found.items() if names
        )
        raise ClusterabilityError(
            f"{folder}: the run would replace {names}. Nothing was changed. Move them, choose another "
            "folder, or replace them with --force (force=True in Python)."
        )


def _swap(folder: Path, files: Mapping[str, bytes], stale: list[str]) -> None:
    """Old files are moved aside and not overwritten, so that each step can be undone if a later one fails."""
    with ExitStack() as undo:
        for parent in reversed([folder, *folder.parents]):
            if not parent.exists():
                parent.mkdir()
                undo.callback(_remove_if_empty, parent)
        with (
            TemporaryDirectory(dir=folder, prefix=_SCRATCH) as scratch,
            ExitStack() as moves,
        ):
            for place, content in enumerate(files.values()):
                Path(scratch, f"new-{place}").write_bytes(content)
            for place, name in enumerate([*stale, *files], -len(stale)):
                with _writing(folder / name):
                    if os.path.lexists(folder / name):
                        aside = (folder / name).rename(Path(scratch, f"old-{place}"))
                        moves.callback(aside.replace, folder / name)
                    if place >= 0:
                        Path(scratch, f"new-{place}").rename(folder / name)
                        moves.callback((folder / name).unlink)
            moves.pop_all()
        undo.pop_all()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
