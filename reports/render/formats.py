"""Tables as Markdown, as text for a terminal, and as files."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from textwrap import fill

from tabulate import tabulate

from clusterability.data.errors import require_known
from clusterability.data.io.files import AnyPath, csv_text, write_text

from . import latex
from .layout import AnyLayout, as_layout
from .report import Report
from .table import Table

_WIDEST_TEXT = 60


def _grid(table: Table, style: str, escape: Callable[[str], str], bold: str) -> str:
    cells, joint = table.cells, " " if style == "pipe" else "\n"
    marks = [max((len(row[i].mark) for row in cells), default=0) for i in range(len(table.columns))]
    rows = [
        [
            (bold if cell.bold else "{}").format(escape(cell.text))
            + escape(cell.mark).ljust(size, "\0" if joint == "\n" else " ")
            for cell, size in zip(row, marks, strict=True)
        ]
        for row in cells
    ]
    grouped = any(column.group for column in table.columns)
    headers = [f"{escape(c.group)}{joint * grouped}{escape(c.header)}".strip(" ") for c in table.columns]
    sides = ["right" if column.numeric else "left" for column in table.columns] if rows else None
    return str(tabulate(rows, headers, style, disable_numparse=True, colalign=sides))


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\|*`~$]|\](?=[(\[:])|<(?! )|&(?=\S)|(?<!\w)_|_(?!\w)|_(?=_)", r"\\\g<0>", text)


def markdown(table: Table) -> str:
    parts = [
        _markdown_text(table.caption),
        _grid(table, "pipe", _markdown_text, "**{}**"),
        _markdown_text(table.footnote()),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def terminal(table: Table) -> str:
    def text(cell: str) -> str:
        return fill(cell, _WIDEST_TEXT) if len(cell) > _WIDEST_TEXT else cell

    # tabulate strips trailing spaces, and the marks need their padding to keep the decimals aligned.
    grid = _grid(table, "simple", text, "> {}").replace("\0", " ")
    note = table.footnote().replace("Bold", "A >")
    lines = "\n\n".join(filter(None, [fill(table.caption, 100), grid, fill(note, 100)])).split("\n")
    return "".join(f"{line.rstrip()}\n" for line in lines)


RENDERERS: dict[str, Callable[[Table], str]] = {
    ".csv": lambda table: csv_text(table.frame),
    ".tex": latex.render,
    ".md": markdown,
}


def write_tables(result: Sequence[Table] | Report, path: AnyPath, layout: AnyLayout = "article") -> None:
    as_layout(layout)
    tables = result.tables if isinstance(result, Report) else result
    render = RENDERERS[require_known(Path(path).suffix, RENDERERS, "format")]
    write_text(path, "\n".join(map(render, tables)))
