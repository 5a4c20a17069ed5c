"""Cluster labels from any system: one row per usage."""

import pandas as pd

from clusterability.data.errors import ClusterabilityError, count, note
from clusterability.data.files import unpacked
from clusterability.data.tables.cells import is_number
from clusterability.data.tables.folders import tables_in
from clusterability.data.tables.reading import Columns, Encoding, Input, Reading, Source
from clusterability.data.tables.sheet import Sheet

from .answers import answer_columns

IDS = ["lemma", "instance"]
LABELS = ["cluster", "label", "sense"]
NOISE = "-1"  # as in Word Usage Graphs and scikit-learn

_LAYOUTS = [["instance", label] for label in LABELS]
# The other numbers in the tables of `partition`, which are no dimensions of vectors.
_PARTITION = ["loss", "bound", "conflict", "confidence", "stability", "k", "resampled"]


def read_clusters(
    path: Source, *, encoding: Encoding = "utf-8", columns: Columns | None = None
) -> pd.DataFrame:
    """Read the cluster that some system gave each usage.

    Parameters
    ----------
    path : path or DataFrame
        A table with `lemma`, `instance` and `cluster` (or `label`, or `sense`). Or a
        folder of such tables, where one without `lemma` is named after its lemma.
    encoding : str or dict
        The encoding of the files.
    columns : dict, optional
        The header of a role, such as ``{"cluster": "topic"}``.

    Returns
    -------
    DataFrame
        `lemma`, `instance`, `cluster` and `grouping`, all as text. An empty `cluster`
        marks a usage that has none, or the label -1.

    Examples
    --------
    >>> labels = pd.DataFrame({"lemma": "bank", "id": [1, 2, 3], "cluster": [7, 8, -1]})
    >>> read_clusters(labels)["cluster"].tolist()
    ['7', '8', '']
    """
    reading = Reading.of(encoding, columns, path)
    source = reading.open(path)
    tables = [_labels(file) for file in _files(source, reading)]
    if not tables:
        raise ClusterabilityError(f"{source.name}: has no table of cluster labels.")
    table = pd.concat(tables).drop_duplicates().sort_values(IDS, ignore_index=True)
    repeated = table.loc[table.duplicated(IDS), IDS]
    if len(repeated):
        raise ClusterabilityError(
            f"{source.name}: {' '.join(repeated.iloc[0])} has two clusters. Keep one "
            "row for each usage, and give each system as a set of its own."
        )
    table["cluster"] = table["cluster"].replace(NOISE, "")
    unlabelled = int(table["cluster"].eq("").sum())
    if unlabelled == len(table):
        raise ClusterabilityError(f"{source.name}: no usage has a cluster.")
    if unlabelled:
        note(f"{source.name}: set aside {count(unlabelled, 'usage')} in no cluster.")
    return table


def holds_clusters(source: Input, reading: Reading) -> bool:
    """Whether a table, or a folder's first, has labels and no substitutes or vectors."""
    files = _files(source, reading)
    if not files or not files[0].holds(*_LAYOUTS):
        return False
    try:
        sheet = files[0].table(*_LAYOUTS, notices=False)
    except ClusterabilityError:
        return False
    if "cluster" in sheet.stated:
        return True
    others = sheet.others(*IDS, *LABELS, *_PARTITION, "grouping", "start", "end")
    dimensions = [name for name in others if is_number(sheet.peek(name)[0])]
    return len(dimensions) < 2 and not answer_columns(sheet)


def _files(source: Input, reading: Reading) -> list[Input]:
    if source.path and source.kind == "folder":
        return [reading.open(path) for path in tables_in(source.path, "*")]
    return [source]


def _labels(file: Input) -> pd.DataFrame:
    sheet = file.table(*_LAYOUTS).filled_down("lemma")
    label = next(name for name in LABELS if name in sheet)
    table = pd.DataFrame(
        {"lemma": _lemmas(sheet), "instance": sheet.ids("instance")}, dtype=str
    )
    # pandas writes whole labels as 1.0 in a column with gaps.
    table["cluster"] = [text.removesuffix(".0") for text in sheet.labels(label)]
    table["grouping"] = sheet.labels("grouping") if "grouping" in sheet else ""
    return table


def _lemmas(sheet: Sheet) -> list[str]:
    if "lemma" in sheet or not sheet.path:
        return sheet.lemmas()
    return [unpacked(sheet.path).stem] * len(sheet)
