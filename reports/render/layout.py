"""The page that tables and figures are made for."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from clusterability.data.errors import ClusterabilityError, require_known

POINTS_PER = {"pt": 1.0, "in": 72.27, "cm": 72.27 / 2.54, "mm": 72.27 / 25.4}
# The sizes of LaTeX's \small and \footnotesize, for each size of the body text.
_TYPE_SIZES = {10: (9, 8), 11: (10, 9), 12: (10.95, 10)}
_FONTS = ("modern", "times")
_NARROWEST, _WIDEST, _LOWEST = 140, 1_400, 340  # points: just under 5 cm, 50 cm and 12 cm


@dataclass(frozen=True)
class Layout:
    r"""The text block of a paper. Lengths are in TeX's points, as `\the\columnwidth` prints them.

    `column` and `page` are the widths of one column and of all; they are equal in a paper of one column.
    `font_size` is 10, 11 or 12. `font` is "times", or "modern" for Computer Modern and other wide fonts.
    """

    column: float
    page: float
    height: float = 550.0
    font_size: int = 10
    font: str = "modern"

    def __post_init__(self) -> None:
        if not (_NARROWEST <= self.column <= self.page <= _WIDEST and _LOWEST <= self.height <= _WIDEST):
            column, page, height = (size / POINTS_PER["cm"] for size in (self.column, self.page, self.height))
            raise ClusterabilityError(
                f"The layout has a column of {column:.1f} cm, on a page {page:.1f} cm wide and {height:.1f} "
                "cm high. A column is at least 5 cm wide and no wider than the page; a page is at least "
                "12 cm high, and at most 49 cm either way."
            )
        if self.font_size not in tuple(_TYPE_SIZES):
            raise ClusterabilityError(f"The layout's font_size is {self.font_size!r}. Use 10, 11 or 12.")
        if self.font not in _FONTS:
            raise ClusterabilityError(f"The layout's font is {self.font!r}. Use 'times' or 'modern'.")

    @property
    def two_columns(self) -> bool:
        return 2 * self.column <= self.page

    @property
    def small(self) -> float:
        return _TYPE_SIZES[self.font_size][0]

    @property
    def footnote(self) -> float:
        return _TYPE_SIZES[self.font_size][1]


LAYOUTS = {
    "article": Layout(345.0, 345.0),
    # A4 with margins of 2.5 cm, and 0.6 cm between the columns.
    "acl": Layout(219.08, 455.24, 702.78, 11, "times"),
}
AnyLayout = str | Layout | Mapping[str, str | float]


def as_layout(layout: AnyLayout) -> Layout:
    """A layout from its name, or from lengths with units: `{"column": "7.7cm", "page": "16cm"}`."""
    if isinstance(layout, Layout):
        return layout
    if isinstance(layout, str):
        return LAYOUTS[require_known(layout, LAYOUTS, "layout")]
    keys = ("column", "page", "height", "font_size", "font")
    given = {require_known(key, keys, "key of a layout"): value for key, value in layout.items()}
    widths = [_length(key, given[key]) for key in ("column", "page") if key in given]
    if not widths:
        raise ClusterabilityError('A layout needs its widths, such as { column = "7.7cm", page = "16cm" }.')
    height = _length("height", given.get("height", f"{Layout.height}pt"))
    size = str(given.get("font_size", Layout.font_size)).removesuffix("pt")
    font = str(given.get("font", Layout.font)).lower()
    return Layout(
        widths[0], widths[-1], height, int(require_known(size, map(str, _TYPE_SIZES), "size")), font
    )


def _length(key: str, length: str | float) -> float:
    found = re.fullmatch(rf"\s*(\d*[.,]?\d+)\s*({'|'.join(POINTS_PER)})\s*", str(length).lower())
    if not found:
        raise ClusterabilityError(
            f'The layout\'s {key} is {length!r}. Give a length in cm, mm, in or pt, such as "7.7cm".'
        )
    return float(found[1].replace(",", ".")) * POINTS_PER[found[2]]
