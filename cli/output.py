"""Printing a result, or writing it."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from clusterability.reports.render.table import Table


def check_output(
    path: Path | None, inputs: Iterable[Path | str | None] = (), formats: Sequence[str] = ()
) -> None:
    """Refuse an output that cannot be right before the work. `formats` defaults to those of tables."""
    from clusterability.data import ClusterabilityError

    if path is None:
        return
    if not formats:
        from clusterability.reports.render.formats import RENDERERS

        formats = list(RENDERERS)
    if path.suffix.lower() not in formats:
        raise ClusterabilityError(f"{path}: the extension names the format. Use one of {', '.join(formats)}.")
    if path.resolve() in (Path(str(name).partition("=")[2] or name).resolve() for name in inputs if name):
        raise ClusterabilityError(f"{path}: this run also reads or writes that file. Name another.")


def emit(result: "Table | Sequence[Table]", path: Path | None = None) -> None:
    from clusterability.reports.render.formats import terminal, write_tables

    tables = result if isinstance(result, Sequence) else [result]
    if path:
        write_tables(tables, path)
    else:
        text = "\n".join(map(terminal, tables))
        print(text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))
