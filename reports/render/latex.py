"""Tables as booktabs floats that fit the page of a standard article.

A table that is too wide is cut between groups of columns, and one that is too long between rows.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, zip_longest
from math import ceil

from .latex_text import escape, prose, width, wrap
from .table import Cell, Table

# In ems of \small and of \footnotesize: what the article class has at each of its three sizes.
_SMALL, _PAGE = 35.0, 39.0
_LINES = {"small": 49, "footnotesize": 55}
_GAP = 0.9  # between columns
_STUB = 20.0  # the most that the stub may take


def render(table: Table) -> str:
    cells, note = table.cells, table.footnote()
    blocks, headings = _blocks(table, cells), False
    widths = _widths(table, cells)
    # Where width is short, a first column that names blocks of rows becomes their headings.
    if table.stub > 1 and len(set(blocks)) > 1 and len(_panels(table, widths)) > 1:
        table, cells = (
            replace(table, columns=table.columns[1:], stub=table.stub - 1),
            [row[1:] for row in cells],
        )
        widths, headings = _widths(table, cells), True
    panels = _panels(table, widths)
    size = "small" if all(_span(widths, panel) <= _SMALL for panel in panels) else "footnotesize"
    room = max(12, _LINES[size] - len(wrap(table.caption, 33)) - len(wrap(note, 37)))
    floats: list[list[str]] = []
    used = 0
    for panel in panels:
        for tabular, lines in _tabulars(table, cells, widths, panel, room, blocks, headings=headings):
            if used + lines > room or not floats:
                floats.append([])
                used = 0
            floats[-1].append(tabular)
            used += lines + 1
    return "\n".join(
        _float(table, tabulars, size, note, first=not index) for index, tabulars in enumerate(floats)
    )


def _float(table: Table, tabulars: list[str], size: str, note: str, *, first: bool) -> str:
    caption = f"\\caption{{{prose(table.caption)}}}\n\\label{{tab:{table.name}}}"
    centred = r"\centering" * (width(note) < _PAGE)
    lines = [
        r"\begin{table}[htbp]",
        r"\centering",
        caption if first else r"\addtocounter{table}{-1}\caption[]{Continued.}",
        rf"\smallskip\{size}\setlength{{\tabcolsep}}{{{_GAP / 2}em}}",
        "\n\\par\\medskip\n".join(tabulars),
        *[rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize{centred} {prose(note)}}}"] * bool(note),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _blocks(table: Table, cells: list[list[Cell]]) -> list[str]:
    """Each row's block: its first cell, if those come in runs."""
    names = [row[0].text for row in cells]
    return names if 2 * len(list(groupby(names))) <= len(names) else [""] * len(names)


def _span(widths: list[float], columns: list[int]) -> float:
    return sum(widths[index] + _GAP for index in columns) - _GAP


def _groups(table: Table, columns: list[int]) -> list[tuple[str, list[int]]]:
    """Runs of columns under one heading; a column under none is a run of its own."""
    runs = groupby(columns, lambda index: table.columns[index].group or index)
    return [(name if isinstance(name, str) else "", list(run)) for name, run in runs]


def _longest(texts: list[str]) -> float:
    """The width of the longest word, up to that beyond which a word is broken."""
    return min(10, max((width(word) for text in texts for word in text.split()), default=0))


def _widths(table: Table, cells: list[list[Cell]]) -> list[float]:
    widths = []
    for index, column in enumerate(table.columns):
        body = max((width(row[index].text) for row in cells), default=0)
        marks = max((0.8 * width(row[index].mark) for row in cells), default=0)
        header = width(column.header) if width(column.header) < 4.5 else _longest([column.header])
        widths.append(max(body + marks, header) + 0.01)
    everything = list(range(len(widths)))
    words = [index for index in everything if not table.columns[index].numeric]

    def narrow(columns: list[int], least: list[float]) -> bool:
        loose = [index for index in columns if index in words and widths[index] - 0.5 >= least[index]]
        if loose:
            widest = max(loose, key=widths.__getitem__)
            widths[widest] = min(widths[widest], _PAGE) - 0.5
        return bool(loose)

    whole_words = [max(4, _longest([row[index].text for row in cells])) for index in everything]
    for columns, limit, least in (
        (everything, _PAGE, [max(10, ems) for ems in whole_words]),
        (everything[: table.stub], _STUB, whole_words),
        (everything[: table.stub], _STUB + 6, [3.0] * len(widths)),
    ):
        while _span(widths, columns) > limit and narrow(columns, least):
            pass
    for name, run in _groups(table, everything):
        widths[run[-1]] += max(0, _longest([name]) + 0.01 - _span(widths, run))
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
    table: Table,
    cells: list[list[Cell]],
    widths: list[float],
    panel: list[int],
    room: int,
    blocks: list[str],
    *,
    headings: bool,
) -> Iterator[tuple[str, int]]:
    """Each page's tabular, and its height in lines."""
    # A marked column is two: the numbers, so that their decimals align, and the marks.
    spans = {index: 1 + any(row[index].mark for row in cells) for index in panel}
    layout = "".join("r@{}l" if spans[i] > 1 else "r" if table.columns[i].numeric else "l" for i in panel)
    head = _head(table, widths, spans)

    def lines(number: int, *, top: bool) -> list[str]:
        """A row's lines. It repeats no leading name of the row above, except at the top of a page."""
        row, opens, said = cells[number], top or blocks[number] != blocks[number - 1], 0
        while (
            not opens
            and said < max(table.stub - 1, any(blocks) and not headings)
            and row[said] == cells[number - 1][said]
        ):
            said += 1
        parts = (
            [] if i < said else [row[i].text] if table.columns[i].numeric else wrap(row[i].text, widths[i])
            for i in panel
        )
        found = [
            " & ".join(
                _cell(text, row[i], spans[i], first=not place) for i, text in zip(panel, texts, strict=True)
            )
            + r" \\"
            for place, texts in enumerate(zip_longest(*parts, fillvalue=""))
        ]
        titles = wrap(blocks[number], _PAGE - 2) if opens and headings and blocks[number] else []
        found = [
            rf"\multicolumn{{{sum(spans.values())}}}{{@{{}}l}}{{\itshape {escape(title)}}} \\"
            for title in titles
        ] + found
        return [r"\addlinespace " * (opens and not top) + found[0], *found[1:]]

    def height(page: list[str]) -> float:
        return len(page) + 0.5 * sum(line.startswith(r"\addlinespace") for line in page)

    free = max(4, room - len(head) - 1)
    total = height([line for number in range(len(cells)) for line in lines(number, top=not number)])
    even = min(free, total / max(1, ceil(total / free)) + 3)
    pages: list[list[str]] = [[]]
    for number in range(len(cells)):
        # Rows under one name, such as a model's terms, stay on one page if they can.
        together = table.stub > 2 and cells[number][: table.stub - 1] == cells[number - 1][: table.stub - 1]
        limit = free if together else even
        pages += [[]] * bool(pages[-1] and height(pages[-1] + lines(number, top=False)) > limit)
        for line in lines(number, top=not pages[-1]):
            pages += [[]] * (len(pages[-1]) >= free)
            pages[-1].append(line)
    for page in pages:
        rules = [
            rf"\begin{{tabular}}{{@{{}}{layout}@{{}}}}",
            r"\toprule",
            *head,
            r"\midrule",
            *page,
            r"\bottomrule",
        ]
        yield "\n".join([*rules, r"\end{tabular}"]), ceil(len(head) + 1 + height(page))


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
