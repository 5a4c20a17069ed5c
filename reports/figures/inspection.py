"""The picture of `inspect`: each set's usages and, for ratings, its senses compared."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from clusterability.clustering.arrays import by_size
from clusterability.clustering.view import Undefined
from clusterability.data.errors import ClusterabilityError
from clusterability.reports.inspection import Inspection
from clusterability.reports.render.drawing import (
    SMALL,
    Drawing,
    canvas,
    series,
    short,
    style,
)
from clusterability.reports.render.labels import label_points
from clusterability.reports.render.table import number, records

from .usage_maps import (
    COLOURED,
    GREY,
    RELATIONS,
    UsageMap,
    colours,
    largest_senses,
    shapes,
    usage_map,
)

_MOST_NAMED = 30
_LEGEND: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}


def picture(inspection: Inspection) -> Drawing:
    maps = {}
    for name, view in inspection.views.items():
        try:
            maps[name] = usage_map(view)
        except Undefined as reason:
            raise ClusterabilityError(
                f"{name}: {inspection.lemma} has {reason}, too many to draw. Inspect a "
                "sample of its usages."
            ) from None
    senses = {name: rows for name, rows in inspection.senses.items() if len(rows) > 1}
    heights = [3.4] * len(maps)
    for rows in senses.values():
        heights.append(0.7 + 0.34 * largest_senses(rows)["cluster"].max())

    with style():
        figure, panels = canvas(sum(heights), len(heights), height_ratios=heights)
        for axes, name in zip(panels, maps, strict=False):
            _draw_usages(axes, inspection, name, maps[name])
        for axes, name in zip(panels[len(maps) :], senses, strict=True):
            _draw_senses(axes, name, senses[name])
        # Names are placed last, once the legends have taken their room.
        for axes, name in zip(panels, maps, strict=False):
            instances = inspection.views[name].instances
            if len(instances) <= _MOST_NAMED:
                names = [short(instance, 5) for instance in instances]
                across, up = maps[name].places.T
                label_points(axes, across, up, names)
    return figure


def _draw_usages(
    axes: Axes, inspection: Inspection, name: str, drawn: UsageMap
) -> None:
    view = inspection.views[name]
    positive = drawn.links.weight > 0
    ends = np.column_stack([drawn.links.first, drawn.links.second])[positive]
    grey = "0.6" if len(ends) < 100 else "0.8"
    lines = LineCollection(list(drawn.places[ends]), colors=grey, linewidths=0.4)
    axes.add_collection(lines)

    usages = pd.DataFrame(drawn.places, columns=["across", "up"])
    usages["cluster"] = view.partition + 1
    usages["rank"] = by_size(view.partition).clip(max=COLOURED)
    usages["colour"] = colours(view.partition)
    between = inspection.standings[name].between
    usages["fill"] = usages["colour"].mask(between, "white")
    # Shapes tell the groups apart if there are any, and else the clusters.
    groups = inspection.groups(name)
    shape_of = shapes(groups)
    usages["shape"] = list(map(shape_of.get, groups)) if shape_of else usages["rank"]
    for shape in usages["shape"].unique():
        rows = usages[usages["shape"] == shape]
        axes.scatter(
            rows["across"],
            rows["up"],
            min(4.5, 200 * drawn.dot) ** 2,
            rows["fill"].tolist(),
            marker=series(shape)["marker"],
            edgecolors=rows["colour"].tolist(),
            linewidths=0.7,
            zorder=3,
        )

    legend = []
    for _, rows in usages.groupby("rank"):
        first = rows.iloc[0]
        label = f"cluster {first['cluster']}"
        if rows["cluster"].nunique() > 1:
            label = f"{rows['cluster'].nunique()} other clusters"
        shape = 0 if shape_of else first["shape"]
        legend.append(_key(f"{label} ({len(rows)})", shape, color=first["colour"]))
    for group, shape in shape_of.items():
        label = f"grouping {short(group, 8)}" if group else "no grouping"
        legend.append(_key(f"{label} ({groups.count(group)})", shape, color="0.7"))
    if between.any():
        label = f"hollow: in between ({between.sum()})"
        legend.append(_key(label, 0, color=GREY, markerfacecolor="white"))
    axes.legend(handles=legend, **_LEGEND)
    title = f"{short(inspection.lemma, 14)} in {short(name, 14)}: k = {view.senses}"
    axes.set_title(title if view.k == view.senses else f"{title}, {view.k} clusters")
    axes.margins(0.08)
    axes.set_aspect("equal", "datalim")
    axes.set_axis_off()


def _key(label: str, shape: int, **look: Any) -> Line2D:
    marker = series(shape)["marker"]
    return Line2D([], [], linestyle="", marker=marker, label=label, **look)


def _draw_senses(axes: Axes, name: str, senses: pd.DataFrame) -> None:
    """A triangle of cells, one for each two clusters."""
    rows = largest_senses(senses)
    for row in records(rows.dropna(subset="other")):
        corner = row["other"] - 0.5, row["cluster"] - 0.5
        colour = RELATIONS[row["relation"]]
        axes.add_patch(Rectangle(corner, 1, 1, fc=colour, ec="0.7", lw=0.5))
        if row["pairs"]:
            rating = f"{number(row['rating'], 1)}\n({row['pairs']})"
            _write(axes, row["other"], row["cluster"], rating)
    clusters = rows.drop_duplicates("cluster")
    for row in records(clusters):
        _write(axes, row["cluster"], row["cluster"], number(row["stability"], 2))

    limits = 0.5, len(clusters) + 0.5
    axes.set(xlim=limits, ylim=limits[::-1], xlabel="cluster", ylabel="cluster")
    axes.set(xticks=clusters["cluster"], yticks=clusters["cluster"])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    which = f"The {len(clusters)} largest" if len(rows) < len(senses) else "The"
    axes.set_title(
        f"{which} clusters in {short(name, 14)}: mean rating between them (rated "
        "pairs),\nand on the diagonal each one's stability"
    )
    keys = [Patch(fc=fill, ec="0.7", label=key) for key, fill in RELATIONS.items()]
    axes.legend(handles=keys, **_LEGEND)


def _write(axes: Axes, across: float, down: float, text: str) -> None:
    axes.text(across, down, text, ha="center", va="center", fontsize=SMALL)
