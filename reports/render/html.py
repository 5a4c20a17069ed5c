"""HTML: one page that holds its own style and pictures, and loads nothing.

Users' text enters it only through `_text` and `_styled`, which escape it.
"""

from base64 import b64encode
from collections.abc import Iterable
from html import escape

from .grid import Grid
from .layout import Layout
from .prose import Part, one_line, prose_parts
from .report import Heading, Item, Report
from .rows import Row, rows_of, widest_mark

_TABLE_STYLE = """
.result { margin: 2em 0; }
.result figcaption, .result .notes { max-width: 48em; overflow-wrap: anywhere; \
text-align: left; }
.result .notes { font-size: 0.85em; margin: 0.4em 0 0; }
.result .name { font: 0.75em ui-monospace, monospace; opacity: 0.7; \
display: inline-block; }
.result .scroll { overflow-x: auto; margin-top: 0.5em; }
.result img { max-width: 100%; height: auto; }
.result table { border-collapse: collapse; border-block: 1.5px solid; font-size: 0.92em;
  font-variant-numeric: lining-nums tabular-nums; }
.result th, .result td { padding: 0.15em 0.55em; font-weight: normal; \
text-align: left; vertical-align: top;
  white-space: nowrap; }
.result thead { border-bottom: 1px solid; }
.result thead th { vertical-align: bottom; }
.result thead th.wraps, .result th.group { white-space: normal; }
.result th.group, .result th.marked { text-align: center; }
.result th.group div { border-bottom: 1px solid #888; }
.result th.number, .result td.number { text-align: right; }
.result th.long, .result td.long { white-space: normal; min-width: 10em; \
overflow-wrap: anywhere; }
.result .mark { display: inline-block; text-align: left; }
.result .opens > * { padding-top: 0.7em; }
.result .rule { border-top: 1px solid #888; }
.result tbody tr:hover { background: #8882; }
"""
_PAGE_STYLE = """
body { font: 1.05rem/1.45 Charter, "Bitstream Charter", Cambria, "Times New Roman", \
serif; color: #1a1a1a;
  background: white; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; \
overflow-wrap: break-word; }
h1, h2 { line-height: 1.2; }
h2 { margin: 2em 0 0.5em; font-size: 1.35em; border-bottom: 1px solid #ccc; }
h2.opening { margin: 1.3em 0 0; font-size: 1.1em; border: none; }
p { max-width: 46em; margin: 0.4em 0; }
nav { margin: 1.5em 0; } nav ul { list-style: none; margin: 0.3em 0; \
padding-left: 1.2em; }
nav.short a { margin-right: 1em; } summary { cursor: pointer; }
a { color: #005a8c; }
/* A shadow shows where a table goes on, until the white that scrolls with it covers \
the shadow. */
.scroll { background: linear-gradient(to left, white 40%, #fff0) right / 3em 100% \
no-repeat local,
  linear-gradient(to left, #0005, #0000) right / 1em 100% no-repeat scroll; }
@media (max-width: 40rem) { .result .scroll table { font-size: 0.8em; }
  .result .scroll :is(th, td) { padding-inline: 0.35em; } }
@media print { nav { display: none; } .result { break-inside: avoid; }
  .result .scroll { overflow: visible; } }
"""
_PAGE = (
    '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
    '<meta name="viewport" content="width=device-width, initial-scale=1">'
    "<meta content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\" "
    'http-equiv="Content-Security-Policy"><link rel="icon" href="data:,">'
    "<title>%s</title><style>%s</style></head><body>%s</body></html>\n"
)
_LONG = 32  # characters; a column with such a cell is wrapped
_SHORT_HEADER = 12  # characters that are never wrapped
_PIXELS = 1.7  # in a point of a figure, so that its text is as large as the page's


def render(report: Report, layout: Layout) -> str:
    anchors = (anchor for _, anchor in report.anchored())
    opening = [f"<h1>{_text(report.title)}</h1>"] if report.title else []
    parts = opening
    main: list[str] = []
    sections: list[tuple[str, list[str]]] = []  # each title, with links to its items
    for block in report.flow():
        if isinstance(block, str):
            parts.append(f"<p>{_prose(block)}</p>")
        elif isinstance(block, Heading):
            anchor = ""
            if block.part != "opening":
                parts = main
                sections.append((_text(block.text), []))
                anchor = f' id="section.{len(sections)}"'
            parts.append(f'<h2 class="{block.part}"{anchor}>{_text(block.text)}</h2>')
        else:
            anchor = next(anchors)
            label = report.label(block)
            parts.append(_item(block, label, f' id="{anchor}"'))
            if sections and label:
                sentence = one_line(block.caption).partition(". ")[0].removesuffix(".")
                link = f'<a href="#{anchor}">{_text(label + sentence)}</a>'
                sections[-1][1].append(f"<li>{link}</li>")
    title = report.title or next((item.name for item in report.items), "")
    body = "".join([*opening, _contents(sections), *main])
    return _PAGE % (_text(title), _PAGE_STYLE + _TABLE_STYLE, body)


def fragment(table: Grid) -> str:
    """For a notebook, which would else read a user's dollar signs as mathematics."""
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><style>{_TABLE_STYLE}</style>'
        f"{_item(table)}</div>"
    )


def _contents(sections: list[tuple[str, list[str]]]) -> str:
    """A list to unfold for each section of numbered items, or else a line of links."""
    if len(sections) < 2:
        return ""
    if any(links for _, links in sections):
        lists = "".join(
            f"<details><summary>{title}</summary><ul>{''.join(links)}</ul></details>"
            for title, links in sections
        )
        return f"<nav>{lists}</nav>"
    line = "".join(
        f'<a href="#section.{number}">{title}</a> '
        for number, (title, _) in enumerate(sections, 1)
    )
    return f'<nav class="short">{line}</nav>'


def _text(text: str) -> str:
    return escape(one_line(text), quote=False)


def _styled(parts: Iterable[Part]) -> str:
    code = ""
    for part, look in parts:
        text = escape(part, quote=False)
        code += f"<{look}>{text}</{look}>" if look else text
    return code


def _prose(text: str) -> str:
    return _styled(prose_parts(text))


def _item(item: Item, label: str = "", attributes: str = "") -> str:
    caption = _prose(item.caption)
    if label:
        name = f'<span class="name">{_text(item.name)}</span>'
        caption = f"<b>{_text(label)} </b>{caption} {name}"
    content = f"<figcaption>{caption}</figcaption>"
    if isinstance(item, Grid):
        content += f'<div tabindex="0" class="scroll">{_table(item)}</div>'
        if item.footnote():
            content += f'<p class="notes">{_prose(item.footnote())}</p>'
    else:
        content = (
            f'<img src="data:image/png;base64,{b64encode(item.png).decode()}" '
            f'alt="{escape(one_line(item.caption))}" '
            f'width="{item.drawing.points * _PIXELS:.0f}">{content}'
        )
    return f'<figure class="result"{attributes}>{content}</figure>\n'


def _table(table: Grid) -> str:
    rows = rows_of(table)
    attributes = []
    marks = []
    for index, column in enumerate(table.columns):
        if column.numeric:
            attributes.append(' class="number"')
        elif any(len(row.cells[index].text) > _LONG for row in rows):
            attributes.append(' class="long" dir="auto"')
        else:
            attributes.append("")
        marks.append(widest_mark(rows, index))
    head = _head(table, marks) if table.headed else ""
    body = "".join(_row(row, table.stub, attributes, marks) for row in rows)
    return f"<table>{head}<tbody>{body}</tbody></table>"


def _head(table: Grid, marks: list[float]) -> str:
    groups = headers = ""
    for name, run in table.groups():
        title = f'<th colspan="{len(run)}" class="group"><div>{_prose(name)}</div></th>'
        groups += title if name else "<td></td>"
    for column, marked in zip(table.columns, marks, strict=True):
        kinds = ["marked" if marked else "number"] if column.numeric else []
        if len(column.header) > _SHORT_HEADER:
            kinds.append("wraps")
        headers += (
            f'<th scope="col" class="{" ".join(kinds)}">{_prose(column.header)}</th>'
        )
    if any(column.group for column in table.columns):
        return f"<thead><tr>{groups}</tr><tr>{headers}</tr></thead>"
    return f"<thead><tr>{headers}</tr></thead>"


def _row(row: Row, stub: int, attributes: list[str], marks: list[float]) -> str:
    code = "<tr>"
    if row.rule:
        code = '<tr class="rule">'
    elif row.opens and row.block:
        code = '<tr class="opens">'
    for index, cell in enumerate(row.printed):
        content = _styled(cell.parts())
        if marks[index]:
            style = f"width:{marks[index] / 2:g}em"
            content += f'<span style="{style}" class="mark">{_text(cell.mark)}</span>'
        if index < stub and cell.text:
            code += f'<th scope="row"{attributes[index]}>{content}</th>'
        else:
            code += f"<td{attributes[index]}>{content}</td>"
    return code + "</tr>\n"
