"""The package's one error and one warning, and the wording they share."""

import difflib
import logging
import warnings
from collections.abc import Iterable


class ClusterabilityError(Exception):
    """A mistake in the input. The message says where it is, and what would work."""


class ClusterabilityWarning(UserWarning):
    """Something was left out or assumed; the result is still valid."""


def warn(message: str) -> None:
    warnings.warn(message, ClusterabilityWarning, stacklevel=3)


def note(message: str) -> None:
    """Say what was done: on the command line, or to the logger `clusterability`."""
    logging.getLogger("clusterability").info(message)


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence offering the nearest known name, or all of them."""
    names = {option.casefold(): option for option in known}
    near = difflib.get_close_matches(name.casefold(), names, n=1)
    return (
        f"Did you mean '{names[near[0]]}'?"
        if near
        else f"Choose from: {listing(names.values(), 30)}."
    )


def require_known(name: str, known: Iterable[str], what: str) -> str:
    """The known name that `name` spells, in any letter case."""
    options = list(known)
    matches = (
        [name]
        if name in options
        else [o for o in options if o.casefold() == name.casefold()]
    )
    if len(matches) != 1:
        raise ClusterabilityError(f"Unknown {what} '{name}'. {suggest(name, options)}")
    return matches[0]


def listing(items: Iterable[object], most: int = 10) -> str:
    names = [str(item) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
