"""Commands that set up and run whole studies."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import Folder, Layout, given

_Study = Annotated[
    str | None,
    Argument(
        help="A study file, its folder, or `paper` (the default), "
        "`wssim2`, `pooled`, `benchmark`."
    ),
]


def tables(
    study: _Study = None,
    output: Folder = Path("build/tables"),
    only: Annotated[
        list[str] | None,
        Option(
            metavar="PATTERN",
            help="Write only these, such as `table08*`.",
        ),
    ] = None,
    layout: Layout = None,
    formats: Annotated[
        list[str] | None,
        Option(
            "--format",
            help="Of tex, html, docx, typ, md and csv, with commas. "
            "Default: tex,md,csv.",
        ),
    ] = None,
    watch: Annotated[
        bool, Option("--watch", help="Run again whenever the study or its data change.")
    ] = False,
    force: Annotated[
        bool,
        Option(
            "--force",
            help="Keep files that `tables` did not write under numbered names, "
            "and go on.",
        ),
    ] = False,
) -> None:
    """Run a study, and write its tables, figures and reports."""
    from clusterability import reports
    from clusterability.data.study import study_file

    from . import watching

    keys = given(
        layout=layout, formats=",".join(formats).split(",") if formats else None
    )
    run = partial(reports.tables, study, output, only=only or [], force=force, **keys)
    if watch:
        watching.watch(run, study_file(study))
    else:
        run()


def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where the copy goes.")],
) -> None:
    """Copy the paper's study, to edit it."""
    from clusterability.data import init_study
    from clusterability.data.errors import note

    study = init_study(folder)
    note(
        f"Edit {study}, or add tables to {folder / 'gold'}. "
        f"Then run: clusterability tables {folder}"
    )


def fetch(
    corpora: Annotated[list[str] | None, Argument(help="Default: all of them.")] = None,
    study: Annotated[
        str | None, Option(help="Fetch only the files that this study names.")
    ] = None,
    server: Annotated[str | None, Option(help="A mirror to download from.")] = None,
) -> None:
    """Download the corpora into CLUSTERABILITY_CORPORA, or else the user's cache."""
    from clusterability import data
    from clusterability.data.study import read_study

    needed = read_study(study).corpora() if study else []
    data.fetch([*(corpora or []), *needed], **given(server=server))


def store(study: _Study = None) -> None:
    """Save what a study computes from the corpora, so that it runs without them."""
    from clusterability.reports.studies import source

    source.store(study)


COMMANDS: list[Callable[..., None]] = [tables, init, fetch, store]
