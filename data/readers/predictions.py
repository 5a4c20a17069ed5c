"""The table that `predict` writes, read back."""

import pandas as pd

from clusterability.data.tables.reading import Columns, Encoding, Source, open_input
from clusterability.data.tables.summaries import without_summaries


def read_predictions(
    path: Source, *, encoding: Encoding = "utf-8", columns: Columns | None = None
) -> pd.DataFrame:
    """`lemma`, `predicted` and, if the table says what is predicted, `gold`."""
    file = open_input(path, encoding, columns)
    sheet = without_summaries(file.table(["lemma", "predicted"]))
    table = pd.DataFrame({"lemma": sheet.lemmas()})
    table["predicted"] = sheet.numbers("predicted")
    if "gold" in sheet:
        table["gold"] = sheet.text("gold", optional=True)
    return table
