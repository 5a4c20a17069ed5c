"""A model's output for each lemma, kept on disk so that an interrupted run resumes."""

import json
import zipfile
from collections.abc import Callable, Iterator, Mapping
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from clusterability.clustering.parallel import run_each
from clusterability.data.errors import warn
from clusterability.data.files import AnyPath
from clusterability.data.progress import track
from clusterability.data.sources.corpora import cache_folder
from clusterability.data.writing import replacing

_PIECE = 256  # usages per cache file, and the least that are batched together


def resumable(
    compute: Callable[[pd.DataFrame], NDArray[Any]],
    usages: pd.DataFrame,
    settings: Mapping[str, Any],
    cache: AnyPath | None,
    label: str,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
) -> Iterator[tuple[pd.DataFrame, NDArray[Any]]]:
    """Pieces of lemmas with `compute`'s rows for them, in no set order.

    A file's name hashes the settings, the libraries' versions and the contexts.
    """
    folder = Path(cache) if cache else cache_folder() / "models"
    versions = [version(library) for library in ("transformers", "tokenizers", "torch")]

    def path(piece: pd.DataFrame) -> Path:
        key = json.dumps(
            [settings, versions, piece.drop(columns="instance").to_numpy().tolist()]
        )
        return folder / f"{sha256(key.encode()).hexdigest()}.npz"

    # Batches change the last digits, so a group is computed whole: a resumed run gives equal bytes.
    missing = []
    for group in _groups(usages):
        kept = [rows for piece in group if (rows := _load(path(piece))) is not None]
        if len(kept) == len(group):
            yield from zip(group, kept, strict=True)
        else:
            missing.append(group)
    if jobs == 1 and not scheduler:  # torch may then use every core
        results = track(
            (compute(pd.concat(group)) for group in missing), label, len(missing)
        )
    else:
        tasks = ((pd.concat(group),) for group in missing)
        results = run_each(
            compute,
            tasks,
            total=len(missing),
            label=label,
            jobs=jobs,
            scheduler=scheduler,
        )
    for group, result in zip(missing, results, strict=True):
        ends = np.cumsum([len(piece) for piece in group])
        for piece, rows in zip(group, np.split(result, ends[:-1]), strict=True):
            with replacing(path(piece)) as scratch:
                np.savez(scratch, rows=rows)
            yield piece, rows


def _groups(usages: pd.DataFrame) -> list[list[pd.DataFrame]]:
    groups: list[list[pd.DataFrame]] = [[]]
    for _, rows in usages.groupby("lemma"):
        for start in range(0, len(rows), _PIECE):
            if sum(map(len, groups[-1])) >= _PIECE:
                groups.append([])
            groups[-1].append(rows[start : start + _PIECE])
    return groups


def _load(path: Path) -> NDArray[Any] | None:
    if not path.exists():
        return None
    try:
        with zipfile.ZipFile(path) as archive, archive.open("rows.npy") as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except (
        OSError,
        ValueError,
        KeyError,
        EOFError,
        NotImplementedError,
        zipfile.BadZipFile,
    ):
        warn(f"{path}: this cache file is damaged, so its usages are computed again.")
        return None
