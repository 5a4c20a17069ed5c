"""Names in a figure: beside its points, and beside the rows of a forest plot."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike, NDArray

from .drawing import RULER, SMALL, Drawing, canvas, short, wrapped
from .layout import Layout

_MOST_LABELS = 60
_DIRECTIONS = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)]
# The rest are in points. `_OFFSETS` lead from a point to its name, the best first.
_OFFSETS = np.vstack([np.multiply(_DIRECTIONS, gap) for gap in (2.3, 8, 13, 19)])
_MARKER = 2.2
_CLEARANCE = 3
_NARROWEST_PANEL = 140
_HEADING = 12
_AXIS = 40  # a plot's height beyond its rows
_AXIS_LEGEND_AND_CAPTION = 130


@dataclass(frozen=True)
class RowPlot:
    """`panels` has each panel's rows, with places as `y`. `note` is for the caption."""

    figure: Drawing
    panels: list[tuple[Axes, pd.DataFrame]]
    note: str


def row_plot(
    rows: pd.DataFrame, xlabel: str, layout: Layout, pitch: float = 10.5
) -> RowPlot:
    """Axes with a row, `pitch` points high, for each `label` under its `heading`.

    Rows that are too many for a column go on in panels, as far as the page has room.
    """
    tallest = layout.height - _AXIS_LEGEND_AND_CAPTION
    for count in range(1, int(layout.page // _NARROWEST_PANEL) + 1):
        headings = rows["heading"].nunique() + count - 1
        even = (len(rows) * pitch + headings * _HEADING) / count + pitch
        placed = _placed(rows, pitch, min(even, tallest))
        if placed["panel"].max() < count:
            break
    placed = placed[placed["panel"] < count]
    bottom = placed["y"].max() + pitch / 2 + 1
    inches = (bottom + _AXIS) / 72
    figure, all_axes = canvas(
        inches, 1, count, layout=layout, wide=count > 1, sharex=True
    )
    xlabel = wrapped(xlabel, 0.5 * figure.get_figwidth() / count)
    panels = []
    for panel, axes in enumerate(all_axes):
        part = placed[placed["panel"] == panel]
        _name_rows(axes, part, pitch, figure.points / count / SMALL)
        axes.axvline(0, color="0.5", linewidth=0.6, zorder=1)
        axes.set(yticks=[], ylim=(bottom, 0), xlabel=xlabel)
        axes.spines["left"].set_visible(False)
        panels.append((axes, part))
    note = f" The page has room for {len(placed)} of the {len(rows)} rows."
    return RowPlot(figure, panels, note if len(placed) < len(rows) else "")


def _name_rows(axes: Axes, rows: pd.DataFrame, pitch: float, ems: float) -> None:
    # Plain texts, since a tick costs several times as much to draw.
    text = partial(
        axes.text,
        size=SMALL,
        va="center_baseline",
        transform=axes.get_yaxis_transform(),
    )
    for label, y in rows[["label", "y"]].to_numpy():
        text(-0.02, y, short(label, 0.42 * ems), ha="right")
    for heading, y in rows.groupby("heading", sort=False)["y"].min().items():
        top = y - pitch / 2 - _HEADING
        axes.axhspan(top + 1, top + _HEADING - 1, color="0.9", linewidth=0, zorder=2.5)
        text(0.5, top + _HEADING / 2, short(str(heading), 0.5 * ems), ha="center")


def _placed(rows: pd.DataFrame, pitch: float, height: float) -> pd.DataFrame:
    """Adds `panel`, and the points from its top as `y`. A heading opens each panel."""
    places = []
    panel = 0
    used = 0.0
    above = None
    for heading in rows["heading"]:
        used += pitch if heading == above else pitch + _HEADING
        if used > height:
            panel += 1
            used = pitch + _HEADING
        places.append((panel, used - pitch / 2))
        above = heading
    panels, ys = zip(*places, strict=True)
    return rows.assign(panel=panels, y=ys)


def label_points(axes: Axes, x: ArrayLike, y: ArrayLike, names: Sequence[str]) -> int:
    """Name each point that has room beside it, the outermost first, and count them.

    Call it last: it settles the figure's margins.
    """
    figure = axes.figure
    assert isinstance(figure, Drawing)
    figure.settle()
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    # All in points. A box is its lower left and upper right corners.
    scale = 72 / figure.dpi
    to_data = axes.transData.inverted().transform
    spots = axes.transData.transform(np.column_stack([x, y])) * scale
    corners = axes.bbox.get_points() * scale
    taken = markers = np.stack([spots - _MARKER, spots + _MARKER], axis=1)
    labels = np.empty((0, 2, 2))
    leaders = []
    distances = np.linalg.norm(spots - spots.mean(axis=0), axis=1)
    for index in np.argsort(-distances, kind="stable")[:_MOST_LABELS]:
        name = short(names[index], 9)
        others = np.delete(markers, index, axis=0)
        half_size = np.array([RULER.width(name) / 2 + 0.1, 0.5]) * SMALL
        centres = spots[index] + _OFFSETS + np.sign(_OFFSETS) * half_size
        low = centres - half_size
        high = centres + half_size
        blocked = ((low < corners[0]) | (high > corners[1])).any(axis=1)
        blocked |= _touch(low, high, taken)
        # A name without a leader keeps clear of other points, lest it seem theirs.
        near = slice(len(_DIRECTIONS))
        blocked[near] |= _touch(low[near] - _CLEARANCE, high[near] + _CLEARANCE, others)
        # A leader passes under no other name or point.
        paths = spots[index] + _OFFSETS[:, None] * np.linspace(0, 1, 8)[:, None]
        steps = paths[:, 2:]
        blocked |= _touch(steps, steps, np.concatenate([labels, others])).any(axis=1)
        if blocked.all():
            continue
        best = blocked.argmin()
        box = [[low[best], high[best]]]
        labels = np.concatenate([labels, box])
        taken = np.concatenate([taken, box, np.stack([paths[best]] * 2, axis=1)])
        across, up = to_data(centres[best] / scale)
        axes.text(across, up, name, size=SMALL, ha="center", va="center")
        leaders.append(to_data(paths[best, [0, -1]] / scale))
    lines = LineCollection(leaders, linewidths=0.4, colors="0.3", zorder=1)
    axes.add_collection(lines, autolim=False)
    return len(labels)


def _touch(low: NDArray[Any], high: NDArray[Any], boxes: NDArray[Any]) -> NDArray[Any]:
    """Whether each box from `low` to `high` overlaps any of `boxes`."""
    overlaps = (high[..., None, :] > boxes[:, 0]) & (low[..., None, :] < boxes[:, 1])
    return np.asarray(overlaps.all(axis=-1).any(axis=-1))
