import csv
import hashlib
import http.server
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from simreader.core.errors import SimreaderError
from simreader.core.model_specs import Download, RemoteFile
from simreader.corpora.download import download
from simreader.corpora.registry import registry

CONTENT = b"It slept.\n" * 1000
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()
TARGET = Path("results/downloads/cats/a.txt")


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.content, server.requests = 200, CONTENT, 0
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
    assert not list(TARGET.parent.iterdir())
    server.status, server.content = 200, CONTENT
    download(source(server))
    assert TARGET.read_bytes() == CONTENT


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
