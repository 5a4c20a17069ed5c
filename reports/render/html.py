"""HTML: one page that holds its own style and pictures, and loads nothing."""

from base64 import b64encode
from collections.abc import Iterable, Iterator

from lxml.html import HtmlElement, tostring
from lxml.html.builder import E

from .cells import one_line
from .grid import Grid
from .layout import Layout
from .prose import Part, prose_parts
from .report import Figure, Heading, Item, Report
from .rows import Row, rows_of

_TABLE_STYLE = """
.result { margin: 2em 0; }
.result figcaption, .result .notes { max-width: 48em; overflow-wrap: anywhere; text-align: left; }
.result .notes { font-size: 0.85em; margin: 0.4em 0 0; }
.result .name { font: 0.75em ui-monospace, monospace; opacity: 0.7; display: inline-block; }
.result .scroll { overflow-x: auto; margin-top: 0.5em; }
.result img { max-width: 100%; height: auto; }
.result table { border-collapse: collapse; border-block: 1.5px solid; font-size: 0.92em;
  font-variant-numeric: lining-nums tabular-nums; }
.result th, .result td { padding: 0.15em 0.55em; font-weight: normal; text-align: left; vertical-align: top;
  white-space: nowrap; }
.result thead { border-bottom: 1px solid; }
.result thead th { vertical-align: bottom; }
.result thead th.wraps, .result th.group { white-space: normal; }
.result th.group, .result th.marked { text-align: center; }
.result th.group div { border-bottom: 1px solid #888; }
.result th.number, .result td.number { text-align: right; }
.result th.long, .result td.long { white-space: normal; min-width: 10em; overflow-wrap: anywhere; }
.result .mark { display: inline-block; text-align: left; }
.result .opens > * { padding-top: 0.7em; }
.result .rule { border-top: 1px solid #888; }
.result tbody tr:hover { background: #8882; }
"""
_PAGE_STYLE = """
body { font: 1.05rem/1.45 Charter, "Bitstream Charter", Cambria, "Times New Roman", serif; color: #1a1a1a;
  background: white; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h1, h2 { line-height: 1.2; }
h2 { margin: 2em 0 0.5em; font-size: 1.35em; border-bottom: 1px solid #ccc; }
h2.opening { margin: 1.3em 0 0; font-size: 1.1em; border: none; }
p { max-width: 46em; margin: 0.4em 0; }
nav { margin: 1.5em 0; } nav ul { list-style: none; margin: 0.3em 0; padding-left: 1.2em; }
nav.short a { margin-right: 1em; } summary { cursor: pointer; }
a { color: #005a8c; }
/* A shadow shows where a table goes on, until the white that scrolls with it covers the shadow. */
.scroll { background: linear-gradient(to left, white 40%, #fff0) right / 3em 100% no-repeat local,
  linear-gradient(to left, #0005, #0000) right / 1em 100% no-repeat scroll; }
@media (max-width: 40rem) { .result .scroll table { font-size: 0.8em; }
  .result .scroll :is(th, td) { padding-inline: 0.35em; } }
@media print { nav { display: none; } .result { break-inside: avoid; }
  .result .scroll { overflow: visible; } }
"""
_LOADS_NOTHING = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_LONG = 32  # characters; a column with such a cell is wrapped
_SHORT_HEADER = 12  # characters that are never wrapped
_PIXELS = (
    1.7  # in a point of a figure, so that its text is about as large as the page's
)


def render(report: Report, layout: Layout) -> str:
    anchors = iter(anchor for _, anchor in report.anchored())
    body = E.body(E.h1(one_line(report.title))) if report.title else E.body()
    sections: list[tuple[HtmlElement, list[HtmlElement]]] = []
    for block in report.flow():
        if isinstance(block, str):
            body.append(E.p(*_prose(block)))
        elif isinstance(block, Heading):
            body.append(E.h2({"class": block.part}, one_line(block.text)))
            if block.part != "opening":
                sections.append((body[-1], []))
                body[-1].set("id", f"section.{len(sections)}")
        else:
            body.append(_item(block, report.label(block)))
            body[-1].set("id", next(anchors))
            if sections and report.label(block):
                first_sentence = (
                    one_line(block.caption).partition(". ")[0].removesuffix(".")
                )
                sections[-1][1].append(
                    E.a(
                        report.label(block) + first_sentence,
                        href=f"#{body[-1].get('id')}",
                    )
                )
    if len(sections) > 1:
        sections[0][0].addprevious(_contents(sections))
    head = E.head(
        E.meta(charset="utf-8"),
        E.meta(name="viewport", content="width=device-width, initial-scale=1"),
        E.meta({"http-equiv": "Content-Security-Policy"}, content=_LOADS_NOTHING),
        E.link(rel="icon", href="data:,"),
        E.title(
            one_line(report.title or next((item.name for item in report.items), ""))
        ),
        E.style(_PAGE_STYLE + _TABLE_STYLE),
    )
    return (
        str(
            tostring(
                E.html(head, body, lang="en"),
                encoding="unicode",
                doctype="<!DOCTYPE html>",
            )
        )
        + "\n"
    )


def fragment(table: Grid) -> str:
    """For a notebook, which would otherwise read a user's dollar signs as mathematics."""
    box = E.div(
        {"class": "tex2jax_ignore mathjax_ignore"},
        E.style(_TABLE_STYLE),
        _item(table, ""),
    )
    return str(tostring(box, encoding="unicode"))


def _contents(sections: list[tuple[HtmlElement, list[HtmlElement]]]) -> HtmlElement:
    """A list to unfold for each section of numbered items, and else a line of links."""
    if any(links for _, links in sections):
        return E.nav(
            *(
                E.details(E.summary(title.text), E.ul(*map(E.li, links)))
                for title, links in sections
            )
        )
    links = [E.a(title.text, href=f"#{title.get('id')}") for title, _ in sections]
    return E.nav({"class": "short"}, *(part for link in links for part in (link, " ")))


def _styled(parts: Iterable[Part]) -> Iterator[HtmlElement | str]:
    return (E(look, part) if look else part for part, look in parts)


def _prose(text: str) -> Iterator[HtmlElement | str]:
    return _styled(prose_parts(one_line(text)))


def _item(item: Item, label: str) -> HtmlElement:
    caption = E.figcaption(*_prose(item.caption))
    if label:
        caption = E.figcaption(
            E.b(label), *_prose(item.caption), " ", E.span({"class": "name"}, item.name)
        )
    box = E.figure({"class": "result"})
    if isinstance(item, Figure):
        source = f"data:image/png;base64,{b64encode(item.png).decode()}"
        box.extend(
            [
                E.img(
                    src=source,
                    alt=one_line(item.caption),
                    width=f"{item.drawing.points * _PIXELS:.0f}",
                ),
                caption,
            ]
        )
    else:
        box.extend([caption, E.div({"class": "scroll"}, _table(item), tabindex="0")])
        if item.footnote():
            box.append(E.p({"class": "notes"}, *_prose(item.footnote())))
    box.tail = "\n"
    return box


def _table(table: Grid) -> HtmlElement:
    rows = rows_of(table)
    kinds, marks = [], []
    for index, column in enumerate(table.columns):
        long = any(len(row.cells[index].text) > _LONG for row in rows)
        kinds.append("number" if column.numeric else "long" if long else "")
        marks.append(max((len(row.cells[index].mark) for row in rows), default=0))
    element = E.table(_head(table, marks)) if table.headed else E.table()
    element.append(E.tbody(*(_row(row, table.stub, kinds, marks) for row in rows)))
    return element


def _head(table: Grid, marks: list[int]) -> HtmlElement:
    head = E.thead()
    if any(column.group for column in table.columns):
        head.append(E.tr())
        for name, run in table.groups():
            title = E.th(
                {"class": "group"}, E.div(*_prose(name)), colspan=str(len(run))
            )
            head[0].append(title if name else E.td())
    head.append(E.tr())
    for column, marked in zip(table.columns, marks, strict=True):
        kinds = ["marked" if marked else "number"] if column.numeric else []
        if len(column.header) > _SHORT_HEADER:
            kinds.append("wraps")
        head[-1].append(
            E.th({"class": " ".join(kinds)}, *_prose(column.header), scope="col")
        )
    return head


def _row(row: Row, stub: int, kinds: list[str], marks: list[int]) -> HtmlElement:
    element = (
        E.tr({"class": "rule" if row.rule else "opens"})
        if row.rule or (row.opens and row.block)
        else E.tr()
    )
    for index, cell in enumerate(row.printed):
        content = _styled(cell.parts())
        box = (
            E.th(*content, scope="row")
            if index < stub and cell.text
            else E.td(*content)
        )
        if kinds[index]:
            box.set("class", kinds[index])
        if kinds[index] == "long":
            box.set("dir", "auto")
        # Marks hang in a box of one width, so that the decimals align.
        if marks[index]:
            box.append(
                E.span(
                    {"class": "mark"}, cell.mark, style=f"width:{marks[index] / 2:g}em"
                )
            )
        element.append(box)
    element.tail = "\n"
    return element
