"""Where the corpora live, whether they are whole, and downloading them."""

import csv
import gzip
import io
import os
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from hashlib import sha256
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from platformdirs import user_cache_path

from clusterability.data.errors import (
    ClusterabilityError,
    count,
    listing,
    note,
    require_known,
)
from clusterability.data.files import PACKAGE
from clusterability.data.progress import track
from clusterability.data.runs import AnyPath, as_path
from clusterability.data.writing import write_file

SERVER = "https://raw.githubusercontent.com"

_CORRUPT = (
    OSError,
    EOFError,
    KeyError,
    ValueError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
)


@dataclass(frozen=True)
class Download:
    path: str  # under the corpora folder
    sha256: str  # of the file as it is used, unpacked
    source: str  # repository/commit/path, and after a # the member of a zip archive

    @property
    def corpus(self) -> str:
        return self.path.partition("/")[0]

    def is_intact(self, root: Path) -> bool:
        try:
            return _sha256((root / self.path).read_bytes()) == self.sha256
        except OSError:
            return False


def _sha256(content: bytes) -> str:
    return sha256(content).hexdigest()


def corpora_folder() -> Path:
    """The folder that CLUSTERABILITY_CORPORA names, or else one in the user's cache."""
    named = os.environ.get("CLUSTERABILITY_CORPORA")
    return as_path(named) if named else cache_folder() / "corpora"


def cache_folder() -> Path:
    return user_cache_path("clusterability")


@cache
def downloads() -> list[Download]:
    """In the order of fetching, which starts with the default study's corpora."""
    with (PACKAGE / "corpora.csv").open(encoding="utf-8") as file:
        return [Download(**row) for row in csv.DictReader(file)]


def _listed(name: str) -> list[Download]:
    """The files at or under this path."""
    prefix = f"{PurePosixPath(name)}/"
    return [file for file in downloads() if f"{file.path}/".startswith(prefix)]


def at_hand(name: str) -> bool:
    """Whether a file or folder of the corpora is there. A damaged one is refused."""
    root = corpora_folder()
    files = _listed(name)
    if not files:
        return (root / name).exists()
    faulty = [file.path for file in files if not (root / file.path).exists()]
    if len(faulty) == len(files):
        return False
    fault = "is incomplete: it lacks"
    if not faulty:
        faulty = [file.path for file in files if not file.is_intact(root)]
        fault = "differs from the published corpus in"
    if faulty:
        raise ClusterabilityError(
            f"{root / name} {fault} {len(faulty):,} of {count(len(files), 'file')} "
            f"({listing(faulty, 3)}). Run `clusterability fetch {name}`."
        )
    return True


def corpus(name: str) -> Path:
    """The path of a corpus file or folder that a command cannot do without."""
    path = corpora_folder() / name
    if not at_hand(name):
        raise ClusterabilityError(
            f"{path} is missing. Run `clusterability fetch {name}`, or set "
            "CLUSTERABILITY_CORPORA."
        )
    return path


def fetch(
    names: Iterable[str] = (), *, folder: AnyPath | None = None, server: str = SERVER
) -> Path:
    """Download corpora from pinned addresses, checking each file's SHA-256.

    Files that are there and intact are kept, so an interrupted run resumes. A busy
    server or a stalled connection is tried again.

    Parameters
    ----------
    names : list of str
        Corpora, or parts of them such as "wssim2/lexsub". By default, all.
    folder : path, optional
        By default, CLUSTERABILITY_CORPORA or else the user's cache folder.
    server : str
        A mirror to download from.

    Returns
    -------
    Path
        The folder.

    Examples
    --------
    >>> fetch(["lexsub", "clls"])  # doctest: +SKIP
    """
    import requests

    from .network import ServerAway, get

    root = as_path(folder) if folder else corpora_folder()
    wanted = {file for name in names for file in _named(name)}
    files = [file for file in downloads() if file in wanted or not wanted]
    needed = [file for file in files if not file.is_intact(root)]
    failures: dict[str, str] = {}
    with requests.Session() as session:
        # The members of an archive are listed together.
        download = lru_cache(maxsize=1)(partial(get, session))
        for file in track(needed, "Downloading", len(needed)):
            # One corpus that has moved must not keep the others from arriving.
            if file.corpus in failures:
                continue
            url = f"{server.rstrip('/')}/{quote(file.source.partition('#')[0])}"
            try:
                content = _unpacked(download(url), file, url)
            except ClusterabilityError as error:
                failures[file.corpus] = str(error)
                if isinstance(error, ServerAway):
                    break
            else:
                write_file(root / file.path, content)
    if failures:
        advice = "Finished files are kept; run it again to resume."
        raise ClusterabilityError("\n".join([*failures.values(), advice]))
    note(
        f"{root}: downloaded {count(len(needed), 'file')}; "
        f"{len(files) - len(needed):,} were there already."
    )
    return root


def _named(name: str) -> list[Download]:
    first, slash, rest = name.partition("/")
    corpora = dict.fromkeys(file.corpus for file in downloads())
    known = require_known(first, corpora, "corpus")
    files = _listed(known + slash + rest)
    if not files:
        raise ClusterabilityError(f"The corpus {known} has no '{rest}'.")
    return files


def _unpacked(content: bytes, file: Download, url: str) -> bytes:
    """The hash is the unpacked file's, since one archive is on a branch that moves."""
    member = file.source.partition("#")[2]
    try:
        if member:
            content = zipfile.ZipFile(io.BytesIO(content)).read(member)
        # With Content-Encoding, a .gz arrives unpacked.
        elif url.endswith(".gz") and _sha256(content) != file.sha256:
            content = gzip.decompress(content)
    except _CORRUPT as error:
        raise ClusterabilityError(
            f"{url}: the archive is corrupt ({error}). It was not kept."
        ) from None
    if _sha256(content) != file.sha256:
        raise ClusterabilityError(
            f"{url}: has SHA-256 {_sha256(content)}, not {file.sha256}. It was not "
            "kept."
        )
    return content
