"""Vectors of usages: `.npz`, Parquet or a table.

A binary file is never held whole. Its rows pass through a scratch file and come back a lemma at a time.
"""

import json
import re
import tempfile
import weakref
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from clusterability.data.errors import ClusterabilityError, listing, require_known, warn
from clusterability.data.io.cells import header_key
from clusterability.data.io.files import AnyPath, csv_text, reading, replacing
from clusterability.data.io.frames import require_columns
from clusterability.data.io.headers import Columns
from clusterability.data.io.sheet import Sheet, read_sheet
from clusterability.data.lemmas import warn_of_twins

IDS = ["lemma", "instance"]
BINARY = (".npz", ".parquet")
WRITTEN = (*BINARY, ".csv", ".tsv")
_ROWS_AT_ONCE = 2_000

Block = tuple[pd.DataFrame, NDArray[Any]]


class Vectors:
    """One vector per usage, kept on disk."""

    def __init__(self, blocks: Iterable[Block], source: str) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the object)
        weakref.finalize(self, self._file.close)
        names: list[pd.DataFrame] = []
        for ids, rows in blocks:
            if rows.ndim != 2 or rows.dtype.kind not in "fiub" or len(rows) != len(ids) or not rows.shape[1]:
                raise ClusterabilityError(f"{source}: expected one row of numbers for each usage.")
            if not names:
                self.size, self._type = rows.shape[1], np.result_type(rows.dtype, np.float32)
            if rows.shape[1] != self.size:
                raise ClusterabilityError(
                    f"{source}: has vectors of mixed sizes, {self.size} and {rows.shape[1]}."
                )
            if not (finite := np.isfinite(rows).all(axis=1)).all():
                usages = (" ".join(map(str, usage)) for usage in ids[~finite].to_numpy())
                raise ClusterabilityError(
                    f"{source}: the vector of {listing(usages, 3)} has NaN, infinite or missing values, "
                    "or is shorter than the others. Remove it or fill it in."
                )
            if rows.dtype.kind == "f" and len(rows) and float(abs(rows).max()) > 1e100:
                raise ClusterabilityError(
                    f"{source}: has values above 1e100, whose distances overflow. Rescale them."
                )
            if not np.can_cast(rows.dtype, self._type):
                raise ClusterabilityError(
                    f"{source}: has vectors of mixed types, {self._type} and {rows.dtype}."
                )
            self._file.write(rows.astype(self._type).tobytes())
            names.append(ids)
        if not names:
            raise ClusterabilityError(f"{source}: holds no vectors.")
        self.ids = require_columns(pd.concat(names), IDS, source).sort_values(IDS)
        if (repeated := self.ids.duplicated()).any():
            raise ClusterabilityError(
                f"{source}: {' '.join(self.ids[repeated].iloc[0])} has two vectors. Keep one."
            )

        warn_of_twins(self.ids["lemma"].unique(), source)

    def by_lemma(self) -> Iterator[tuple[str, list[str], NDArray[np.float64]]]:
        for ids, rows in self.blocks():
            yield ids["lemma"].iloc[0], ids["instance"].tolist(), rows.astype(float)

    def blocks(self) -> Iterator[Block]:
        width = self.size * self._type.itemsize
        for _, ids in self.ids.groupby("lemma"):
            rows = np.empty((len(ids), self.size), self._type)
            for place, row in enumerate(ids.index):
                self._file.seek(row * width)
                rows[place] = np.frombuffer(self._file.read(width), self._type)
            yield ids, rows

    def frame(self) -> pd.DataFrame:
        return vectors_frame(self.ids, np.vstack([rows for _, rows in self.blocks()]))


def vectors_frame(ids: pd.DataFrame, rows: NDArray[Any]) -> pd.DataFrame:
    numbers = pd.DataFrame(rows, columns=[f"v{index}" for index in range(rows.shape[1])])
    return pd.concat([ids[IDS].reset_index(drop=True), numbers], axis=1)


def open_vectors(path: AnyPath, *, encoding: str = "utf-8", columns: Columns | None = None) -> Vectors:
    """Open vectors for `measure`, which then holds only the lemmas it is working on. See `read_vectors`."""
    path = Path(path)
    if path.suffix.lower() not in BINARY:
        return sheet_vectors(read_sheet(path, IDS, encoding=encoding, columns=columns))
    try:
        with reading(path):
            return Vectors(_npz(path) if path.suffix.lower() == ".npz" else _parquet(path), str(path))
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise ClusterabilityError(
            f"{path}: cannot be read as vectors ({error}). Expected plain arrays of one size; pickles, "
            "which NumPy uses for ragged and `object` arrays, are never loaded. Save names with .astype(str)."
        ) from None


def sheet_vectors(sheet: Sheet) -> Vectors:
    _warn_of_odd_columns(sheet.others(*IDS), sheet.path)
    columns = []
    for name in sheet.others(*IDS):
        columns.append(sheet.numbers(name))
        sheet.require(~np.isnan(columns[-1]), name, "a number: vectors have one size, and no NaN or gap")
    lemmas, instances = sheet.text("lemma"), sheet.ids("instance")
    sheet.require_unique(zip(lemmas, instances, strict=True), instances, "the instance")
    return Vectors(
        [(pd.DataFrame({"lemma": lemmas, "instance": instances}), np.array(columns).T)], str(sheet.path)
    )


def read_vectors(path: AnyPath, *, encoding: str = "utf-8", columns: Columns | None = None) -> pd.DataFrame:
    """Read vectors into the columns `lemma`, `instance`, `v0`, `v1` and so on.

    A table or Parquet file has `lemma`, `instance` and numeric columns (in Parquet, also one column of
    lists). An `.npz` has the arrays `lemma`, `instance` and one matrix, or one matrix per lemma.
    """
    return open_vectors(path, encoding=encoding, columns=columns).frame()


def as_vectors(source: pd.DataFrame | Vectors, name: str) -> Vectors:
    if isinstance(source, Vectors):
        return source
    return Vectors([_block(require_columns(source, IDS, f"The set {name}"), name)], name)


def _block(frame: pd.DataFrame, source: str) -> Block:
    frame = frame.rename(columns={name: key for name in frame if (key := header_key(str(name))) in IDS})
    ids, numbers = require_columns(frame, IDS, source)[IDS], frame.drop(columns=IDS)
    objects = numbers.select_dtypes(object, exclude="str")
    lists = [name for name in objects if np.ndim(objects[name].iloc[0]) == 1]
    if len(lists) == 1:
        numbers = numbers[lists]
        if len(sizes := {np.size(row) for row in numbers.iloc[:, 0]}) > 1:
            raise ClusterabilityError(f"{source}: has vectors of mixed sizes ({listing(sorted(sizes))}).")
        return ids, np.vstack(numbers.iloc[:, 0].tolist())
    if words := list(numbers.select_dtypes(exclude=["number", "bool"])):
        raise ClusterabilityError(
            f"{source}: the column {listing(words)} is not numeric. Expected lemma, instance and either "
            "numeric columns or a `substitute` column."
        )
    _warn_of_odd_columns(numbers, source)
    return ids, numbers.to_numpy(
        np.float32 if (numbers.dtypes == np.float32).all() else float, na_value=np.nan
    )


def _warn_of_odd_columns(names: Iterable[object], source: object) -> None:
    """Among v0, v1 and so on, a column such as `year` is probably no dimension."""
    stems = pd.Series({str(name): re.sub(r"\d+", "", str(name)) for name in names})
    if 0 < len(odd := stems.index[~stems.duplicated(keep=False)]) < len(stems):
        warn(f"{source}: every numeric column is a dimension, {listing(odd)} too. Remove any that is not.")


def _parquet(path: Path) -> Iterator[Block]:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path, pre_buffer=False) as file:
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        for batch in file.iter_batches(_ROWS_AT_ONCE, columns=names):
            yield _block(batch.to_pandas(ignore_metadata=True), str(path))


def _npz(path: Path) -> Iterator[Block]:
    with zipfile.ZipFile(path) as archive:
        members = {name.removesuffix(".npy"): name for name in archive.namelist() if name.endswith(".npy")}

        def array(name: str) -> NDArray[Any]:
            with archive.open(members.pop(name)) as file:
                return np.lib.format.read_array(file, allow_pickle=False)

        named = {header_key(name).removesuffix("s"): name for name in members}
        if not set(IDS) <= set(named):
            for lemma in list(members):
                if (rows := array(lemma)).ndim != 2:
                    raise ValueError(f"'{lemma}' is no matrix, and `lemma` and `instance` are not both there")
                yield pd.DataFrame({"lemma": lemma, "instance": np.arange(len(rows)) + 1}), rows
            return
        ids = pd.DataFrame({key: _words(array(named[key])) for key in IDS})
        matrices = [members["vectors"]] if "vectors" in members else list(members.values())
        if len(matrices) != 1:
            raise ValueError("it needs one matrix besides `lemma` and `instance`, or one named `vectors`")
        with archive.open(matrices[0]) as file:
            yield from _npy_blocks(file, ids)


def _words(values: NDArray[Any]) -> NDArray[Any]:
    return np.char.decode(values, "utf-8") if values.dtype.kind == "S" else values.astype(str)


def _npy_blocks(file: IO[bytes], ids: pd.DataFrame) -> Iterator[Block]:
    npy = np.lib.format
    header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, by_column, kind = header(file)
    if len(shape) != 2 or shape[0] != len(ids) or kind.hasobject:
        raise ValueError(f"found {kind} values of shape {shape} for {len(ids)} usages")
    step = max(len(ids), 1) if by_column else _ROWS_AT_ONCE
    for start in range(0, len(ids), step):
        part = ids[start : start + step]
        rows = np.frombuffer(file.read(len(part) * shape[1] * kind.itemsize), kind)
        yield part, rows.reshape((len(part), shape[1]), order="F" if by_column else "C")


def write_vectors(
    vectors: pd.DataFrame | Vectors, path: AnyPath, *, about: Mapping[str, Any] | None = None
) -> None:
    """Write vectors as `.npz`, `.parquet`, `.csv` or `.tsv`. The first two also keep `about`, as JSON."""
    suffix = require_known(Path(path).suffix, WRITTEN, "format for vectors")
    vectors, note = as_vectors(vectors, "The vectors"), json.dumps(about or {})
    with replacing(path) as scratch:
        if suffix == ".npz":
            _write_npz(vectors, scratch, note)
        elif suffix == ".parquet":
            _write_parquet(vectors, scratch, note)
        else:
            with scratch.open("w", encoding="utf-8", newline="\n") as file:
                for index, (ids, rows) in enumerate(vectors.blocks()):
                    text = csv_text(vectors_frame(ids, rows.astype(float)), "," if suffix == ".csv" else "\t")
                    file.write(text.partition("\n")[2] if index else text)


def _write_npz(vectors: Vectors, path: Path, note: str) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        # A bare ZipInfo has a fixed date, so equal vectors give equal bytes.
        for name in IDS:
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as file:
                np.lib.format.write_array(file, np.array(vectors.ids[name].tolist()))
        with archive.open(zipfile.ZipInfo("vectors.npy"), "w", force_zip64=True) as file:
            for index, (_, rows) in enumerate(vectors.blocks()):
                if not index:
                    shape = (len(vectors.ids), vectors.size)
                    header = {"descr": rows.dtype.str, "fortran_order": False, "shape": shape}
                    np.lib.format.write_array_header_1_0(file, header)
                file.write(rows.tobytes())
        archive.comment = note.encode()


def _write_parquet(vectors: Vectors, path: Path, note: str) -> None:
    import pyarrow.parquet

    tables = (pyarrow.table(vectors_frame(*block)) for block in vectors.blocks())
    first = next(tables)
    with pyarrow.parquet.ParquetWriter(path, first.schema.with_metadata({"about": note})) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
