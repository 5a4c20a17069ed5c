"""The output formats. Each is one entry of `FORMATS`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module

from clusterability.data.errors import ClusterabilityError, listing, require_known
from clusterability.data.runs import AnyPath
from clusterability.data.writing import extension, write_file

from .grid import Grid
from .layout import AnyLayout, Layout, as_layout
from .plain import csv, markdown
from .report import Report, as_report

Renderer = Callable[[Report, Layout], str | bytes]


@dataclass(frozen=True)
class Format:
    """`render` makes a file of a report's tables, and `gather` a folder's report."""

    render: Renderer
    gather: Renderer | None = None
    figures: bool = False  # a figure gets a file too, which includes its PDF


def _lazy(module: str, name: str = "render") -> Renderer:
    """A renderer whose library is loaded only when it is used."""

    def render(report: Report, layout: Layout) -> str | bytes:
        renderer: Renderer = getattr(import_module(module, __package__), name)
        return renderer(report, layout)

    return render


# By the extension of their files.
FORMATS = {
    "csv": Format(csv),
    "tex": Format(_lazy(".latex"), _lazy(".latex", "gather"), figures=True),
    "md": Format(markdown),
    "html": Format(_lazy(".html"), _lazy(".html")),
    "docx": Format(_lazy(".word"), _lazy(".word")),
    "typ": Format(_lazy(".typst"), _lazy(".typst", "gather"), figures=True),
}


def chosen(formats: str | Sequence[str]) -> list[str]:
    """The formats' names, from a list or from text such as "tex,html"."""
    text = formats if isinstance(formats, str) else ",".join(formats)
    names = [
        require_known(name.lstrip("."), FORMATS, "format")
        for name in text.replace(",", " ").split()
    ]
    if not names:
        raise ClusterabilityError(
            f"No format is chosen. Choose from: {listing(FORMATS)}."
        )
    return list(dict.fromkeys(names))


def write_tables(
    content: Grid | Sequence[Grid] | Report,
    path: AnyPath,
    layout: AnyLayout | None = None,
) -> None:
    """Write one file, in the format that its extension names.

    Without a `layout`, it is the first table's.
    """
    report = as_report(content)
    if layout is None:
        layout = report.tables[0].layout if report.tables else "article"
    render = FORMATS[extension(path, FORMATS)].render
    write_file(path, render(report, as_layout(layout)))
