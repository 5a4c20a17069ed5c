"""Where the corpora live, and downloading them."""

import gzip
import os
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from clusterability.data.errors import ClusterabilityError, count, note, require_known
from clusterability.data.io.files import PACKAGE, AnyPath, replacing
from clusterability.data.io.sheet import read_sheet
from clusterability.data.progress import track

SERVER = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Download:
    path: str  # under the corpora folder
    sha256: str  # of the file as it is used, unpacked
    source: str  # repository/commit/path, and after a # the member of a zip archive


def corpora_folder() -> Path:
    """The folder that `CLUSTERABILITY_CORPORA` names, or else one in the user's cache."""
    return Path(os.environ.get("CLUSTERABILITY_CORPORA") or cache_folder() / "corpora").expanduser()


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("clusterability")


def corpus(name: str) -> Path:
    """The path of a corpus file that a command cannot do without."""
    if not (path := corpora_folder() / name).exists():
        raise ClusterabilityError(f"{path} is missing. Run `make corpora`, or set CLUSTERABILITY_CORPORA.")
    return path


def downloads() -> list[Download]:
    sheet = read_sheet(PACKAGE / "corpora.csv", ["path", "sha256", "source"])
    return list(map(Download, sheet.text("path"), sheet.text("sha256"), sheet.text("source")))


def fetch(names: Iterable[str] = (), *, folder: AnyPath | None = None, server: str = SERVER) -> Path:
    """Download the named corpora (default: all) from pinned addresses, checking each file's SHA-256.

    Files already there and intact are kept, so an interrupted run resumes. `server` may name a mirror.
    """
    root, files = Path(folder) if folder else corpora_folder(), downloads()
    known = dict.fromkeys(file.path.partition("/")[0] for file in files)
    wanted = [require_known(name, known, "corpus") for name in names] or list(known)
    files = [file for file in files if file.path.partition("/")[0] in wanted]
    needed = [file for file in files if not _intact(root / file.path, file)]
    failures: dict[str, str] = {}
    with TemporaryDirectory() as scratch:
        for file in track(needed, "Downloading", len(needed)):
            # One corpus that has moved must not keep the others from arriving.
            if (name := file.path.partition("/")[0]) not in failures:
                try:
                    _download(file, root, server, scratch)
                except ClusterabilityError as error:
                    failures[name] = str(error)
    if failures:
        raise ClusterabilityError(
            "\n".join([*failures.values(), "Finished files are kept; run it again to resume."])
        )
    note(f"{root}: downloaded {count(len(needed), 'file')}; {len(files) - len(needed):,} were there already.")
    return root


def _intact(path: Path, file: Download) -> bool:
    return path.is_file() and sha256(path.read_bytes()).hexdigest() == file.sha256


def _download(file: Download, root: Path, server: str, scratch: str) -> None:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    source, _, member = file.source.partition("#")
    url = f"{server.rstrip('/')}/{quote(source)}"
    try:
        saved = Path(
            pooch.retrieve(url, known_hash=None, path=scratch, downloader=pooch.HTTPDownloader(timeout=30))
        )
        if member:
            content = zipfile.Path(saved, member).read_bytes()
        else:
            content = gzip.decompress(saved.read_bytes()) if source.endswith(".gz") else saved.read_bytes()
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise ClusterabilityError(f"{url}: cannot be downloaded ({error}).") from None
    # The hash is that of the unpacked file, since one archive sits on a branch that moves.
    if (found := sha256(content).hexdigest()) != file.sha256:
        raise ClusterabilityError(f"{url}: has SHA-256 {found}, not {file.sha256}. It was not kept.")
    with replacing(root / file.path) as part:
        part.write_bytes(content)
