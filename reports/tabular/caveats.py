"""What changes the meaning of a study's numbers is printed with them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from clusterability.analysis.correlations.controls import usages_differ
from clusterability.analysis.frame import ALL_DATASETS, Measure, ModelFrame
from clusterability.reports.render.report import Item
from clusterability.reports.render.table import Row, Table

AnyItem = TypeVar("AnyItem", bound=Item)

_MARK = "‡"
_NAMING = ["model", "formula", "larger", "first", "second"]  # may name measures
_UNEQUAL_USAGES = (
    "The lemmas differ in their number of usages n, which moves most measures by "
    "itself. These results do not control for n."
)


def with_caveats(item: AnyItem, frame: ModelFrame, golds: Sequence[str]) -> AnyItem:
    """A table or figure that pairs these gold standards with measures."""
    caveats = []
    for dataset, gold, name in sorted(frame.same_ratings):
        if gold in golds:
            place = f" of {dataset}" if frame.named else ""
            caveats.append(
                f"{_MARK} {gold} and the set {name}{place} are taken to come from "
                "the same ratings, so their association is inflated, and is no finding."
            )
    is_circular = bool(caveats)
    if _is_confounded(item, frame, golds):
        caveats.append(_UNEQUAL_USAGES)

    if not caveats:
        return item
    if isinstance(item, Table):
        changes = _marked(item, frame, golds) if is_circular else {}
        return replace(item, notes=[*item.notes, *caveats], **changes)
    sentences = [caveat.removeprefix(f"{_MARK} ") for caveat in caveats]
    return replace(item, caption=" ".join([item.caption, *sentences]))


def _is_confounded(item: Item, frame: ModelFrame, golds: Sequence[str]) -> bool:
    if isinstance(item, Table) and "controlled_for" in item.frame:
        controls = item.frame["controlled_for"].str.split(", ").explode()
        if (controls == "n").any():
            return False
    for gold in golds:
        usages = frame.data["n"][frame.gold[gold].notna()]
        if usages.groupby("dataset").agg(usages_differ).any():
            return True
    return False


def _marked(table: Table, frame: ModelFrame, golds: Sequence[str]) -> dict[str, Any]:
    """The printed rows get a mark, and those of the CSV the column `same_ratings`."""
    shown = table.frame if table.shown is None else table.shown
    for key in ("substitute_set", "metric", "gold"):
        if any(column.key == key for column in table.columns):
            is_circular = np.array(_circular_rows(shown, frame, golds))
            shown = shown.assign(
                **{key: shown[key].mask(is_circular, shown[key] + _MARK)}
            )
            break
    tidy = table.frame.assign(same_ratings=_circular_rows(table.frame, frame, golds))
    return {"frame": tidy, "shown": shown}


def _circular_rows(
    rows: pd.DataFrame, frame: ModelFrame, golds: Sequence[str]
) -> list[bool]:
    """A row that names no data set, gold standard or measure stands for all of them."""
    flags = []
    for row in rows.to_dict("records"):
        dataset = row.get("dataset", ALL_DATASETS) if frame.named else ALL_DATASETS
        own_golds = [row["gold"]] if row.get("gold") in golds else golds
        pairs = product(own_golds, _measures_in(row, frame))
        flags.append(any(frame.is_circular(dataset, *pair) for pair in pairs))
    return flags


def _measures_in(row: Row, frame: ModelFrame) -> Iterator[Measure]:
    """The measure that a row is about, and those that its model or comparison names."""
    # A row that stands for several metrics lists them.
    for metric in str(row.get("metric", "")).split(", "):
        yield Measure(row.get("substitute_set", ""), metric)
    names = " ".join(str(row.get(key)) for key in _NAMING)
    is_about_all = "metric" not in row and "first" not in row
    for measures in frame.measures.values():
        yield from (m for m in measures if is_about_all or m.name in names)
