"""The table that `gold` prints."""

import pandas as pd

from clusterability.reports.render.table import Column, Table, text


def gold(frame: pd.DataFrame) -> Table:
    columns = [Column(name, name, 3) for name in frame.columns.drop("lemma")]
    return Table("gold", "Gold standards from raw judgments.", frame, text("lemma") + columns)
