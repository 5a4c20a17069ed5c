"""The lemmas in order of their change."""

import pandas as pd

from clusterability.analysis.frame import LEVEL
from clusterability.data.errors import ClusterabilityError, warn
from clusterability.reports.render.drawing import Drawing, legend_above, style
from clusterability.reports.render.labels import row_plot
from clusterability.reports.render.layout import AnyLayout, as_layout


def change_figure(scores: pd.DataFrame, *, layout: AnyLayout = "article") -> Drawing:
    """Draw each lemma's graded change with its interval, from the most to the least.

    Parameters
    ----------
    scores : DataFrame
        What `analysis.change` returned, or some of its rows.
    layout : str or dict
        "article", "acl", or a paper's own widths, as in `Table.save`.

    Returns
    -------
    matplotlib.figure.Figure
        At its final size. A filled point has a Holm p below 0.05.

    Examples
    --------
    >>> from clusterability.analysis.gold.change import change
    >>> labels = pd.DataFrame({"lemma": "crane", "instance": range(8)})
    >>> labels["cluster"] = 5 * ["bird"] + 3 * ["machine"]
    >>> labels["grouping"] = 4 * [1850] + 4 * [1990]
    >>> change_figure(change(labels)).axes[0].get_xlabel()
    'graded change'
    """
    rows = scores.dropna(subset="graded")
    if rows.empty:
        raise ClusterabilityError("No lemma has a graded change to draw.")
    heading = rows["group1"].astype(str) + " to " + rows["group2"].astype(str)
    rows = rows.assign(heading=heading, label=rows["lemma"])
    rows["order"] = heading.factorize()[0]
    rows = rows.sort_values(["order", "graded"], ascending=[True, False])
    with style():
        plot = row_plot(rows, "graded change", as_layout(layout))
        for axes, part in plot.panels:
            axes.hlines(part["y"], part["conf_low"], part["conf_high"], "0.4", lw=1)
            for is_significant, kind in part.groupby(part["p_holm"] < LEVEL):
                axes.plot(
                    kind["graded"],
                    kind["y"],
                    "ko",
                    mfc="black" if is_significant else "white",
                    mew=0.7,
                    label=f"Holm p {'<' if is_significant else '≥'} {LEVEL}",
                )
            axes.set(xlim=(-0.04, 1.04))
        legend_above(plot.figure)
    if plot.note:
        warn(f"The figure is cut short.{plot.note}")
    return plot.figure
