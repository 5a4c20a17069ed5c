"""The table that `predict` writes, read back."""

import pandas as pd

from clusterability.data.files import AnyPath
from clusterability.data.tables.headers import Columns
from clusterability.data.tables.sheet import read_sheet
from clusterability.data.tables.summaries import without_summaries


def read_predictions(
    path: AnyPath, *, encoding: str = "utf-8", columns: Columns | None = None
) -> pd.DataFrame:
    """`lemma`, `predicted` and, if the file says what is predicted, `gold`."""
    sheet = without_summaries(
        read_sheet(path, ["lemma", "predicted"], encoding=encoding, columns=columns)
    )
    table = pd.DataFrame(
        {"lemma": sheet.text("lemma"), "predicted": sheet.numbers("predicted")}
    )
    return (
        table.assign(gold=sheet.text("gold", optional=True))
        if "gold" in sheet
        else table
    )
