"""Regressions of gold standards on clusterability."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import pandas as pd

from clusterability.analysis.alignment import Aligned, align
from clusterability.analysis.formulas.formula import Formulas
from clusterability.analysis.formulas.variables import expand, lemma_variables, read_formulas
from clusterability.data.errors import ClusterabilityError, count, listing, note, warn
from clusterability.data.study import FORMULAS

from .fits import Fits, Model
from .ols import Fit, fit

SMALL_COMMON_SUBSET = 15


def regress(
    measurements: pd.DataFrame,
    gold: pd.DataFrame,
    formulas: Formulas = FORMULAS,
    *,
    covariates: pd.DataFrame | None = None,
    hc3: bool = False,
) -> Fits:
    """Fit each formula by least squares, for each gold standard, set and metric.

    In a formula, `gold` is each gold standard in turn, `clust` a metric's value and `poly` its k. It can
    also name `n`, `pos`, a gold standard, a column of `covariates`, or a measure such as `SEP_LEXSUB`.
    `formulas` is a list, or a mapping from names. `hc3` makes `tidy`'s standard errors robust.

    Each model is fitted twice: on all the lemmas valid for it (F test, coefficients), and on the common
    subset of lemmas valid for every model of its gold standard (AIC).

    >>> from clusterability import data
    >>> table = data.read_measurements(data.PACKAGE / "stored/measurements.csv")
    >>> fits = regress(table, data.read_gold(data.PACKAGE / "gold/usim.csv"))
    >>> fits.glance().query("best and gold == 'Umid'")[["substitute_set", "metric", "model", "n", "n_aic"]]
       substitute_set metric       model   n  n_aic
    2            CLLS     VR  poly*clust  27     27
    14         LEXSUB     VR  poly*clust  40     27
    """
    datasets = {"": align(measurements, gold)}
    left_out = list(gold.columns.drop("lemma"))
    return fit_models(datasets, formulas, covariates=covariates, hc3=hc3, left_out=left_out)


def model_frame(datasets: Mapping[str, Aligned], covariates: pd.DataFrame | None = None) -> pd.DataFrame:
    """One row per lemma, with every variable that a formula can name."""
    (aligned,) = datasets.values()
    return lemma_variables(aligned, covariates).rename_axis("lemma").reset_index()


def fit_models(
    datasets: Mapping[str, Aligned],
    formulas: Formulas,
    *,
    covariates: pd.DataFrame | None = None,
    hc3: bool = False,
    left_out: Sequence[str] = (),
) -> Fits:
    """`regress` for data that are aligned already."""
    (aligned,) = datasets.values()
    variables = lemma_variables(aligned, covariates)
    parsed = read_formulas(formulas, variables, list(dict.fromkeys([*aligned.gold, *left_out])))
    fitted = defaultdict(list)
    for key, formula, data in expand(parsed, aligned, variables):
        rows, lost = formula.usable(data)
        fitted[key[0]].append((key, formula, fit(formula, rows), lost))
    if not fitted:
        raise ClusterabilityError("Every formula names a gold standard that cannot be analysed.")
    models = []
    for name, entries in fitted.items():
        # A model that cannot be fitted must not cost the others their lemmas.
        valid = [set(full.rows.index) for _, _, full, _ in entries if full.result is not None]
        common = sorted(set.intersection(*valid)) if valid else []
        for key, formula, full, lost in entries:
            if full.result is None:
                shared = Fit(full.rows.iloc[:0])
            else:
                shared = full if len(full.rows) == len(common) else fit(formula, full.rows.loc[common])
            models.append(Model(key, formula, full, shared, lost))
        report = (
            f"{name}: AIC uses the {len(common)} of {aligned.gold[name].count()} lemmas valid in every model"
        )
        if valid and len(common) < SMALL_COMMON_SUBSET:
            smallest = sorted((e for e in entries if e[2].result is not None), key=lambda e: len(e[2].rows))
            costly = dict.fromkeys(
                f"{' '.join([f.name, *k[1:]]).strip()} ({len(full.rows)})" for k, f, full, _ in smallest
            )
            warn(
                f"{report}; below {SMALL_COMMON_SUBSET}, comparisons are weak. Fewest lemmas: "
                f"{listing(costly, 3)}."
            )
        elif valid:
            note(f"{report}.")
    if noted := [model for model in models if model.note]:
        warn(
            f"{count(len(noted), 'model')} with gaps or lost lemmas; see `note`. The first: {noted[0].note}."
        )
    return Fits(models, aligned.gold, hc3)
