"""No run replaces a file that it reads."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .errors import ClusterabilityError

AnyPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Run:
    """The files that a piece of work has tried to read, and those that it writes."""

    inputs: set[Path] = field(default_factory=set)
    outputs: set[Path] = field(default_factory=set)
    memory: dict[str, Any] = field(default_factory=dict)  # kept between --watch's runs


_RUNS: ContextVar[tuple[Run, ...]] = ContextVar("runs", default=())


@contextmanager
def guarded() -> Iterator[Run]:
    """Keep inputs and outputs apart in this block, in whichever order they are named.

    A block inside another counts towards both.
    """
    run = Run()
    token = _RUNS.set((*_RUNS.get(), run))
    try:
        yield run
    finally:
        _RUNS.reset(token)


def in_run() -> bool:
    return bool(_RUNS.get())


def memory() -> dict[str, Any]:
    """What the outermost run keeps until it ends. Outside a run, nothing is kept."""
    runs = _RUNS.get()
    return runs[0].memory if runs else {}


def will_read(*paths: AnyPath) -> None:
    """Note inputs, and refuse one that the run writes. Every reader does this."""
    for run in _RUNS.get():
        require_apart(run.outputs, paths)
        run.inputs.update(as_path(path).absolute() for path in paths)


def will_write(*paths: AnyPath) -> None:
    """Note files to be written or removed, and refuse one that the run has read."""
    for run in _RUNS.get():
        require_apart(paths, run.inputs)
        run.outputs.update(map(real_path, paths))


def require_apart(outputs: Iterable[AnyPath], others: Iterable[AnyPath]) -> None:
    written = {_identity(path): path for path in outputs}
    for other in others:
        path = written.get(_identity(other))
        if path:
            raise ClusterabilityError(
                f"{path}: this run also reads or writes that file. Name another."
            )


def as_path(path: AnyPath) -> Path:
    """The path with `~` spelt out, which a shell does not do after `=`."""
    # pathlib's fails on a name such as ~old.csv.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def real_path(path: AnyPath) -> Path:
    """Where a path leads, through `~`, links and `..`, even past a missing folder."""
    return Path(os.path.realpath(as_path(path)))


def _identity(path: AnyPath) -> object:
    """Equal for every spelling of a file, and for links to it."""
    target = real_path(path)
    try:
        status = target.stat()
    except OSError:
        return target
    return status.st_dev, status.st_ino
