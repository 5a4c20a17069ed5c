"""A model's output for each lemma, kept on disk so that an interrupted run resumes."""

import json
import zipfile
from collections.abc import Callable, Iterator, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from clusterability.data.errors import warn
from clusterability.data.io.files import AnyPath, replacing
from clusterability.data.progress import track
from clusterability.data.sources.corpora import cache_folder

_PIECE = 256  # usages per cache file, and the least that are batched together


def resumable(
    compute: Callable[[pd.DataFrame], NDArray[Any]],
    usages: pd.DataFrame,
    settings: Mapping[str, Any],
    cache: AnyPath | None,
    label: str,
) -> Iterator[tuple[pd.DataFrame, NDArray[Any]]]:
    """Pieces of lemmas with `compute`'s rows for them. A file's name hashes the settings and the contexts."""
    folder = Path(cache) if cache else cache_folder() / "models"
    groups: list[list[pd.Index]] = [[]]
    for _, rows in sorted(usages.groupby("lemma").groups.items()):
        for start in range(0, len(rows), _PIECE):
            if sum(map(len, groups[-1])) >= _PIECE:
                groups.append([])
            groups[-1].append(rows[start : start + _PIECE])
    for group in track(groups, label, len(groups)):
        pieces = [usages.loc[rows] for rows in group]
        keys = (
            json.dumps([settings, piece.drop(columns="instance").to_numpy().tolist()]) for piece in pieces
        )
        paths = [folder / f"{sha256(key.encode()).hexdigest()}.npz" for key in keys]
        results = [found for path in paths if (found := _load(path)) is not None]
        # Batches change the last digits, so a group is computed whole: a resumed run gives equal bytes.
        if len(results) < len(pieces):
            results = np.split(compute(pd.concat(pieces)), np.cumsum([len(rows) for rows in group])[:-1])
            for path, result in zip(paths, results, strict=True):
                with replacing(path) as scratch:
                    np.savez(scratch, rows=result)
        yield from zip(pieces, results, strict=True)


def _load(path: Path) -> NDArray[Any] | None:
    if not path.exists():
        return None
    try:
        with zipfile.ZipFile(path) as archive, archive.open("rows.npy") as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except (OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile):
        warn(f"{path}: this cache file is damaged, so its usages are computed again.")
        return None
