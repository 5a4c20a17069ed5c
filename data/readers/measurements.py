"""The measurements table: one row per lemma, substitute set, metric and k."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from clusterability.data.errors import listing, warn
from clusterability.data.metrics import DIRECTIONS, METRICS, metric_direction
from clusterability.data.tables.reading import Columns, Encoding, Source, open_input
from clusterability.data.tables.sheet import Sheet

_TYPES = {
    "lemma": str,
    "substitute_set": str,
    "metric": str,
    "k": float,
    "value": float,
    "selected": bool,
    "n": int,
    "exact": bool,
    "note": str,
    "direction": str,
}
COLUMNS = list(_TYPES)
# A spreadsheet saves truth values in its own language.
_TRUE = ("true", "t", "1", "wahr", "vrai", "verdadero", "vero", "waar", "истина")
_FALSE = ("false", "f", "0", "falsch", "faux", "falso", "onwaar", "ложь")


def measurements_frame(rows: Iterable[tuple[object, ...]]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=COLUMNS).astype(_TYPES)


def read_measurements(
    path: Source, *, encoding: Encoding = "utf-8", columns: Columns | None = None
) -> pd.DataFrame:
    """Read a table that `measure` wrote, or any subset of its rows.

    Parameters
    ----------
    path : path or DataFrame
        The table. It may lack `exact`, `note` and `direction`. Without a direction, a
        metric of this package has its own, and any other is taken to be `high`.
    encoding, columns
        As in `read_gold`.

    Returns
    -------
    DataFrame
        `lemma`, `substitute_set`, `metric`, `k`, `value`, `selected`, `n`, `exact`,
        `note` and `direction`, as `clustering.measure` returns them.

    Examples
    --------
    >>> from clusterability import data
    >>> table = read_measurements(data.PACKAGE / "stored/measurements.csv")
    >>> table.loc[0, ["lemma", "metric"]].tolist()
    ['about.r', 'VR']
    """
    sheet = open_input(path, encoding, columns).table(COLUMNS[:7])
    spelling = {name.casefold(): name for name in METRICS}
    metrics = [spelling.get(name.casefold(), name) for name in sheet.text("metric")]
    table = pd.DataFrame(
        {
            "lemma": sheet.lemmas(),
            "substitute_set": sheet.text("substitute_set"),
            "metric": metrics,
            "k": sheet.numbers("k"),
            "value": sheet.numbers("value"),
            "selected": _truth(sheet, "selected"),
            "n": sheet.numbers("n"),
            "exact": _truth(sheet, "exact") if "exact" in sheet else False,
            "note": _optional_text(sheet, "note"),
            "direction": _directions(sheet, metrics),
        }
    )
    sheet.require((table["n"] >= 0) & (table["n"] % 1 == 0), "n", "a whole number")
    has_k = (table["k"] >= 1) | table["value"].isna()
    sheet.require(has_k, "k", "at least 1 on a row with a value")
    names = table["lemma"].str.cat(table[["substitute_set", "metric"]], ", ").tolist()
    k = np.where(table["selected"], -1, table["k"]).tolist()  # one row may be selected
    sheet.require_unique(zip(names, k, strict=True), names, "the measurement")
    return table.astype(_TYPES)


def _optional_text(sheet: Sheet, name: str) -> list[str]:
    if name not in sheet:
        return [""] * len(sheet)
    return ["" if word == "NA" else word for word in sheet.words(name)]


def _directions(sheet: Sheet, metrics: list[str]) -> list[str]:
    words = list(map(str.casefold, _optional_text(sheet, "direction")))
    sheet.require(
        (word in ("", "high", "low") for word in words), "direction", "high or low"
    )
    sheet.require_one_each(metrics, words, "the direction of {} is both high and low.")
    stated = {name: word for name, word in zip(metrics, words, strict=True) if word}
    unknown = sorted(set(metrics) - set(stated) - set(METRICS))
    if unknown:
        warn(
            f"{sheet.name}: a high {listing(unknown)} is taken to mean clusterable. "
            "Say high or low in a column `direction`."
        )
    return [stated.get(name, DIRECTIONS[metric_direction(name)]) for name in metrics]


def _truth(sheet: Sheet, name: str) -> list[bool]:
    words = list(map(str.casefold, sheet.ids(name)))
    sheet.require((word in _TRUE + _FALSE for word in words), name, "True or False")
    return [word in _TRUE for word in words]
