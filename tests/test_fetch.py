import gzip
import io
import threading
import zipfile
from functools import partial
from hashlib import sha256
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from clusterability.data.sources import corpora as module
from clusterability.data.sources.corpora import Download, downloads

FILES = {"one/plain.txt": b"plain", "one/packed.txt": b"packed", "two/member.txt": b"member"}


@pytest.fixture
def server(write, tmp_path, monkeypatch):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as file:
        file.writestr("in/c.txt", b"member")
    for name, content in {
        "å b.txt": b"plain",
        "b.gz": gzip.compress(b"packed"),
        "c.zip": archive.getvalue(),
    }.items():
        write(f"site/{name}", content)
    sources = zip(FILES.items(), ["å b.txt", "b.gz", "c.zip#in/c.txt"], strict=True)
    listed = [Download(path, sha256(content).hexdigest(), source) for (path, content), source in sources]
    monkeypatch.setattr(module, "downloads", lambda: listed)
    monkeypatch.setenv("CLUSTERABILITY_CORPORA", str(tmp_path / "corpora"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    ) as site:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


def fetched(tmp_path):
    root = tmp_path / "corpora"
    return {
        path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()
    }


def test_files_are_unpacked_checked_and_not_fetched_twice(run, server, tmp_path):
    assert "downloaded 3 files" in run("fetch", "--server", server).err
    (tmp_path / "corpora/one/plain.txt").write_text("damaged")
    assert "downloaded 1 file;" in run("fetch", "--server", server).err
    assert fetched(tmp_path) == FILES


@pytest.mark.parametrize(("content", "message"), [(b"tampered", "has SHA-256"), (None, "404")])
def test_a_wrong_or_missing_file_is_not_kept_and_other_corpora_arrive(
    run, server, tmp_path, content, message
):
    path = tmp_path / "site/å b.txt"
    path.write_bytes(content) if content else path.unlink()
    assert message in run("fetch", "--server", server, status=2).err
    assert fetched(tmp_path) == {"two/member.txt": b"member"}


def test_the_pinned_hashes_are_those_of_the_corpora(corpora):
    assert len(downloads()) > 400
    assert [
        file.path
        for file in downloads()
        if sha256((corpora / file.path).read_bytes()).hexdigest() != file.sha256
    ] == []
