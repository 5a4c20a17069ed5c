"""A fit as statsmodels' results, whose `predict` and `anova_lm` know the formula."""

from typing import Any

import pandas as pd
from statsmodels.base.data import PandasData

from clusterability.data.errors import ClusterabilityError

from .fit import silenced
from .model import Model


class _FormulaData(PandasData):  # type: ignore[misc]  # statsmodels ships no types
    """Asks the model for patsy's description of the design.

    If statsmodels kept that itself, it would restore it from a pickle by running the
    formula as Python.
    """

    model: Model

    @property
    def model_spec(self) -> Any:
        return self.model.fit and self.model.fit.design.design_info

    design_info = model_spec  # its name before statsmodels 0.15


def statsmodels_results(model: Model) -> Any:
    if model.fit is None:
        raise ClusterabilityError(f"This model could not be fitted ({model.reason}).")
    if model.formula.offsets:
        raise ClusterabilityError(
            "statsmodels would predict without the offset. Use tidy() and predict()."
        )
    design = model.fit.design
    lemmas = model.lemmas.get_level_values("lemma")
    y = pd.Series(design.y, lemmas, name=model.response)
    x = pd.DataFrame(design.x, lemmas, design.names)
    with silenced():
        results = model.fit.statsmodels(y, x)
    results.model.formula = model.formula.text
    results.model.data.__class__ = _FormulaData
    results.model.data.model = model
    return results
