"""Names in a figure: beside its points, and beside the rows of a forest plot."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike, NDArray

from .drawing import RULER, SMALL, Drawing, canvas, short, wrapped
from .layout import Layout

_MOST_LABELS = 60
_WAYS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
# In points.
_GAPS = np.vstack(
    [_WAYS * gap for gap in (2.3, 8, 13, 19)]
)  # from a point to its name, the best first
_MARKER, _CLEAR = 2.2, 3
_NARROWEST_PANEL = 140
_HEADING = 12
_AROUND_ROWS = (
    40,
    130,
)  # a plot's height beyond its rows: without and with its legend and caption


@dataclass(frozen=True)
class RowPlot:
    """`panels` has each panel's rows, with their place on its axis as `y`. `note` is for the caption."""

    figure: Drawing
    panels: list[tuple[Axes, pd.DataFrame]]
    note: str


def row_plot(
    rows: pd.DataFrame, xlabel: str, layout: Layout, pitch: float = 10.5
) -> RowPlot:
    """Axes with a row, `pitch` points high, for each `label`, in blocks under their `heading`.

    Rows that are too many for a column go on in panels beside it, as far as the page has room.
    """
    most = layout.height - _AROUND_ROWS[1]
    for count in range(1, int(layout.page // _NARROWEST_PANEL) + 1):
        even = (
            len(rows) * pitch + (rows["heading"].nunique() + count - 1) * _HEADING
        ) / count + pitch
        placed = _placed(rows, pitch, min(even, most))
        if placed["panel"].max() < count:
            break
    placed = placed[placed["panel"] < count]
    bottom = placed["y"].max() + pitch / 2 + 1
    height = (bottom + _AROUND_ROWS[0]) / 72
    figure, all_axes = canvas(
        height, 1, count, layout=layout, wide=count > 1, sharex=True
    )
    ems = figure.points / count / SMALL
    panels = [
        (axes, placed[placed["panel"] == place]) for place, axes in enumerate(all_axes)
    ]
    for axes, part in panels:
        # Plain texts, since a tick costs several times as much to draw.
        look: dict[str, Any] = {
            "size": SMALL,
            "va": "center_baseline",
            "transform": axes.get_yaxis_transform(),
        }
        for label, y in zip(part["label"], part["y"], strict=True):
            axes.text(-0.02, y, short(label, 0.42 * ems), ha="right", **look)
        for heading, y in part.groupby("heading", sort=False)["y"].min().items():
            top = y - pitch / 2 - _HEADING
            axes.axhspan(
                top + 1, top + _HEADING - 1, color="0.9", linewidth=0, zorder=2.5
            )
            axes.text(
                0.5,
                top + _HEADING / 2,
                short(str(heading), 0.5 * ems),
                ha="center",
                **look,
            )
        axes.axvline(0, color="0.5", linewidth=0.6, zorder=1)
        axes.set(
            yticks=[],
            ylim=(bottom, 0),
            xlabel=wrapped(xlabel, 0.5 * figure.get_figwidth() / count),
        )
        axes.spines["left"].set_visible(False)
    note = (
        f" The page has room for {len(placed)} of the {len(rows)} rows."
        if len(placed) < len(rows)
        else ""
    )
    return RowPlot(figure, panels, note)


def _placed(rows: pd.DataFrame, pitch: float, height: float) -> pd.DataFrame:
    """With each row's `panel`, and the points from its top as `y`. A panel begins with a heading."""
    places, panel, used, above = [], 0, 0.0, None
    for heading in rows["heading"]:
        used += pitch if heading == above else pitch + _HEADING
        if used > height:
            panel, used = panel + 1, pitch + _HEADING
        places.append((panel, used - pitch / 2))
        above = heading
    return rows.assign(panel=[panel for panel, _ in places], y=[y for _, y in places])


def label_points(axes: Axes, x: ArrayLike, y: ArrayLike, names: Sequence[str]) -> int:
    """Name each point that has room beside it, the farthest from the middle first, and count those named.

    Call it last: it settles the figure's margins.
    """
    figure = axes.figure
    assert isinstance(figure, Drawing)
    figure.settle()
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    # All in points. A box is its lower left and upper right corners.
    scale = 72 / figure.dpi
    spots = axes.transData.transform(np.column_stack([x, y])) * scale
    frame, to_data = axes.bbox.get_points() * scale, axes.transData.inverted()
    marks, texts, leaders = (
        np.stack([spots - _MARKER, spots + _MARKER], axis=1),
        np.empty((0, 2, 2)),
        [],
    )
    taken = marks
    outermost = np.argsort(
        -np.linalg.norm(spots - spots.mean(axis=0), axis=1), kind="stable"
    )
    for index in outermost[:_MOST_LABELS]:
        name, others = short(names[index], 9), np.delete(marks, index, axis=0)
        half = np.array([RULER.width(name) / 2 + 0.1, 0.5]) * SMALL
        centres = spots[index] + _GAPS + np.sign(_GAPS) * half
        low, high = centres - half, centres + half
        free = ((low >= frame[0]) & (high <= frame[1])).all(axis=1) & ~_touch(
            low, high, taken
        )
        # A name without a leader keeps clear of other points, or it could be taken for theirs.
        beside = slice(len(_WAYS))
        free[beside] &= ~_touch(low[beside] - _CLEAR, high[beside] + _CLEAR, others)
        # A leader passes under no other name or point.
        paths = spots[index] + _GAPS[:, None] * np.linspace(0, 1, 8)[:, None]
        free &= ~_touch(
            paths[:, 2:], paths[:, 2:], np.concatenate([texts, others])
        ).any(axis=1)
        if not free.any():
            continue
        best = free.argmax()
        texts = np.concatenate([texts, [[low[best], high[best]]]])
        taken = np.concatenate([taken, texts[-1:], np.stack([paths[best]] * 2, axis=1)])
        across, up = to_data.transform(centres[best] / scale)
        axes.text(across, up, name, size=SMALL, ha="center", va="center")
        leaders.append(to_data.transform(paths[best, [0, -1]] / scale))
    axes.add_collection(
        LineCollection(leaders, linewidths=0.4, colors="0.3", zorder=1), autolim=False
    )
    return len(texts)


def _touch(low: NDArray[Any], high: NDArray[Any], boxes: NDArray[Any]) -> NDArray[Any]:
    """Whether each box from `low` to `high` overlaps any of `boxes`."""
    across, up = (
        (high[..., [i]] > boxes[:, 0, i]) & (low[..., [i]] < boxes[:, 1, i])
        for i in (0, 1)
    )
    return np.asarray((across & up).any(axis=-1))
