"""LaTeX: floats that need only booktabs and graphicx, and the `report.tex` that gathers them."""

from itertools import zip_longest

from clusterability.data.errors import warn

from .fitting import Fit, Piece, fit_table
from .grid import Grid
from .latex_text import NEEDS_UNICODE, escape, prose, styled
from .layout import Layout
from .report import Figure, Heading, Report
from .rows import Row
from .ruler import Ruler

_FONTS = {"modern": r"\usepackage{lmodern}", "times": r"\usepackage{times}"}
# In the report nothing floats, so each item stays below its heading.
_PREAMBLE = r"""\usepackage{booktabs}
\usepackage{graphicx}
\makeatletter
\def\inplace#1{\par\addvspace{16pt}\noindent\minipage{\linewidth}\def\@captype{#1}}
\def\endinplace{\endminipage\par\addvspace{16pt}}
\makeatother
\renewenvironment{table}[1][]{\inplace{table}}{\endinplace}
\renewenvironment{table*}[1][]{\inplace{table}}{\endinplace}
\renewenvironment{figure}[1][]{\inplace{figure}}{\endinplace}
\renewenvironment{figure*}[1][]{\inplace{figure}}{\endinplace}
\setlength{\parindent}{0pt}\setlength{\parskip}{4pt}\setlength{\emergencystretch}{3em}\raggedbottom
\begin{document}"""
_HEADING_ROOM = (
    70  # points that the report's page is taller, for a heading above a full-page table
)
_MOST_WAITING = 3  # pages of one table; a longer one is set at once, since LaTeX queues only 52 floats
_LONGEST_WORD = 8  # ems, in running text: TeX cannot hyphenate a long name, so it gets places to break


def render(report: Report, layout: Layout) -> str:
    code = "\n".join(
        _table(item, anchor, layout)
        if isinstance(item, Grid)
        else _figure(item, layout)
        for item, anchor in report.anchored()
    )
    if NEEDS_UNICODE in code:
        warn(
            "Some names have letters that pdflatex prints as codes, such as [U+94F6]. lualatex and xelatex "
            "print the letters, given a font that has them."
        )
    return code


def gather(report: Report, layout: Layout) -> str:
    """A document of one column, as wide as the layout's page."""
    height = layout.height + _HEADING_ROOM
    paper = (
        f"papersize={{{max(597.5, layout.page + 100):g}pt,{max(845, height + 70):g}pt}}"
    )
    lines = [
        rf"\documentclass[{layout.font_size}pt]{{article}}",
        rf"\ifdefined\Umathcode\else\usepackage[T1]{{fontenc}}{_FONTS[layout.font]}\fi",
        rf"\usepackage[{paper},text={{{layout.page:g}pt,{height:g}pt}},centering,footskip=20pt]{{geometry}}",
        _PREAMBLE,
        rf"\begin{{center}}\LARGE {_running(report.title, layout)}\end{{center}}",
    ]
    part = "opening" if any(report.opening) else "main"
    for block in report.flow():
        if isinstance(block, Heading):
            if block.part != part:
                lines.append(r"\clearpage")
            part = block.part
            command = "subsection" if part == "opening" else "section"
            lines.append(rf"\{command}*{{{_running(block.text, layout)}}}")
        elif isinstance(block, str):
            lines.append(f"{_running(block, layout)}\n")
        else:
            counter = r"\thetable" if isinstance(block, Grid) else r"\thefigure"
            lines.append(
                rf"\renewcommand{{{counter}}}{{{report.numbers[block.name]}}}\input{{{block.name}}}"
            )
    return "\n".join([*lines, "\\end{document}\n"])


def _running(text: str, layout: Layout) -> str:
    return prose(Ruler(layout.font, any_script=False).breakable(text, _LONGEST_WORD))


def _float(kind: str, wide: bool, lines: list[str]) -> str:
    name, places = (f"{kind}*", "tp") if wide else (kind, "htbp")
    # In a narrow column, loose lines are better than one that overprints the next column.
    opening = [
        rf"\begin{{{name}}}[{places}]",
        r"\centering\setlength{\emergencystretch}{10em}",
    ]
    return "\n".join([*opening, *lines, rf"\end{{{name}}}", ""])


def _figure(figure: Figure, layout: Layout) -> str:
    # It is never enlarged, and shrinks only in a paper that is narrower than the layout.
    width = rf"\ifdim\linewidth<{figure.drawing.points:.2f}pt\linewidth\else {figure.drawing.points:.2f}pt\fi"
    folder = r"\ifx\CurrentFilePath\empty\else\CurrentFilePath/\fi"
    lines = [
        rf"\includegraphics[width={width}]{{{folder} {figure.name}.pdf}}",
        rf"\caption{{{_running(figure.caption, layout)}}}",
        rf"\label{{fig:{figure.name}}}",
    ]
    return _float("figure", figure.is_wide(layout), lines)


def _table(table: Grid, anchor: str, layout: Layout) -> str:
    fit = fit_table(table, layout, Ruler(layout.font, any_script=False))
    caption = f"\\caption{{{_running(table.caption, layout)}}}\n\\label{{tab:{anchor}}}"
    note = table.footnote()
    short = fit.ruler.width(note) * layout.em("footnotesize") < fit.points
    side = r"\centering" if short else r"\setlength{\emergencystretch}{10em}"
    floats = []
    for pieces in fit.floats:
        body = [
            rf"{{\{fit.size}\setlength{{\tabcolsep}}{{{fit.gap / 2:g}em}}",
            "\n\\par\\medskip\n".join(_tabular(fit, piece) for piece in pieces)
            + r"\par}",
        ]
        if note:
            body.append(
                rf"\smallskip\parbox{{\linewidth}}{{\footnotesize{side} {_running(note, layout)}}}"
            )
        lines = (
            [caption, r"\medskip", *body]
            if layout.captions == "above"
            else [*body, caption]
        )
        floats.append(_float("table", fit.wide, lines))
        caption = r"\addtocounter{table}{-1}\caption[]{Continued.}"
    if len(floats) > _MOST_WAITING:
        floats = [f"{code}\\clearpage\n" for code in floats]
    return "\n".join(floats)


def _tabular(fit: Fit, piece: Piece) -> str:
    # A marked column is two: the numbers, so that their decimals align, and the marks.
    spans = {
        index: 2 if any(row.cells[index].mark for row in piece.rows) else 1
        for index in piece.columns
    }
    sides = "".join(
        ("r" if fit.table.columns[index].numeric else "l")
        + ("@{}l" if span > 1 else "")
        for index, span in spans.items()
    )
    # LaTeX would put all the room under a wide header to the right of such numbers.
    spare = {
        index: fit.header_width(index) - fit.natural[index]
        for index in spans
        if spans[index] > 1
    }
    pads = {
        index: rf"\hspace{{{ems / 2:.1f}em}}" for index, ems in spare.items() if ems > 1
    }
    lines = [rf"\begin{{tabular}}{{@{{}}{sides}@{{}}}}", r"\toprule"]
    if fit.table.headed:
        lines += [*_head(fit, spans), r"\midrule"]
    for place, row in enumerate(piece.rows):
        if row.rule:
            lines.append(r"\midrule")
        elif place and (row.opens or (fit.airy and not row.follows)):
            lines.append(r"\addlinespace" if row.opens else r"\addlinespace[0.25em]")
        lines += _row(fit, row, spans, pads)
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _row(fit: Fit, row: Row, spans: dict[int, int], pads: dict[int, str]) -> list[str]:
    titles = fit.lines(row.block, list(spans)) if fit.heading(row) else []
    across = sum(spans.values())
    lines = [
        rf"\multicolumn{{{across}}}{{@{{}}l@{{}}}}{{\itshape {escape(title)}}} \\"
        for title in titles
    ]
    cells, codes = row.printed, []
    for index, span in spans.items():
        if fit.wraps(cells[index], index):
            code = styled(fit.breakable(cells[index], index).parts())
            codes.append(
                rf"\parbox[t]{{{fit.widths[index]:.2f}em}}{{\raggedright\strut {code}\strut}}"
            )
        else:
            codes.append(pads.get(index, "") + styled(cells[index].parts()))
        if span > 1:
            mark = cells[index].mark
            codes.append(
                mark
                if mark in ("", ")", "]")
                else "$^{" + mark.replace("†", r"\dagger") + "}$"
            )
    return [*lines, " & ".join(codes) + r" \\"]


def _head(fit: Fit, spans: dict[int, int]) -> list[str]:
    last = max(spans)

    def lines(titles: list[tuple[str, list[int]]], *, centred: bool) -> list[str]:
        rows = []
        for texts in zip_longest(
            *(fit.lines(title, run)[::-1] for title, run in titles), fillvalue=""
        ):
            boxes = []
            for text, (_, run) in zip(texts, titles, strict=True):
                size = sum(spans[index] for index in run)
                side = ("@{}c" if run[0] == min(spans) else "c") + (
                    "@{}" if run[-1] == last else ""
                )
                boxed = size > 1 or (centred and text)
                boxes.append(
                    rf"\multicolumn{{{size}}}{{{side}}}{{{prose(text)}}}"
                    if boxed
                    else prose(text)
                )
            rows.append(" & ".join(boxes) + r" \\")
        return rows[::-1]

    head = lines(
        [(fit.table.columns[index].header, [index]) for index in spans], centred=False
    )
    groups = fit.table.groups(list(spans))
    if not any(name for name, _ in groups):
        return head
    rules, start = "", 1
    for name, run in groups:
        end = start + sum(spans[index] for index in run)
        if name:
            rules += (
                rf"\cmidrule({'l' if run[-1] == last else 'lr'}){{{start}-{end - 1}}}"
            )
        start = end
    named = any(fit.table.columns[index].header for index in spans)
    return (
        [*lines(groups, centred=True), rules, *head]
        if named
        else lines(groups, centred=True)
    )
