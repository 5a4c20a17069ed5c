"""What a partial correlation controls for."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from clusterability.analysis.frame import ModelFrame, Trial
from clusterability.data.errors import require_known

from .ranks import Array

Control = bool | str | Sequence[str]

# VR, SEP, WPR and SIL move with the number of usages even where there are no clusters.
# Below this standard deviation of log n, about 5%, that is lost in their noise.
MAX_SPREAD_OF_N = 0.05
MIN_LEMMAS_TO_BEND = 15


def usages_differ(n: ArrayLike) -> bool:
    """Whether the lemmas' numbers of usages differ enough to move the measures."""
    log_n = np.log(np.asarray(n, dtype=float))
    return len(log_n) > 1 and bool(np.nanstd(log_n, ddof=1) > MAX_SPREAD_OF_N)


def bends_of(n: Array) -> list[Array]:
    """Two further controls, with which that for n follows a curve instead of a line.

    A partial rho takes out only a straight line in the ranks of n. Where a few lemmas
    have far more usages than the rest, that leaves most of n's effect in. The distances
    of log n from two knots, half a standard deviation around its mean, take it out.
    """
    if len(n) < MIN_LEMMAS_TO_BEND:
        return []
    log_n = np.log(n)
    knots = log_n.mean() + log_n.std() * np.array([-0.5, 0.5])
    return [abs(log_n - knot) for knot in knots]


def controls_of(frame: ModelFrame, trial: Trial, control: Control) -> pd.DataFrame:
    """A trial's control variables, by lemma.

    True stands for k, unless it is constant, and for n where the usages differ.
    """
    available = frame.data.xs(trial.dataset).reindex(trial.data.index)
    available = available.assign(k=trial.data["poly"], n=trial.data["n"])
    names = []
    if isinstance(control, str | Sequence):
        for name in [control] if isinstance(control, str) else control:
            name = "k" if name == "poly" else name
            names.append(require_known(name, available.columns, "control variable"))
    elif control:
        if available["k"].nunique() > 1:
            names.append("k")
        if usages_differ(available["n"]):
            names.append("n")
    return available[list(dict.fromkeys(names))]


def as_numbers(controls: pd.DataFrame, control: Control) -> list[Array]:
    """The controls, with 0 and 1 for each level of a factor but one.

    Variables that the user names are taken as R would. Otherwise n gets its bends.
    """
    if controls.columns.empty:
        return []
    table = pd.get_dummies(controls, drop_first=True, dtype=float)
    columns = list(table.to_numpy(float).T)
    if "n" in controls and not isinstance(control, str | Sequence):
        columns += bends_of(controls["n"].to_numpy())
    return columns


def why_not(controls: pd.DataFrame) -> str:
    """The reason why the controls cannot serve, if there is one."""
    for name, values in controls.items():
        if values.nunique() == 1:
            return f"the control {name} is constant"
    return ""
