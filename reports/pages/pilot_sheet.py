"""The sheet that an annotator fills in, and that `gold` reads back."""

import re
from collections.abc import Sequence
from datetime import datetime
from io import BytesIO
from math import ceil
from tempfile import gettempdir
from typing import Any
from unicodedata import east_asian_width
from zipfile import ZipFile

import pandas as pd
from lxml.etree import SerialisationError
from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Alignment, Border, Font, NamedStyle, PatternFill, Side
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.writer.excel import ExcelWriter

from clusterability.data.errors import ClusterabilityError
from clusterability.data.judgments.layouts import CANNOT_DECIDE
from clusterability.data.runs import AnyPath, guarded, real_path
from clusterability.data.writing import (
    checksum,
    csv_text,
    extension,
    would_lose,
    write_file,
    writing,
)
from clusterability.reports.render.archive import undated
from clusterability.reports.render.prose import one_line

FORMATS = (".xlsx", ".csv")

_CONTEXT = 300  # characters on either side of the target
_WIDTHS = {
    "lemma": 13,
    "sentence1": 48,
    "sentence2": 48,
    "judgment": 12,
    "scale": 32,
    "comment": 20,
    "annotator": 13,
    "instance1": 12,
    "instance2": 12,
}
_SENTENCES = ["sentence1", "sentence2"]
_INSTRUCTIONS = """\
Each row of the sheet Pairs shows one word, highlighted, in two sentences.
How related are the word's two meanings? Enter a number in the column judgment:
    {scale}
Judge the word's meaning, not the sentences' topics or its grammatical form.
Judge each row by itself. Leave a row empty if you do not get to it.
Write your name once, in the column annotator. The column comment is for any remarks.
Keep the headers and the hidden columns as they are."""
# Excel writes a control character as _x000B_, and so must mark text that looks alike.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f]|_(?=x[0-9A-Fa-f]{4}_)")
_TARGET_FONT = InlineFont("Calibri", sz=11, b=True, color="FFB03000")

Sentence = tuple[str, str, str]  # before the target, the target, and after it


def write_sheet(
    pairs: pd.DataFrame, path: AnyPath, *, scale: Sequence[float] = (1, 4)
) -> None:
    """Write pairs of usages as a sheet to be rated. `data.read_judgments` reads it.

    Parameters
    ----------
    pairs : DataFrame
        From `analysis.draw_pairs`.
    path : path
        Ends in .xlsx or .csv. A file that is there is refused, unless it is our own
        unedited output.
    scale : (lowest, highest)
        Three or more whole points within 1 to 10. 0 stands for "cannot decide".

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from clusterability import analysis, data
    >>> usages = data.read_usages(data.PACKAGE / "examples/bank.csv")
    >>> with TemporaryDirectory() as folder:
    ...     write_sheet(analysis.draw_pairs(usages, 5), f"{folder}/pilot.csv")
    ...     pd.read_csv(f"{folder}/pilot.csv").columns[:4].tolist()
    ['lemma', 'sentence1', 'sentence2', 'judgment']
    """
    points = _points(scale)
    legend = _legend(points)
    table = pd.DataFrame({name: pairs.get(name, "") for name in _WIDTHS})
    table["scale"] = ", ".join(legend)
    for side in "12":
        usages = pairs[[f"context{side}", f"start{side}", f"end{side}"]].to_numpy()
        table[f"sentence{side}"] = [_sentence(*usage) for usage in usages]
    with guarded(), writing(path):
        if extension(path, FORMATS) == ".xlsx":
            content = _workbook(table, legend, points)
        else:
            table[_SENTENCES] = table[_SENTENCES].map(
                lambda parts: "{}[[{}]]{}".format(*parts)
            )
            content = csv_text(table).encode()
        if would_lose(real_path(path), checksum(content)):
            raise ClusterabilityError(
                f"{path}: exists, and may hold ratings or other work of yours. It is "
                "never replaced. Name another file."
            )
        write_file(path, content)


def _points(scale: Sequence[float]) -> list[int]:
    """The points of the scale, from the top."""
    whole = all(end % 1 == 0 for end in scale)
    if len(scale) != 2 or not whole or not 1 <= scale[0] <= scale[1] - 2 <= 8:
        raise ClusterabilityError(
            f"The scale is {list(scale)}. Give the ends of three or more whole points "
            f"within 1 to 10; 0 stands for '{CANNOT_DECIDE}'."
        )
    return list(range(int(scale[1]), int(scale[0]) - 1, -1))


def _legend(points: list[int]) -> list[str]:
    high, *middle, low = points
    between = [f"{' or '.join(map(str, middle))}=in between"]
    if len(middle) == 2:  # as in DURel
        between = [f"{middle[0]}=closely related", f"{middle[1]}=distantly related"]
    return [f"{high}=identical", *between, f"{low}=unrelated", f"0={CANNOT_DECIDE}"]


def _sentence(context: str, start: int, end: int) -> Sentence:
    # The dots keep the spaces next to the target.
    before = one_line(context[:start] + ".")[:-1]
    after = one_line("." + context[end:])[1:]
    if len(before) > _CONTEXT:
        before = "... " + re.sub(r"^\S{,30} ", "", before[-_CONTEXT:])
    if len(after) > _CONTEXT:
        after = re.sub(r" \S{,30}$", "", after[:_CONTEXT]) + " ..."
    return before, one_line(context[start:end])[:_CONTEXT], after


def _lines(sentence: Sentence) -> int:
    """About how many lines it fills. Not every spreadsheet fits a row to its text."""
    text = "".join(sentence)
    wide_letters = sum(east_asian_width(letter) in "WF" for letter in text)
    return ceil((len(text) + wide_letters) / _WIDTHS["sentence1"])


def _escaped(text: object) -> str:
    return _ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", str(text))


def _highlighted(sentence: Sentence) -> CellRichText:
    before, target, after = map(_escaped, sentence)
    parts = [before, TextBlock(_TARGET_FONT, target), after]
    return CellRichText([part for part in parts if part])


def _add_styles(book: Workbook) -> None:
    plain: dict[str, Any] = {
        "font": Font("Calibri", 11),
        "alignment": Alignment("left", "center", wrap_text=True, indent=1),
        "border": Border(bottom=Side("thin", "FFBBBBBB")),
    }
    styles: dict[str, dict[str, Any]] = {
        "cell": {},
        "judgment": {
            "fill": PatternFill("solid", "FFFFF6CC"),
            "alignment": Alignment("center", "center"),
        },
        "scale": {"font": Font("Calibri", 8, color="FF555555")},
        "header": {
            "font": Font("Calibri", 11, b=True),
            "fill": PatternFill("solid", "FFDDDDDD"),
        },
    }
    for name, changes in styles.items():
        book.add_named_style(NamedStyle(name, **plain | changes))


def _workbook(table: pd.DataFrame, legend: list[str], points: list[int]) -> bytes:
    book = Workbook()
    _add_styles(book)
    sheet = book.active
    sheet.title = "Pairs"
    sheet.freeze_panes = "A2"
    sheet.page_setup.orientation = "landscape"
    sheet.page_setup.fitToPage = True
    sheet.page_setup.fitToHeight = 0
    for column, (name, width) in enumerate(_WIDTHS.items(), 1):
        header = sheet.cell(1, column, name)
        header.style = "header"
        sheet.column_dimensions[header.column_letter].width = width
        # An id can give away a usage's source or date.
        sheet.column_dimensions[header.column_letter].hidden = "instance" in name
        as_cell = _highlighted if name in _SENTENCES else _escaped
        for row, value in enumerate(table[name], 2):
            cell = sheet.cell(row, column)
            if value != "":
                cell.value = as_cell(value)
                cell.data_type = "s"  # never a formula
            cell.style = name if name in ("judgment", "scale") else "cell"
    for row, sentences in enumerate(table[_SENTENCES].to_numpy(), 2):
        sheet.row_dimensions[row].height = 8 + 15 * max(2, *map(_lines, sentences))
    judgments = DataValidation(
        "list",
        f'"{",".join(map(str, points))},0"',
        allow_blank=True,
        showErrorMessage=True,
        error=f"Enter {', '.join(legend)}.",
        sqref=f"D2:D{max(len(table), 1) + 1}",
    )
    sheet.add_data_validation(judgments)
    selection = sheet.sheet_view.selection[-1]
    selection.activeCell = selection.sqref = "D2"

    guide = book.create_sheet("Instructions")
    guide.column_dimensions["A"].width = 100
    for line in _INSTRUCTIONS.format(scale="\n    ".join(legend)).splitlines():
        guide.append([line])

    # `book.save` would note the time, and a seed must always give the same bytes.
    book.properties.created = book.properties.modified = datetime(2000, 1, 1)
    archive = BytesIO()
    with ZipFile(archive, "w") as files:
        try:
            ExcelWriter(book, files).write_data()
        except (OSError, SerialisationError) as error:
            # openpyxl puts each worksheet in a scratch file first.
            raise ClusterabilityError(
                f"{gettempdir()}: cannot be written ({error}). Make room there, or "
                "name another folder in TMPDIR."
            ) from None
    return undated(archive)
