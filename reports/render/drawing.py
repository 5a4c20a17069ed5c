"""What all figures share: size, a palette that survives grey print and colour blindness, and labels."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure

from .layout import POINTS_PER, AnyLayout, as_layout

# Okabe and Ito's colours. Every series differs in marker and dash too.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00"]
_MARKERS = "osD^vP"
_DASHES = ["-", "--", ":", "-."]
_STYLE = {
    # Both come with matplotlib. STIX suits a paper, and embeds several times faster.
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    **{"font.size": 9, "axes.titlesize": 9, "legend.frameon": False, "lines.markersize": 4},
    **{"axes.spines.top": False, "axes.spines.right": False, "lines.linewidth": 1.2},
    **{"text.parse_math": False, "pdf.fonttype": 42, "svg.hashsalt": "clusterability"},
}
_LABEL_POINTS = 7
_MOST_LABELS = 60


@contextmanager
def style() -> Iterator[None]:
    """For drawing and saving, whatever the user's own matplotlib settings."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


class Drawing(Figure):
    """A matplotlib figure at its final size. It shows in a notebook, and saves in its own style."""

    @property
    def points(self) -> float:
        """Its width."""
        return self.get_figwidth() * POINTS_PER["in"]

    def savefig(self, fname: Any, **options: Any) -> None:
        """Equal figures give equal bytes: no date is written, and the layout is worked out once."""
        kind = options.get("format") or str(fname).rpartition(".")[2].lower()
        undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
        with style():
            super().savefig(fname, **{"dpi": 200, "metadata": undated, **options})
        self.set_layout_engine(None)

    def picture(self, kind: str) -> bytes:
        file = BytesIO()
        self.savefig(file, format=kind)
        return file.getvalue()

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.picture("png"), {"width": round(self.get_figwidth() * 125)}


def canvas(
    height: float,
    rows: int = 1,
    columns: int = 1,
    *,
    layout: AnyLayout = "article",
    wide: bool = False,
    **options: Any,
) -> tuple[Any, Any]:
    """A figure at its final size: `height` inches, and as wide as a column or, if `wide`, as the page."""
    page = as_layout(layout)
    figure = Drawing(((page.page if wide else page.column) / POINTS_PER["in"], height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options).ravel()


def series(index: int) -> dict[str, Any]:
    return {"color": _COLOURS[index % 6], "marker": _MARKERS[index % 6], "linestyle": _DASHES[index % 4]}


def points(index: int) -> dict[str, Any]:
    return series(index) | {"linestyle": "none"}


def short(name: str, most: int = 40) -> str:
    return name if len(name) <= most else f"{name[: most - 1]}…"


def label_points(axes: Any, x: Any, y: Any, names: Sequence[str]) -> None:
    """Put each name where it covers least. Of many points, only those farthest from the middle get one."""
    axes.figure.draw_without_rendering()
    axes.figure.set_layout_engine(None)
    data = np.column_stack([x, y])
    spots = axes.transData.transform(data) * 72 / axes.figure.dpi
    frame = axes.bbox.get_points() * 72 / axes.figure.dpi
    taken = [np.array([spot - 2.5, spot + 2.5]) for spot in spots]
    ways = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
    for index in np.argsort(np.linalg.norm(spots - spots.mean(axis=0), axis=1))[-_MOST_LABELS:]:
        name = short(names[index], 20)
        half = np.array([0.23 * len(name), 0.5]) * _LABEL_POINTS
        offsets = np.vstack([ways * (half + 3), ways * (half + 9), ways * (half + 16)])
        low, high, boxes = spots[index] + offsets - half, spots[index] + offsets + half, np.array(taken)
        overlap = (np.minimum(high[:, None], boxes[:, 1]) - np.maximum(low[:, None], boxes[:, 0])).clip(0)
        outside = ((low < frame[0]) | (high > frame[1])).any(axis=1)
        best = int(
            np.argmin(overlap.prod(axis=2).sum(axis=1) + 1e3 * outside + 0.1 * np.arange(len(offsets)))
        )
        taken.append(np.array([low[best], high[best]]))
        line = {"arrowstyle": "-", "linewidth": 0.3, "shrinkA": 0} if best >= len(ways) else None
        place = {
            "textcoords": "offset points",
            "ha": "center",
            "va": "center",
            "bbox": {"pad": 0, "visible": False},
        }
        axes.annotate(name, data[index], offsets[best], size=_LABEL_POINTS, arrowprops=line, **place)
