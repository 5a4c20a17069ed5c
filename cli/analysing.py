"""Commands that test measurements against gold standards."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from .options import (
    Column,
    Encoding,
    Family,
    Layout,
    Output,
    Study,
    given,
    parse_columns,
)
from .output import check_output, emit

if TYPE_CHECKING:
    from clusterability import reports

_Measurements = Annotated[
    Path | None, Option(help="A table from `measure`. Default: the study's.")
]
_Gold = Annotated[
    list[Path] | None,
    Option(help="A gold table; repeat for more. Default: the study's."),
]


def _study(
    study: str | None,
    measurements: Path | None,
    gold: list[Path] | None,
    covariates: Path | None,
    reading: dict[str, Any],
    **keys: Any,
) -> "reports.Study":
    """The study, with the files and keys that the command line names in place of its own."""
    from clusterability import data, reports
    from clusterability.data.study import read_study

    keys = given(**keys)
    variables = read_study(study, **keys).variables()
    return reports.Study(
        study,
        measurements=data.read_measurements(measurements, **reading)
        if measurements
        else None,
        gold=data.read_gold(*gold, **variables, **reading) if gold else None,
        covariates=data.read_covariates(covariates, **reading) if covariates else None,
        **keys,
    )


def correlate(
    measurements: _Measurements = None,
    gold: _Gold = None,
    output: Output = None,
    study: Study = None,
    plain: Annotated[
        bool, Option("--plain", help="Use all lemmas, instead of bands.")
    ] = False,
    partial: Annotated[
        bool, Option("--partial", help="Use all lemmas, and control for k.")
    ] = False,
    compare: Annotated[
        tuple[str, str] | None,
        Option(
            metavar="A B",
            help="The lead of one measure over another, such as SEP_LEXSUB VR_LEXSUB.",
        ),
    ] = None,
    pool: Annotated[
        bool,
        Option(
            "--pool",
            help="A random-effects mean over the data sets, and over any bands.",
        ),
    ] = False,
    low: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="A gold standard whose low values mean partitionable."
        ),
    ] = None,
    seed: Annotated[int | None, Option(min=0, help="Default: the study's.")] = None,
    layout: Layout = None,
    encoding: Encoding = "utf-8",
    column: Column = None,
) -> None:
    """Correlate each measure with each gold standard, within bands of k or over all lemmas."""
    from clusterability import analysis, data, reports
    from clusterability.data.errors import require_known
    from clusterability.data.study import read_study

    if (plain and partial) or (compare and pool):
        raise data.ClusterabilityError(
            "Give only one of --plain and --partial, and of --compare and --pool."
        )
    check_output(output)
    directions = read_study(study).directions | dict.fromkeys(low or [], "low")
    reading = {"encoding": encoding, "columns": parse_columns(column)}
    held = _study(
        study, measurements, gold, None, reading, directions=directions, seed=seed
    )
    for name in low or []:
        require_known(name, held.gold.columns.drop("lemma"), "gold standard")
    if compare:
        result = held.compare(*compare, control=partial)
    elif plain:
        result = held.plain_correlations
    else:
        result = held.partial_correlations if partial else held.correlations
    emit(reports.as_table(analysis.pool(result) if pool else result), output, layout)


def regress(
    measurements: _Measurements = None,
    gold: _Gold = None,
    formula: Annotated[
        list[str] | None,
        Option(
            help="Such as `gold ~ log(clust) + poly`, or `NAME = gold ~ ...`. Default: the study's."
        ),
    ] = None,
    output: Output = None,
    study: Study = None,
    covariates: Annotated[
        Path | None, Option(help="A table of further variables by lemma.")
    ] = None,
    family: Family = None,
    weights: Annotated[
        str | None,
        Option(
            metavar="VARIABLE",
            help="Weigh each lemma, such as by its number of ratings.",
        ),
    ] = None,
    show: Annotated[
        Literal[
            "glance", "tidy", "augment", "anova", "side-by-side", "slopes", "frame"
        ],
        Option(
            help="By model, by term, by lemma, nested tests, the models side by side, the slope of clust at "
            "three values of poly, or the data of all variables."
        ),
    ] = "glance",
    hc3: Annotated[
        bool, Option("--hc3", help="Heteroskedasticity-robust errors and tests.")
    ] = False,
    layout: Layout = None,
    encoding: Encoding = "utf-8",
    column: Column = None,
) -> None:
    """Regress each gold standard on clusterability and polysemy."""
    from clusterability.data.errors import warn
    from clusterability.reports import as_table

    check_output(output)
    reading = {"encoding": encoding, "columns": parse_columns(column)}
    keys = {
        "formulas": formula or None,
        "family": family,
        "weights": weights,
        "hc3": hc3 or None,
    }
    held = _study(study, measurements, gold, covariates, reading, **keys)
    if show == "side-by-side":
        emit(held.side_by_side(), output, layout)
    else:
        result = held.model_frame() if show == "frame" else getattr(held.fits, show)()
        if result.empty:
            needs = {
                "anova": "two fitted models, one nested in the other",
                "slopes": "a model with clust",
            }
            warn(
                f"The table is empty: --show {show} needs {needs.get(show, 'a model that can be fitted')}."
            )
        emit(as_table(result), output, layout)


COMMANDS: list[Callable[..., None]] = [correlate, regress]
