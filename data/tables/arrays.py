"""NumPy archives and Parquet files, a block of rows at a time."""

import json
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from math import prod
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .cells import header_key

IDS = ["lemma", "instance"]
MAX_ARRAY_BYTES = 2_000_000_000  # of what is held in memory at once
_ROWS_AT_ONCE = 2_000

Block = tuple[pd.DataFrame, NDArray[Any]]  # the ids, and a row of numbers for each


def read_about(path: Path) -> dict[str, Any]:
    """The JSON object that was stored with the rows, if any."""
    if path.suffix.lower() == ".npz":
        with zipfile.ZipFile(path) as archive:
            stored = archive.comment
    else:
        import pyarrow.parquet

        stored = (pyarrow.parquet.read_schema(path).metadata or {}).get(b"about", b"")
    try:
        about = json.loads(stored)
    except (ValueError, RecursionError):
        return {}
    return about if isinstance(about, dict) else {}


def column_names(path: Path) -> list[str]:
    """The names of the arrays or columns; none if the file is damaged."""
    import pyarrow.parquet

    try:
        if path.suffix.lower() == ".npz":
            with zipfile.ZipFile(path) as archive:
                return [name.removesuffix(".npy") for name in archive.namelist()]
        return list(pyarrow.parquet.read_schema(path).names)
    except (ValueError, zipfile.BadZipFile):
        return []


def parquet_frames(path: Path) -> Iterator[pd.DataFrame]:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path, pre_buffer=False) as file:
        names = [
            name
            for name in file.schema_arrow.names
            if not name.startswith("__index_level_")
        ]
        for batch in file.iter_batches(_ROWS_AT_ONCE, columns=names):
            yield batch.to_pandas(ignore_metadata=True)


def npz_blocks(path: Path, columns: Mapping[str, str]) -> Iterator[Block]:
    with zipfile.ZipFile(path) as archive:
        members = {
            name.removesuffix(".npy"): name
            for name in archive.namelist()
            if name.endswith(".npy")
        }

        def array(name: str) -> NDArray[Any]:
            with archive.open(members.pop(name)) as file:
                return _values(file, *_header(file))

        named = {header_key(name).removesuffix("s"): name for name in members}
        named |= {role: name for role, name in columns.items() if name in members}
        if not set(IDS) <= set(named):
            for lemma in list(members):
                rows = array(lemma)
                if rows.ndim != 2:
                    raise ValueError(
                        f"'{lemma}' is no matrix, and `lemma` and `instance` are not both there"
                    )
                yield (
                    pd.DataFrame(
                        {"lemma": lemma, "instance": np.arange(len(rows)) + 1}
                    ),
                    rows,
                )
            return
        ids = pd.DataFrame({key: _words(array(named[key])) for key in IDS})
        matrices = (
            [members["vectors"]] if "vectors" in members else list(members.values())
        )
        if len(matrices) != 1:
            raise ValueError(
                "it needs one matrix besides `lemma` and `instance`, or one named `vectors`"
            )
        with archive.open(matrices[0]) as file:
            shape, by_column, kind = _header(file)
            if not kind.hasobject and (len(shape) != 2 or shape[0] != len(ids)):
                raise ValueError(f"found values of shape {shape} for {len(ids)} usages")
            step = max(len(ids), 1) if by_column else _ROWS_AT_ONCE
            for start in range(0, len(ids), step):
                part = ids[start : start + step]
                yield part, _values(file, (len(part), *shape[1:]), by_column, kind)


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    npy = np.lib.format
    read = (
        npy.read_array_header_1_0
        if npy.read_magic(file) == (1, 0)
        else npy.read_array_header_2_0
    )
    return read(file)


def _values(
    file: IO[bytes], shape: tuple[int, ...], by_column: bool, kind: np.dtype[Any]
) -> NDArray[Any]:
    """Memory is taken for the bytes that are there, not for the shape that the header claims."""
    if kind.hasobject:
        raise ValueError(
            "pickles, which NumPy uses for ragged and `object` arrays, are never loaded; "
            "save names with .astype(str)"
        )
    size = prod(shape) * kind.itemsize
    if not 0 < size <= MAX_ARRAY_BYTES:
        raise ValueError(
            f"an array of shape {shape} is empty, or past the limit of {MAX_ARRAY_BYTES:,} bytes"
        )
    return np.frombuffer(file.read(size), kind).reshape(
        shape, order="F" if by_column else "C"
    )


def _words(values: NDArray[Any]) -> NDArray[Any]:
    return (
        np.char.decode(values, "utf-8")
        if values.dtype.kind == "S"
        else values.astype(str)
    )


def write_npz(
    path: Path, ids: pd.DataFrame, blocks: Iterable[Block], about: Mapping[str, Any]
) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        # A bare ZipInfo has a fixed date, so equal vectors give equal bytes.
        for name in IDS:
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as file:
                np.lib.format.write_array(file, np.array(ids[name].tolist()))
        with archive.open(
            zipfile.ZipInfo("vectors.npy"), "w", force_zip64=True
        ) as file:
            for index, (_, rows) in enumerate(blocks):
                if not index:
                    shape = (len(ids), rows.shape[1])
                    header = {
                        "descr": rows.dtype.str,
                        "fortran_order": False,
                        "shape": shape,
                    }
                    np.lib.format.write_array_header_1_0(file, header)
                file.write(rows.tobytes())
        archive.comment = json.dumps(dict(about)).encode()


def write_parquet(
    path: Path, frames: Iterable[pd.DataFrame], about: Mapping[str, Any]
) -> None:
    import pyarrow.parquet

    tables = map(pyarrow.table, frames)
    first = next(tables)
    schema = first.schema.with_metadata({"about": json.dumps(dict(about))})
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
