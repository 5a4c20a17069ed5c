"""The rows of an xlsx workbook's one table."""

import io
import warnings
import zipfile
import zlib
from datetime import timedelta
from pathlib import Path
from typing import Any

from clusterability.data.errors import ClusterabilityError, listing
from clusterability.data.files import MAX_UNPACKED, opened, read_whole

from .cells import number_text
from .headers import Columns, Layouts, Row, header_row

MAX_CELLS = 10_000_000  # in all sheets, up to each row's last formatted cell
UNSAVED = "\0a formula with no saved value"

_DAMAGED = (
    OSError,
    EOFError,
    LookupError,
    ValueError,
    TypeError,
    SyntaxError,
    RuntimeError,
    AttributeError,
)


def workbook_rows(path: Path, layouts: Layouts, stated: Columns) -> list[Row]:
    with opened(path) as file:
        content = io.BytesIO(read_whole(path, file))
    try:
        with zipfile.ZipFile(content) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
                raise ClusterabilityError(
                    f"{path}: unpacks to over {MAX_UNPACKED:,} bytes. Save it as .csv."
                )
            stale = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
        # openpyxl warns of every feature that it would lose in saving, and nothing is saved here.
        with warnings.catch_warnings(action="ignore"):
            sheets = _sheets(path, content, stale)
    except (*_DAMAGED, zipfile.BadZipFile, zlib.error) as error:
        raise ClusterabilityError(
            f"{path}: cannot be read as an xlsx workbook ({error})."
        ) from None
    for usual in (False, True):
        found = [
            name
            for name in sheets
            if header_row(sheets[name], layouts, stated, usual) is not None
        ]
        if len(found) > 1:
            raise ClusterabilityError(
                f"{path}: the sheets {listing(found)} each hold a table. Keep one per file."
            )
        if found:
            return sheets[found[0]]
    return next(filter(None, sheets.values()), [])


def _sheets(path: Path, content: io.BytesIO, stale: bool) -> dict[str, list[Row]]:
    import openpyxl

    book = openpyxl.load_workbook(content, read_only=True)
    sheets, walked = {}, 0
    for sheet in book.worksheets:
        cells, size = _cells(path, sheet, walked)
        formulas = [place for place, cell in cells.items() if cell.data_type == "f"]
        if formulas:
            values = openpyxl.load_workbook(content, read_only=True, data_only=True)[
                sheet.title
            ]
            cells, _ = _cells(path, values, walked)
        text = {place: _text(cell.value) for place, cell in cells.items()}
        # Programs that cannot calculate save no value, or 0 for all and a request to calculate on opening.
        all_zero = stale and all(text.get(place) == "0" for place in formulas)
        text |= {place: UNSAVED for place in formulas if all_zero or place not in text}
        walked += size
        sheets[sheet.title] = _grid(path, text)
    return sheets


def _cells(
    path: Path, sheet: Any, walked: int
) -> tuple[dict[tuple[int, int], Any], int]:
    """The cells with a value, and how many were looked at.

    The sheet's declared size is ignored: one formatted cell can stretch it.
    """
    sheet.reset_dimensions()
    cells, size = {}, 0
    for line, row in enumerate(sheet.iter_rows(), 1):
        size += len(row) or 3  # an empty row takes as long as that
        _require_within_limit(path, walked + size)
        for index, cell in enumerate(row):
            if (
                cell.value is not None or cell.data_type == "str"
            ):  # the last is a formula that gave ""
                cells[line, index] = cell
    return cells, size


def _grid(path: Path, text: dict[tuple[int, int], str]) -> list[Row]:
    lines = sorted({line for line, _ in text})
    width = 1 + max((index for _, index in text), default=0)
    _require_within_limit(path, len(lines) * width)
    return [
        (line, [text.get((line, index), "") for index in range(width)])
        for line in lines
    ]


def _require_within_limit(path: Path, cells: int) -> None:
    if cells > MAX_CELLS:
        raise ClusterabilityError(
            f"{path}: has over {MAX_CELLS:,} cells, empty formatted ones included. Save it as .csv."
        )


def _text(value: object) -> str:
    if isinstance(value, float):
        return number_text(value)
    if isinstance(value, timedelta):  # what a spreadsheet makes of the position 24:31
        return "{}:{:02}:00".format(*divmod(round(value.total_seconds() / 60), 60))
    return "" if value is None else str(value).replace("_x000D_", "\r")
