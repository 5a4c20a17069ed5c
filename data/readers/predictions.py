"""The table that `predict` writes, read back."""

import pandas as pd

from clusterability.data.io.files import AnyPath
from clusterability.data.io.headers import Columns
from clusterability.data.io.sheet import read_sheet

from .summaries import without_summaries


def read_predictions(
    path: AnyPath, *, encoding: str = "utf-8", columns: Columns | None = None
) -> pd.DataFrame:
    """`lemma`, `predicted` and, if the file says what is predicted, `gold`."""
    sheet = without_summaries(read_sheet(path, ["lemma", "predicted"], encoding=encoding, columns=columns))
    table = pd.DataFrame({"lemma": sheet.text("lemma"), "predicted": sheet.numbers("predicted")})
    return table.assign(gold=sheet.text("gold", optional=True)) if "gold" in sheet else table
