"""Commands that test measurements against gold standards."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from .options import (
    Column,
    Encodings,
    Family,
    Layout,
    Output,
    Study,
    given,
    reading_options,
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
_Covariates = Annotated[
    Path | None, Option(help="A table of further variables by lemma.")
]


def _study(
    study: str | None,
    measurements: Path | None,
    gold: list[Path] | None,
    covariates: Path | None,
    reading: dict[str, Any],
    **keys: Any,
) -> "reports.Study":
    """The study, with the files and keys that the command names in place of its own."""
    from clusterability import data, reports
    from clusterability.data.study import read_study

    keys = given(**keys)
    variables = read_study(study, **keys).variables()
    if measurements:
        keys["measurements"] = data.read_measurements(measurements, **reading)
    if gold:
        keys["gold"] = data.read_gold(*gold, **variables, **reading)
    if covariates:
        keys["covariates"] = data.read_covariates(covariates, **reading)
    return reports.Study(study, **keys)


def correlate(
    measurements: _Measurements = None,
    gold: _Gold = None,
    output: Output = None,
    study: Study = None,
    plain: Annotated[
        bool, Option("--plain", help="Use all lemmas, instead of bands.")
    ] = False,
    partial: Annotated[
        bool,
        Option(
            "--partial",
            help="Use all lemmas, and control for k and, if it differs, for n.",
        ),
    ] = False,
    control: Annotated[
        list[str] | None,
        Option(
            metavar="VARIABLE",
            help="Use all lemmas, and control for this, such as n or pos; "
            "repeat for more.",
        ),
    ] = None,
    covariates: _Covariates = None,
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
    encoding: Encodings = None,
    column: Column = None,
) -> None:
    """Correlate each measure with each gold standard, by band or over all lemmas."""
    from clusterability import analysis, data
    from clusterability.data.errors import require_known
    from clusterability.data.study import read_study

    if (plain and (partial or control)) or (compare and pool):
        raise data.ClusterabilityError(
            "--plain goes with neither --partial nor --control, and --compare not with "
            "--pool."
        )
    check_output(output)
    reading = reading_options(encoding, column, measurements, covariates, *gold or [])
    directions = read_study(study).directions | dict.fromkeys(low or [], "low")
    held = _study(
        study, measurements, gold, covariates, reading, directions=directions, seed=seed
    )
    for name in low or []:
        require_known(name, held.frame.gold.columns, "gold standard")
    if control and partial:
        control = ["k", *control]
    controls = control or partial
    if compare:
        result = held.compare(*compare, control=controls)
    elif plain or controls:
        result = analysis.partial_correlate(
            held.frame, control=controls, seed=held.settings.seed
        )
    else:
        result = held.correlations
    emit(held.as_table(analysis.pool(result) if pool else result), output, layout)


def regress(
    measurements: _Measurements = None,
    gold: _Gold = None,
    formula: Annotated[
        list[str] | None,
        Option(
            help="Such as `gold ~ log(clust) + poly`, or `NAME = gold ~ ...`. "
            "Default: the study's."
        ),
    ] = None,
    output: Output = None,
    study: Study = None,
    covariates: _Covariates = None,
    family: Family = None,
    weights: Annotated[
        str | None,
        Option(
            metavar="VARIABLE", help="Weigh each lemma. The errors are then robust."
        ),
    ] = None,
    se: Annotated[
        str | None,
        Option(
            metavar="VARIABLE",
            help="The gold standard's known errors, such as Umid_se, "
            "for a meta-regression.",
        ),
    ] = None,
    show: Annotated[
        Literal[
            "glance",
            "tidy",
            "terms",
            "augment",
            "anova",
            "side-by-side",
            "slopes",
            "frame",
        ],
        Option(
            help="By model, by coefficient, a test of each term, by lemma, nested "
            "tests, the models side by side, the slope of clust at three values of "
            "poly, or the data of all variables."
        ),
    ] = "glance",
    hc3: Annotated[
        bool | None,
        Option(
            "--hc3/--no-hc3",
            help="Robust errors for every fit, or classical ones, as in R. "
            "Default: robust for weighted fits.",
        ),
    ] = None,
    layout: Layout = None,
    encoding: Encodings = None,
    column: Column = None,
) -> None:
    """Regress each gold standard on clusterability and polysemy."""
    from clusterability.data.errors import warn

    check_output(output)
    reading = reading_options(encoding, column, measurements, covariates, *gold or [])
    keys = {
        "formulas": formula or None,
        "family": family,
        "weights": weights,
        "se": se,
        "hc3": hc3,
    }
    held = _study(study, measurements, gold, covariates, reading, **keys)
    if show == "side-by-side":
        emit(held.side_by_side(), output, layout)
        return
    result = held.model_frame() if show == "frame" else getattr(held.fits, show)()
    if result.empty:
        needs = {
            "anova": "two fitted models, one nested in the other",
            "slopes": "a model with clust",
        }
        need = needs.get(show, "a model that can be fitted")
        warn(f"The table is empty: --show {show} needs {need}.")
    emit(held.as_table(result), output, layout)


COMMANDS: list[Callable[..., None]] = [correlate, regress]
