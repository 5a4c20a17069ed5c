"""The table and the figure of `plan`."""

from math import ceil
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from clusterability.analysis.gold.planning import Goal
from clusterability.analysis.gold.variance import SOURCES, Components
from clusterability.data.errors import count
from clusterability.reports.render.layout import AnyLayout
from clusterability.reports.render.table import (
    INTERVAL,
    Column,
    Table,
    intervals,
    number,
)

if TYPE_CHECKING:
    from clusterability.reports.render.drawing import Drawing

_MOST_CURVES = 6


def _goal(designs: pd.DataFrame) -> Goal:
    return Goal(*designs[["wanted", "rho", "power"]].iloc[0])


def table(designs: pd.DataFrame) -> Table:
    """Of the result of `analysis.plan`."""
    goal = _goal(designs)
    columns = [
        *(Column(key, key, 0) for key in ("annotators", "pairs", "ratings")),
        Column("reliability", "reliability", 2, bold="cheapest"),
        *([INTERVAL] if designs["conf_low"].notna().any() else []),
        Column("observed_rho", "ρ seen", 2),
        Column("lemmas", "lemmas", 0),
        Column("total", "all ratings", 0),
    ]
    notes = [
        "Pairs and ratings are per lemma. Reliability is the correlation over lemmas with a repetition of "
        "the design on other pairs.",
        f"A true ρ of {number(goal.rho, 2)} with a measure would be seen as the ρ shown, and so many lemmas "
        f"would detect that with a power of {goal.power:g} at p < 0.05; a perfect gold standard would take "
        f"{ceil(goal.lemmas(1)):,}.",
    ]
    cheapest = f"the fewest ratings for a reliability of {goal.reliability:g}"
    return Table(
        "plan",
        f"Projected reliability of {designs['gold'].iloc[0]}, and the size of a study.",
        designs,
        columns,
        intervals(designs),
        notes,
        stub=2,
        bold=cheapest if designs["cheapest"].any() else "",
    )


def plan_figure(designs: pd.DataFrame, *, layout: AnyLayout = "article") -> "Drawing":
    """A matplotlib figure of the result of `analysis.plan`, as wide as the page of `layout`.

    It shows reliability and the lemmas needed against pairs, with a curve for each number of annotators
    (at most six), a mark for each design and a ring round the cheapest.
    """
    from matplotlib.ticker import LogLocator

    from clusterability.reports.render.drawing import (
        canvas,
        legend_above,
        series,
        style,
    )

    goal, known = (
        _goal(designs),
        Components(designs["gold"].iloc[0], designs[SOURCES].to_numpy()),
    )
    cheapest = designs[designs["cheapest"]]
    shown = sorted(
        list(dict.fromkeys([*cheapest["annotators"], *designs["annotators"]]))[
            :_MOST_CURVES
        ]
    )
    sizes = np.geomspace(
        min(designs["pairs"].min(), 5), max(1.5 * designs["pairs"].max(), 100)
    )
    with style():
        drawing, (left, right) = canvas(
            2.4, 1, 2, layout=layout, wide=True, sharex=True
        )
        for index, raters in enumerate(shown):
            rows = designs[designs["annotators"] == raters]
            pairs = np.union1d(sizes, rows["pairs"])
            reliability = known.reliability(pairs, raters)
            look = series(index) | {
                "markevery": np.searchsorted(pairs, rows["pairs"]).tolist()
            }
            left.plot(pairs, reliability, label=count(raters, "annotator"), **look)
            right.plot(pairs, goal.lemmas(reliability), **look)
        for axes, name, level, label, side in (
            (left, "reliability", goal.reliability, "wanted", "bottom"),
            (
                right,
                "lemmas",
                float(goal.lemmas(1)),
                "with a perfect gold standard",
                "top",
            ),
        ):
            axes.axhline(level, color="grey", linewidth=0.6, zorder=0)
            offset = (0, 1 if side == "bottom" else -2)
            axes.annotate(
                label,
                (sizes[0], level),
                offset,
                textcoords="offset points",
                va=side,
                color="grey",
            )
            axes.plot(
                cheapest["pairs"], cheapest[name], "ko", markersize=10, fillstyle="none"
            )
            axes.set(xscale="log", xlabel="pairs per lemma")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_major_locator(
                LogLocator(subs=(1, 2, 5) if sizes[-1] < 2_000 else (1,))
            )
            axes.tick_params(axis="x", which="minor", labelbottom=False)
        left.set(ylim=(0, 1), ylabel=f"reliability of {known.gold}")
        right.set(ylim=(0, None), ylabel=f"lemmas to detect ρ = {number(goal.rho, 2)}")
        if len(cheapest):
            left.lines[-1].set_label("cheapest")
        legend_above(drawing)
    return drawing
