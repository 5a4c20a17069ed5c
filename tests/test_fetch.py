import gzip
import io
import threading
import zipfile
from hashlib import sha256
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from clusterability.data import ClusterabilityError
from clusterability.data.sources import corpora as module
from clusterability.data.sources import network
from clusterability.data.sources.corpora import Download, downloads

FILES = {
    "one/plain.txt": b"plain",
    "one/packed.txt": b"packed",
    "two/member.txt": b"member",
}


@pytest.fixture
def refusals():
    """The status and headers that the server answers with before it serves files."""
    return []


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr("time.sleep", seconds.append)
    return seconds


@pytest.fixture
def server(write, tmp_path, monkeypatch, refusals):
    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=tmp_path / "site")

        def do_GET(self):
            if not refusals:
                return super().do_GET()
            status, headers = refusals.pop(0)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            if headers.get("Stall"):
                self.wfile.write(b"pl")
                threading.Event().wait(0.5)

        def end_headers(self):
            if self.path.endswith(".gz") and (tmp_path / "site/encode").exists():
                self.send_header("Content-Encoding", "gzip")
            super().end_headers()

        def log_message(self, *arguments):
            pass

    with zipfile.ZipFile(archive := io.BytesIO(), "w") as file:
        file.writestr("in/c.txt", b"member")
    for name, content in {
        "å b.txt": b"plain",
        "b.gz": gzip.compress(b"packed"),
        "c.zip": archive.getvalue(),
    }.items():
        write(f"site/{name}", content)
    sources = zip(FILES.items(), ["å b.txt", "b.gz", "c.zip#in/c.txt"], strict=True)
    listed = [
        Download(path, sha256(content).hexdigest(), source)
        for (path, content), source in sources
    ]
    monkeypatch.setattr(module, "downloads", lambda: listed)
    monkeypatch.setenv("CLUSTERABILITY_CORPORA", str(tmp_path / "corpora"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


def fetched(tmp_path):
    root = tmp_path / "corpora"
    return {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in root.rglob("*")
        if path.is_file()
    }


def test_files_are_unpacked_checked_and_not_fetched_twice(run, server, tmp_path):
    assert "downloaded 3 files" in run("fetch", "--server", server).err
    (tmp_path / "corpora/one/plain.txt").write_text("damaged")
    assert "downloaded 1 file;" in run("fetch", "--server", server).err
    assert fetched(tmp_path) == FILES | {"one/plain.txt.~1~": b"damaged"}


@pytest.mark.parametrize(
    ("content", "message"), [(b"tampered", "has SHA-256"), (None, "404")]
)
def test_a_wrong_or_missing_file_is_not_kept_and_other_corpora_arrive(
    run, server, tmp_path, content, message
):
    path = tmp_path / "site/å b.txt"
    path.write_bytes(content) if content else path.unlink()
    assert message in run("fetch", "--server", server, status=2).err
    assert fetched(tmp_path) == {"two/member.txt": b"member"}


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([(429, {"Retry-After": "7"}), (503, {"Retry-After": "2"})], [7, 2]),
        ([(429, {}), (500, {}), (502, {}), (504, {})], [1, 2, 4]),
        ([(429, {"Retry-After": "soon"})], []),
        ([(403, {"Retry-After": "3"}), (429, {"Retry-After": "1.5"})], [3, 1.5]),
        ([(429, {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"})], []),
        ([(200, {"Content-Length": "5"})], []),  # the connection drops before the body
    ],
)
def test_a_busy_server_is_asked_again(
    run, server, tmp_path, refusals, waits, answers, expected
):
    refusals += answers
    run("fetch", "--server", server)
    assert (fetched(tmp_path), waits) == (FILES, expected)


@pytest.mark.parametrize(
    ("headers", "message", "asked"),
    [({}, "429", 7), ({"Retry-After": "86400"}, "1,440 minutes", 1)],
)
def test_a_server_that_keeps_refusing_is_left_alone(
    run, server, refusals, waits, headers, message, asked
):
    refusals += [(429, headers)] * 20
    assert message in run("fetch", "--server", server, status=2).err
    assert 20 - len(refusals) == asked


@pytest.mark.parametrize(("stalls", "status"), [(2, 0), (3, 2)])
def test_a_stalled_download_is_tried_three_times(
    run, server, tmp_path, refusals, waits, monkeypatch, stalls, status
):
    monkeypatch.setattr(network, "SECONDS_OF_SILENCE", 0.2)
    refusals += [(200, {"Content-Length": "5", "Stall": "yes"})] * stalls
    notices = run("fetch", "--server", server, status=status).err
    if status:
        assert "run it again to resume" in notices and fetched(tmp_path) == {}
        run("fetch", "--server", server)
    assert fetched(tmp_path) == FILES


def test_a_plain_403_is_not_tried_again(run, server, refusals):
    refusals += [(403, {})] * 5
    assert "403" in run("fetch", "one", "--server", server, status=2).err
    assert len(refusals) == 4


def test_an_archive_may_arrive_unpacked(run, server, tmp_path, write):
    write("site/encode", "")
    run("fetch", "--server", server)
    assert fetched(tmp_path) == FILES


@pytest.mark.parametrize("name", ["b.gz", "c.zip"])
def test_a_corrupt_archive_is_reported(run, server, tmp_path, name):
    path = tmp_path / "site" / name
    path.write_bytes(path.read_bytes()[:15])
    assert (
        f"{name}: the archive is corrupt"
        in run("fetch", "--server", server, status=2).err
    )
    assert len(fetched(tmp_path)) == 2


def test_part_of_a_corpus_is_not_taken_for_the_whole(run, server, tmp_path):
    assert not module.at_hand("one")
    run("fetch", "one/plain.txt", "--server", server)
    assert module.at_hand("one/plain.txt")
    with pytest.raises(
        ClusterabilityError, match=r"incomplete: it lacks 1 of 2 files.*fetch one"
    ):
        module.corpus("one")
    (tmp_path / "corpora/one/packed.txt").write_text("pack")
    with pytest.raises(ClusterabilityError, match="differs from the published corpus"):
        module.corpus("one")


def test_the_default_studys_corpora_come_first():
    assert list(dict.fromkeys(file.corpus for file in downloads()))[:2] == [
        "lexsub",
        "clls",
    ]


def test_the_pinned_hashes_are_those_of_the_corpora(corpora):
    assert len(downloads()) > 400
    assert [
        file.path
        for file in downloads()
        if sha256((corpora / file.path).read_bytes()).hexdigest() != file.sha256
    ] == []
