"""A fit as statsmodels' results, whose `predict` and `anova_lm` know the formula."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.base.data import PandasData

from clusterability.analysis.formulas.formula import design_info
from clusterability.analysis.formulas.values import Array
from clusterability.analysis.formulas.variables import as_column
from clusterability.data.errors import ClusterabilityError, listing

from .fit import silenced
from .model import Model


def statsmodels_results(model: Model) -> Any:
    fit = model.full.fit
    if fit is None:
        raise ClusterabilityError(
            f"This model could not be fitted ({model.full.reason})."
        )
    if model.formula.offsets:
        raise ClusterabilityError(
            "statsmodels would predict without the offset. Use tidy() and predict()."
        )
    lemmas = pd.Index(model.variables.frame["lemma"].iloc[model.full.rows])
    y = pd.Series(fit.design.y, lemmas, name=model.response)
    with silenced():
        results = fit.statsmodels(
            y, pd.DataFrame(fit.design.x, lemmas, fit.design.names)
        )
    results.model.formula = model.formula.text
    results.model.data.__class__ = _FormulaData
    results.model.data.describe = partial(
        design_info, fit.design.names, fit.design.terms, partial(_code, model)
    )
    return results


class _FormulaData(PandasData):  # type: ignore[misc]  # statsmodels ships no types
    """Describes the design on demand. Kept, it would be restored from a pickle by running the formula."""

    @property
    def model_spec(self) -> Any:
        return self.describe()

    design_info = model_spec  # its name before statsmodels 0.15


def _code(model: Model, new: Any) -> Array:
    """The design of a table of the formula's variables. The design's own columns pass as they are."""
    assert model.full.fit is not None
    if not isinstance(new, pd.DataFrame | dict):
        return np.atleast_2d(new)
    table, needed = pd.DataFrame(new), model.formula.needed
    if list(table) == model.full.fit.design.names:
        return table.to_numpy(float)
    absent = [name for name in needed if name not in table]
    if absent:
        raise ClusterabilityError(
            f"'{model.formula.text}' needs the column {listing(absent)}."
        )
    return model.design_for(
        {name: as_column(table[name]) for name in needed}, len(table)
    ).x
