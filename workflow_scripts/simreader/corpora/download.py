"""Fetches a source's files, from a mirror or the web, and verifies them."""

import logging
import math
import os
import shutil
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from pathlib import Path

import requests

from simreader.core import SimreaderError, read_json, sha256, write_json
from simreader.core.files import writing
from simreader.core.model_specs import DownloadSpec, RemoteFile
from simreader.core.specs import DOWNLOADS
from simreader.corpora.web_pages import is_web_page, starts_web_page

_PAUSES = (1, 2, 4, 8, 16)  # seconds before each new try. A try that gets further starts them anew.
_LONGEST_PAUSE = 3600  # seconds. A server that asks for more is left for a later run.
_PASSING_REFUSALS = (
    HTTPStatus.REQUEST_TIMEOUT,
    HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE,
    HTTPStatus.TOO_MANY_REQUESTS,
)

log = logging.getLogger(__name__)


def download(spec: DownloadSpec) -> None:
    """Fetch a source's files, and record their checksums, licence and credit."""
    log.info("%s. Credit: %s. Licence: %s.", spec.source, spec.credit, spec.licence)
    record = spec.folder / "source.json"
    checksums = read_json(record)["sha256"] if record.exists() else {}
    for remote in spec.remotes:
        if is_web_page(DOWNLOADS / remote.path):
            # The checksum of a page says nothing of the real file.
            checksums.pop(remote.path, None)
        if remote.sha256 or remote.path not in checksums:
            checksums[remote.path] = fetch(remote, remote.sha256)
        else:
            fetch(remote, checksums[remote.path], recorded_in=record)
        write_json(record, {"licence": spec.licence, "credit": spec.credit, "sha256": checksums})


def fetch(remote: RemoteFile, expected: str | None, recorded_in: Path | None = None) -> str:
    """Put one file in the downloads folder, and return its checksum.

    `recorded_in` is the file that the `expected` checksum comes from, if that is only the first
    one seen.
    """
    target = DOWNLOADS / remote.path
    if expected and target.exists() and sha256(target) == expected:
        return expected
    mirrored = _find_in_mirror(remote)
    # A job that was killed leaves these behind.
    for leftover in target.parent.glob(f".{target.name}.*.partial"):
        leftover.unlink()
    with writing(target) as scratch:
        if mirrored:
            origin = str(mirrored)
            shutil.copyfile(mirrored, scratch)
        else:
            origin = remote.url
            # This file outlives a failed run. It is continued if a checksum can vouch for it.
            part = target.with_name(f".{target.name}.part")
            if not expected:
                part.unlink(missing_ok=True)
            _transfer_with_retries(remote, part)
            part.replace(scratch)
        return _verify(scratch, origin=origin, expected=expected, recorded_in=recorded_in)


def _find_in_mirror(remote: RemoteFile) -> Path | None:
    mirror = os.environ.get("SIMREADER_MIRROR")
    if not mirror:
        return None
    if not Path(mirror).is_dir():
        raise SimreaderError(f"SIMREADER_MIRROR names {mirror}, which is not a folder.")
    path = Path(mirror, remote.path)
    return path if path.is_file() else None


def _verify(path: Path, *, origin: str, expected: str | None, recorded_in: Path | None) -> str:
    """Return a fetched file's checksum, or refuse the file if it is not the one that was meant."""
    if is_web_page(path):
        raise _web_page_error(origin)
    if path.stat().st_size == 0:
        raise SimreaderError(f"{origin} is empty, and was not kept.")
    actual = sha256(path)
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


def _transfer_with_retries(remote: RemoteFile, part: Path) -> None:
    """Complete `part`, trying again for as long as there is hope."""
    headers = {"Accept-Encoding": "identity"}
    failures = 0  # since a try last got further
    most_bytes = 0
    while True:
        try:
            _transfer_rest(remote.url, part, headers)
            return
        except requests.RequestException as error:
            if _size(part) > most_bytes:
                most_bytes = _size(part)
                failures = 0
            cause = _describe(error)
            if not _may_pass(error) or failures == len(_PAUSES):
                raise SimreaderError(
                    f"{remote.url} could not be downloaded ({cause}). Run the same command "
                    f"to try again. Without internet, put the file at {remote.path} in a folder, "
                    "and name that folder in SIMREADER_MIRROR."
                ) from error
            pause = max(_PAUSES[failures], _pause_asked_for(error))
            if pause > _LONGEST_PAUSE:
                raise SimreaderError(
                    f"{remote.url} could not be downloaded ({cause}). It asks for a wait "
                    f"of {math.ceil(pause / 60)} minutes. Run the same command after that."
                ) from error
            log.warning("%s: %s. Trying again in %s s.", remote.url, cause, pause)
            time.sleep(pause)
            failures += 1


def _transfer_rest(url: str, part: Path, headers: dict[str, str]) -> None:
    """Ask once for what `part` lacks. The file's version goes into `headers`, for the next try."""
    request_headers = dict(headers)
    if bytes_done := _size(part):
        request_headers["Range"] = f"bytes={bytes_done}-"
    with requests.get(url, headers=request_headers, stream=True, timeout=60) as response:
        if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            # The server's file is no longer than ours, so the next try starts afresh.
            part.unlink(missing_ok=True)
        response.raise_for_status()
        is_continuation = response.status_code == HTTPStatus.PARTIAL_CONTENT
        chunks = response.iter_content(2**16)
        head = next(chunks, b"")
        # This comes before any writing, so that a page does not replace a half-fetched file.
        content_type = response.headers.get("Content-Type", "")
        if not is_continuation and starts_web_page(head, content_type):
            raise _web_page_error(url)
        if version := response.headers.get("ETag") or response.headers.get("Last-Modified"):
            headers["If-Range"] = version
        with part.open("ab" if is_continuation else "wb") as file:
            file.write(head)
            file.writelines(chunks)


def _size(part: Path) -> int:
    return part.stat().st_size if part.exists() else 0


def _may_pass(error: requests.RequestException) -> bool:
    """Say whether the same request could succeed later."""
    if error.response is None:
        return True
    status = error.response.status_code
    return status >= HTTPStatus.INTERNAL_SERVER_ERROR or status in _PASSING_REFUSALS


def _pause_asked_for(error: requests.RequestException) -> int:
    """Return the seconds in the server's `Retry-After`, which is a number or a date, or else 0."""
    if error.response is None:
        return 0
    asked = error.response.headers.get("Retry-After", "").strip()
    if asked.isdecimal():
        return int(asked)
    try:
        wait = parsedate_to_datetime(asked) - datetime.now(UTC)
    except (ValueError, TypeError):
        return 0
    return math.ceil(wait.total_seconds())


def _describe(error: requests.RequestException) -> str:
    if error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the transfer was cut off"
    return "no connection"
