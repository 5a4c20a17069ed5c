"""Each usage's period or other group, for sets that do not give it themselves."""

import pandas as pd

from clusterability.data.errors import ClusterabilityError
from clusterability.data.lemmas import join_pos
from clusterability.data.tables.reading import Columns, Encoding, Reading, Source

from .layouts import groupings, usage_names
from .reader import usage_files


def read_groups(
    source: Source, *, encoding: Encoding = "utf-8", columns: Columns | None = None
) -> pd.DataFrame:
    """`lemma`, `instance` and `grouping`, from a table or a folder's `uses` tables."""
    reading = Reading.of(encoding, columns, source)
    rows = []
    for file in usage_files(source, reading):
        sheet = file.table(["lemma", "grouping"]).filled_down("lemma")
        groups = groupings(sheet, "grouping")
        for name, group in zip(usage_names(sheet, []), groups, strict=True):
            rows.append((*name, group))
    table = pd.DataFrame(rows, columns=["lemma", "pos", "instance", "grouping"])
    table["lemma"] = join_pos(list(table["lemma"]), list(table.pop("pos")))
    table = table[table["grouping"] != ""].drop_duplicates()
    repeated = table[table.duplicated(["lemma", "instance"])]
    if len(repeated):
        lemma, instance, _ = repeated.iloc[0]
        raise ClusterabilityError(
            f"{reading.open(source).name}: {lemma} {instance} is in two groups. Keep "
            "one row for each usage."
        )
    return table
