"""The sheet that an annotator fills in, and that `gold` reads back."""

import re
from collections.abc import Sequence
from contextvars import Context
from datetime import datetime
from math import ceil
from pathlib import Path
from unicodedata import east_asian_width

import pandas as pd

from clusterability.data.errors import ClusterabilityError, quietly
from clusterability.data.files import AnyPath
from clusterability.data.judgments.layouts import CANNOT_DECIDE, PILOT
from clusterability.data.runs import as_path
from clusterability.data.tables.sheet import read_sheet
from clusterability.data.writing import replacing, write_csv
from clusterability.reports.render.table import one_line

FORMATS = (".xlsx", ".csv")

_REACH = 300  # characters shown on either side of the target
# Each column with its width. The ids are hidden, as they can give away a usage's source or date.
_WIDTHS = {
    "lemma": 13,
    "sentence1": 48,
    "sentence2": 48,
    "judgment": 12,
    "scale": 32,
    "comment": 20,
}
_WIDTHS |= {"annotator": 13, "instance1": 0, "instance2": 0}
_INSTRUCTIONS = [
    "Each row of the sheet Pairs shows one word, highlighted, in two sentences.",
    "How related are the word's two meanings? Enter a number in the column judgment:",
    "{scale}",
    "Judge the word's meaning, not the sentences' topics or its grammatical form.",
    "Judge each row by itself. Leave a row empty if you do not get to it.",
    "Write your name once, in the column annotator. The column comment is for any remarks.",
    "Keep the headers and the hidden columns as they are.",
]

Sentence = tuple[str, str, str]  # before the target, the target, and after it


def write_sheet(
    pairs: pd.DataFrame, path: AnyPath, *, scale: Sequence[float] = (1, 4)
) -> None:
    """Write the pairs of `analysis.draw_pairs` as an .xlsx or .csv sheet to be rated on `scale`.

    `scale` is (lowest, highest), in three or more whole points within 1 to 10; 0 is "cannot decide".
    `data.read_judgments` reads the filled sheet. A file is replaced only if it is such a sheet and
    nothing has been entered in it.
    """
    path, points = as_path(path), _points(scale)
    legend = _legend(points)
    if path.suffix.lower() not in FORMATS:
        raise ClusterabilityError(
            f"{path}: a sheet is written as {' or '.join(FORMATS)}."
        )
    _require_blank(path)
    table = pd.DataFrame({name: pairs.get(name, "") for name in _WIDTHS}).assign(
        scale=", ".join(legend)
    )
    for side in "12":
        usages = pairs[[f"context{side}", f"start{side}", f"end{side}"]].itertuples(
            index=False
        )
        table[f"sentence{side}"] = pd.Series(
            [_sentence(*usage) for usage in usages], pairs.index
        )
    if path.suffix.lower() == ".xlsx":
        with replacing(path) as scratch:
            _write_workbook(table, scratch, legend, [*points, 0])
    else:
        marked = {
            name: [f"{a}[[{b}]]{c}" for a, b, c in table[name]]
            for name in ("sentence1", "sentence2")
        }
        write_csv(table.assign(**marked), path)


def _require_blank(path: Path) -> None:
    if not path.is_file() or not path.stat().st_size:
        return
    try:
        # In a context of its own, or the run would take the file for an input that it must not write.
        with quietly():
            sheet = Context().run(read_sheet, path, PILOT)
    except ClusterabilityError:
        raise ClusterabilityError(
            f"{path}: exists and is no blank pilot sheet. Name another file."
        ) from None
    ours = ["lemma", "sentence1", "sentence2", "scale", "instance1", "instance2"]
    if any(cell.strip() for name in sheet.others(*ours) for cell in sheet.raw(name)):
        raise ClusterabilityError(
            f"{path}: has ratings or other entries in it, and is never replaced. Name another file."
        )


def _points(scale: Sequence[float]) -> list[int]:
    """The points of the scale, from the top."""
    if (
        len(scale) != 2
        or not 1 <= scale[0] <= scale[1] - 2 <= 8
        or any(end % 1 for end in scale)
    ):
        raise ClusterabilityError(
            f"The scale is {list(scale)}. Give the ends of three or more whole points within 1 to 10; "
            f"0 stands for '{CANNOT_DECIDE}'."
        )
    return list(range(int(scale[1]), int(scale[0]) - 1, -1))


def _legend(points: list[int]) -> list[str]:
    high, *middle, low = points
    between = [f"{' or '.join(map(str, middle))}=in between"]
    if len(middle) == 2:
        between = [
            f"{middle[0]}=closely related",
            f"{middle[1]}=distantly related",
        ]  # as in DURel
    return [f"{high}=identical", *between, f"{low}=unrelated", f"0={CANNOT_DECIDE}"]


def _sentence(context: str, start: int, end: int) -> Sentence:
    # The dots keep the spaces next to the target.
    before, after = (
        one_line(f"{context[:start]}.")[:-1],
        one_line(f".{context[end:]}")[1:],
    )
    if len(before) > _REACH:
        before = "... " + re.sub(r"^\S{,30} ", "", before[-_REACH:])
    if len(after) > _REACH:
        after = re.sub(r" \S{,30}$", "", after[:_REACH]) + " ..."
    return before, one_line(context[start:end])[:_REACH], after


def _lines(sentence: Sentence) -> int:
    """About how many lines it fills. Not every spreadsheet fits a row to its text."""
    width = sum(
        2 if east_asian_width(letter) in "WF" else 1 for letter in "".join(sentence)
    )
    return ceil(width / _WIDTHS["sentence1"])


def _write_workbook(
    table: pd.DataFrame, path: Path, legend: list[str], allowed: list[int]
) -> None:
    from xlsxwriter import Workbook

    with path.open("wb") as file, Workbook(file, {"in_memory": True}) as book:
        book.set_properties(
            {"created": datetime(2000, 1, 1)}
        )  # so that a seed always gives the same bytes
        cell = {
            "text_wrap": True,
            "valign": "vcenter",
            "indent": 1,
            "bottom": 1,
            "bottom_color": "#BBBBBB",
        }
        styles = dict.fromkeys(_WIDTHS, book.add_format(cell))
        styles["judgment"] = book.add_format(
            cell | {"bg_color": "#FFF6CC", "align": "center", "indent": 0}
        )
        styles["scale"] = book.add_format(
            cell | {"font_size": 8, "font_color": "#555555"}
        )
        header = book.add_format({"bold": True, "bg_color": "#DDDDDD", "indent": 1})
        target = book.add_format({"bold": True, "font_color": "#B03000"})

        sheet = book.add_worksheet("Pairs")
        sheet.freeze_panes(1, 0)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        for column, (name, width) in enumerate(_WIDTHS.items()):
            sheet.set_column(column, column, width or 12, None, {"hidden": not width})
            sheet.write_string(0, column, name, header)
            for row, value in enumerate(table[name], 1):
                if isinstance(value, tuple):
                    # Rich text takes no empty part, and no single one.
                    before, word, after = value
                    parts = [part for part in (before, target, word) if part] + [
                        after or " "
                    ]
                    sheet.write_rich_string(row, column, *parts, styles[name])
                elif value == "":
                    sheet.write_blank(row, column, None, styles[name])
                else:
                    sheet.write_string(row, column, str(value), styles[name])
        for row, sentences in enumerate(
            zip(table["sentence1"], table["sentence2"], strict=True), 1
        ):
            sheet.set_row(row, 8 + 15 * max(2, *map(_lines, sentences)))
        place = list(_WIDTHS).index("judgment")
        rule = {
            "validate": "list",
            "source": allowed,
            "error_message": f"Enter {', '.join(legend)}.",
        }
        sheet.data_validation(1, place, len(table), place, rule)
        sheet.set_selection(1, place, 1, place)

        guide = book.add_worksheet("Instructions")
        guide.set_column(0, 0, 100)
        lines = "\n".join(_INSTRUCTIONS).format(
            scale="\n".join(f"    {point}" for point in legend)
        )
        guide.write_column(0, 0, lines.split("\n"))
