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
    """The files that a piece of work has read or tried to, and those that it means to write."""

    inputs: set[Path] = field(default_factory=set)
    outputs: set[Path] = field(default_factory=set)
    memory: dict[str, Any] = field(
        default_factory=dict
    )  # for a command that works more than once


_RUNS: ContextVar[tuple[Run, ...]] = ContextVar("runs", default=())


@contextmanager
def guarded(run: Run | None = None) -> Iterator[Run]:
    """Keep inputs and outputs apart in this block, in whichever order they are named.

    An earlier `run` carries on. A block inside another counts towards both.
    """
    run = run or Run()
    token = _RUNS.set((*_RUNS.get(), run))
    try:
        yield run
    finally:
        _RUNS.reset(token)


def memory() -> dict[str, Any]:
    """What the outermost run keeps until it ends. Outside a run, nothing is kept."""
    return next((run.memory for run in _RUNS.get()), {})


def will_read(*paths: AnyPath) -> None:
    """Note inputs, and refuse one that the run means to write. Every reader does this as it opens a file."""
    for run in _RUNS.get():
        require_apart(run.outputs, paths)
        run.inputs.update(map(_absolute, paths))


def will_write(*paths: AnyPath) -> None:
    """Note files to be written or removed, and refuse one that the run has read."""
    for run in _RUNS.get():
        require_apart(paths, run.inputs)
        run.outputs.update(map(_absolute, paths))


def require_apart(outputs: Iterable[AnyPath], others: Iterable[AnyPath]) -> None:
    written = {_identity(path): path for path in outputs}
    for other in others:
        if _identity(other) in written:
            raise ClusterabilityError(
                f"{written[_identity(other)]}: this run also reads or writes that file. Name another."
            )


def as_path(path: AnyPath) -> Path:
    """The path with `~` spelt out, which a shell does not do after `=`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's fails on a name such as ~old.csv)


def _absolute(path: AnyPath) -> Path:
    return as_path(path).absolute()


def _identity(path: AnyPath) -> object:
    """Equal for every spelling of a file, and for links to it."""
    try:
        status = _absolute(path).stat()
    except OSError:
        return os.path.realpath(_absolute(path))
    return status.st_dev, status.st_ino
