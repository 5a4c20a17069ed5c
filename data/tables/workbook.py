"""The rows of an xlsx workbook's sheets, as a person sees them."""

import io
import re
import warnings
import zipfile
import zlib
from datetime import timedelta
from pathlib import Path
from typing import Any

from clusterability.data.errors import ClusterabilityError, listing
from clusterability.data.files import MAX_UNPACKED, opened, read_whole

from .cells import cell_text
from .headers import Layouts, Row, Stated, header_row

MAX_CELLS = 10_000_000  # in all sheets, up to each row's last formatted cell
UNSAVED = "\0a formula with no saved value"

_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")  # as _x000B_ stands for a vertical tab
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["'](\w+:\w+)""")
_DAMAGED = (
    OSError,
    EOFError,
    LookupError,
    ValueError,
    TypeError,
    SyntaxError,
    RuntimeError,
    AttributeError,
    zipfile.BadZipFile,
    zlib.error,
)

Place = tuple[int, int]  # a cell's row and column, from 1


def workbook_rows(path: Path, layouts: Layouts, stated: Stated) -> list[Row]:
    """The one visible sheet that has a header, or else the first with any rows."""
    sheets = visible_sheets(path)
    for usual in (False, True):
        titles = [
            title
            for title, rows in sheets.items()
            if header_row(rows, layouts, stated, usual) is not None
        ]
        if len(titles) > 1:
            raise ClusterabilityError(
                f"{path}: the sheets {listing(titles)} each hold a table. Hide all but "
                "one, or keep one per file."
            )
        if titles:
            return sheets[titles[0]]
    return next(filter(None, sheets.values()), [])


def visible_sheets(path: Path, last_row: int | None = None) -> dict[str, list[Row]]:
    with opened(path) as file:
        content = io.BytesIO(read_whole(path, file))
    try:
        # openpyxl warns of what it would lose in saving, and nothing is saved here.
        with (
            zipfile.ZipFile(content) as zipped,
            warnings.catch_warnings(action="ignore"),
        ):
            if sum(member.file_size for member in zipped.infolist()) > MAX_UNPACKED:
                raise ClusterabilityError(
                    f"{path}: unpacks to over {MAX_UNPACKED:,} bytes. Save it as .csv."
                )
            return _sheets(content, zipped, last_row)
    except _DAMAGED as error:
        raise ClusterabilityError(
            f"{path}: cannot be read as an xlsx workbook ({error})."
        ) from None


def _sheets(
    content: io.BytesIO, zipped: zipfile.ZipFile, last_row: int | None
) -> dict[str, list[Row]]:
    import openpyxl

    stale = b'fullCalcOnLoad="1"' in zipped.read("xl/workbook.xml")
    sheets = {}
    walked = 0
    for sheet in openpyxl.load_workbook(content, read_only=True).worksheets:
        if sheet.sheet_state != "visible":
            continue
        cells, walked = _cells(sheet, last_row, walked)
        formulas = [place for place in cells if cells[place].data_type == "f"]
        if formulas:
            saved = openpyxl.load_workbook(content, read_only=True, data_only=True)
            cells, _ = _cells(saved[sheet.title], last_row, 0)
        text = {place: _text(cell.value) for place, cell in cells.items()}
        # A program that cannot calculate saves no value, or 0 for every formula.
        all_zero = stale and all(text.get(place) == "0" for place in formulas)
        for place in formulas:
            if all_zero or place not in text:
                text[place] = UNSAVED
        merged = _MERGED.findall(zipped.read(sheet._worksheet_path))
        sheets[sheet.title] = _rows(text, merged) if text else []
    return sheets


def _cells(
    sheet: Any, last_row: int | None, walked: int
) -> tuple[dict[Place, Any], int]:
    """The filled cells, and how many cells have been walked with them."""
    sheet.reset_dimensions()  # one formatted cell can stretch the declared size
    cells = {}
    for row in sheet.iter_rows(max_row=last_row):
        walked += len(row) or 3  # an empty row takes as long as that
        _require_within_limit(walked)
        for cell in row:
            # A formula that gave "" has no value, but is of the type "str".
            if cell.value is not None or cell.data_type == "str":
                cells[cell.row, cell.column] = cell
    return cells, walked


def _rows(text: dict[Place, str], merged: list[bytes]) -> list[Row]:
    """The filled rows. A merged cell's value stands in each cell that it covers."""
    from openpyxl.utils import range_boundaries

    lines = sorted({line for line, _ in text})
    width = max(column for _, column in text)
    _require_within_limit(len(lines) * width)
    rows = {line: [""] * width for line in lines}
    for (line, column), cell in text.items():
        rows[line][column - 1] = cell
    for area in merged:
        left, top, right, bottom = range_boundaries(area.decode())
        columns = range(left - 1, min(right, width))
        if (top, left) not in text or len(columns) == width > 1:
            continue  # empty, or a title
        for line in rows.keys() & range(top, min(bottom, lines[-1]) + 1):
            for column in columns:
                rows[line][column] = text[top, left]
    return list(rows.items())


def _require_within_limit(cells: int) -> None:
    if cells > MAX_CELLS:
        raise ValueError(
            f"it has over {MAX_CELLS:,} cells, empty formatted ones included; save it "
            "as .csv"
        )


def _text(value: object) -> str:
    if isinstance(value, timedelta):  # what a spreadsheet makes of the position 24:31
        hours, minutes = divmod(round(value.total_seconds() / 60), 60)
        return f"{hours}:{minutes:02}:00"
    return _CONTROL.sub(lambda code: chr(int(code[1], 16)), cell_text(value))
