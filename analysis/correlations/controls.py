"""What a partial correlation controls for."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from clusterability.analysis.frame import ModelFrame, Trial
from clusterability.data.errors import require_known

Control = bool | str | Sequence[str]

# VR, SEP, WPR and SIL move with the number of usages even where there are no clusters.
# Below this standard deviation of log n, about 5%, that is lost in their noise.
MAX_SPREAD_OF_N = 0.05


def usages_differ(n: ArrayLike) -> bool:
    """Whether the lemmas' numbers of usages differ enough to move the measures."""
    log_n = np.log(np.asarray(n, dtype=float))
    return len(log_n) > 1 and bool(np.nanstd(log_n, ddof=1) > MAX_SPREAD_OF_N)


def controls_of(frame: ModelFrame, trial: Trial, control: Control) -> pd.DataFrame:
    """A trial's control variables, by lemma.

    True stands for k, unless it is constant, and for n where the usages differ.
    """
    available = frame.data.xs(trial.dataset).reindex(trial.data.index)
    available = available.assign(k=trial.data["poly"], n=trial.data["n"])
    names = []
    if control is True:
        if available["k"].nunique() > 1:
            names.append("k")
        if usages_differ(available["n"]):
            names.append("n")
    elif control:
        for name in [control] if isinstance(control, str) else control:
            name = "k" if name == "poly" else name
            names.append(require_known(name, available.columns, "control variable"))
    return available[list(dict.fromkeys(names))]


def as_numbers(controls: pd.DataFrame) -> pd.DataFrame:
    """The controls, with a column of 0 and 1 for each level of a factor but one."""
    if controls.columns.empty:
        return controls
    return pd.get_dummies(controls, drop_first=True, dtype=float)


def why_not(controls: pd.DataFrame) -> str:
    """The reason why the controls cannot serve, if there is one."""
    for name, values in controls.items():
        if values.nunique() == 1:
            return f"the control {name} is constant"
    return ""
