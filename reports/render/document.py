"""A folder of tables and figures, with the reports that gather them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from clusterability.data.errors import ClusterabilityError, count, listing, note
from clusterability.data.runs import AnyPath, as_path

from . import numbers
from .folder import replace_files
from .formats import FORMATS, as_bytes, chosen
from .layout import AnyLayout, Layout, as_layout
from .report import SAFE_NAME, Figure, Item, Report, Sections, as_report

__all__ = ["Figure", "Sections", "write_report"]

_DEFAULT = ("tex", "md", "csv")
_DEFAULT_REPORTS = ("html", "tex")


def write_report(
    title: str,
    opening: str | Mapping[str, str],
    sections: Sections,
    folder: AnyPath,
    *,
    appendix: Sections | None = None,
    formats: str | Sequence[str] | None = None,
    layout: AnyLayout = "article",
    force: bool = False,
    partial: bool = False,
) -> Path:
    """Write each table and figure in each format, the formats' reports, and `numbers.tex` beside LaTeX.

    Without `formats`, they are LaTeX, Markdown and CSV, and there is also a `report.html`. Nothing in
    `folder` changes until every file is ready. Files of an earlier run are removed, unless this one is
    `partial`, and writes the items alone. `force` also replaces files that no run wrote, or that were edited.
    """
    target, page = as_path(folder), as_layout(layout)
    names = _DEFAULT if formats is None else chosen(formats)
    paragraphs = {"": opening} if isinstance(opening, str) else opening
    report = Report(title, paragraphs, sections, appendix or {}).numbered()
    _check_names(report.items)
    files: dict[str, str | bytes] = {}
    for item in report.items:
        files |= _files(item, names, page)
    whole: dict[str, str | bytes] = {}
    if not partial:
        for name in _DEFAULT_REPORTS if formats is None else names:
            if gather := FORMATS[name].gather:
                whole[f"report.{name}"] = gather(report, page)
        if "tex" in names:
            whole["numbers.tex"] = numbers.render(report.tables)
    contents = {name: as_bytes(content) for name, content in (files | whole).items()}
    replace_files(target, contents, force=force, partial=partial)
    note(_summary(target, report, list(whole), partial=partial))
    return target


def _check_names(items: list[Item]) -> None:
    times = Counter(
        name.lower() for name in ["report", "numbers", *(item.name for item in items)]
    )
    if unfit := [
        item.name
        for item in items
        if times[item.name.lower()] > 1 or not SAFE_NAME.fullmatch(item.name)
    ]:
        raise ClusterabilityError(
            f"These tables or figures cannot have files of their own: {listing(dict.fromkeys(unfit))}. Their "
            "names must differ, and have only ASCII letters, digits, - and _. Rename what they are named for."
        )


def _files(
    item: Item, formats: Sequence[str], layout: Layout
) -> dict[str, str | bytes]:
    files: dict[str, str | bytes] = {}
    if isinstance(item, Figure):
        files = {f"{item.name}.pdf": item.pdf, f"{item.name}.png": item.png}
        formats = [name for name in formats if FORMATS[name].figures]
    return files | {
        f"{item.name}.{name}": FORMATS[name].render(as_report(item), layout)
        for name in formats
    }


def _summary(folder: Path, report: Report, whole: list[str], *, partial: bool) -> str:
    """The run's last lines: what it wrote, and what to open."""
    tables, figures = len(report.tables), len(report.items) - len(report.tables)
    lines = [
        f"{folder}: wrote {count(tables, 'table')} and {count(figures, 'figure')}."
    ]
    reports = sorted(
        (name for name in whole if name.startswith("report.")),
        key=lambda name: name != "report.html",
    )
    if partial:
        lines = [
            f"{folder}: wrote {listing([item.name for item in report.items], 6)}.",
            "The other files, and any report and numbers.tex, are as they were.",
        ]
    if "numbers.tex" in whole and report.items:
        example = (folder / report.items[0].name).as_posix()
        lines.append(
            rf"For a paper: \input{{{example}}} and the like; numbers.tex has the values for its prose."
        )
    if reports:
        lines.append(f"Open {folder / reports[0]}")
    return "\n".join(lines)
