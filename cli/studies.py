"""Commands that set up and run whole studies."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import Folder, given

_Study = Annotated[str | None, Argument(help="A study file, its folder, `paper` (the default) or `wssim2`.")]


def tables(study: _Study = None, output: Folder = Path("build/tables")) -> None:
    """Run a study, and write its tables, figures and report.tex."""
    from clusterability import reports

    reports.tables(study, output)


def init(folder: Annotated[Path, Argument(metavar="DIR", help="Where the copy goes.")]) -> None:
    """Copy the paper's study, to edit it."""
    from clusterability.data import init_study
    from clusterability.data.errors import note

    note(
        f"Edit {init_study(folder)}, or add tables to {folder / 'gold'}. Then run: clusterability "
        f"tables {folder}"
    )


def fetch(
    corpora: Annotated[list[str] | None, Argument(help="Default: all of them.")] = None,
    server: Annotated[str | None, Option(help="A mirror to download from.")] = None,
) -> None:
    """Download the corpora into CLUSTERABILITY_CORPORA, or else the user's cache folder."""
    from clusterability import data

    data.fetch(corpora or (), **given(server=server))


def store(study: _Study = None) -> None:
    """Save what a study computes from the corpora, so that it also runs without them."""
    from clusterability.reports.study import inputs

    inputs.store(study)


COMMANDS: list[Callable[..., None]] = [tables, init, fetch, store]
