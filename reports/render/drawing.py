"""What all figures share: their final size, type of 8 points or more, a safe palette, and labels."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib.style
import numpy as np
import pypdfium2
from fontTools import subset
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from .layout import POINTS_PER, AnyLayout, as_layout
from .ruler import Ruler
from .table import one_line

# From Paul Tol's schemes for colour blindness. The first four also differ in grey, and every series
# has a marker and a dash of its own.
_COLOURS = ["#004488", "#BB5566", "#DDAA33", "#000000", "#6699CC", "#117733"]
_MARKERS = "osD^vPX"
_DASHES = ["-", "--", ":", "-."]
LARGE, SMALL = 9, 8  # points
_RULER = Ruler("times")  # STIX has the widths of Times
_COMMON = "STIXGeneral, common signs"
_STYLE = {
    # Both fonts come with matplotlib.
    "font.family": [_COMMON, "STIXGeneral", "DejaVu Sans"],
    **{"font.size": LARGE, "axes.titlesize": LARGE, "xtick.labelsize": SMALL, "ytick.labelsize": SMALL},
    **{"legend.fontsize": SMALL, "legend.frameon": False, "legend.borderpad": 0, "legend.handlelength": 1.8},
    **{"legend.handletextpad": 0.4, "legend.columnspacing": 1.2, "legend.labelspacing": 0.3},
    **{"axes.spines.top": False, "axes.spines.right": False, "axes.linewidth": 0.6},
    **{"lines.linewidth": 1.2, "lines.markersize": 4, "text.hinting": "no_hinting"},
    **{"text.parse_math": False, "pdf.fonttype": 42, "ps.fonttype": 42, "svg.hashsalt": "clusterability"},
}
_DPI = 200
_MOST_LABELS = 60


@cache
def _common_signs() -> TemporaryDirectory[str]:
    """Register a small copy of the font. Embedding a part of it in a PDF is several times faster."""
    folder = TemporaryDirectory()
    path = str(Path(folder.name, "common.ttf"))
    options = subset.Options(hinting=False, layout_features=[])
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB"]
    with subset.load_font(font_manager.findfont("STIXGeneral"), options) as font:
        subsetter = subset.Subsetter(options)
        subsetter.populate(text="".join(map(chr, range(32, 127))) + "−–×≤≥…²ρ")
        subsetter.subset(font)
        font.save(path)
    font_manager.fontManager.ttflist.append(font_manager.FontEntry(path, name=_COMMON, size="scalable"))
    return folder


@contextmanager
def style() -> Iterator[None]:
    """For drawing and saving, whatever the user's own matplotlib settings."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        _common_signs()
        yield


class Drawing(Figure):
    """A matplotlib figure at its final size. It shows in a notebook, and saves in its own style."""

    @property
    def points(self) -> float:
        """Its width."""
        return self.get_figwidth() * POINTS_PER["in"]

    def settle(self) -> None:
        """Work out the margins, once. `savefig` would draw the whole figure for that, at every call."""
        if engine := self.get_layout_engine():
            with style():
                engine.execute(self)
                self.set_layout_engine(None)

    def savefig(self, fname: Any, **options: Any) -> None:
        """Equal figures give equal bytes, because no date is written."""
        kind = options.get("format") or str(fname).rpartition(".")[2].lower()
        undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
        self.settle()
        with style():
            super().savefig(fname, **{"dpi": _DPI, "metadata": undated, **options})

    def pdf(self) -> bytes:
        file = BytesIO()
        self.savefig(file, format="pdf")
        return file.getvalue()

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return as_png(self.pdf()), {"width": round(self.get_figwidth() * 125)}


def as_png(pdf: bytes) -> bytes:
    """A picture of a figure's PDF, which is several times faster to make than a second drawing."""
    file, document = BytesIO(), pypdfium2.PdfDocument(pdf)
    document[0].render(_DPI / 72).to_pil().save(file, "png", dpi=(_DPI, _DPI), compress_level=3)
    document.close()
    return file.getvalue()


def canvas(
    height: float,
    rows: int = 1,
    columns: int = 1,
    *,
    layout: AnyLayout = "article",
    wide: bool = False,
    **options: Any,
) -> tuple[Drawing, list[Axes]]:
    """A figure at its final size: `height` inches, and as wide as a column or, if `wide`, as the page."""
    page = as_layout(layout)
    figure = Drawing(((page.page if wide else page.column) / POINTS_PER["in"], height), layout="constrained")
    FigureCanvasAgg(figure)
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).ravel())


def series(index: int) -> dict[str, Any]:
    colour, marker, dash = (looks[index % len(looks)] for looks in (_COLOURS, _MARKERS, _DASHES))
    return {"color": colour, "marker": marker, "linestyle": dash}


def points(index: int) -> dict[str, Any]:
    return series(index) | {"linestyle": "none"}


def short(name: str, most: int = 40) -> str:
    """The name without its middle, if it is long: long names tend to differ at one end."""
    name = one_line(name)
    return name if len(name) <= most else f"{name[: most // 2]}…{name[most // 2 + 1 - most :]}"


def wrapped(text: str, inches: float, size: float = LARGE) -> str:
    return "\n".join(line.strip() for line in _RULER.wrap(text, inches * 72 / size))


def legend_above(figure: Drawing, handles: Sequence[Any], labels: Sequence[str]) -> None:
    """In as few rows as the figure's width allows. The figure grows by their height."""
    labels = [wrapped(label, figure.get_figwidth() - 0.5, SMALL) for label in labels]
    ems = np.array([max(map(_RULER.width, label.split("\n"))) + 3.4 for label in labels])
    columns = next(
        across
        for across in range(len(labels), 0, -1)
        if across == 1 or sum(map(max, np.array_split(ems, across))) * SMALL < figure.points
    )
    lines = max(map(sum, np.array_split([label.count("\n") + 1 for label in labels], columns)))
    figure.set_figheight(figure.get_figheight() + (lines * 1.3 + 0.5) * SMALL / 72)
    figure.legend(handles, labels, loc="outside upper center", ncols=columns, borderaxespad=0.2)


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
    taken = np.stack([spots - 2.2, spots + 2.2], axis=1)
    ways = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
    leaders, named = [], 0
    for index in np.argsort(-np.linalg.norm(spots - spots.mean(axis=0), axis=1), kind="stable")[
        :_MOST_LABELS
    ]:
        name = short(names[index], 20)
        half = np.array([_RULER.width(name) / 2 + 0.1, 0.5]) * SMALL
        gaps = np.vstack([ways * gap for gap in (2.3, 8, 14, 21)])
        centres = spots[index] + gaps + np.sign(gaps) * half
        low, high = centres - half, centres + half
        covers = ((high[:, None] > taken[:, 0]) & (low[:, None] < taken[:, 1])).all(axis=2).any(axis=1)
        # A leader passes under no other name.
        path = spots[index] + gaps[:, None] * np.linspace(0, 1, 6)[:, None]
        texts = taken[len(spots) :]
        crosses = ((path[:, :, None] > texts[:, 0]) & (path[:, :, None] < texts[:, 1])).all(axis=3)
        inside = ((low >= frame[0]) & (high <= frame[1])).all(axis=1)
        free = np.flatnonzero(inside & ~covers & ~crosses[:, 2:].any(axis=(1, 2)))
        if not free.size:
            continue
        best = free[0]
        taken = np.concatenate([taken, [[low[best], high[best]]], np.stack([path[best]] * 2, axis=1)])
        across, up = to_data.transform(centres[best] / scale)
        axes.text(across, up, name, size=SMALL, ha="center", va="center")
        leaders.append(to_data.transform(path[best, [0, -1]] / scale))
        named += 1
    axes.add_collection(LineCollection(leaders, linewidths=0.4, colors="0.3", zorder=1), autolim=False)
    return named
