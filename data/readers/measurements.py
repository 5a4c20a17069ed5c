"""The measurements table: one row per lemma, substitute set, metric and k."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from clusterability.data.errors import listing, warn
from clusterability.data.files import AnyPath
from clusterability.data.metrics import DIRECTIONS, METRICS, metric_direction
from clusterability.data.tables.headers import Columns
from clusterability.data.tables.sheet import Sheet, read_sheet

COLUMNS = [
    "lemma",
    "substitute_set",
    "metric",
    "k",
    "value",
    "selected",
    "n",
    "exact",
    "note",
    "direction",
]
_TRUTH = {"true": True, "1": True, "t": True, "false": False, "0": False, "f": False}


def measurements_frame(rows: Iterable[tuple[object, ...]]) -> pd.DataFrame:
    types = [str, str, str, float, float, bool, int, bool, str, str]
    return pd.DataFrame(list(rows), columns=COLUMNS).astype(
        dict(zip(COLUMNS, types, strict=True))
    )


def read_measurements(
    path: AnyPath, *, encoding: str = "utf-8", columns: Columns | None = None
) -> pd.DataFrame:
    """Read a table that `measure` wrote, or any subset of its rows.

    Without a `direction`, a metric of this package has its own, and any other is taken to be `high`.
    """
    sheet = read_sheet(path, COLUMNS[:7], encoding=encoding, columns=columns)
    spelling = {name.casefold(): name for name in METRICS}
    lemmas, sets = sheet.text("lemma"), sheet.text("substitute_set")
    metrics = [spelling.get(name.casefold(), name) for name in sheet.text("metric")]
    k, n, selected = sheet.numbers("k"), sheet.numbers("n"), _truth(sheet, "selected")
    values = sheet.numbers("value")
    sheet.require((n >= 0) & (n % 1 == 0), "n", "a whole number")
    sheet.require((k >= 1) | np.isnan(values), "k", "at least 1 on a row with a value")
    names = [" ".join(parts) for parts in zip(lemmas, sets, metrics, strict=True)]
    keys = zip(names, np.where(selected, -1, k).tolist(), strict=True)
    sheet.require_unique(keys, names, "the measurement")
    exact = _truth(sheet, "exact") if "exact" in sheet else [False] * len(n)
    notes = sheet.text("note", optional=True) if "note" in sheet else [""] * len(n)
    notes = ["" if note == "NA" else note for note in notes]
    cells = (
        lemmas,
        sets,
        metrics,
        k,
        values,
        selected,
        n,
        exact,
        notes,
        _directions(sheet, metrics),
    )
    return measurements_frame(zip(*cells, strict=True))


def _directions(sheet: Sheet, metrics: list[str]) -> list[str]:
    cells = (
        sheet.text("direction", optional=True)
        if "direction" in sheet
        else [""] * len(metrics)
    )
    stated: dict[str, str] = {}
    for row, (metric, cell) in enumerate(zip(metrics, cells, strict=True)):
        word = cell.casefold()
        if word in ("", "na"):
            continue
        if word not in DIRECTIONS.values():
            raise sheet.error(row, f"'direction' is '{cell}'. It must be high or low.")
        if stated.setdefault(metric, word) != word:
            raise sheet.error(
                row, f"the direction of {metric} is both high and low. Give it one."
            )
    if unknown := sorted(set(metrics) - set(stated) - set(METRICS)):
        warn(
            f"{sheet.path}: a high {listing(unknown)} is taken to mean clusterable. Say high or low in a "
            "column `direction`."
        )
    return [
        stated.get(metric) or DIRECTIONS[metric_direction(metric)] for metric in metrics
    ]


def _truth(sheet: Sheet, name: str) -> list[bool]:
    words = [word.casefold() for word in sheet.ids(name)]
    sheet.require((word in _TRUTH for word in words), name, "True or False")
    return [_TRUTH[word] for word in words]
