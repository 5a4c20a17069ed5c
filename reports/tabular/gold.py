"""The table that `gold` prints."""

import pandas as pd

from clusterability.reports.render.table import Column, Table, text

_PARTS = {"se": "SE", "low": "2.5%", "high": "97.5%"}


def gold(frame: pd.DataFrame) -> Table:
    """A gold standard's error and interval stand with it, under its name."""
    columns = text("lemma")
    for name in frame.columns.drop("lemma"):
        standard, _, part = name.rpartition("_")
        if part in _PARTS and standard in frame:
            columns.append(Column(name, _PARTS[part], 3, standard))
        elif f"{name}_se" in frame:
            columns.append(Column(name, "value", 3, name))
        else:
            columns.append(
                Column(name, name, 0 if frame[name].dtype.kind == "i" else 3)
            )
    return Table("gold", "Gold standards from raw judgments.", frame, columns)
