"""A folder of tables and figures, with the `report.tex` that gathers them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from clusterability.data.errors import ClusterabilityError, count, note
from clusterability.data.io.files import AnyPath

from .drawing import style
from .formats import RENDERERS
from .latex_text import prose
from .layout import AnyLayout
from .report import Figure, Sections
from .table import Table

_MANIFEST = ".written"
_PREAMBLE = r"""\documentclass[a4paper]{article}
\ifdefined\Umathcode\else\usepackage[T1]{fontenc}\usepackage{lmodern}\fi
\usepackage{booktabs}
\usepackage{graphicx}
\addtolength{\topmargin}{-1.5cm}\addtolength{\textheight}{3cm}
\setcounter{totalnumber}{6}\setcounter{topnumber}{6}
\renewcommand{\topfraction}{1}\renewcommand{\bottomfraction}{1}\renewcommand{\textfraction}{0}
\makeatletter\setlength{\@fptop}{0pt}\setlength{\@fpsep}{18pt}\makeatother
\raggedbottom\setlength{\emergencystretch}{3em}
\begin{document}
"""
_FLOATS_AT_ONCE = 24  # LaTeX holds back at most 52


def save_figure(drawing: Any, *paths: Path) -> None:
    """Equal figures give equal bytes: no date is written, and the layout is worked out once."""
    with style():
        for path in paths:
            undated = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}.get(path.suffix.lower())
            drawing.savefig(path, dpi=200, metadata=undated)
            drawing.set_layout_engine(None)


def write_report(
    title: str,
    opening: str | Mapping[str, str],
    sections: Sections,
    folder: AnyPath,
    *,
    appendix: Sections | None = None,
    formats: Sequence[str] | None = None,
    layout: AnyLayout = "article",
    force: bool = False,
    partial: bool = False,
) -> Path:
    """Nothing in `folder` changes until every file is ready. Files that an earlier run wrote are removed."""
    target = Path(folder)
    summary = opening if isinstance(opening, str) else " ".join(opening.values())
    sections = {**sections, **(appendix or {})}
    try:
        target.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=target, prefix=".part-") as name:
            scratch = Path(name)
            gathered = _write_items(title, summary, sections, scratch)
            if not partial:
                (scratch / "report.tex").write_bytes(gathered.encode())
            names = sorted(path.name for path in scratch.iterdir())
            manifest = target / _MANIFEST
            earlier = manifest.read_text("utf-8").split() if manifest.exists() else []
            for file in names:
                (scratch / file).replace(target / file)
            if partial:
                names = sorted({*names, *earlier})
            for path in list(target.iterdir()):
                if path.name in set(earlier) - set(names):
                    path.unlink()
            manifest.write_text("\n".join(names) + "\n", "utf-8")
    except OSError as error:
        raise ClusterabilityError(f"{folder}: cannot be written ({error.strerror or error}).") from None
    items = [item for section in sections.values() for item in section]
    tables = sum(isinstance(item, Table) for item in items)
    note(f"{target}: wrote {count(tables, 'table')}, {count(len(items) - tables, 'figure')} and report.tex.")
    return target


def _write_items(title: str, summary: str, sections: Sections, folder: Path) -> str:
    lines = [rf"\begin{{center}}\LARGE {prose(title)}\end{{center}}", prose(summary), ""]
    further = {"table": 0, "figure": 0}
    for heading, items in sections.items():
        lines += [rf"\section*{{{prose(heading)}}}\suppressfloats[t]"] * bool(items)
        waiting = 0
        for item in items:
            if isinstance(item, Table):
                kind, files = "table", {suffix: render(item) for suffix, render in RENDERERS.items()}
            else:
                kind, files = "figure", {".tex": _figure(item)}
                save_figure(item.drawing, folder / f"{item.name}.pdf", folder / f"{item.name}.png")
            for suffix, text in files.items():
                (folder / f"{item.name}{suffix}").write_bytes(text.encode())
            further[kind] += not item.number
            waiting += files[".tex"].count(rf"\begin{{{kind}}}")
            if waiting > _FLOATS_AT_ONCE:
                lines.append(r"\clearpage")
                waiting = 0
            lines.append(
                rf"\renewcommand{{\the{kind}}}{{{item.number or f'S{further[kind]}'}}}\input{{{item.name}}}"
            )
        lines += [r"\clearpage"] * bool(items)
    return _PREAMBLE + "\n".join(lines) + "\n\\end{document}\n"


def _figure(figure: Figure) -> str:
    lines = [
        r"\begin{figure}[htbp]",
        r"\centering",
        rf"\includegraphics[width=\linewidth,height=0.8\textheight,keepaspectratio]{{{figure.name}.pdf}}",
        rf"\caption{{{prose(figure.caption)}}}",
        rf"\label{{fig:{figure.name}}}",
        r"\end{figure}",
    ]
    return "\n".join(lines) + "\n"
