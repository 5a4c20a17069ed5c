"""Which columns of a table are the dimensions of its vectors."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from clusterability.data.errors import ClusterabilityError, listing, warn
from clusterability.data.tables.cells import MISSING, header_key, looks_numeric
from clusterability.data.tables.sheet import Sheet

from .substitutes import substitute_advice

_DESCRIPTION = re.compile(
    r"\w*(year|decade|century|period|label|sense|cluster)|date|time|group(ing)?|class"
    r"|fold|split|layer|(doc|sent(ence)?|row|token)?(id|index)|row|start|end|position"
    r"|pos|length|freq(uency)?"
)
_OUT_OF_SCALE = 50  # times the median column's largest value
_TOP = 9  # rows that tell whether a column holds numbers


def series_columns(sheet: Sheet) -> list[str]:
    """The headers that form a series, such as v0, v1, v2 or x, y, z."""
    names = sheet.others("lemma", "instance")
    stems = [re.sub(r"\d+|^[xyz]$", "#", name.lower()) for name in names]
    sizes = Counter(stem for stem in stems if "#" in stem)
    series = [name for name, stem in zip(names, stems, strict=True) if sizes[stem] > 1]
    # Counts of words have a column for `1990` or `x` too.
    rest = set(names) - set(series)
    return series if len(series) > 3 * len(rest) or len(rest) < 10 else []


def dimensions(sheet: Sheet) -> list[str]:
    """The columns that the user names, or else a series, or else all the numbers."""
    if "dimensions" in sheet.stated:
        return sheet.several("dimensions") or ["dimensions"]
    names = sheet.others("lemma", "instance")
    top = sheet.only(range(min(len(sheet), _TOP)))
    numeric = [name for name in names if _are_numbers(top.peek(name))]
    chosen = series_columns(sheet)
    if not set(chosen) & set(numeric):
        chosen = _unnumbered_dimensions(sheet, numeric)
    elif len({re.sub(r"\d+", "", name) for name in chosen if name not in "xyzXYZ"}) > 1:
        chosen = _unnumbered_dimensions(
            sheet, [name for name in chosen if name in numeric]
        )
    unused = sorted(set(numeric) - set(chosen))
    if unused:
        warn(
            f"{sheet.name}: {listing(unused)} describes the usages, and is no "
            "dimension. To choose the dimensions, add "
            f"{sheet.advice('dimensions', 'A,B,C')}."
        )
    return chosen


def _are_numbers(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell.strip().casefold() not in MISSING]
    return 2 * sum(map(looks_numeric, filled)) > len(filled)


def _unnumbered_dimensions(sheet: Sheet, names: list[str]) -> list[str]:
    """The numeric columns, without any such as `year`. A possible label is refused."""
    values = np.nan_to_num([sheet.numbers(name) for name in names])
    has_text = len(names) < len(sheet.others("lemma", "pos", "instance", "context"))
    if not names or (has_text and len(names) < 3 and not (values % 1).any()):
        raise ClusterabilityError(
            f"{sheet.name}: {substitute_advice(sheet)} If there are vectors, name "
            f"their columns with {sheet.advice('dimensions', 'A,B,C')}."
        )
    largest = abs(values).max(axis=1)
    too_large = largest > _OUT_OF_SCALE * np.quantile(largest, 0.5, method="lower")
    whole = ~(values % 1).any(axis=1) & (largest > 0)
    among_fractions = whole & (whole.mean() <= 0.5)
    chosen = []
    for name, is_large, is_whole in zip(names, too_large, among_fractions, strict=True):
        if (is_large or is_whole) and _DESCRIPTION.fullmatch(header_key(name)):
            continue
        if is_whole:
            others = ",".join(np.array(names)[~among_fractions][:20])
            raise ClusterabilityError(
                f"{sheet.name}: '{name}' holds whole numbers among fractions, so it "
                "may be a label. Remove it, number the dimensions v1, v2 and so on, or "
                f"name them, as in {sheet.advice('dimensions', others)}."
            )
        chosen.append(name)
    return chosen
