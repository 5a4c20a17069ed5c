"""Reading a named view of usages, whether its file holds substitutes or vectors."""

from pathlib import Path

import pandas as pd

from .errors import ClusterabilityError
from .files import AnyPath
from .sheet import SUFFIXES, read_sheet
from .substitutes import read_substitutes
from .vectors import BINARY, IDS, Vectors, open_vectors


def read_set(path: AnyPath, *, encoding: str = "utf-8") -> pd.DataFrame | Vectors:
    """Vectors from `.npz`, Parquet and tables without a `substitute` column; substitutes from all else."""
    suffix = Path(path).suffix.lower()
    if suffix in (".npy", ".pkl", ".pt"):
        raise ClusterabilityError(
            f"{path}: vectors need their lemma and instance. Save them as .npz or Parquet."
        )
    if suffix in SUFFIXES:
        sheet = read_sheet(path, [*IDS, "substitute"], IDS, encoding=encoding)
        if "substitute" in sheet:
            return read_substitutes(path, encoding=encoding)
        if "count" in sheet or not sheet.others(*IDS):
            raise sheet.error(
                0, "there is no `substitute` column. Expected lemma, instance, substitute, count."
            )
    elif suffix not in BINARY:
        return read_substitutes(path, encoding=encoding)
    try:
        return open_vectors(path, encoding=encoding)
    except ClusterabilityError as error:
        hint = " (A table without a `substitute` column is read as vectors.)" * (suffix in SUFFIXES)
        raise ClusterabilityError(f"{error}{hint}") from None
