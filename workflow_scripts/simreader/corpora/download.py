"""Fetches a source's files, from a mirror or the web, and verifies them."""

import logging
import math
import os
import shutil
import time
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path

import requests

from simreader.core import SimreaderError, read_json, sha256, write_json
from simreader.core.files import writing
from simreader.core.model_specs import Download, RemoteFile
from simreader.core.specs import DOWNLOADS
from simreader.corpora.web_pages import is_web_page, starts_web_page

_PAUSES = (1, 2, 4, 8, 16)  # seconds before each new try. A try that gets further starts them anew.
_LONGEST_PAUSE = 3600  # seconds. A server that asks for more is left for a later run.

log = logging.getLogger(__name__)


def download(spec: Download) -> None:
    log.info("%s. Credit: %s. Licence: %s.", spec.source, spec.credit, spec.licence)
    record = spec.folder / "source.json"
    seen = read_json(record)["sha256"] if record.exists() else {}
    for remote in spec.remotes:
        if is_web_page(DOWNLOADS / remote.path):  # whose checksum says nothing of the real file
            seen.pop(remote.path, None)
        if remote.sha256 or remote.path not in seen:
            seen[remote.path] = fetch(remote, remote.sha256)
        else:
            fetch(remote, seen[remote.path], recorded_in=record)
        write_json(record, {"licence": spec.licence, "credit": spec.credit, "sha256": seen})


def fetch(remote: RemoteFile, expected: str | None, recorded_in: Path | None = None) -> str:
    """Put one file in the downloads folder, and return its checksum.

    `recorded_in` is the file that `expected` comes from, if that is only the first one seen.
    """
    target = DOWNLOADS / remote.path
    if expected and target.exists() and sha256(target) == expected:
        return expected
    mirror = os.environ.get("SIMREADER_MIRROR")
    if mirror and not Path(mirror).is_dir():
        raise SimreaderError(f"SIMREADER_MIRROR names {mirror}, which is not a folder.")
    copy = Path(mirror, remote.path) if mirror else None
    for leftover in target.parent.glob(f".{target.name}.*.partial"):  # of a job that was killed
        leftover.unlink()
    with writing(target) as partial:
        if copy and copy.is_file():
            origin = str(copy)
            shutil.copyfile(copy, partial)
        else:
            origin = remote.url
            _transfer(remote, target.with_name(f".{target.name}.part"), bool(expected)).replace(
                partial
            )
        if is_web_page(partial):
            raise _web_page_error(origin)
        if not partial.stat().st_size:
            raise SimreaderError(f"{origin} is empty, and was not kept.")
        actual = sha256(partial)
        if expected and actual != expected:
            message = (
                f"{origin} has the wrong checksum, and was not kept: its sha256 is {actual}, "
                f"and should be {expected}."
            )
            if recorded_in:
                message += (
                    f" That is the checksum of the first download, from {recorded_in}. If the "
                    "first was wrong, or you want the file as it is now, delete that record."
                )
            raise SimreaderError(message)
    return actual


def _web_page_error(origin: str) -> SimreaderError:
    return SimreaderError(
        f"{origin} gave a web page in the place of the file, and it was not kept. If this network "
        "has a sign-in page or a proxy, sign in and run the same command again."
    )


def _transfer(remote: RemoteFile, part: Path, has_checksum: bool) -> Path:
    """`part` outlives a failed run, and is continued if a checksum can vouch for the whole."""
    if not has_checksum:
        part.unlink(missing_ok=True)
    pauses, furthest, headers = iter(_PAUSES), 0, {"Accept-Encoding": "identity"}
    while True:
        try:
            _append(remote.url, part, headers)
            return part
        except requests.RequestException as error:
            if part.exists() and part.stat().st_size > furthest:
                pauses, furthest = iter(_PAUSES), part.stat().st_size
            status = getattr(error.response, "status_code", 500)
            if (status < 500 and status not in (408, 416, 429)) or (
                pause := next(pauses, None)
            ) is None:
                raise SimreaderError(
                    f"{remote.url} could not be downloaded ({_cause(error)}). Run the same command "
                    f"to try again. Without internet, put the file at {remote.path} in a folder, "
                    "and name that folder in SIMREADER_MIRROR."
                ) from error
            pause = max(pause, _pause_asked_for(error))
            if pause > _LONGEST_PAUSE:
                raise SimreaderError(
                    f"{remote.url} could not be downloaded ({_cause(error)}). It asks for a wait "
                    f"of {math.ceil(pause / 60)} minutes. Run the same command after that."
                ) from error
            log.warning("%s: %s. Trying again in %s s.", remote.url, _cause(error), pause)
            time.sleep(pause)


def _pause_asked_for(error: requests.RequestException) -> int:
    """Return the seconds in the server's `Retry-After`, which is a number or a date, or else 0."""
    if error.response is None:
        return 0
    asked = error.response.headers.get("Retry-After", "").strip()
    if asked.isdecimal():
        return int(asked)
    with suppress(ValueError, TypeError):
        return math.ceil((parsedate_to_datetime(asked) - datetime.now(UTC)).total_seconds())
    return 0


def _append(url: str, part: Path, headers: dict[str, str]) -> None:
    done = part.stat().st_size if part.exists() else 0
    rest = {"Range": f"bytes={done}-"} if done else {}
    with requests.get(url, headers=headers | rest, stream=True, timeout=60) as response:
        if response.status_code == 416:  # the file is no longer than what we have
            part.unlink(missing_ok=True)
        response.raise_for_status()
        chunks = response.iter_content(2**16)
        head = next(chunks, b"")
        # This comes before any writing, so that a page does not replace a half-fetched file.
        content_type = response.headers.get("Content-Type", "")
        if response.status_code != 206 and starts_web_page(head, content_type):
            raise _web_page_error(url)
        if version := response.headers.get("ETag") or response.headers.get("Last-Modified"):
            headers["If-Range"] = version
        with part.open("ab" if response.status_code == 206 else "wb") as file:
            file.write(head)
            file.writelines(chunks)


def _cause(error: requests.RequestException) -> str:
    if error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the transfer was cut off"
    return "no connection"
