"""The output formats. Each is one entry of `FORMATS`, and nothing else asks which format it has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from clusterability.data.errors import ClusterabilityError, require_known
from clusterability.data.files import AnyPath
from clusterability.data.writing import replacing

from .layout import AnyLayout, Layout, as_layout
from .plain import csv, markdown, terminal
from .report import Report, as_report
from .table import Table

__all__ = ["FORMATS", "Format", "chosen", "terminal", "write_tables"]

Renderer = Callable[[Report, Layout], str | bytes]


@dataclass(frozen=True)
class Format:
    """`render` makes one file of a report's tables, and `gather` a folder's `report` file, if it has one."""

    render: Renderer
    gather: Renderer | None = None
    figures: bool = False  # a figure gets a file too, which includes its PDF


def _from(module: str, name: str) -> Renderer:
    """A renderer whose library is loaded only when it is used."""

    def render(report: Report, layout: Layout) -> str | bytes:
        renderer: Renderer = getattr(import_module(f"{__package__}.{module}"), name)
        return renderer(report, layout)

    return render


# By the extension of their files.
FORMATS = {
    "csv": Format(csv),
    "tex": Format(_from("latex", "render"), _from("latex", "gather"), figures=True),
    "md": Format(markdown),
    "html": Format(_from("html", "render"), _from("html", "render")),
    "docx": Format(_from("word", "render"), _from("word", "render")),
    "typ": Format(_from("typst", "render"), _from("typst", "gather"), figures=True),
}


def chosen(formats: str | Sequence[str]) -> list[str]:
    """The formats' names, from a list or from text such as "tex,html"."""
    typed = (
        (formats if isinstance(formats, str) else ",".join(formats))
        .replace(",", " ")
        .split()
    )
    if not typed:
        raise ClusterabilityError(
            f"No format is chosen. Choose from: {', '.join(FORMATS)}."
        )
    return list(
        dict.fromkeys(
            require_known(name.lstrip("."), FORMATS, "format") for name in typed
        )
    )


def format_of(path: AnyPath) -> Format:
    name = Path(path).suffix.lower().removeprefix(".")
    if name not in FORMATS:
        known = ", ".join(f".{name}" for name in FORMATS)
        raise ClusterabilityError(
            f"{path}: the extension names the format. Use one of {known}."
        )
    return FORMATS[name]


def as_bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def write_tables(
    content: Table | Sequence[Table] | Report,
    path: AnyPath,
    layout: AnyLayout = "article",
) -> None:
    """Write one file, in the format that its extension names."""
    rendered = format_of(path).render(as_report(content), as_layout(layout))
    with replacing(path) as scratch:
        scratch.write_bytes(as_bytes(rendered))
