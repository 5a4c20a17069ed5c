"""Tables as booktabs floats that fit the page of a standard article.

A table that is too wide is cut between groups of columns, and one that is too long between rows.
"""

from collections.abc import Iterator
from itertools import groupby, zip_longest
from math import ceil

from .latex_text import escape, prose, width, wrap
from .table import Cell, Table

# In ems of \small and of \footnotesize: what the article class has at each of its three sizes.
_SMALL, _PAGE = 35.0, 39.0
_LINES = 46
_GAP = 0.9  # between columns
_STUB = 20.0  # the most that the stub may take


def render(table: Table) -> str:
    cells = table.cells()
    widths = _widths(table, cells)
    panels = _panels(table, widths)
    note = table.footnote()
    size = "small" if all(_span(widths, panel) <= _SMALL for panel in panels) else "footnotesize"
    room = max(12, _LINES - len(wrap(table.caption, 33)) - len(wrap(note, 37)))
    floats: list[list[str]] = []
    used = room
    for panel in panels:
        for tabular, lines in _tabulars(table, cells, widths, panel, room):
            if used + lines > room:
                floats.append([])
                used = 0
            floats[-1].append(tabular)
            used += lines + 1
    return "\n".join(_float(table, tabulars, size, note, first=not index) for index, tabulars in enumerate(floats))


def _float(table: Table, tabulars: list[str], size: str, note: str, *, first: bool) -> str:
    caption = f"\\caption{{{prose(table.caption)}}}\n\\label{{tab:{table.name}}}"
    lines = [
        r"\begin{table}[htbp]",
        r"\centering",
        caption if first else r"\addtocounter{table}{-1}\caption[]{Continued.}",
        rf"\smallskip\{size}\setlength{{\tabcolsep}}{{{_GAP / 2}em}}",
        "\n\\par\\medskip\n".join(tabulars),
        *[rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize\centering {prose(note)}}}"] * bool(note),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _span(widths: list[float], columns: list[int]) -> float:
    return sum(widths[index] + _GAP for index in columns) - _GAP


def _groups(table: Table, columns: list[int]) -> list[tuple[str, list[int]]]:
    """Runs of columns under one heading; a column under none is a run of its own."""
    runs = groupby(columns, lambda index: table.columns[index].group or index)
    return [(name if isinstance(name, str) else "", list(run)) for name, run in runs]


def _widths(table: Table, cells: list[list[Cell]]) -> list[float]:
    widths = []
    for index, column in enumerate(table.columns):
        body = max((width(row[index].text) for row in cells), default=0)
        marks = max((0.8 * width(row[index].mark) for row in cells), default=0)
        header = min(9, max(map(width, column.header.split()), default=0))
        widths.append(max(body + marks, header) + 0.01)
    everything = list(range(len(widths)))
    words = [index for index in everything if not table.columns[index].numeric]

    def narrow(columns: list[int], least: float) -> bool:
        widest = max((index for index in columns if index in words), key=widths.__getitem__, default=None)
        if widest is None or widths[widest] <= least:
            return False
        widths[widest] = min(widths[widest], _PAGE) - 0.5
        return True

    while _span(widths, everything[: table.stub]) > _STUB and narrow(everything[: table.stub], 4):
        pass
    while _span(widths, everything) > _PAGE and narrow(everything, 10):
        pass
    for name, run in _groups(table, everything):
        longest = min(12, max(map(width, name.split()), default=0))
        widths[run[-1]] += max(0, longest + 0.01 - _span(widths, run))
    return widths


def _panels(table: Table, widths: list[float]) -> list[list[int]]:
    stub, rest = list(range(table.stub)), list(range(table.stub, len(widths)))
    panels = [stub]
    for _, run in _groups(table, rest):
        for part in [run] if _span(widths, stub + run) <= _PAGE else [[index] for index in run]:
            if panels[-1] != stub and _span(widths, panels[-1] + part) > _PAGE:
                panels.append(stub)
            panels[-1] = panels[-1] + part
    return panels


def _tabulars(
    table: Table, cells: list[list[Cell]], widths: list[float], panel: list[int], room: int
) -> Iterator[tuple[str, int]]:
    """Each page's tabular, and its height in lines."""
    # A marked column is two: the numbers, so that their decimals align, and the marks.
    spans = {index: 1 + any(row[index].mark for row in cells) for index in panel}
    layout = "".join("r@{}l" if spans[i] > 1 else "r" if table.columns[i].numeric else "l" for i in panel)
    head = _head(table, widths, spans)
    lines: list[tuple[bool, str]] = []
    blocks = table.stub > 1 or len({row[0] for row in cells}) < len(cells) / 2
    for number, row in enumerate(cells):
        parts = ([row[i].text] if table.columns[i].numeric else wrap(row[i].text, widths[i]) for i in panel)
        for place, texts in enumerate(zip_longest(*parts, fillvalue="")):
            shown = (_cell(text, row[i], spans[i], first=not place) for i, text in zip(panel, texts, strict=True))
            lines.append((blocks and not place and row[0] != cells[number - 1][0], " & ".join(shown) + r" \\"))
    height = len(lines) + 0.4 * sum(gap for gap, _ in lines)
    step = max(1, ceil(len(lines) / max(1, ceil(height / max(4, room - len(head) - 1)))))
    for start in range(0, max(len(lines), 1), step):
        page = lines[start : start + step]
        body = [r"\addlinespace " * (gap and place > 0) + line for place, (gap, line) in enumerate(page)]
        rules = [rf"\begin{{tabular}}{{@{{}}{layout}@{{}}}}", r"\toprule", *head, r"\midrule", *body, r"\bottomrule"]
        yield "\n".join([*rules, r"\end{tabular}"]), min(room, ceil(len(head) + 1 + len(page) * height / max(len(lines), 1)))


def _cell(text: str, cell: Cell, span: int, *, first: bool) -> str:
    # The series b is as wide as plain type, unlike \textbf, so bold decimals stay aligned.
    code = rf"{{\fontseries{{b}}\selectfont {escape(text)}}}" if cell.bold and text else escape(text)
    mark = "$^{" + cell.mark.replace("†", r"\dagger") + "}$" if cell.mark and first else ""
    return f"{code} & {mark}" if span > 1 else code


def _head(table: Table, widths: list[float], spans: dict[int, int]) -> list[str]:
    def lines(titles: list[tuple[str, list[int], str]]) -> list[str]:
        wrapped = [wrap(title, _span(widths, run))[::-1] for title, run, _ in titles]
        rows = []
        for texts in zip_longest(*wrapped, fillvalue=""):
            sizes = ((sum(spans[i] for i in run), side) for _, run, side in titles)
            boxes = (
                rf"\multicolumn{{{size}}}{{c}}{{{prose(text)}}}" if size > 1 or side == "c" else prose(text)
                for text, (size, side) in zip(texts, sizes, strict=True)
            )
            rows.append(" & ".join(boxes) + r" \\")
        return rows[::-1]

    head = lines([(table.columns[index].header, [index], "") for index in spans])
    groups = _groups(table, list(spans))
    if not any(name for name, _ in groups):
        return head
    rules, start = "", 1
    for name, run in groups:
        end = start + sum(spans[index] for index in run)
        rules += rf"\cmidrule({'l' if run[-1] == max(spans) else 'lr'}){{{start}-{end - 1}}}" * bool(name)
        start = end
    titles = lines([(name, run, "c" * bool(name)) for name, run in groups])
    return [*titles[:-1], f"{titles[-1]} {rules}", *head]
