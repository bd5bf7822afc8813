"""Downloads are verified, tried again and continued. The server is the tests' own."""

import csv
import hashlib
import http.server
import threading
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path
from types import SimpleNamespace

import pytest

from simreader.core.errors import SimreaderError
from simreader.core.files import write_json
from simreader.core.model_specs import DownloadSpec, RemoteFile
from simreader.corpora.download import download
from simreader.corpora.registry import registry

CONTENT = b"It slept.\n" * 100_000
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()
PAGE = b"<!DOCTYPE html>\n<html><body>Please sign in.</body></html>"
TARGET = Path("results/downloads/cats/a.txt")


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        start = 0
        if self.server.resumes and "Range" in self.headers:
            start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        usual_status = 206 if start else self.server.status
        self.send_response(next(self.server.first_statuses, usual_status))
        for name, value in self.server.headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(self.server.length - start))
        self.end_headers()
        self.wfile.write(self.server.content[start:][: self.server.bytes_per_reply])

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("simreader.corpora.download.time", SimpleNamespace(sleep=taken.append))
    return taken


@pytest.fixture
def server():
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status = 200
        server.content = CONTENT
        server.requests = 0
        server.resumes = False
        server.bytes_per_reply = None
        server.first_statuses = iter(())
        server.headers = {}
        server.length = len(CONTENT)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def source(server, checksum=CHECKSUM):
    url = f"http://127.0.0.1:{server.server_port}/a.txt"
    remote = RemoteFile(path="cats/a.txt", url=url, sha256=checksum)
    return DownloadSpec(source="cats", remotes=(remote,), licence="CC0", credit="Nobody")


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
    server.status = status
    server.content = content
    with pytest.raises(SimreaderError, match=f"a.txt.*{message}"):
        download(source(server))
    assert not list(TARGET.parent.glob("[!.]*"))
    server.status = 200
    server.content = CONTENT
    download(source(server))
    assert TARGET.read_bytes() == CONTENT


def test_a_busy_server_is_tried_again_and_a_cut_file_is_continued(server, pauses):
    server.resumes = True
    server.bytes_per_reply = 2**18
    server.first_statuses = iter([503, 429, 503])
    download(source(server))
    assert (TARGET.read_bytes(), pauses) == (CONTENT, [1, 2, 4, 1, 1, 1])


def test_the_next_run_continues_a_file(server):
    server.resumes = True
    server.bytes_per_reply = 2**19
    server.first_statuses = iter([200, 403])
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
    with pytest.raises(SimreaderError, match=f"should be {CHECKSUM}.*cats-.*/source.json"):
        download(source(server, None))
    source(server, None).outputs[0].unlink()
    download(source(server, None))
    assert TARGET.read_bytes() == CONTENT.upper()


def serve(server, content, content_type="text/plain"):
    server.content = content
    server.length = len(content)
    server.headers = {"Content-Type": content_type}


@pytest.mark.parametrize("checksum", [None, CHECKSUM])
@pytest.mark.parametrize(
    ("page", "content_type", "message"),
    [
        (PAGE, "text/html; charset=utf-8", "gave a web page"),
        (b"\xef\xbb\xbf\n<!-- proxy -->\n<HTML>Blocked", "application/octet-stream", "gave a web page"),
        (b"<form>Sign in</form>", "text/html", "gave a web page"),
        (b"", "text/plain", "is empty"),
    ],
)  # fmt: skip
def test_a_sign_in_page_is_refused_and_the_real_file_is_then_taken(
    server, page, content_type, message, checksum
):
    serve(server, page, content_type)
    with pytest.raises(SimreaderError, match=f"a.txt {message}"):
        download(source(server, checksum))
    assert not TARGET.exists()
    serve(server, CONTENT)
    download(source(server, checksum))
    assert TARGET.read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("content", "content_type"),
    [(CONTENT, "text/html"), (b'<doc id="1">', "text/plain"), (b"<mediawiki>", "text/xml")],
    ids=["mislabelled", "wikiextractor", "dump"],
)
def test_a_real_file_is_not_taken_for_a_page(server, content, content_type):
    serve(server, content, content_type)
    download(source(server, None))
    assert TARGET.read_bytes() == content


def test_a_page_that_an_earlier_release_recorded_gives_way_to_the_real_file(server):
    spec = source(server, None)
    TARGET.parent.mkdir(parents=True)
    TARGET.write_bytes(PAGE)
    write_json(spec.outputs[0], {"sha256": {"cats/a.txt": hashlib.sha256(PAGE).hexdigest()}})
    download(spec)
    assert TARGET.read_bytes() == CONTENT


def test_a_server_that_asks_for_a_pause_gets_it(server, pauses):
    in_ten_minutes = format_datetime(datetime.now(UTC) + timedelta(minutes=10), usegmt=True)
    for asked in ("120", in_ten_minutes, "soon"):
        server.first_statuses = iter([429])
        server.headers = {"Retry-After": asked}
        download(source(server))
        TARGET.unlink()
    assert pauses == [120, pytest.approx(600, abs=60), 1]
    server.first_statuses = iter([503])
    server.headers = {"Retry-After": "7200"}
    with pytest.raises(SimreaderError, match="asks for a wait of 120 minutes"):
        download(source(server))


def test_the_registry_agrees_with_the_published_list(shared):
    with (shared / "data/SOURCES.tsv").open(encoding="utf-8") as file:
        rows = {row["path"]: row for row in csv.DictReader(file, delimiter="\t")}
    remotes = [remote for entry in registry().values() for remote in entry.remotes]
    remotes = [remote for remote in remotes if remote.path in rows]
    assert len(remotes) >= 32
    for remote in remotes:
        row = rows[remote.path]
        url = "https://raw.githubusercontent.com/{repo}/{commit}/{path_in_repo}".format(**row)
        assert (remote.url, remote) == (url, replace(remote, sha256=row["sha256"]))
