"""Which kind of data on usages an input holds, decided once."""

from collections.abc import Sequence

import pandas as pd

from clusterability.data.errors import ClusterabilityError
from clusterability.data.files import suffix
from clusterability.data.tables.reading import Input, Reading
from clusterability.data.tables.sheet import Sheet

from .answers import answer_columns
from .dimensions import series_columns
from .distances import LAYOUTS, sheet_distances
from .substitutes import corpus_substitutes, sheet_substitutes
from .vectors import Vectors, array_vectors, sheet_vectors


def read_usage_data(
    file: Input, reading: Reading, *layouts: Sequence[str]
) -> tuple[str, pd.DataFrame | Vectors | Sheet]:
    """ "substitutes", "distances" or "vectors", with what their reader returns.

    A table of "clusters", or an "other" that fits one of `layouts`, comes as it is.
    """
    if suffix(file.name) in (".npy", ".pkl", ".pt"):
        raise ClusterabilityError(
            f"{file.name}: vectors need their lemma and instance. Save them as .npz or "
            "Parquet."
        )
    if file.kind == "arrays":
        return "vectors", array_vectors(file)
    # A refusal asks for the first of the nearest layouts.
    known = [["lemma", "instance", "substitute"], ["lemma", "instance"], *LAYOUTS]
    if not file.holds(*known, *layouts):
        return "substitutes", corpus_substitutes(file, reading)
    sheet = file.table(*known, *layouts)
    if any(map(sheet.fits, layouts)):
        return "other", sheet
    if any(map(sheet.fits, LAYOUTS)):
        return "distances", sheet_distances(sheet)
    if answer_columns(sheet):
        return "substitutes", sheet_substitutes(sheet)
    has_vectors = "dimensions" in sheet.stated or series_columns(sheet)
    if "cluster" in sheet.stated or ("cluster" in sheet and not has_vectors):
        return "clusters", sheet
    return "vectors", sheet_vectors(sheet, file)
