"""Regressions of gold standards on clusterability."""

from collections import defaultdict
from collections.abc import Mapping
from functools import reduce

import numpy as np
import pandas as pd

from clusterability.analysis.formulas.variables import lemma_variables
from clusterability.analysis.frame import Aligned, align_datasets, with_auxiliary
from clusterability.data.errors import ClusterabilityError, count, listing, note, warn
from clusterability.data.study import FORMULAS

from .fits import Fits
from .model import Model
from .specification import Formulas, expand, specify

SMALL_COMMON_SUBSET = 15


def regress(
    measurements: pd.DataFrame,
    gold: pd.DataFrame,
    formulas: Formulas = FORMULAS,
    *,
    covariates: pd.DataFrame | None = None,
    hc3: bool = False,
    family: str = "gaussian",
    weights: str | None = None,
) -> Fits:
    """Fit each formula, for each gold standard, set and metric.

    In a formula, `gold` is each gold standard in turn, `clust` a metric's value and `poly` its k. It can
    also name `n`, `pos`, a gold standard, a column of `covariates`, or a measure such as `SEP_LEXSUB`.

    - `formulas`: a list, or a mapping from names. A formula is text, or a mapping with the key `formula` and
      its own `family`, `weights` or `name`.
    - `family`: "gaussian" (least squares, or REML with random effects), "beta" or "quasibinomial".
    - `weights`: a variable or an expression, such as "1 / se^2", in proportion to each lemma's precision.
    - `hc3`: make the standard errors and all the F tests robust to unequal variances.

    If the tables have a column `dataset`, a formula is fitted within each data set, or, if it uses `dataset`,
    on all of them together.

    Each model is fitted twice: on all the lemmas valid for it (tests, coefficients), and on the common
    subset of lemmas valid for every model of its gold standard (AIC).

    >>> from clusterability import data
    >>> table = data.read_measurements(data.PACKAGE / "stored/measurements.csv")
    >>> fits = regress(table, data.read_gold(data.PACKAGE / "gold/usim.csv"))
    >>> fits.glance().query("best and gold == 'Umid'")[["substitute_set", "metric", "model", "n", "n_aic"]]
       substitute_set metric       model   n  n_aic
    2            CLLS     VR  poly*clust  27     27
    14         LEXSUB     VR  poly*clust  40     27
    """
    datasets, covariates = (
        align_datasets(measurements, gold),
        with_auxiliary(covariates, gold),
    )
    return fit_models(
        datasets,
        formulas,
        covariates=covariates,
        hc3=hc3,
        family=family,
        weights=weights,
    )


def model_frame(
    datasets: Mapping[str, Aligned], covariates: pd.DataFrame | None = None
) -> pd.DataFrame:
    """One row per lemma, with every variable that a formula can name."""
    variables = lemma_variables(datasets, covariates)
    variables.warn_of(variables.clashes)
    return variables.frame


def fit_models(
    datasets: Mapping[str, Aligned],
    formulas: Formulas,
    *,
    covariates: pd.DataFrame | None = None,
    hc3: bool = False,
    family: str = "gaussian",
    weights: str | None = None,
) -> Fits:
    """`regress` for data that are aligned already."""
    variables = lemma_variables(datasets, covariates)
    specifications = specify(formulas, variables, family, weights)
    variables.warn_of(
        {name for each in specifications for name in each.formula.variables}
    )
    models = [
        Model(key, each, variables, hc3)
        for key, each in expand(specifications, variables)
    ]
    if not models:
        raise ClusterabilityError(
            "Every formula names a gold standard that cannot be analysed."
        )
    # A model without an AIC must not cost the others their lemmas.
    fitted = defaultdict(list)
    for model in models:
        if model.has_aic:
            fitted[model.key.dataset, model.key.gold].append(model)
    for (dataset, gold), rivals in fitted.items():
        _share_lemmas(rivals, f"{gold} in {dataset}" if dataset else gold)
    notes = [model.note for model in models if model.note]
    if notes:
        warn(
            f"{count(len(notes), 'model')} with gaps or remarks; see `note`. The first: {notes[0]}."
        )
    return Fits(models, variables, hc3)


def _share_lemmas(models: list[Model], gold: str) -> None:
    """Refit the models of one gold standard on the lemmas that they all have."""
    common = reduce(np.intersect1d, (model.full.rows for model in models))
    for model in models:
        model.common = model.on(common)
    report = f"{gold}: AIC uses the {len(common)} of {models[0].judged.sum()} lemmas valid in every model"
    if len(common) >= SMALL_COMMON_SUBSET:
        note(f"{report}.")
        return
    costly = dict.fromkeys(
        f"{model.name} {model.key.substitute_set} {model.key.metric}".strip()
        + f" ({len(model.full.rows)})"
        for model in sorted(models, key=lambda model: len(model.full.rows))
    )
    warn(
        f"{report}; below {SMALL_COMMON_SUBSET}, comparisons are weak. Fewest lemmas: {listing(costly, 3)}."
    )
