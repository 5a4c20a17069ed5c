"""Vectors of usages: `.npz`, Parquet or a table.

A binary file is never held whole. Its rows pass through a scratch file, and come back
a lemma at a time.
"""

import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from clusterability.data.errors import ClusterabilityError, listing, warn
from clusterability.data.files import ONLY_VECTORS, AnyPath, reading, suffix
from clusterability.data.tables import arrays
from clusterability.data.tables.arrays import IDS as IDS
from clusterability.data.tables.arrays import Block as Block
from clusterability.data.tables.cells import to_number
from clusterability.data.tables.reading import (
    Columns,
    Encoding,
    Input,
    Source,
    open_input,
)
from clusterability.data.tables.sheet import Sheet
from clusterability.data.tables.summaries import without_summaries
from clusterability.data.writing import csv_text, extension, replacing, writing

from .dimensions import dimensions, holds_lists

WRITTEN = (".npz", ".parquet", ".csv", ".tsv")

_SUMMARIES = ("mean", "average", "centroid", "median", "total", "sum")
_DAMAGED = (ValueError, RuntimeError, TokenError, zipfile.BadZipFile, zlib.error)


class Vectors:
    """One vector per usage, kept on disk. `about` says what made them."""

    def __init__(
        self,
        blocks: Iterable[Block],
        source: str,
        about: Mapping[str, Any] | None = None,
    ) -> None:
        self.about = dict(about or {})
        with writing(tempfile.gettempdir()):
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        parts: list[pd.DataFrame] = []
        for ids, rows in blocks:
            _check_values(ids, rows, source)
            if not parts:
                self.size = rows.shape[1]
                self._type = np.result_type(rows.dtype, np.float32)
            if rows.shape[1] != self.size or not np.can_cast(rows.dtype, self._type):
                raise ClusterabilityError(
                    f"{source}: has vectors of mixed sizes or types: {self.size} of "
                    f"{self._type}, and {rows.shape[1]} of {rows.dtype}."
                )
            with writing(tempfile.gettempdir()):
                np.ascontiguousarray(rows, self._type).tofile(self._file)
            parts.append(ids.assign(finite=np.isfinite(rows).min(axis=1)))
        if not parts:
            raise ClusterabilityError(f"{source}: holds no vectors.")
        # The index keeps each usage's place in the scratch file.
        self.ids = _checked_ids(pd.concat(parts), source).sort_values(IDS)
        self._lemmas = {str(name): ids for name, ids in self.ids.groupby("lemma")}

    def lemma(self, name: str) -> tuple[list[str], NDArray[np.float64]]:
        """One lemma's instances in order, and their vectors."""
        return self._lemmas[name]["instance"].tolist(), self._rows(name).astype(float)

    def blocks(self) -> Iterator[Block]:
        for name, ids in self._lemmas.items():
            yield ids, self._rows(name)

    def frame(self) -> pd.DataFrame:
        frame = vectors_frame(self.ids, np.vstack(list(map(self._rows, self._lemmas))))
        if self.about:
            frame.attrs["about"] = self.about
        return frame

    def _rows(self, name: str) -> NDArray[Any]:
        # Mapped anew each time, so that other lemmas' pages do not stay in memory.
        stored = np.memmap(self._file, self._type, "r").reshape(-1, self.size)
        return np.array(stored[self._lemmas[name].index])


def _check_values(ids: pd.DataFrame, rows: NDArray[Any], source: str) -> None:
    is_matrix = rows.ndim == 2 and len(rows) == len(ids) and rows.size
    if not is_matrix or rows.dtype.kind not in "fiub":
        raise ClusterabilityError(
            f"{source}: expected a row of numbers for each usage."
        )
    if rows.dtype == float and (abs(rows[np.isfinite(rows)]) > 1e100).any():
        raise ClusterabilityError(
            f"{source}: has values above 1e100, whose distances overflow. Rescale them."
        )


def _checked_ids(ids: pd.DataFrame, source: str) -> pd.DataFrame:
    """The lemmas and instances, without the lemmas that have a gap in some vector."""
    sheet = Input(ids, source).table(IDS)
    table = pd.DataFrame({"lemma": sheet.lemmas(), "instance": sheet.ids("instance")})
    usages = table["lemma"] + " " + table["instance"]
    repeated = usages[table.duplicated()]
    if len(repeated):
        raise ClusterabilityError(
            f"{source}: {repeated.iloc[0]} has two vectors. Keep one."
        )
    gaps = ~ids["finite"].to_numpy()
    complete = ~table["lemma"].isin(table["lemma"][gaps])
    problem = (
        f"{source}: the vector of {listing(usages[gaps], 3)} has NaN, infinite or "
        "missing values. Remove it or fill it in."
    )
    if not complete.any():
        raise ClusterabilityError(problem)
    if gaps.any():
        warn(f"{problem} Left out {listing(table['lemma'][gaps].unique())}.")
    return table[complete]


def vectors_frame(ids: pd.DataFrame, rows: NDArray[Any]) -> pd.DataFrame:
    numbers = pd.DataFrame(rows).add_prefix("v")
    return pd.concat([ids[IDS].reset_index(drop=True), numbers], axis=1)


def open_vectors(
    path: Source, *, encoding: Encoding = "utf-8", columns: Columns | None = None
) -> Vectors:
    """Open vectors for `measure`, which then holds only the lemmas that it works on.

    Parameters
    ----------
    path, encoding, columns
        As in `read_vectors`.

    Returns
    -------
    Vectors
        `ids` has each usage's `lemma` and `instance`, and `size` is the number of
        dimensions. `lemma(name)` gives a lemma's instances and their matrix.

    Examples
    --------
    >>> table = pd.DataFrame({"lemma": "bank", "id": [1, 2], "x": [0, 3], "y": [1, 4]})
    >>> open_vectors(table).lemma("bank")
    (['1', '2'], array([[0., 1.],
           [3., 4.]]))
    """
    file = open_input(path, encoding, columns)
    if file.kind == "arrays":
        return array_vectors(file)
    return sheet_vectors(file.table(IDS), file)


def read_vectors(
    path: Source, *, encoding: Encoding = "utf-8", columns: Columns | None = None
) -> pd.DataFrame:
    """Read a vector for each usage.

    Parameters
    ----------
    path : path or DataFrame
        A table or Parquet file with `lemma`, `instance` and numeric columns, or one
        column of lists. Or an `.npz` with the arrays `lemma`, `instance` and one
        matrix, or with one matrix per lemma.
    encoding, columns
        As in `read_gold`. {"dimensions": "valence,arousal"} names the columns to use.

    Returns
    -------
    DataFrame
        `lemma` and `instance`, in order, and `v0`, `v1` and so on.

    Examples
    --------
    >>> table = pd.DataFrame({"lemma": "bank", "id": [1, 2], "x": [0, 3], "y": [1, 4]})
    >>> read_vectors(table)
      lemma instance   v0   v1
    0  bank        1  0.0  1.0
    1  bank        2  3.0  4.0
    """
    return open_vectors(path, encoding=encoding, columns=columns).frame()


def as_vectors(source: Source | Vectors) -> Vectors:
    return source if isinstance(source, Vectors) else open_vectors(source)


def sheet_vectors(sheet: Sheet, file: Input) -> Vectors:
    sheet = without_summaries(sheet.filled_down("lemma"))
    usages = (word.lower() not in _SUMMARIES for word in sheet.words("instance"))
    sheet.require(usages, "instance", "a usage's id: remove rows that sum up others")
    sheet.text("lemma")  # these two complain with the file's line numbers
    sheet.ids("instance")
    about = getattr(file.source, "attrs", {}).get("about")
    return Vectors(_blocks([sheet]), sheet.name, about)


def array_vectors(file: Input) -> Vectors:
    path = Path(file.name)
    if file.row_with("instance1", "instance1"):
        raise ClusterabilityError(f"{path}: {ONLY_VECTORS}")
    if suffix(path) == ".npz":
        blocks = arrays.npz_blocks(path, file.columns)
    else:
        frames = arrays.parquet_frames(path)
        blocks = _blocks(replace(file, source=frame).table(IDS) for frame in frames)
    with reading(path):
        try:
            return Vectors(blocks, file.name, arrays.read_about(path))
        except _DAMAGED as error:
            raise ClusterabilityError(
                f"{path}: cannot be read as vectors ({error})."
            ) from None


def _blocks(sheets: Iterable[Sheet]) -> Iterator[Block]:
    """The ids and numbers of a table's parts. The first settles the dimensions."""
    names: list[str] = []
    for sheet in sheets:
        roles = [role for role in (*IDS, "pos") if role in sheet]
        ids = pd.DataFrame({role: sheet.words(role) for role in roles})
        names = names or dimensions(sheet)
        if holds_lists(sheet, names[0]):
            yield ids, _listed_rows(sheet, names[0])
            continue
        types = {type(sheet.column(name)[0]) for name in names}
        kind = np.float32 if types == {np.float32} else float
        yield ids, np.array(list(map(sheet.numbers, names)), kind).T


def _listed_rows(sheet: Sheet, name: str) -> NDArray[Any]:
    """A column with a list in each cell, as a matrix. An empty cell gives NaN."""
    vectors: list[Any] = list(sheet.column(name))
    for row, cell in enumerate(vectors):
        if isinstance(cell, str):
            words = cell.strip("[]").replace(",", " ").split()
            vectors[row] = list(map(to_number, words)) or None
    sizes = sorted(set(map(len, filter(np.ndim, vectors))))
    if len(sizes) > 1:
        raise ClusterabilityError(
            f"{sheet.name}: has vectors of mixed sizes ({listing(sizes)})."
        )
    gap = np.full(sizes, np.nan, np.float32)
    return np.vstack([vector if np.ndim(vector) else gap for vector in vectors])


def write_vectors(
    vectors: pd.DataFrame | Vectors,
    path: AnyPath,
    *,
    about: Mapping[str, Any] | None = None,
) -> None:
    """Write vectors in a form that `read_vectors` reads back unchanged.

    Parameters
    ----------
    vectors : DataFrame or Vectors
        As `read_vectors` or `open_vectors` gives them.
    path : path
        Its extension names the format: `.npz`, `.parquet`, `.csv` or `.tsv`.
    about : dict, optional
        What made the vectors, which the first two formats keep as JSON. By default,
        what they were read or made with.

    Examples
    --------
    >>> table = pd.DataFrame({"lemma": "bank", "id": [1, 2], "x": [0, 3], "y": [1, 4]})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_vectors(table, f"{folder}/bank.npz")
    ...     read_vectors(f"{folder}/bank.npz").shape
    (2, 4)
    """
    form = extension(path, WRITTEN)
    vectors = as_vectors(vectors)
    about = vectors.about if about is None else about
    with replacing(path) as scratch:
        if form == ".npz":
            arrays.write_npz(scratch, vectors.ids, vectors.blocks(), about)
        elif form == ".parquet":
            frames = (vectors_frame(*block) for block in vectors.blocks())
            arrays.write_parquet(scratch, frames, about)
        else:
            separator = "," if form == ".csv" else "\t"
            with scratch.open("w", encoding="utf-8", newline="\n") as file:
                for index, (ids, rows) in enumerate(vectors.blocks()):
                    text = csv_text(vectors_frame(ids, rows.astype(float)), separator)
                    file.write(text.partition("\n")[2] if index else text)
