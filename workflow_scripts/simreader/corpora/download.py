"""Fetches a source's files, from a mirror or the web, and verifies them."""

import logging
import os
import shutil
from pathlib import Path

import pooch
import requests

from simreader.core import SimreaderError, read_json, sha256, write_json
from simreader.core.files import writing
from simreader.core.model_specs import Download, RemoteFile
from simreader.core.specs import DOWNLOADS

log = logging.getLogger(__name__)


def download(spec: Download) -> None:
    log.info("%s. Credit: %s. Licence: %s.", spec.source, spec.credit, spec.licence)
    record = spec.folder / "source.json"
    seen = read_json(record)["sha256"] if record.exists() else {}
    for remote in spec.remotes:
        seen[remote.path] = _fetch(remote, remote.sha256 or seen.get(remote.path))
        write_json(record, {"licence": spec.licence, "credit": spec.credit, "sha256": seen})


def _fetch(remote: RemoteFile, expected: str | None) -> str:
    """Put one file in the downloads folder, and return its checksum."""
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
            try:
                pooch.HTTPDownloader(timeout=60, chunk_size=2**20)(remote.url, str(partial), None)
            except requests.RequestException as error:
                raise SimreaderError(
                    f"{remote.url} could not be downloaded ({_cause(error)}). Run the same command "
                    f"to try again. Without internet, put the file at {remote.path} in a folder, "
                    "and name that folder in SIMREADER_MIRROR."
                ) from error
        actual = sha256(partial)
        if expected and actual != expected:
            raise SimreaderError(
                f"{origin} has the wrong checksum, and was not kept: its sha256 is {actual}, "
                f"and should be {expected}."
            )
    return actual


def _cause(error: requests.RequestException) -> str:
    if error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the transfer was cut off"
    return "no connection"
