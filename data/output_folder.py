"""Writing a folder of results, so that its files always belong together.

A list in the folder has a line for each file that we wrote: its name, its checksum,
and checksums of the data and settings that it came from. Under a lock, all old files
leave before any new one arrives, so a run that is killed leaves gaps but no mixture.
"""

import shutil
import signal
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from .errors import ClusterabilityError, count, listing, note, warn
from .runs import real_path, will_write
from .writing import backup_path, checksum, file_checksum, is_linked, writing

_SCRATCH = ".part-clusterability"
_LOCK = ".lock-clusterability"
_SECONDS_FOR_LOCK = 30


class Entry(NamedTuple):
    """A line of the list. Earlier releases wrote the first field, or the first two."""

    name: str
    checksum: str = ""
    data: str = ""
    settings: str = ""


@dataclass
class _Plan:
    """What becomes of the files that are in the folder."""

    ours: set[str] = field(default_factory=set)  # and unedited
    backed_up: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    left: list[Entry] = field(default_factory=list)


@dataclass(frozen=True)
class OutputFolder:
    """A folder, and the files that one run puts there.

    `data` and `settings` are checksums of what the files come from. Our other files
    are removed unless they come from the same. A `partial` run spares them if only
    the settings differ, but for the `summaries`, which speak for the whole folder.
    """

    path: Path
    files: Mapping[str, bytes]
    remedy: str  # ends the refusal to replace a file of the user's
    data: str
    settings: str
    summaries: Collection[str] = ()
    partial: bool = False
    force: bool = False  # a file of the user's is kept under a numbered name
    list_name: str = ".written"
    unlisted: Collection[Entry] = ()  # ours, though the list may lack them

    def write(self) -> None:
        with writing(self.path):
            if not (self._real / _LOCK).exists():
                self._plan()  # so that a refusal leaves no lock behind
            with _locked(self._real) as scratch:
                plan = self._plan()
                self._swap(plan, scratch)
        self._report(plan)

    @cached_property
    def _entries(self) -> list[Entry]:
        return [
            Entry(name, checksum(content), self.data, self.settings)
            for name, content in self.files.items()
        ]

    @cached_property
    def _real(self) -> Path:
        return real_path(self.path)

    def _listed(self) -> list[Entry]:
        path = self._real / self.list_name
        text = path.read_text("utf-8-sig", "replace") if path.exists() else ""
        lines = filter(None, map(str.split, text.splitlines()))
        entries = [*self.unlisted, *(Entry(*words[:4]) for words in lines)]
        # If a file comes out differently, something changed that no checksum covers.
        for entry in set(entries).difference(self._entries):
            if entry.name in self.files and self._is_current(entry):
                return [entry._replace(settings="") for entry in entries]
        return entries

    def _plan(self) -> _Plan:
        listed: dict[str, dict[str, Entry]] = {}
        for entry in self._listed():
            listed.setdefault(entry.name, {})[entry.checksum] = entry
        plan = _Plan()
        # A list can name only files of this folder. Their letter case may not count.
        paths = {path.name: path for path in self._real.glob("*")}
        for name in sorted(paths.keys() & listed.keys() - self.files.keys()):
            if paths[name].is_file():
                self._plan_other(plan, name, listed[name])
        leaving = {name.lower() for name in plan.removed}
        will_write(*(self._real / name for name in [*self.files, *plan.removed]))

        foreign: list[str] = []
        edited: list[str] = []
        for name, content in self.files.items():
            path = self._real / name
            if name not in paths and (name.lower() in leaving or not path.exists()):
                continue
            if path.is_dir():
                raise ClusterabilityError(
                    f"{self.path}: a folder stands in place of {name}. Nothing was "
                    "changed. Move it away."
                )
            entries = listed.get(name, {})
            present = file_checksum(path) if path.is_file() else "a broken link"
            if present in entries or present == checksum(content):
                plan.ours.add(name)
            elif self.force or "" in entries:
                plan.backed_up.append(name)
            else:
                (edited if entries else foreign).append(name)
        self._refuse(foreign, edited)
        return plan

    def _plan_other(self, plan: _Plan, name: str, entries: dict[str, Entry]) -> None:
        """For a listed file that this run does not write."""
        present = file_checksum(self._real / name)
        entry = entries.get(present, next(iter(entries.values())))
        if present in entries:
            plan.ours.add(name)
        if self.partial and name not in self.summaries:
            stays = entry.data in ("", self.data)
        else:
            stays = self._is_current(entry)
        if stays or entry.checksum not in ("", present):
            plan.left.append(entry)
        else:
            plan.removed.append(name)
            if not entry.checksum:
                plan.backed_up.append(name)

    def _is_current(self, entry: Entry) -> bool:
        return (entry.data, entry.settings) == (self.data, self.settings)

    def _refuse(self, foreign: list[str], edited: list[str]) -> None:
        kinds = {
            "files that clusterability did not write": foreign,
            "files edited since it wrote them": edited,
        }
        faults = [
            f"{kind}: {listing(names, 30)}" for kind, names in kinds.items() if names
        ]
        if faults:
            raise ClusterabilityError(
                f"{self.path}: the run would replace {'; and '.join(faults)}. Nothing "
                f"was changed. {self.remedy}"
            )

    def _swap(self, plan: _Plan, scratch: Path) -> None:
        """Each step is undone if a later one fails."""
        folder = self._real
        listed = folder / self.list_name
        # A summary leaves first and arrives last.
        arriving = sorted(self.files, key=self.summaries.__contains__)
        leaving = {*plan.ours, *plan.backed_up} - {entry.name for entry in plan.left}
        # These are overwritten in place, so that their other names see the change.
        linked = [
            name for name in plan.ours & set(arriving) if is_linked(folder / name)
        ]
        with ExitStack() as undo:
            for name in arriving:
                (scratch / name).write_bytes(self.files[name])
                if (folder / name).exists():
                    shutil.copymode(folder / name, scratch / name)
            # Until the end the list has both versions, for the run after a kill.
            if listed.exists():
                undo.callback(_put, listed.read_bytes(), listed, scratch)
            else:
                undo.callback(listed.unlink, missing_ok=True)
            _put(self._list_with(self._listed()), listed, scratch)
            order = sorted(leaving, key=self.summaries.__contains__, reverse=True)
            for number, name in enumerate(order):
                path = folder / name
                aside = scratch / f"old-{number}"
                with writing(self.path / name):
                    if name in linked:
                        shutil.copyfile(path, aside)
                        undo.callback(shutil.copyfile, aside, path)
                    elif name in plan.backed_up:
                        _move(path, backup_path(path), undo)
                    else:
                        _move(path, aside, undo)
            for name in arriving:
                if name in linked:
                    shutil.copyfile(scratch / name, folder / name)
                else:
                    _move(scratch / name, folder / name, undo)
            _put(self._list_with(plan.left), listed, scratch)
            undo.pop_all()

    def _list_with(self, others: Iterable[Entry]) -> bytes:
        entries = sorted({*others, *self._entries})
        return "".join(" ".join(entry).rstrip() + "\n" for entry in entries).encode()

    def _report(self, plan: _Plan) -> None:
        if plan.removed:
            note(
                f"{self.path}: removed {count(len(plan.removed), 'file')} of an "
                f"earlier run with other data or settings: {listing(plan.removed)}."
            )
        if plan.backed_up:
            warn(
                f"{self.path}: kept {listing(plan.backed_up)} under numbered names, "
                "such as NAME.~1~, as they may hold your own work."
            )
        earlier = {entry.name for entry in plan.left if not self._is_current(entry)}
        unedited = sorted(earlier & plan.ours)
        edited = sorted(earlier - plan.ours)
        if unedited:
            warn(
                f"{self.path}: {listing(unedited)} may come from other settings. A "
                "full run brings them up to date."
            )
        if edited:
            warn(
                f"{self.path}: {listing(edited, 30)} may have old numbers, and are "
                "left because they may have been edited. Update or delete them."
            )


@contextmanager
def _locked(folder: Path) -> Iterator[Path]:
    """An empty scratch folder. While it exists, SIGTERM acts as Ctrl-C, and we undo."""
    from filelock import FileLock, Timeout

    scratch = folder / _SCRATCH
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        try:
            cleanup.enter_context(FileLock(folder / _LOCK, timeout=_SECONDS_FOR_LOCK))
        except Timeout:
            raise ClusterabilityError(
                f"{folder}: another run is writing there. Try again when it has ended."
            ) from None
        if scratch.exists():
            note(f"{folder}: an earlier run was killed while it wrote there.")
            shutil.rmtree(scratch)
        if threading.current_thread() is threading.main_thread():
            handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
            cleanup.callback(signal.signal, signal.SIGTERM, handler)
        cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
        scratch.mkdir()
        yield scratch


def _move(source: Path, target: Path, undo: ExitStack) -> None:
    # The way back is noted first, since a signal may come just after the move.
    undo.callback(_move_back, source, target)
    source.rename(target)


def _move_back(source: Path, target: Path) -> None:
    if target.exists() or target.is_symlink():
        target.replace(source)


def _put(content: bytes, path: Path, scratch: Path) -> None:
    (scratch / path.name).write_bytes(content)
    (scratch / path.name).replace(path)
