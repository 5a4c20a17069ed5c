"""The figure of `plan`."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from clusterability.analysis.gold.variance import VARIANCES, generalizability
from clusterability.data.errors import count
from clusterability.reports.render.drawing import (
    Drawing,
    canvas,
    legend_above,
    series,
    style,
)
from clusterability.reports.render.layout import AnyLayout
from clusterability.reports.render.table import number
from clusterability.reports.tabular.plans import goal_of

_MAX_CURVES = 6


def plan_figure(designs: pd.DataFrame, *, layout: AnyLayout = "article") -> Drawing:
    """Draw a plan's reliability, and the lemmas needed, against the pairs per lemma.

    Each number of annotators (six at most) has a curve, and each design a mark. A ring
    marks the cheapest design. A plan from one annotator has no panel of lemmas.

    Parameters
    ----------
    designs : DataFrame
        From `analysis.plan`.
    layout : str or dict
        The page that the figure is for: "article", "acl", or its widths.

    Returns
    -------
    matplotlib.figure.Figure
        As wide as the page.

    Examples
    --------
    >>> from clusterability import analysis
    >>> plan_figure(analysis.plan()).axes[1].get_ylabel()
    'lemmas to detect ρ = 0.40'
    """
    goal = goal_of(designs)
    gold, repeated_by = designs[["gold", "repeated_by"]].iloc[0]
    variances = designs[VARIANCES].iloc[0].to_numpy()
    cheapest = designs[designs["cheapest"]]
    teams = pd.concat([cheapest, designs])["annotators"].unique()[:_MAX_CURVES]
    fewest_pairs = min(designs["pairs"].min(), 5)
    most_pairs = max(1.5 * designs["pairs"].max(), 100)
    grid = np.geomspace(fewest_pairs, most_pairs)
    quantities = designs[["reliability", "lemmas"]].dropna(axis="columns").columns

    with style():
        drawing, panels = canvas(2.4, 1, len(quantities), layout=layout, wide=True)
        for axes, quantity in zip(panels, quantities, strict=True):
            for index, team in enumerate(sorted(teams)):
                marked = designs["pairs"][designs["annotators"] == team]
                pairs = np.union1d(grid, marked)
                reliability = generalizability(variances, pairs, team)
                axes.plot(
                    pairs,
                    goal.lemmas(reliability) if quantity == "lemmas" else reliability,
                    label=count(team, "annotator"),
                    markevery=np.isin(pairs, marked).tolist(),
                    **series(index),
                )
            if len(cheapest):
                ring = cheapest["pairs"], cheapest[quantity]
                axes.plot(
                    *ring, "ko", markersize=10, fillstyle="none", label="cheapest"
                )
            if quantity == "lemmas":
                _level(axes, float(goal.lemmas(1)), "with a perfect gold standard", -9)
                label = f"lemmas to detect ρ = {number(goal.rho, 2)}"
                axes.set(ylim=(0, None), ylabel=label)
            else:
                _level(axes, goal.reliability, "wanted", 2)
                axes.set(
                    ylim=(0, 1), ylabel=f"reliability of {gold}\nwith {repeated_by}"
                )
            axes.set(xscale="log", xlabel="pairs per lemma")
            ticks = (1, 2, 5) if most_pairs < 2_000 else (1,)
            axes.xaxis.set_major_locator(LogLocator(subs=ticks))
            axes.xaxis.set_major_formatter("{x:g}")
            axes.tick_params(axis="x", which="minor", labelbottom=False)
        legend_above(drawing)
    return drawing


def _level(axes: Axes, y: float, label: str, offset: float) -> None:
    """A horizontal line, with a label at its left end and so many points above it."""
    axes.axhline(y, color="grey", linewidth=0.6, zorder=0)
    axes.annotate(
        label,
        (0, y),
        (4, offset),
        xycoords=("axes fraction", "data"),
        textcoords="offset points",
        color="grey",
    )
