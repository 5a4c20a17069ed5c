"""The page that tables and figures are made for."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from clusterability.data.errors import ClusterabilityError, listing, require_known

POINTS_PER = {"pt": 1.0, "in": 72.27, "cm": 72.27 / 2.54, "mm": 72.27 / 25.4}
# LaTeX's sizes of type and their distances between lines, for each size of the body text.
_TYPE_SIZES: dict[int, dict[str, tuple[float, float]]] = {
    10: {"normalsize": (10, 12), "small": (9, 11), "footnotesize": (8, 9.5)},
    11: {"normalsize": (10.95, 13.6), "small": (10, 12), "footnotesize": (9, 11)},
    12: {"normalsize": (12, 14.5), "small": (10.95, 13.6), "footnotesize": (10, 12)},
}
_CHOICES = {
    "font_size": (10, 11, 12),
    "font": ("modern", "times"),
    "captions": ("above", "below"),
}
_NARROWEST, _WIDEST, _LOWEST = (
    140,
    1_400,
    340,
)  # points: just under 5 cm, 50 cm and 12 cm


@dataclass(frozen=True)
class Layout:
    r"""The text block of a paper. Lengths are in TeX's points, as `\the\columnwidth` prints them.

    `column` and `page` are the widths of one column and of all; they are equal in a paper of one column.
    `font_size` is 10, 11 or 12. `font` is "times", or "modern" for Computer Modern and other wide fonts.
    `captions` go "above" or "below" a table.
    """

    column: float
    page: float
    height: float = 550.0
    font_size: int = 10
    font: str = "modern"
    captions: str = "above"

    def __post_init__(self) -> None:
        if not (
            _NARROWEST <= self.column <= self.page <= _WIDEST
            and _LOWEST <= self.height <= _WIDEST
        ):
            column, page, height = (
                size / POINTS_PER["cm"]
                for size in (self.column, self.page, self.height)
            )
            raise ClusterabilityError(
                f"The layout has a column of {column:.1f} cm, on a page {page:.1f} cm wide and {height:.1f} "
                "cm high. A column is at least 5 cm wide and no wider than the page; a page is at least "
                "12 cm high, and at most 49 cm either way."
            )
        for key, choices in _CHOICES.items():
            if getattr(self, key) not in choices:
                raise ClusterabilityError(
                    f"The layout's {key} is {getattr(self, key)!r}. Choose from: {listing(choices)}."
                )

    @property
    def two_columns(self) -> bool:
        return 2 * self.column <= self.page

    def type_size(self, size: str) -> tuple[float, float]:
        """The points of one of LaTeX's sizes of type, and the distance between its lines."""
        return _TYPE_SIZES[self.font_size][size]

    def em(self, size: str) -> float:
        """The points in an em. Computer Modern's small sizes are drawn wider."""
        points = self.type_size(size)[0]
        return (
            points * (1.0625 if points < 9 else 1.028)
            if self.font == "modern" and points < 10
            else points
        )


LAYOUTS = {
    "article": Layout(345.0, 345.0),
    # A4 with margins of 2.5 cm, and 0.6 cm between the columns.
    "acl": Layout(219.08, 455.24, 702.78, 11, "times", "below"),
}
AnyLayout = str | Layout | Mapping[str, str | float]


def as_layout(layout: AnyLayout) -> Layout:
    """A layout from its name, or from lengths with units: `{"column": "7.7cm", "page": "16cm"}`."""
    if isinstance(layout, Layout):
        return layout
    if isinstance(layout, str):
        return LAYOUTS[require_known(layout, LAYOUTS, "layout")]
    keys = [field.name for field in fields(Layout)]
    given: dict[str, Any] = {
        require_known(key, keys, "key of a layout"): layout[key] for key in layout
    }
    lengths: dict[str, float] = {
        key: _length(key, given[key])
        for key in ("column", "page", "height")
        if key in given
    }
    width = lengths.get("column", lengths.get("page"))
    if width is None:
        raise ClusterabilityError(
            'A layout needs its widths, such as { column = "7.7cm", page = "16cm" }.'
        )
    settings: dict[str, Any] = {"column": width, "page": width, **given, **lengths}
    return Layout(**settings)


def _length(key: str, length: str | float) -> float:
    found = re.fullmatch(
        rf"\s*(\d*[.,]?\d+)\s*({'|'.join(POINTS_PER)})\s*", str(length).lower()
    )
    if not found:
        raise ClusterabilityError(
            f'The layout\'s {key} is {length!r}. Give a length in cm, mm, in or pt, such as "7.7cm".'
        )
    return float(found[1].replace(",", ".")) * POINTS_PER[found[2]]
