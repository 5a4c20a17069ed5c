"""Where the corpora live, whether they are whole, and downloading them."""

import gzip
import io
import os
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING
from urllib.parse import quote

from clusterability.data.errors import (
    ClusterabilityError,
    count,
    listing,
    note,
    require_known,
)
from clusterability.data.files import PACKAGE, AnyPath
from clusterability.data.progress import track
from clusterability.data.tables.sheet import read_sheet
from clusterability.data.writing import replacing

if TYPE_CHECKING:
    from requests import Session

SERVER = "https://raw.githubusercontent.com"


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
            return sha256((root / self.path).read_bytes()).hexdigest() == self.sha256
        except OSError:
            return False


def corpora_folder() -> Path:
    """The folder that `CLUSTERABILITY_CORPORA` names, or else one in the user's cache."""
    return Path(
        os.environ.get("CLUSTERABILITY_CORPORA") or cache_folder() / "corpora"
    ).expanduser()


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("clusterability")


@cache
def downloads() -> list[Download]:
    """In the order of fetching, which starts with the default study's corpora."""
    sheet = read_sheet(PACKAGE / "corpora.csv", ["path", "sha256", "source"])
    return list(
        map(Download, sheet.text("path"), sheet.text("sha256"), sheet.text("source"))
    )


def _listed(name: str) -> list[Download]:
    """The files at or under this path."""
    prefix = f"{PurePosixPath(name)}/"
    return [file for file in downloads() if f"{file.path}/".startswith(prefix)]


def at_hand(name: str) -> bool:
    """Whether a file or folder of the corpora is there. One that is there in part, or altered, is refused."""
    root, files = corpora_folder(), _listed(name)
    if not files:
        return (root / name).exists()
    absent = [file.path for file in files if not (root / file.path).exists()]
    if len(absent) == len(files):
        return False
    faulty = absent or [file.path for file in files if not file.is_intact(root)]
    if faulty:
        fault = (
            "is incomplete: it lacks"
            if absent
            else "differs from the published corpus in"
        )
        raise ClusterabilityError(
            f"{root / name} {fault} {len(faulty):,} of {count(len(files), 'file')} ({listing(faulty, 3)}). "
            f"Run `clusterability fetch {name}`."
        )
    return True


def corpus(name: str) -> Path:
    """The path of a corpus file or folder that a command cannot do without, checked against its list."""
    path = corpora_folder() / name
    if not at_hand(name):
        raise ClusterabilityError(
            f"{path} is missing. Run `make corpora` or `clusterability fetch {name}`, or set "
            "CLUSTERABILITY_CORPORA."
        )
    return path


def fetch(
    names: Iterable[str] = (), *, folder: AnyPath | None = None, server: str = SERVER
) -> Path:
    """Download the named corpora (default: all) from pinned addresses, checking each file's SHA-256.

    A name may be a part of a corpus, such as "wssim2/lexsub". Files already there and intact are kept, so
    an interrupted run resumes. `server` may name a mirror.
    """
    from .network import ServerAway, session

    root = Path(folder).expanduser() if folder else corpora_folder()
    wanted = {file for name in names for file in _named(name)}
    files = [file for file in downloads() if file in wanted or not wanted]
    needed = [file for file in files if not file.is_intact(root)]
    failures: dict[str, str] = {}
    archives: dict[str, bytes] = {}
    with session() as connection:
        for file in track(needed, "Downloading", len(needed)):
            # One corpus that has moved must not keep the others from arriving.
            if file.corpus in failures:
                continue
            try:
                content = _download(file, server, connection, archives)
            except ClusterabilityError as error:
                failures[file.corpus] = str(error)
                if isinstance(error, ServerAway):
                    break
            else:
                with replacing(root / file.path) as scratch:
                    scratch.write_bytes(content)
    if failures:
        raise ClusterabilityError(
            "\n".join(
                [*failures.values(), "Finished files are kept; run it again to resume."]
            )
        )
    note(
        f"{root}: downloaded {count(len(needed), 'file')}; {len(files) - len(needed):,} were there already."
    )
    return root


def _named(name: str) -> list[Download]:
    first, slash, rest = name.partition("/")
    known = require_known(
        first, dict.fromkeys(file.corpus for file in downloads()), "corpus"
    )
    files = _listed(known + slash + rest)
    if not files:
        raise ClusterabilityError(f"The corpus {known} has no '{rest}'.")
    return files


def _download(
    file: Download, server: str, connection: "Session", archives: dict[str, bytes]
) -> bytes:
    from .network import get

    source, _, member = file.source.partition("#")
    url = f"{server.rstrip('/')}/{quote(source)}"
    content = archives[url] if url in archives else get(connection, url)
    try:
        if member:
            archives[url] = content
            content = zipfile.ZipFile(io.BytesIO(content)).read(member)
        elif source.endswith(".gz"):
            content = gzip.decompress(content)
    except (
        OSError,
        EOFError,
        KeyError,
        ValueError,
        RuntimeError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise ClusterabilityError(
            f"{url}: the archive is corrupt ({error}). It was not kept."
        ) from None
    # The hash is that of the unpacked file, since one archive sits on a branch that moves.
    found = sha256(content).hexdigest()
    if found != file.sha256:
        raise ClusterabilityError(
            f"{url}: has SHA-256 {found}, not {file.sha256}. It was not kept."
        )
    return content
