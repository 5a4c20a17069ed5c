"""The `clusterability` command: its list of commands, its notices and its exit status."""

import atexit
import gc
import logging
import sys
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import typer

from . import analysing, annotating, discriminating, measuring, sentences, studies

_GROUPS = {
    "Studies": studies,
    "Clusterability": measuring,
    "Analysis": analysing,
    "Judgments": annotating,
    "Senses": discriminating,
    "New words and raw sentences": sentences,
}


class _Notices(logging.Handler):
    """Prints each notice once."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        self.show(record.getMessage())

    def show(self, text: str) -> None:
        if text not in self._seen:
            self._seen.add(text)
            print(text, file=sys.stderr)


def _reporting(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: Any) -> None:
        from clusterability.data import ClusterabilityError, ClusterabilityWarning

        notices, logger = _Notices(), logging.getLogger("clusterability")
        logger.setLevel(logging.INFO)
        logger.addHandler(notices)
        try:
            with warnings.catch_warnings(action="always", category=ClusterabilityWarning):
                warnings.showwarning = lambda message, *_, **__: notices.show(f"Warning: {message}")
                command(**arguments)
        except ClusterabilityError as error:
            print(f"Error: {error}", file=sys.stderr)
            raise typer.Exit(2) from None
        finally:
            logger.removeHandler(notices)

    return run


def application() -> typer.Typer:
    app = typer.Typer(
        help="How cleanly do a word's usages split into senses?",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
    )
    for group, module in _GROUPS.items():
        for command in module.COMMANDS:
            app.command(rich_help_panel=group)(_reporting(command))
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command and exit: with 0, or with 2 after a mistake in the input."""
    if arguments is None:
        # The process is ours. Searching the libraries' objects for cycles would take a tenth of its time.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    application()(arguments, prog_name="clusterability")
