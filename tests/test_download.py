import csv
import hashlib
import http.server
import threading
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from simreader.core.errors import SimreaderError
from simreader.core.model_specs import Download, RemoteFile
from simreader.corpora.download import download
from simreader.corpora.registry import registry

CONTENT = b"It slept.\n" * 100_000
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()
TARGET = Path("results/downloads/cats/a.txt")


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) * self.server.resumes
        self.send_response(next(self.server.first, 206 if start else self.server.status))
        self.send_header("Content-Length", str(len(CONTENT) - start))
        self.end_headers()
        self.wfile.write(self.server.content[start:][: self.server.at_most])

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    monkeypatch.setattr(
        "simreader.corpora.download.time", SimpleNamespace(sleep=(taken := []).append)
    )
    return taken


@pytest.fixture
def server():
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.content, server.requests = 200, CONTENT, 0
        server.resumes, server.at_most, server.first = False, None, iter(())
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def source(server, checksum=CHECKSUM):
    remote = RemoteFile("cats/a.txt", f"http://127.0.0.1:{server.server_port}/a.txt", checksum)
    return Download("cats", (remote,), "CC0", "Nobody")


def test_a_file_is_fetched_once_and_credited(server, caplog):
    caplog.set_level("INFO")
    download(source(server))
    download(source(server))
    assert (TARGET.read_bytes(), server.requests) == (CONTENT, 1)
    assert "Credit: Nobody. Licence: CC0." in caplog.text


@pytest.mark.parametrize(
    ("status", "content", "message"),
    [
        (200, CONTENT[:500], "the transfer was cut off"),
        (200, CONTENT.upper(), "wrong checksum"),
        (404, CONTENT, "the server answered 404"),
    ],
    ids=["cut off", "altered", "gone"],
)
def test_a_bad_download_leaves_nothing_and_the_next_one_works(server, status, content, message):
    server.status, server.content = status, content
    with pytest.raises(SimreaderError, match=f"a.txt.*{message}"):
        download(source(server))
    assert not list(TARGET.parent.glob("[!.]*"))
    server.status, server.content = 200, CONTENT
    download(source(server))
    assert TARGET.read_bytes() == CONTENT


def test_a_busy_server_is_tried_again_and_a_cut_file_is_continued(server, pauses):
    server.resumes, server.at_most, server.first = True, 2**18, iter([503, 429, 503])
    download(source(server))
    assert (TARGET.read_bytes(), pauses) == (CONTENT, [1, 2, 4, 1, 1, 1])


def test_the_next_run_continues_a_file(server):
    server.resumes, server.at_most, server.first = True, 2**19, iter([200, 403])
    with pytest.raises(SimreaderError, match="403"):
        download(source(server))
    download(source(server))
    assert (TARGET.read_bytes(), server.requests) == (CONTENT, 3)


def test_without_a_network_the_mirror_is_offered(server, monkeypatch):
    server.shutdown()
    server.server_close()
    with pytest.raises(SimreaderError, match=r"no connection.*cats/a\.txt.*SIMREADER_MIRROR"):
        download(source(server))
    monkeypatch.setenv("SIMREADER_MIRROR", "mirror")
    Path("mirror/cats").mkdir(parents=True)
    Path("mirror/cats/a.txt").write_bytes(b"altered")
    with pytest.raises(SimreaderError, match=r"mirror/cats/a\.txt has the wrong checksum"):
        download(source(server))
    Path("mirror/cats/a.txt").write_bytes(CONTENT)
    download(source(server))
    assert TARGET.read_bytes() == CONTENT


def test_a_checksum_that_was_not_known_is_recorded_and_then_checked(server):
    download(source(server, None))
    TARGET.unlink()
    server.content = CONTENT.upper()
    with pytest.raises(SimreaderError, match=f"should be {CHECKSUM}"):
        download(source(server, None))


def test_the_registry_agrees_with_the_published_list(shared):
    with (shared / "data/SOURCES.tsv").open(encoding="utf-8") as file:
        rows = {row["path"]: row for row in csv.DictReader(file, delimiter="\t")}
    remotes = [r for entry in registry().values() for r in entry.remotes if r.path in rows]
    assert len(remotes) >= 32
    for remote in remotes:
        row = rows[remote.path]
        url = "https://raw.githubusercontent.com/{repo}/{commit}/{path_in_repo}".format(**row)
        assert (remote.url, remote) == (url, replace(remote, sha256=row["sha256"]))
