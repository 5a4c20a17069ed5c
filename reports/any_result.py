"""Any result as a table for print."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from clusterability.analysis.models.fits import Fits
from clusterability.data.errors import ClusterabilityError
from clusterability.reports.render.table import Column, Table

from .tabular import correlations as correlation_tables
from .tabular import measurements as measurement_tables
from .tabular import models as model_tables
from .tabular import plans as plan_tables
from .tabular import predictions as prediction_tables
from .tabular import senses as sense_tables

_CORRELATION = "gold substitute_set metric n rho conf_low conf_high p_value p_holm expected opposite"
_MODEL = "gold substitute_set metric model"


def _over_all_lemmas(frame: pd.DataFrame) -> Table:
    return (
        correlation_tables.partial
        if frame["controls"].any()
        else correlation_tables.plain
    )(frame)


# Each kind of result is known by the columns that its table prints.
_KINDS: dict[str, Callable[[pd.DataFrame], Table]] = {
    "samples n rho conf_low conf_high p_value p_holm tau2 i2": correlation_tables.pooled,
    f"{_CORRELATION} band p_permutation p_permutation_holm": correlation_tables.banded,
    f"{_CORRELATION} controls": _over_all_lemmas,
    "gold first second n rho_first rho_second difference conf_low conf_high p_value controls note": (
        correlation_tables.comparison
    ),
    f"{_MODEL} n test statistic p_value p_holm r_squared loo_r_squared n_aic aic delta_aic best response": (
        model_tables.overview
    ),
    f"{_MODEL} term estimate std_error p_value vif errors": model_tables.coefficients,
    f"{_MODEL} level poly estimate std_error p_value conf_low conf_high errors link": model_tables.slopes,
    f"{_MODEL} lemma observed fitted residual leverage cooks_distance": model_tables.residuals,
    "gold substitute_set metric smaller larger n df test statistic p_value": model_tables.nested,
    "lemma substitute_set metric k value selected n exact note": measurement_tables.measurements,
    "lemma gold metric n k value predicted pred_low pred_high rank out_of advice loo_r_squared note": (
        prediction_tables.predictions
    ),
    "gold annotators pairs ratings reliability cheapest lemmas total power": plan_tables.table,
    "lemma method n senses precision recall f f_strict majority": sense_tables.scores,
}


def as_table(
    result: Fits | pd.DataFrame | pd.Series | Table, *, caption: str | None = None
) -> Table:
    """A result of this package, or any other data frame, as a table that shows in a notebook and can `save`.

    Fits, correlations, measurements and the like are laid out as their commands print them. Any other
    frame keeps all its columns, with three decimals.

    >>> print(as_table(pd.DataFrame({"lemma": ["post.n"], "Umid": [0.2216]}), caption="Mine."), end="")
    Mine.
    <BLANKLINE>
    lemma      Umid
    -------  ------
    post.n    0.222
    """
    if isinstance(result, Fits):
        result = result.glance()
    if isinstance(result, pd.Series):
        result = result.to_frame()
    if isinstance(result, pd.DataFrame):
        builders = (
            build
            for columns, build in _KINDS.items()
            if set(columns.split()) <= set(result.columns)
        )
        build = next(builders, None)
        # Frames that were concatenated repeat their index.
        result = build(result.reset_index(drop=True)) if build else _as_it_is(result)
    if not isinstance(result, Table):
        raise ClusterabilityError(
            f"A table is made from fits or a data frame, not {type(result).__name__}."
        )
    return result if caption is None else replace(result, caption=caption)


def _as_it_is(frame: pd.DataFrame) -> Table:
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index()
    names = [
        " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)
        for name in frame.columns
    ]
    frame = frame.set_axis(names, axis="columns")
    if frame.columns.has_duplicates:
        raise ClusterabilityError(
            f"The column '{frame.columns[frame.columns.duplicated()][0]}' is there twice."
        )
    columns, shown = [], frame.copy()
    for name in names:
        values = frame[name]
        if pd.api.types.is_bool_dtype(values) or not pd.api.types.is_numeric_dtype(
            values
        ):
            shown[name] = values.astype(object).map(str, na_action="ignore")
            columns.append(Column(name, name))
        else:
            whole = (values.dropna() % 1 == 0).all()
            columns.append(Column(name, name, 0 if whole else 3, any_size=True))
    return Table("table", "", frame, columns, shown)
