"""Commands that set up and run whole studies."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import Folder, Jobs, given

_Study = Annotated[str | None, Argument(help="A study file, its folder, `paper` (the default) or `wssim2`.")]
_Embed = Annotated[
    bool, Option("--embed", help="Run the language models too (needs the corpora and `embeddings`).")
]
_Store = Annotated[
    bool, Option("--store", help="Do as --embed, and replace the figures that the package ships.")
]


def tables(study: _Study = None, output: Folder = Path("build/tables")) -> None:
    """Run a study, and write its tables, figures and report.tex."""
    from clusterability import reports

    reports.tables(study, output)


def init(folder: Annotated[Path, Argument(metavar="DIR", help="Where the copy goes.")]) -> None:
    """Copy the paper's study, to edit it."""
    from clusterability.data import init_study
    from clusterability.data.errors import inform

    inform(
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
    from clusterability.reports import inputs

    inputs.store(study)


def discrimination(
    output: Folder = Path("build/discrimination"),
    embed: _Embed = False,
    store: _Store = False,
    jobs: Jobs = 1,
) -> None:
    """Write the tables of Purandare and Pedersen (2004), beside the published ones."""
    from clusterability.reports.discrimination_report import discrimination_tables

    discrimination_tables(output, embed=embed, store=store, jobs=jobs)


def automatic(
    output: Folder = Path("build/automatic"), embed: _Embed = False, store: _Store = False, jobs: Jobs = 1
) -> None:
    """Write the tables that set the automatic measures beside the manual ones."""
    from clusterability.reports.automatic import automatic_tables

    automatic_tables(output, embed=embed, store=store, jobs=jobs)
