"""Typst: figures to `#include`, and a report. All text is in strings, where nothing is markup."""

from dataclasses import replace

from .cells import Cell, one_line
from .fitting import Fit, Piece, fit_table
from .layout import Layout
from .prose import Part, prose_parts
from .report import Figure, Heading, Item, Report
from .ruler import Ruler

# Typst's own font is wider than Times, so every layout is measured in the wider of our two.
_RULER = Ruler("modern")
_LONGEST_WORD = 8  # ems, in running text
_LOOKS = {"": "%s", "i": "emph(%s)", "b": "strong(%s)"}
# Without a height of its own, an item runs off a column that a wide float has shortened.
_WHOLE = """#block(spacing: 1.5em, layout(column => {
let item = [%s]
block(height: measure(item, width: column.width).height, breakable: false, item)
}))"""
_UNDERLINED = "width: 100%, inset: (bottom: 0.4em), stroke: (bottom: 0.03em)"


def render(report: Report, layout: Layout) -> str:
    return "\n".join(_item(item, anchor, layout) for item, anchor in report.anchored())


def gather(report: Report, layout: Layout) -> str:
    """A document of one column, as wide as the layout's page. Nothing in it floats."""
    width, height = max(595, layout.page + 100), max(842, layout.height + 140)
    margin = f"(x: {(width - layout.page) / 2:g}pt, y: {(height - layout.height) / 2 - 30:g}pt)"
    lines = [
        f'#set page(width: {width:g}pt, height: {height:g}pt, margin: {margin}, numbering: "1")',
        f"#set text(size: {layout.font_size}pt)",
        "#show figure: set block(spacing: 2em)",
        f"#align(center, text(1.7em, {_prose(report.title)}))\n",
    ]
    part = "opening" if any(report.opening) else "main"
    for block in report.flow():
        if isinstance(block, Heading):
            if block.part != part:
                lines.append("#pagebreak(weak: true)")
            part = block.part
            lines.append(
                f"#heading(level: {2 if part == 'opening' else 1}, {_prose(block.text)})"
            )
        elif isinstance(block, str):
            lines.append(f"#par({_prose(block)})")
        else:
            lines.append(_item(block, block.name, layout, report.numbers[block.name]))
    return "\n".join(lines) + "\n"


def _string(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _styled(parts: list[Part]) -> str:
    return " + ".join(_LOOKS[look] % _string(part) for part, look in parts) or '""'


def _prose(text: str, ems: float = _LONGEST_WORD) -> str:
    return _styled(prose_parts(_RULER.breakable(one_line(text), ems)))


def _item(item: Item, anchor: str, layout: Layout, number: str = "") -> str:
    """An item that is wider than a column floats, unless it has a `number` in a report."""
    if isinstance(item, Figure):
        kind, label, wide, side = "image", "fig", item.is_wide(layout), "bottom"
        bodies = [f"image({_string(f'{item.name}.pdf')})"]
    else:
        fit = fit_table(item, replace(layout, font="modern"), _RULER)
        kind, label, wide, side = (
            "table",
            "tab",
            fit.wide,
            "top" if layout.captions == "above" else "bottom",
        )
        bodies = [_body(fit, pieces) for pieces in fit.floats]
    floats = wide and not number
    options = (
        f'kind: {kind}, placement: top, scope: "parent"' if floats else f"kind: {kind}"
    )
    numbered = f"{options}, numbering: _ => {_string(number)}" if number else options
    caption = f"figure.caption(position: {side}, {_prose(item.caption)})"
    figures = [
        f"#figure({numbered}, caption: {caption}, {bodies[0]}) <{label}:{anchor}>"
    ]
    for body in bodies[1:]:
        caption = f'figure.caption(position: {side}, "Continued.")'
        figures.append(
            f"#figure({options}, numbering: none, outlined: false, caption: {caption}, {body})"
        )
    return "".join(f"{code if wide or number else _WHOLE % code}\n" for code in figures)


def _body(fit: Fit, pieces: list[Piece]) -> str:
    lines = [
        f"set text(size: {fit.layout.type_size(fit.size)[0]:g}pt)",
        "set par(justify: false, leading: 0.5em)",
    ]
    lines += [_table(fit, piece) for piece in pieces]
    if note := fit.table.footnote():
        size = fit.layout.type_size("footnotesize")[0]
        lines.append(
            f"block(above: 0.7em, align(left, text({size:g}pt, {_prose(note)})))"
        )
    return "{\n  " + "\n  ".join(lines) + "\n}"


def _table(fit: Fit, piece: Piece) -> str:
    columns, across = (
        [fit.table.columns[index] for index in piece.columns],
        len(piece.columns),
    )
    marks = {
        i: max((_RULER.width(row.cells[i].mark) for row in piece.rows), default=0)
        for i in piece.columns
    }
    widths = "".join(f"{fit.widths[index]:.2f}em, " for index in piece.columns)
    sides = "".join("right, " if column.numeric else "left, " for column in columns)
    head = [_rule(0.08, across)]
    if fit.table.headed:
        head += [*_head(fit, piece), _rule(0.05, across)]
    lines = [
        f"columns: ({widths}), align: ({sides}), column-gutter: {fit.gap}em",
        f"stroke: none, inset: (x: 0pt, y: {0.38 if fit.airy else 0.26}em)",
        f"table.header({', '.join(head)})",
    ]
    for place, row in enumerate(piece.rows):
        if row.rule:
            lines.append(_rule(0.05, across))
        cells = [
            _cell(fit, row.printed[index], index, marks[index])
            for index in piece.columns
        ]
        space = "inset: (top: 0.8em), " if place and row.opens else ""
        if fit.heading(row):
            title = _string(_RULER.breakable(row.block, fit.span(piece.columns)))
            lines.append(
                f"table.cell(colspan: {across}, align: left, {space}emph({title}))"
            )
        elif space:
            cells = [f"table.cell({space}{cell})" for cell in cells]
        lines.append(", ".join(cells))
    return "table(\n    " + ",\n    ".join([*lines, _rule(0.08, across)]) + ",\n  )"


def _rule(ems: float, across: int) -> str:
    """A line in a row of its own, which gives it room above and below."""
    return f"table.cell(colspan: {across}, inset: (y: 0.18em), line(length: 100%, stroke: {ems}em))"


def _head(fit: Fit, piece: Piece) -> list[str]:
    cells = []
    groups = fit.table.groups(piece.columns)
    if any(name for name, _ in groups):
        for name, run in groups:
            title = f"block({_UNDERLINED}, {_prose(name, fit.span(run))})"
            cells.append(
                f"table.cell(colspan: {len(run)}, align: center + bottom, {title})"
                if name
                else '""'
            )
    for index in piece.columns:
        header = _prose(fit.table.columns[index].header, fit.widths[index])
        marked = any(row.cells[index].mark for row in piece.rows)
        cells.append(f"align({'center + bottom' if marked else 'bottom'}, {header})")
    return cells


def _cell(fit: Fit, cell: Cell, index: int, marks: float) -> str:
    cell = fit.breakable(cell, index) if fit.wraps(cell, index) else cell
    # Marks hang in a box of one width, so that the decimals align.
    box = (
        f" + box(width: {marks:.2f}em, align(left, {_string(cell.mark)}))"
        if marks
        else ""
    )
    return _styled(cell.parts()) + box
