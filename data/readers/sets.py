"""Reading a named view of usages, whether its file holds substitutes or vectors."""

from pathlib import Path

import pandas as pd

from clusterability.data.errors import ClusterabilityError
from clusterability.data.io.files import AnyPath
from clusterability.data.io.sheet import SUFFIXES, read_sheet

from .substitutes import read_substitutes, sheet_substitutes
from .vectors import BINARY, IDS, Vectors, open_vectors, sheet_vectors


def read_set(path: AnyPath, *, encoding: str = "utf-8") -> pd.DataFrame | Vectors:
    """Vectors from `.npz`, Parquet and tables without a `substitute` column; substitutes from all else."""
    suffix = Path(path).suffix.lower()
    if suffix in (".npy", ".pkl", ".pt"):
        raise ClusterabilityError(
            f"{path}: vectors need their lemma and instance. Save them as .npz or Parquet."
        )
    if suffix in BINARY:
        return open_vectors(path)
    if suffix not in SUFFIXES:
        return read_substitutes(path, encoding=encoding)
    sheet = read_sheet(path, [*IDS, "substitute"], IDS, encoding=encoding)
    if "substitute" in sheet:
        return sheet_substitutes(sheet)
    if "count" in sheet or not sheet.others(*IDS):
        raise sheet.error(0, "there is no `substitute` column. Expected lemma, instance, substitute, count.")
    try:
        return sheet_vectors(sheet)
    except ClusterabilityError as error:
        raise ClusterabilityError(
            f"{error} (A table without a `substitute` column is read as vectors.)"
        ) from None
