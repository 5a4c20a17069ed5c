"""Commands that test measurements against gold standards."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from .options import Encoding, Output, Study, given
from .output import check_output, emit

if TYPE_CHECKING:
    from clusterability.reports.study.inputs import Inputs

_Measurements = Annotated[Path | None, Option(help="A table from `measure`. Default: the study's.")]
_Gold = Annotated[list[Path] | None, Option(help="A gold table; repeat for more. Default: the study's.")]


def _data(
    study: str | None, measurements: Path | None, gold: list[Path] | None, encoding: str
) -> tuple["Inputs", Any, Any]:
    from clusterability import data
    from clusterability.data.study import read_study
    from clusterability.reports.study.inputs import Inputs

    found = read_study(study)
    inputs = Inputs(replace(found, directions={}) if gold else found)
    golds = data.read_gold(*gold, encoding=encoding) if gold else inputs.gold
    table = data.read_measurements(measurements, encoding=encoding) if measurements else inputs.measurements
    return inputs, table, golds


def correlate(
    measurements: _Measurements = None,
    gold: _Gold = None,
    output: Output = None,
    study: Study = None,
    partial: Annotated[
        bool, Option("--partial", help="Use all lemmas and control for k, instead of bands.")
    ] = False,
    low: Annotated[
        list[str] | None, Option(metavar="NAME", help="A gold standard whose low values mean partitionable.")
    ] = None,
    seed: Annotated[int | None, Option(min=0, help="Default: the study's.")] = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Correlate each measure with each gold standard, within bands of k."""
    from clusterability import analysis
    from clusterability.reports.study import inference_tables

    check_output(output, [measurements, *(gold or [])])
    inputs, *frames = _data(study, measurements, gold, encoding)
    directions = inputs.study.directions | dict.fromkeys(low or [], "low")
    options = given(directions=directions, seed=inputs.study.seed) | given(seed=seed)
    if partial:
        emit(inference_tables.partial(analysis.partial_correlate(*frames, **options)), output)
    else:
        emit(
            inference_tables.correlations(analysis.correlate(*frames, bands=inputs.study.bands, **options)),
            output,
        )


def regress(
    measurements: _Measurements = None,
    gold: _Gold = None,
    formula: Annotated[
        list[str] | None,
        Option(help="Such as `gold ~ log(clust) + poly`, or `NAME = gold ~ ...`. Default: the study's."),
    ] = None,
    output: Output = None,
    study: Study = None,
    covariates: Annotated[Path | None, Option(help="A table of further variables by lemma.")] = None,
    show: Annotated[
        Literal["glance", "tidy", "augment", "anova"],
        Option(help="By model, by term, by lemma, or nested F tests."),
    ] = "glance",
    hc3: Annotated[bool, Option("--hc3", help="Heteroskedasticity-robust errors for the terms.")] = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Regress each gold standard on clusterability and polysemy."""
    from clusterability import analysis, data
    from clusterability.reports.study import inference_tables as tables

    check_output(output, [measurements, covariates, *(gold or [])])
    inputs, table, golds = _data(study, measurements, gold, encoding)
    further = data.read_covariates(covariates, encoding=encoding) if covariates else inputs.covariates
    hc3 = hc3 or inputs.study.hc3
    fits = analysis.regress(table, golds, formula or inputs.study.formulas, covariates=further, hc3=hc3)
    frame = getattr(fits, show)()
    builders = {"glance": tables.overview, "augment": tables.residuals, "anova": tables.nested}
    emit(tables.coefficients(frame, hc3=hc3) if show == "tidy" else builders[show](frame), output)


COMMANDS: list[Callable[..., None]] = [correlate, regress]
