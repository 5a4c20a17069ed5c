"""Vectors of usages: `.npz`, Parquet or a table.

A binary file is never held whole. Its rows pass through a scratch file and come back a lemma at a time.
"""

import re
import tempfile
import threading
import weakref
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from clusterability.data.errors import ClusterabilityError, listing, require_known, warn
from clusterability.data.files import ONLY_VECTORS, AnyPath, reading
from clusterability.data.lemmas import warn_of_twins
from clusterability.data.runs import as_path
from clusterability.data.tables import arrays
from clusterability.data.tables.arrays import IDS as IDS
from clusterability.data.tables.arrays import Block as Block
from clusterability.data.tables.cells import header_key
from clusterability.data.tables.frames import require_columns
from clusterability.data.tables.headers import Columns, find_column, stated_columns
from clusterability.data.tables.sheet import Sheet, read_sheet
from clusterability.data.writing import csv_text, replacing

BINARY = (".npz", ".parquet")
WRITTEN = (*BINARY, ".csv", ".tsv")

_SUMMARY = re.compile(r"mean|average|centroid|median|total|sum", re.IGNORECASE)
_DESCRIPTION = re.compile(
    r"\w*(year|decade|century|period|label|sense|cluster)|date|time|group(ing)?|class|fold|split|layer"
    r"|(doc|sent(ence)?|row|token|sense|cluster)?(id|index)|row|start|end|position|length|freq(uency)?"
)
_OUT_OF_SCALE = 50  # times the median column's largest value


class Vectors:
    """One vector per usage, kept on disk. `about` says what made them."""

    def __init__(
        self,
        blocks: Iterable[Block],
        source: str,
        about: Mapping[str, Any] | None = None,
    ) -> None:
        self.about = dict(about or {})
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the object)
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)
        names: list[pd.DataFrame] = []
        for ids, rows in blocks:
            _check_values(ids, rows, source)
            if not names:
                self.size, self._type = (
                    rows.shape[1],
                    np.result_type(rows.dtype, np.float32),
                )
            if rows.shape[1] != self.size:
                raise ClusterabilityError(
                    f"{source}: has vectors of mixed sizes, {self.size} and {rows.shape[1]}."
                )
            if not np.can_cast(rows.dtype, self._type):
                raise ClusterabilityError(
                    f"{source}: has vectors of mixed types, {self._type} and {rows.dtype}."
                )
            self._file.write(rows.astype(self._type).tobytes())
            names.append(ids)
        if not names:
            raise ClusterabilityError(f"{source}: holds no vectors.")
        # The index keeps each usage's place in the scratch file.
        self.ids = require_columns(pd.concat(names), IDS, source).sort_values(IDS)
        repeated = self.ids[self.ids.duplicated()]
        if len(repeated):
            raise ClusterabilityError(
                f"{source}: {' '.join(repeated.iloc[0])} has two vectors. Keep one."
            )
        self._positions = {
            str(name): at for name, at in self.ids.groupby("lemma").indices.items()
        }
        self._instances = self.ids["instance"].to_numpy()
        warn_of_twins(self._positions, source)

    def lemma(self, name: str) -> tuple[list[str], NDArray[np.float64]]:
        """One lemma's instances in order, and their vectors."""
        return self._instances[self._positions[name]].tolist(), self._rows(name).astype(
            float
        )

    def by_lemma(self) -> Iterator[tuple[str, list[str], NDArray[np.float64]]]:
        for name in self._positions:
            yield name, *self.lemma(name)

    def blocks(self) -> Iterator[Block]:
        for name, positions in self._positions.items():
            yield self.ids.iloc[positions], self._rows(name)

    def frame(self) -> pd.DataFrame:
        frame = vectors_frame(
            self.ids, np.vstack([self._rows(name) for name in self._positions])
        )
        if self.about:
            frame.attrs["about"] = self.about
        return frame

    def _rows(self, name: str) -> NDArray[Any]:
        places = self.ids.index.to_numpy()[self._positions[name]]
        in_order, width = np.sort(places), self.size * self._type.itemsize
        pieces = []
        with self._lock:
            for adjacent in np.split(
                in_order, np.flatnonzero(np.diff(in_order) > 1) + 1
            ):
                self._file.seek(adjacent[0] * width)
                pieces.append(self._file.read(len(adjacent) * width))
        rows = np.frombuffer(b"".join(pieces), self._type).reshape(-1, self.size)
        return rows[np.searchsorted(in_order, places)]


def _check_values(ids: pd.DataFrame, rows: NDArray[Any], source: str) -> None:
    if (
        rows.ndim != 2
        or rows.dtype.kind not in "fiub"
        or len(rows) != len(ids)
        or not rows.shape[1]
    ):
        raise ClusterabilityError(
            f"{source}: expected one row of numbers for each usage."
        )
    finite = np.isfinite(rows).all(axis=1)
    if not finite.all():
        usages = (" ".join(map(str, usage)) for usage in ids[~finite].to_numpy())
        raise ClusterabilityError(
            f"{source}: the vector of {listing(usages, 3)} has NaN, infinite or missing values, "
            "or is shorter than the others. Remove it or fill it in."
        )
    if rows.dtype.kind == "f" and len(rows) and float(abs(rows).max()) > 1e100:
        raise ClusterabilityError(
            f"{source}: has values above 1e100, whose distances overflow. Rescale them."
        )


def vectors_frame(ids: pd.DataFrame, rows: NDArray[Any]) -> pd.DataFrame:
    numbers = pd.DataFrame(
        rows, columns=[f"v{index}" for index in range(rows.shape[1])]
    )
    return pd.concat([ids[IDS].reset_index(drop=True), numbers], axis=1)


def open_vectors(
    path: AnyPath, *, encoding: str = "utf-8", columns: Columns | None = None
) -> Vectors:
    """Open vectors for `measure`, which then holds only the lemmas it is working on. See `read_vectors`."""
    path, stated = as_path(path), stated_columns(columns)
    if path.suffix.lower() not in BINARY:
        return sheet_vectors(read_sheet(path, IDS, encoding=encoding, columns=columns))
    with reading(path):
        try:
            if path.suffix.lower() == ".npz":
                blocks = arrays.npz_blocks(path, stated)
            else:
                blocks = _blocks(arrays.parquet_frames(path), str(path), stated)
            return Vectors(blocks, str(path), arrays.read_about(path))
        except (
            ValueError,
            EOFError,
            RuntimeError,
            TokenError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            raise ClusterabilityError(
                f"{path}: cannot be read as vectors ({error})."
            ) from None


def read_vectors(
    path: AnyPath, *, encoding: str = "utf-8", columns: Columns | None = None
) -> pd.DataFrame:
    """Read vectors into the columns `lemma`, `instance`, `v0`, `v1` and so on.

    A table or Parquet file has `lemma`, `instance` and numeric columns (in Parquet, also one column of
    lists). An `.npz` has the arrays `lemma`, `instance` and one matrix, or one matrix per lemma.
    `columns` gives other names for the first two, as in {"lemma": "Stichwort"}.
    """
    return open_vectors(path, encoding=encoding, columns=columns).frame()


def sheet_vectors(sheet: Sheet) -> Vectors:
    numbers = {}
    for name in sheet.others(*IDS):
        numbers[name] = sheet.numbers(name)
        sheet.require(
            ~np.isnan(numbers[name]),
            name,
            "a number: vectors have one size, and no NaN or gap",
        )
    lemmas, instances = sheet.text("lemma"), sheet.ids("instance")
    usages = (not _SUMMARY.fullmatch(instance) for instance in instances)
    sheet.require(usages, "instance", "a usage's id: remove rows that sum up others")
    sheet.require_unique(zip(lemmas, instances, strict=True), instances, "the instance")
    frame = pd.DataFrame({"lemma": lemmas, "instance": instances, **numbers})
    return Vectors(_blocks([frame], str(sheet.path), {}), str(sheet.path))


def as_vectors(source: pd.DataFrame | Vectors, name: str) -> Vectors:
    if isinstance(source, Vectors):
        return source
    frame = require_columns(source, IDS, f"The set {name}")
    return Vectors(_blocks([frame], name, {}), name, source.attrs.get("about"))


def _blocks(
    frames: Iterable[pd.DataFrame], source: str, stated: Columns
) -> Iterator[Block]:
    """The ids and numbers of frames with equal columns. The first settles which are dimensions."""
    dimensions: list[str] = []
    for frame in frames:
        frame = frame.rename(columns=str)
        headers = {header_key(name): name for name in frame.columns}
        named = {
            headers.get(find_column(role, headers, stated) or "", ""): role
            for role in IDS
        }
        if "" in named or len(named) < len(IDS):
            raise ClusterabilityError(
                f"{source}: vectors need the columns lemma and instance, which --column can name; it has "
                f"{listing(frame)}. {ONLY_VECTORS}"
            )
        ids = frame[list(named)].rename(columns=named)
        numbers = frame.drop(columns=[*named, *IDS], errors="ignore")
        ids = require_columns(ids, IDS, source)
        objects: pd.DataFrame = numbers.select_dtypes(object, exclude="str")
        lists = [
            name for name in objects.columns if np.ndim(objects[name].iloc[0]) == 1
        ]
        if len(lists) == 1:
            sizes = sorted({np.size(row) for row in numbers[lists[0]]})
            if len(sizes) > 1:
                raise ClusterabilityError(
                    f"{source}: has vectors of mixed sizes ({listing(sizes)})."
                )
            yield ids, np.vstack(numbers[lists[0]].tolist())
        else:
            dimensions = dimensions or _dimensions(numbers, source)
            kind = (
                np.float32
                if (numbers[dimensions].dtypes == np.float32).all()
                else float
            )
            yield ids, numbers[dimensions].to_numpy(kind, na_value=np.nan)


def _dimensions(numbers: pd.DataFrame, source: str) -> list[str]:
    """The columns, without those such as `year` that describe the usages."""
    words = list(numbers.select_dtypes(exclude=["number", "bool"]))
    if words:
        raise ClusterabilityError(
            f"{source}: the column {listing(words)} is not numeric. Vectors have lemma, instance and "
            f"numeric columns. {ONLY_VECTORS}"
        )
    stems = {name: re.sub(r"\d+", "", name) for name in numbers.columns}
    sizes = Counter(stems.values())
    unnumbered = [name for name, stem in stems.items() if sizes[stem] == 1]
    if len(unnumbered) < max(2, len(stems)):
        odd = unnumbered if len(stems) > 1 else []
    else:
        odd = _unlike_the_rest(numbers.astype(float))
    describing = [name for name in odd if _DESCRIPTION.fullmatch(header_key(name))]
    if describing:
        warn(
            f"{source}: every numeric column is a dimension, but {listing(describing)} describes the usages "
            "and is left out. To keep it, rename it."
        )
    kept = [name for name in odd if name not in describing]
    if kept:
        warn(
            f"{source}: every numeric column is a dimension, {listing(kept)} too. Remove any that is not."
        )
    return [name for name in stems if name not in describing]


def _unlike_the_rest(numbers: pd.DataFrame) -> list[str]:
    """Columns far larger than the others, and those of whole numbers among fractions."""
    largest, whole = numbers.abs().max(), (numbers % 1 == 0).all()
    unlike = largest > _OUT_OF_SCALE * largest.quantile(0.5, interpolation="lower")
    if whole.mean() <= 0.5:
        unlike |= whole & numbers.columns.map(header_key).str.fullmatch(_DESCRIPTION)
    return list(numbers.columns[unlike])


def write_vectors(
    vectors: pd.DataFrame | Vectors,
    path: AnyPath,
    *,
    about: Mapping[str, Any] | None = None,
) -> None:
    """Write vectors as `.npz`, `.parquet`, `.csv` or `.tsv`.

    The first two also keep `about` as JSON: by default, what the vectors were read or made with.
    """
    suffix = require_known(Path(path).suffix, WRITTEN, "format for vectors")
    vectors = as_vectors(vectors, "The vectors")
    about = vectors.about if about is None else about
    with replacing(path) as scratch:
        if suffix == ".npz":
            arrays.write_npz(scratch, vectors.ids, vectors.blocks(), about)
        elif suffix == ".parquet":
            arrays.write_parquet(
                scratch, (vectors_frame(*block) for block in vectors.blocks()), about
            )
        else:
            with scratch.open("w", encoding="utf-8", newline="\n") as file:
                for index, (ids, rows) in enumerate(vectors.blocks()):
                    text = csv_text(
                        vectors_frame(ids, rows.astype(float)),
                        "," if suffix == ".csv" else "\t",
                    )
                    file.write(text.partition("\n")[2] if index else text)
