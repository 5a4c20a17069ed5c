"""Word: real tables, headings and captions, on a page of one column."""

from dataclasses import replace
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT, WD_TABLE_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Pt, RGBColor
from docx.table import _Cell, _Row
from docx.text.paragraph import Paragraph

from .fitting import Fit, fit_table
from .layout import Layout
from .report import Figure, Heading, Report, variables
from .rows import Row
from .ruler import Ruler
from .table import Table, one_line

_RULER = Ruler("times")
_THICK, _THIN = 8, 4  # rules, in eighths of a point
_SIDE_SLACK = 0.1  # ems of each gap that go to the text, so that Word never wraps a number


def render(report: Report, layout: Layout) -> bytes:
    document = _document(report.title, layout)
    if report.title:
        document.add_heading(one_line(report.title), 0)
    for block in report.flow():
        if isinstance(block, Heading):
            document.add_heading(one_line(block.text), 2 if block.part == "opening" else 1)
        elif isinstance(block, str):
            _prose(document.add_paragraph(), block)
        elif isinstance(block, Figure):
            paragraph = document.add_paragraph()
            paragraph.add_run().add_picture(BytesIO(block.png), width=Pt(block.drawing.points))
            paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
            paragraph.paragraph_format.keep_with_next = True
            _prose(document.add_paragraph(style="Caption"), report.label(block) + block.caption)
        else:
            _table(document, block, report.label(block), layout)
    return _undated(document)


def _document(title: str, layout: Layout) -> Document:
    document = docx.Document()
    properties, page = document.core_properties, document.sections[0]
    properties.title, properties.author, properties.comments = one_line(title)[:255], "", ""
    width, height = max(595.3, layout.page + 100), max(841.9, layout.height + 100)
    page.page_width, page.page_height = Pt(width), Pt(height)
    page.left_margin = page.right_margin = Pt((width - layout.page) / 2)
    page.top_margin = page.bottom_margin = Pt(min(71, (height - layout.height) / 2))
    for name, size in (
        ("Table Text", "small"),
        ("Small Table Text", "footnotesize"),
        ("Table Note", "footnotesize"),
    ):
        style = document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style = document.styles["Normal"]
        style.font.size = Pt(layout.type_size(size)[0])
        style.paragraph_format.space_before = Pt(4 if name == "Table Note" else 1)
        style.paragraph_format.space_after = Pt(10 if name == "Table Note" else 1)
    for name in ("Normal", "Caption", "Title", "Heading 1", "Heading 2"):
        style = document.styles[name]
        # The template's own fonts would win over a named one.
        style.element.get_or_add_rPr()._remove_rFonts()
        style.font.name, style.font.color.rgb = "Times New Roman", RGBColor(0, 0, 0)
        style.paragraph_format.line_spacing = 1
    for name in ("Normal", "Caption"):
        style = document.styles[name]
        style.font.size, style.font.bold, style.paragraph_format.space_after = (
            Pt(layout.font_size),
            False,
            Pt(6),
        )
    document.styles["Caption"].paragraph_format.space_before = Pt(8)
    return document


def _undated(document: Document) -> bytes:
    """Equal documents give equal bytes, which they would not with the time of day in the archive."""
    dated, undated = BytesIO(), BytesIO()
    document.save(dated)
    with ZipFile(dated) as source, ZipFile(undated, "w") as target:
        for name in source.namelist():
            target.writestr(ZipInfo(name), source.read(name), ZIP_DEFLATED)
    return undated.getvalue()


def _prose(paragraph: Paragraph, text: str) -> None:
    for part, variable in variables(one_line(text)):
        paragraph.add_run(part).italic = variable or None


def _table(document: Document, table: Table, label: str, layout: Layout) -> None:
    # Word breaks a long table between pages by itself, and repeats its header.
    fit = fit_table(table, replace(layout, font="times"), _RULER)
    if label or table.caption:
        caption = document.add_paragraph(style="Caption")
        caption.paragraph_format.keep_with_next = True
        _prose(caption, label + table.caption)
    for panel in fit.panels:
        _panel(document, fit, panel)
        _prose(
            document.add_paragraph(style="Table Note"), table.footnote() if panel is fit.panels[-1] else ""
        )


def _panel(document: Document, fit: Fit, panel: list[int]) -> None:
    em = fit.layout.em(fit.size)
    style = document.styles["Table Text" if fit.size == "small" else "Small Table Text"].style_id
    grid = document.add_table(0, len(panel))
    grid.autofit, grid.alignment = False, WD_TABLE_ALIGNMENT.LEFT
    for column, index in zip(grid.columns, panel, strict=True):
        column.width = Pt((fit.widths[index] + fit.gap) * em)
    margins = OxmlElement("w:tblCellMar")
    twips = f"{(fit.gap / 2 - _SIDE_SLACK) * em * 20:.0f}"
    margins.extend(
        OxmlElement(f"w:{side}", {qn("w:w"): twips, qn("w:type"): "dxa"}) for side in ("left", "right")
    )
    grid._tbl.tblPr.insert_element_before(margins, "w:tblLook")

    def add_row(*, header: bool = False) -> _Row:
        row = grid.add_row()
        flags = ["w:cantSplit", "w:tblHeader"] if header else []
        row._tr.get_or_add_trPr().extend(map(OxmlElement, flags))
        for cell, index in zip(row._tr.tc_lst, panel, strict=True):
            # The style is set by its id: looking it up by name for each cell takes most of the time.
            cell.p_lst[0].style = style
            if fit.table.columns[index].numeric:
                cell.p_lst[0].alignment = WD_ALIGN_PARAGRAPH.RIGHT
        return row

    if fit.table.headed:
        if any(fit.table.columns[index].group for index in panel):
            _groups(add_row(header=True), fit, panel)
        for cell, index in zip(add_row(header=True).cells, panel, strict=True):
            _header(cell, fit.table.columns[index].header)
            _rule(cell, "bottom", _THIN)
    marks = {
        index: max((_RULER.width(row.cells[index].mark) for row in fit.rows), default=0) for index in panel
    }
    for row in fit.rows:
        if fit.heading(row):
            cells = add_row().cells
            paragraph = cells[0].merge(cells[-1]).paragraphs[0]
            paragraph.add_run(row.block).italic = True
            paragraph.alignment, paragraph.paragraph_format.keep_with_next = None, True
            paragraph.paragraph_format.space_before = Pt(em / 2)
        _fill(add_row(), row, marks, em, spaced=row.opens and row is not fit.rows[0] and not fit.headings)
    if len(grid.rows):
        for side, edge in (("top", grid.rows[0]), ("bottom", grid.rows[-1])):
            for cell in dict.fromkeys(edge.cells):
                _rule(cell, side, _THICK)


def _groups(row: _Row, fit: Fit, panel: list[int]) -> None:
    cells = dict(zip(panel, row.cells, strict=True))
    for name, run in fit.table.groups(panel):
        cell = cells[run[0]].merge(cells[run[-1]])
        _header(cell, name)
        cell.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.CENTER
        if name:
            # The paragraph's rule, unlike the cell's, leaves a gap between two groups.
            borders = OxmlElement("w:pBdr")
            borders.append(
                OxmlElement("w:bottom", {qn("w:val"): "single", qn("w:sz"): str(_THIN), qn("w:space"): "1"})
            )
            cell._tc.p_lst[0].get_or_add_pPr().insert_element_before(borders, "w:jc")


def _header(cell: _Cell, text: str) -> None:
    _prose(cell.paragraphs[0], text)
    cell.paragraphs[0].paragraph_format.keep_with_next = True
    cell.vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.BOTTOM


def _fill(target: _Row, row: Row, marks: dict[int, float], em: float, *, spaced: bool) -> None:
    printed = row.printed
    for box, (index, room) in zip(target.cells, marks.items(), strict=True):
        paragraph, cell = box.paragraphs[0], printed[index]
        for part, bold in [*cell.parts(), (cell.mark, False)]:
            if part:
                run = paragraph.add_run(part)
                if bold:
                    run.bold = True
        # An indent stands in for the marks that a number lacks, so that the decimals align.
        if room:
            paragraph.paragraph_format.right_indent = Pt((room - _RULER.width(cell.mark)) * em)
        if spaced:
            paragraph.paragraph_format.space_before = Pt(em / 2)
        if row.rule:
            _rule(box, "top", _THIN)


def _rule(cell: _Cell, side: str, size: int) -> None:
    properties = cell._tc.get_or_add_tcPr()
    borders = properties.find(qn("w:tcBorders"))
    if borders is None:
        borders = properties.insert_element_before(OxmlElement("w:tcBorders"), "w:vAlign")
    for earlier in borders.findall(qn(f"w:{side}")):
        borders.remove(earlier)
    line = OxmlElement(f"w:{side}", {qn("w:val"): "single", qn("w:sz"): str(size)})
    borders.insert(0 if side == "top" else len(borders), line)
