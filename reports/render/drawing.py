"""What all figures share: their final size, type of 8 points or more, a safe palette, and fonts."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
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
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from clusterability.data.errors import warn

from .layout import POINTS_PER, AnyLayout, as_layout
from .ruler import Ruler
from .table import one_line

# From Paul Tol's schemes for colour blindness. The first four also differ in grey, and every series
# has a marker and a dash of its own.
_COLOURS = ["#004488", "#BB5566", "#DDAA33", "#000000", "#6699CC", "#117733"]
_MARKERS = "osD^vPX"
_DASHES = ["-", "--", "-.", ":"]
LARGE, SMALL = 9, 8  # points
RULER = Ruler("times")  # STIX has the widths of Times
_COMMON = "STIXGeneral, common signs"
_COMMON_SIGNS = frozenset([*map(chr, range(32, 127)), *"−–×≤≥…²ρ"])
_PREFERENCE = {"STIXGeneral": 0, "DejaVu Sans": 1}
_STYLE = {
    "font.family": [_COMMON],
    **{
        "font.size": LARGE,
        "axes.titlesize": LARGE,
        "xtick.labelsize": SMALL,
        "ytick.labelsize": SMALL,
    },
    **{
        "legend.fontsize": SMALL,
        "legend.frameon": False,
        "legend.borderpad": 0,
        "legend.borderaxespad": 0.4,
    },
    **{
        "legend.handletextpad": 0.4,
        "legend.columnspacing": 1.2,
        "legend.labelspacing": 0.3,
    },
    **{"axes.spines.top": False, "axes.spines.right": False, "axes.linewidth": 0.6},
    **{"lines.linewidth": 1.2, "lines.markersize": 4.4, "text.hinting": "no_hinting"},
    **{
        "text.parse_math": False,
        "pdf.fonttype": 42,
        "ps.fonttype": 42,
        "svg.hashsalt": "clusterability",
    },
}
_DPI = 200


@cache
def _register_common_signs() -> TemporaryDirectory[str]:
    """A small copy of the font. Embedding a part of it in a PDF is several times faster."""
    folder = TemporaryDirectory()
    path = str(Path(folder.name, "common.ttf"))
    options = subset.Options(hinting=False, layout_features=[])
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB"]
    with subset.load_font(font_manager.findfont("STIXGeneral"), options) as font:
        subsetter = subset.Subsetter(options)
        subsetter.populate(text="".join(_COMMON_SIGNS))
        subsetter.subset(font)
        font.save(path)
    font_manager.fontManager.ttflist.append(
        font_manager.FontEntry(path, name=_COMMON, size="scalable")
    )
    return folder


@cache
def _family_with(signs: frozenset[str]) -> str | None:
    """A font that has all these signs: one that comes with matplotlib, or else the first installed."""
    fonts = (
        font
        for font in font_manager.fontManager.ttflist
        if (font.style, font.weight) == ("normal", 400)
    )
    for font in sorted(
        fonts, key=lambda font: (_PREFERENCE.get(font.name, 2), font.name, font.fname)
    ):
        with suppress(OSError, RuntimeError):
            has_sign = font_manager.get_font(font.fname).get_char_index
            if not font.name.startswith("Last") and all(
                has_sign(ord(sign)) for sign in signs
            ):
                return font.name
    return None


def _lend_fonts(texts: Sequence[Text]) -> None:
    """Only texts with uncommon signs get a second font, since each one slows the drawing."""
    for text in texts:
        rare = frozenset(filter(str.isprintable, text.get_text())) - _COMMON_SIGNS
        if rare and text.get_fontfamily() == [_COMMON]:
            families = {_family_with(rare)} - {None} or {
                _family_with(frozenset(sign)) for sign in rare
            }
            text.set_fontfamily([_COMMON, *sorted(filter(None, families))])
            if None in families:
                warn(
                    "Some names in the figures are drawn as boxes. Install a font for their script, such as "
                    f"Noto's, and delete matplotlib's list of fonts in {matplotlib.get_cachedir()}."
                )


@contextmanager
def style() -> Iterator[None]:
    """For drawing and saving, whatever the user's own matplotlib settings."""
    if matplotlib.rcParams["font.family"] == [_COMMON]:
        yield
        return
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        _register_common_signs()
        yield


class Drawing(Figure):
    """A matplotlib figure at its final size. It shows in a notebook, and saves in its own style."""

    @property
    def points(self) -> float:
        """Its width."""
        return self.get_figwidth() * POINTS_PER["in"]

    def settle(self) -> None:
        """Work out the margins, once. `savefig` would draw the whole figure for that, at every call."""
        engine = self.get_layout_engine()
        with style():
            _lend_fonts(self.findobj(Text))
            if engine:
                engine.execute(self)
                self.set_layout_engine(None)

    def savefig(self, fname: Any, **options: Any) -> None:
        """Equal figures give equal bytes, because no date is written."""
        kind = options.get("format") or str(fname).rpartition(".")[2].lower()
        undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
        with style():
            self.settle()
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
    document[0].render(_DPI / 72).to_pil().save(
        file, "png", dpi=(_DPI, _DPI), compress_level=3
    )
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
    figure = Drawing(
        ((page.page if wide else page.column) / POINTS_PER["in"], height),
        layout="constrained",
    )
    FigureCanvasAgg(figure)
    return figure, list(
        figure.subplots(rows, columns, squeeze=False, **options).ravel()
    )


def series(index: int) -> dict[str, Any]:
    colour, marker, dash = (
        looks[index % len(looks)] for looks in (_COLOURS, _MARKERS, _DASHES)
    )
    return {"color": colour, "marker": marker, "linestyle": dash}


def points(index: int) -> dict[str, Any]:
    """Without edges, which Chrome would draw far too thick once the figure is in a paper."""
    return series(index) | {"linestyle": "none", "markeredgewidth": 0}


def short(name: str, ems: float = 20) -> str:
    """The name without its middle, if it is too wide: long names tend to differ at one end."""
    name = one_line(name)
    shorter = (
        f"{name[:end]}…{name[-end:]}"
        for end in range(min(len(name) // 2, int(2 * ems)), 0, -1)
    )
    return (
        name
        if RULER.width(name) <= ems
        else next((t for t in shorter if RULER.width(t) <= ems), "…")
    )


def wrapped(text: str, inches: float, size: float = LARGE) -> str:
    return "\n".join(line.strip() for line in RULER.wrap(text, inches * 72 / size))


def legend_above(figure: Drawing) -> None:
    """Of every labelled series, in as few rows as the width allows. The figure grows by their height."""
    found = (axes.get_legend_handles_labels() for axes in figure.axes)
    handles = {
        label: handle for pair in found for handle, label in zip(*pair, strict=True)
    }
    labels = [wrapped(label, figure.get_figwidth() - 0.5, SMALL) for label in handles]
    lined = any(
        isinstance(each, Line2D) and each.get_linestyle() != "None"
        for each in handles.values()
    )
    key = 2 if lined else 0.9  # ems
    ems = np.array(
        [max(map(RULER.width, label.split("\n"))) + key + 1.6 for label in labels]
    )
    columns = next(
        across
        for across in range(len(labels), 0, -1)
        if across == 1
        or sum(map(max, np.array_split(ems, across))) * SMALL < figure.points
    )
    lines = max(
        map(sum, np.array_split([label.count("\n") + 1 for label in labels], columns))
    )
    figure.set_figheight(figure.get_figheight() + (lines * 1.3 + 0.9) * SMALL / 72)
    figure.legend(
        handles.values(),
        labels,
        loc="outside upper center",
        ncols=columns,
        handlelength=key,
    )
