"""Word: real tables, headings and captions, on a page of one column."""

from dataclasses import replace
from functools import cache
from html import escape
from io import BytesIO
from itertools import zip_longest

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt, RGBColor
from docx.text.paragraph import Paragraph

from .archive import undated
from .cells import one_line
from .fitting import Fit, fit_table
from .grid import Grid
from .layout import Layout
from .prose import prose_parts
from .report import Figure, Heading, Report
from .rows import Row
from .ruler import Ruler

_RULER = Ruler("times")
_THICK, _THIN = 8, 4  # rules, in eighths of a point
_TWIPS = 20  # in a point
_STRETCH = 1.3  # columns grow by this where there is room, so that a wider font breaks no number
_KEPT_TOGETHER = 25  # rows of a table that stays on one page
_STYLES = {"small": "Table Text", "footnotesize": "Small Table Text"}
_TEXT_STYLES = ("Normal", "Caption", "Title", "Heading 1", "Heading 2")
_BASE_STYLES = ("Default Paragraph Font", "Normal Table", "No List")


def render(report: Report, layout: Layout) -> bytes:
    document = docx.Document(BytesIO(_template(layout)))
    document.core_properties.title = one_line(report.title)[:255]
    if report.title:
        document.add_heading(one_line(report.title), 0)
    for block in report.flow():
        if isinstance(block, Heading):
            document.add_heading(
                one_line(block.text), 2 if block.part == "opening" else 1
            )
        elif isinstance(block, str):
            _prose(document.add_paragraph(), block)
        elif isinstance(block, Figure):
            paragraph = document.add_paragraph()
            paragraph.add_run().add_picture(
                BytesIO(block.png), width=Pt(block.drawing.points)
            )
            paragraph.paragraph_format.space_before = Pt(14)
            paragraph.paragraph_format.keep_with_next = True
            _prose(
                document.add_paragraph(style="Caption"),
                report.label(block) + block.caption,
            )
        else:
            _table(document, block, report.label(block), layout)
    return _as_bytes(document)


@cache
def _template(layout: Layout) -> bytes:
    """An empty document, with only the styles that are used: each would follow a table into a paper."""
    document = docx.Document()
    for style in list(document.styles):
        if style.name.removesuffix(" Char") not in (*_TEXT_STYLES, *_BASE_STYLES):
            style.delete()
    for links in (document.part.rels, document.part.package.rels):
        for key in [
            key
            for key in links
            if links[key].reltype.endswith(("WithEffects", "thumbnail"))
        ]:
            del links[key]
    properties, page = document.core_properties, document.sections[0]
    properties.author = properties.comments = properties.last_modified_by = ""
    width, height = max(595.3, layout.page + 100), max(841.9, layout.height + 100)
    page.page_width, page.page_height = Pt(width), Pt(height)
    page.left_margin = page.right_margin = Pt((width - layout.page) / 2)
    page.top_margin = page.bottom_margin = Pt(min(71, (height - layout.height) / 2))
    for size, name in [*_STYLES.items(), ("footnotesize", "Table Note")]:
        style = document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style = document.styles["Normal"]
        style.font.size = Pt(layout.type_size(size)[0])
        style.paragraph_format.space_before = Pt(4 if name == "Table Note" else 1)
        style.paragraph_format.space_after = Pt(10 if name == "Table Note" else 1)
    for name in _TEXT_STYLES:
        style = document.styles[name]
        # The template's theme fonts would win over a named one.
        style.element.get_or_add_rPr().get_or_add_rFonts().attrib.clear()
        style.font.name, style.font.color.rgb = "Times New Roman", RGBColor(0, 0, 0)
        style.paragraph_format.line_spacing = 1
    for name in ("Normal", "Caption"):
        style = document.styles[name]
        style.font.size, style.font.bold = Pt(layout.font_size), False
        style.paragraph_format.space_after = Pt(6)
    document.styles["Caption"].paragraph_format.space_before = Pt(8)
    return _as_bytes(document)


def _as_bytes(document: Document) -> bytes:
    archive = BytesIO()
    document.save(archive)
    return undated(archive)


def _prose(paragraph: Paragraph, text: str) -> None:
    for part, look in prose_parts(one_line(text)):
        paragraph.add_run(part).italic = bool(look) or None


def _table(document: Document, table: Grid, label: str, layout: Layout) -> None:
    # Word breaks a long table between pages by itself, and repeats its header.
    fit = fit_table(table, replace(layout, column=layout.page, font="times"), _RULER)
    if label or table.caption:
        caption = document.add_paragraph(style="Caption")
        caption.paragraph_format.keep_with_next = True
        _prose(caption, label + table.caption)
    for panel in fit.panels:
        document.element.body.sectPr.addprevious(
            parse_xml(f"<w:tbl {nsdecls('w')}>{_grid(fit, panel)}</w:tbl>")
        )
        note = table.footnote() if panel is fit.panels[-1] else ""
        _prose(document.add_paragraph(style="Table Note"), note)


# python-docx has no rules or repeated headers, and fills cells slowly, so a table is written as XML.


def _w(tag: str, *children: str | None, **attributes: str | float) -> str:
    """An element as text. Users' text enters only through `_run`, which escapes it."""
    values = {
        name: value if isinstance(value, str) else round(value)
        for name, value in attributes.items()
    }
    pairs = "".join(f' w:{name}="{value}"' for name, value in values.items())
    return f"<w:{tag}{pairs}>{''.join(filter(None, children))}</w:{tag}>"


def _rule(side: str, size: int = _THIN) -> str:
    return _w(side, val="single", sz=size, space=0, color="auto")


def _run(text: str, look: str = "") -> str:
    """`look` is "b" for bold, or "i" for italics."""
    letters = f'<w:t xml:space="preserve">{escape(text)}</w:t>'
    return _w("r", _w("rPr", _w(look)) if look else None, letters)


def _grid(fit: Fit, panel: list[int]) -> str:
    em = fit.layout.em(fit.size) * _TWIPS
    stretch = min(_STRETCH, (fit.room + fit.gap) / (fit.span(panel) + fit.gap))
    widths = {index: (fit.widths[index] + fit.gap) * stretch * em for index in panel}
    margins = (
        _w(side, w=fit.gap * (stretch - 2 / 3) * em, type="dxa")
        for side in ("left", "right")
    )
    properties = _w(
        "tblPr",
        _w("tblW", w=sum(widths.values()), type="dxa"),
        _w("tblBorders", _rule("top", _THICK), _rule("bottom", _THICK)),
        _w("tblCellMar", *margins),
    )
    grid = [
        properties,
        _w("tblGrid", *(_w("gridCol", w=width) for width in widths.values())),
    ]
    if fit.table.headed:
        grid.extend(_head(fit, widths))
    rows = fit.rows_in(panel)
    marks = {
        i: max((_RULER.width(row.cells[i].mark) for row in rows), default=0)
        for i in panel
    }
    for row, below in zip_longest(rows, rows[1:]):
        if fit.heading(row):
            title = _paragraph(
                fit,
                [_run(row.block, "i")],
                _w("keepNext"),
                _w("spacing", before=em / 2),
            )
            grid.append(_w("tr", _cell(title, list(widths.values()))))
        kept = len(rows) <= _KEPT_TOGETHER or (below is not None and below.follows)
        grid.append(
            _row(
                fit,
                replace(row, opens=False) if row is rows[0] else row,
                widths,
                marks,
                kept=kept,
            )
        )
    return "".join(grid)


def _paragraph(fit: Fit, runs: list[str], *properties: str | None) -> str:
    return _w(
        "p",
        _w("pPr", _w("pStyle", val=_STYLES[fit.size].replace(" ", "")), *properties),
        *runs,
    )


def _cell(paragraph: str, widths: list[float], *properties: str | None) -> str:
    span = _w("gridSpan", val=len(widths)) if len(widths) > 1 else None
    return _w(
        "tc",
        _w("tcPr", _w("tcW", w=sum(widths), type="dxa"), span, *properties),
        paragraph,
    )


def _head(fit: Fit, widths: dict[int, float]) -> list[str]:
    def runs(text: str) -> list[str]:
        return [_run(*part) for part in prose_parts(one_line(text))]

    groups, headers = [], []
    for name, run in fit.table.groups(list(widths)):
        # The paragraph's rule, unlike the cell's, leaves a gap between two groups.
        rule = _w("pBdr", _rule("bottom")) if name else None
        title = _paragraph(
            fit, runs(name), _w("keepNext"), rule, _w("jc", val="center")
        )
        groups.append(
            _cell(title, [widths[index] for index in run], _w("vAlign", val="bottom"))
        )
    for index, width in widths.items():
        column, marked = (
            fit.table.columns[index],
            any(row.cells[index].mark for row in fit.rows),
        )
        side = _w(
            "jc", val="center" if marked else "right" if column.numeric else "left"
        )
        title = _paragraph(fit, runs(column.header), _w("keepNext"), side)
        headers.append(
            _cell(
                title,
                [width],
                _w("tcBorders", _rule("bottom")),
                _w("vAlign", val="bottom"),
            )
        )
    rows = (
        [groups, headers]
        if any(fit.table.columns[index].group for index in widths)
        else [headers]
    )
    return [
        _w("tr", _w("trPr", _w("cantSplit"), _w("tblHeader")), *cells) for cells in rows
    ]


def _row(
    fit: Fit, row: Row, widths: dict[int, float], marks: dict[int, float], *, kept: bool
) -> str:
    """A row that is `kept` stays on the page of the next."""
    em, printed, cells = fit.layout.em(fit.size) * _TWIPS, row.printed, []
    spaced = row.opens and not fit.headings
    for index, width in widths.items():
        cell = printed[index]
        parts = [*cell.parts(), (cell.mark, "")]
        paragraph = _paragraph(
            fit,
            [_run(part, look) for part, look in parts if part],
            _w("keepNext") if kept else None,
            _w("spacing", before=em / 2) if spaced else None,
            # An indent stands in for the marks that a number lacks, so that the decimals align.
            _w("ind", right=(marks[index] - _RULER.width(cell.mark)) * em)
            if marks[index]
            else None,
            _w("jc", val="right") if fit.table.columns[index].numeric else None,
        )
        cells.append(
            _cell(
                paragraph, [width], _w("tcBorders", _rule("top")) if row.rule else None
            )
        )
    return _w("tr", *cells)
