"""A study's whole report."""

from pathlib import Path

from clusterability.data.errors import listing, quietly
from clusterability.data.io.files import AnyPath
from clusterability.data.study import Settings, read_study
from clusterability.reports.experiments.replication import replication_tables
from clusterability.reports.render.document import Figure, Sections, write_report
from clusterability.reports.render.drawing import style
from clusterability.reports.render.table import Table

from . import figures
from .inference_tables import further_tables
from .inputs import Inputs
from .paper_tables import appendix_tables, main_tables
from .results import Results


def tables(study: AnyPath | Settings | None = None, folder: AnyPath = "build/tables") -> Path:
    """Run a study and write its tables (LaTeX, Markdown, CSV), figures (PDF, PNG) and `report.tex`.

    `study` is a study file, a folder that holds one, or "paper" (the default) or "wssim2".
    """
    results = Results(Inputs(read_study(study)))
    # The models come first: a mistake in a formula should not wait for the rest.
    _ = results.fits
    paper: list[Table | Figure] = [*main_tables(results)]
    appendix = [*appendix_tables(results)]
    with quietly(), style():
        sections: Sections = {
            "Results": paper + list(figures.component_counts(results)),
            "Individual correlations": appendix,
            "Uncertainty and checks": [*further_tables(results)],
            "Figures": [*figures.further_figures(results)],
            "Replication": [*replication_tables(results)] if results.study.replication else [],
        }
    settings = results.study
    # A measurements table does not record its threshold.
    threshold = f" Graph threshold for {listing(settings.sets)}: {settings.threshold}." * bool(settings.sets)
    summary = (
        f"Sets: {listing(dict.fromkeys(name for name, _ in results.aligned.measures))}. Gold standards: "
        f"{listing(results.golds)}.{threshold} Seed: {settings.seed}. Tables and figures are numbered as in "
        "McCarthy, Apidianaki and Erk (2016); numbers with S go beyond that paper."
    )
    return write_report(results.study.title, summary, sections, folder)
