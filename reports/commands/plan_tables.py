"""The table and the figure of `plan`."""

from math import ceil

import numpy as np
import pandas as pd

from clusterability.analysis.gold.planning import Goal
from clusterability.analysis.gold.variance import Components
from clusterability.reports.render.layout import AnyLayout
from clusterability.reports.render.report import Figure
from clusterability.reports.render.table import INTERVAL, Column, Table, intervals, number

_MOST_CURVES = 6


def table(designs: pd.DataFrame) -> Table:
    """Of the result of `analysis.plan`."""
    goal: Goal = designs.attrs["goal"]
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


def figure(known: Components, designs: pd.DataFrame, layout: AnyLayout = "article") -> Figure:
    from clusterability.reports.render.drawing import canvas, series, style

    goal: Goal = designs.attrs["goal"]
    cheapest = designs[designs["cheapest"]]
    shown = sorted(list(dict.fromkeys([*cheapest["annotators"], *designs["annotators"]]))[:_MOST_CURVES])
    sizes = np.geomspace(min(designs["pairs"].min(), 5), max(1.5 * designs["pairs"].max(), 100))
    with style():
        drawing, (left, right) = canvas(2.8, 1, 2, layout=layout, wide=True, sharex=True)
        for index, raters in enumerate(shown):
            rows = designs[designs["annotators"] == raters]
            pairs = np.union1d(sizes, rows["pairs"])
            reliability = known.reliability(pairs, raters)
            look = series(index) | {"markevery": np.searchsorted(pairs, rows["pairs"]).tolist()}
            left.plot(pairs, reliability, label=str(raters), **look)
            right.plot(pairs, goal.lemmas(reliability), **look)
        for axes, name, level in ((left, "reliability", goal.reliability), (right, "lemmas", goal.lemmas(1))):
            axes.axhline(level, color="grey", linewidth=0.6, zorder=0)
            axes.plot(cheapest["pairs"], cheapest[name], "ko", markersize=10, fillstyle="none")
            axes.set(xscale="log", xlabel="pairs per lemma")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.get_major_locator().set_params(subs=(1, 2, 5) if sizes[-1] < 2_000 else (1,))
            axes.tick_params(axis="x", which="minor", labelbottom=False)
        left.set(ylim=(0, 1), ylabel=f"reliability of {known.gold}")
        right.set(ylim=(0, None), ylabel=f"lemmas to detect ρ = {number(goal.rho, 2)}")
        drawing.legend(title="annotators", ncols=len(shown), loc="outside upper center")
    caption = (
        "What more pairs and annotators would give. The grey lines are the wanted reliability, and the "
        "lemmas that a perfect gold standard takes."
    )
    if len(cheapest):
        caption += " The ring marks the cheapest design."
    return Figure("figure-plan", caption, drawing)
