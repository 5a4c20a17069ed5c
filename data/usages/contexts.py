"""The sentences and groupings of one lemma's usages, to show beside its clusters."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from clusterability.data.errors import ClusterabilityError, quietly, warn
from clusterability.data.lemmas import match_lemmas, split_lemma
from clusterability.data.runs import will_read
from clusterability.data.tables.folders import companions, kind_of, tables_in
from clusterability.data.tables.headers import Columns
from clusterability.data.tables.sheet import Sheet, is_table, read_sheet

from .layouts import LAYOUTS, table_targets
from .reader import grouped_usages
from .targets import Placed, Span, search

_PAIRS = [
    ["instance1", "instance2", f"{header}1", f"{header}2"]
    for header in ("context", "sentence", "text")
]
_LAYOUTS = [
    ["instance", "context"],
    ["instance", "left", "right"],
    ["instance", "grouping"],
    *_PAIRS,
]


class Context(NamedTuple):
    sentence: str = ""
    target: Span | None = None
    grouping: str = ""


def read_contexts(
    path: Path,
    lemma: str,
    *,
    target: str | None,
    encoding: str,
    columns: Columns | None,
) -> dict[str, Context]:
    """By instance, from anything that `read_usages` reads."""
    usages = grouped_usages(path, target=target, encoding=encoding, columns=columns)
    rows = usages[
        usages["lemma"] == _spelling(lemma, usages["lemma"].tolist())
    ].to_dict("records")
    return {
        row["instance"]: Context(
            row["context"], (row["start"], row["end"]), row["grouping"]
        )
        for row in rows
    }


def contexts_of_set(
    path: Path, lemma: str, *, encoding: str, columns: Columns | None
) -> dict[str, Context]:
    """By instance, whatever a set's own tables or its data set's `uses` tables have. That may be nothing."""
    if path.is_dir():
        below = tables_in(path, "**/*")
        tables = [table for table in below if kind_of(table) == "uses"] or below
    else:
        tables = [path]
        if is_table(path) and kind_of(path):
            tables += companions([path], "uses").values()
    will_read(*tables)
    found: dict[str, Context] = {}
    for table in tables:
        try:
            with quietly():
                sheet = read_sheet(table, *_LAYOUTS, encoding=encoding, columns=columns)
                sheet = sheet.filled_down("lemma").filled_down("instance")
                # Ids need be unique only within a lemma, so one of many tables must name its own.
                if "lemma" in sheet or not path.is_dir() or len(tables) == 1:
                    found |= _contexts(_rows_of(sheet, lemma), lemma)
        except ClusterabilityError as error:
            if kind_of(table) == "uses":
                warn(f"Some sentences may be missing. {error}")
    return found


def _rows_of(sheet: Sheet, lemma: str) -> Sheet:
    if "lemma" not in sheet:
        return sheet
    names = sheet.text("lemma")
    ours = _spelling(lemma, names)
    return sheet.only([row for row, name in enumerate(names) if name == ours])


def _spelling(lemma: str, names: list[str]) -> str | None:
    found = match_lemmas([lemma], names)[lemma]
    return found[0] if len(found) == 1 else None


def _contexts(sheet: Sheet, lemma: str) -> Iterator[tuple[str, Context]]:
    if not sheet.lines:
        return
    pair = next(filter(sheet.fits, _PAIRS), None)
    if pair:
        for ids, sentences in zip(pair[:2], pair[2:], strict=True):
            for instance, text in zip(
                sheet.ids(ids), sheet.raw(sentences), strict=True
            ):
                placed = search(text, [split_lemma(lemma)[0]])
                yield instance, Context(placed.context, placed.span)
        return
    size = len(sheet.lines)
    has_sentences = any(map(sheet.fits, LAYOUTS))
    targets = (
        table_targets(sheet, [lemma] * size, [])
        if has_sentences
        else [Placed("", None)] * size
    )
    groups = sheet.labels("grouping") if "grouping" in sheet else [""] * size
    for instance, placed, group in zip(
        sheet.ids("instance"), targets, groups, strict=True
    ):
        # In a table with several rows for a usage, its sentence may stand on just one.
        if placed.context or (group and not has_sentences):
            yield instance, Context(placed.context, placed.span, group)
