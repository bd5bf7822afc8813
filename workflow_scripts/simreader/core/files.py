"""Reads files, and writes them so that they appear whole or not at all.

What simreader writes as JSON carries a format version, so that an older release can refuse it.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from simreader.core import keeping
from simreader.core.checksums import SHA256_LENGTH, sha256
from simreader.core.errors import SimreaderError
from simreader.core.limits import WHOLE_FILE_BYTES, check_size

FORMAT_VERSION = 1
RESULTS = Path("results")
UTF8 = "utf-8-sig"  # which passes over the byte order mark that Windows programs write

_CHECKSUM_CACHE = RESULTS / ".checksums"
_SMALLEST_CACHED_FILE = 2**20  # bytes
_CLUTTER_NAMES = ("__macosx", "thumbs.db", "desktop.ini")
_CLUTTER_PREFIXES = (".", "~$")

_may_cache_checksums = ContextVar("may_cache_checksums", default=True)


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once it is safely on disk.

    Under results/, a file that the user has put there or changed is set aside first.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = _scratch_path(path)
    try:
        yield scratch
        with scratch.open("rb") as file:
            os.fsync(file.fileno())
        if _is_result(path):
            keeping.replace(path, scratch)
        else:
            scratch.replace(path)
    except OSError as error:
        if error.filename is None:
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def _scratch_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}.partial")


def _is_result(path: Path) -> bool:
    """Say whether this is a file for users to open, unlike the hidden receipts and plans."""
    is_hidden = path.name.startswith(".") or path.parent.name.startswith(".")
    return path.is_relative_to(RESULTS) and not is_hidden


@contextmanager
def writing_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder for a library to fill, which then takes the place of `folder`."""
    scratch = folder.with_name(f".{folder.name}.unfinished")
    # A job that was killed may have left one behind.
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        yield scratch
        for path in sorted(scratch.iterdir()):
            if path.is_file():
                keeping.note_as_made(path, sha256(path))
        keeping.clear_folder(folder)
        scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_link(path: Path, target: Path) -> None:
    """Make `path` a relative link to `target`. Either may lie in a folder on another disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = _scratch_path(path)
    real_target = target.parent.resolve() / target.name
    scratch.symlink_to(os.path.relpath(real_target, path.parent.resolve()))
    keeping.replace(path, scratch)


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, and make its folder if need be."""
    with writing(path) as scratch:
        scratch.write_bytes(content)


def write_json(path: Path, content: dict[str, Any], indent: int | None = 2) -> None:
    """Write a record under the current format version."""
    text = json.dumps({"format": FORMAT_VERSION, **content}, indent=indent, ensure_ascii=False)
    write_bytes(path, f"{text}\n".encode())


def check_format(version: int, path: Path) -> None:
    """Refuse a file that a later release has written in a format of its own."""
    if version > FORMAT_VERSION:
        raise SimreaderError(
            f"{path} has format version {version}, and this release of simreader reads up to "
            f"version {FORMAT_VERSION}. Upgrade simreader to open it."
        )


def read_json(path: Path) -> dict[str, Any]:
    """Read what `write_json` wrote, in this release or an earlier one."""
    return parse_json(path.read_bytes(), path)


def parse_json(content: bytes, path: Path) -> dict[str, Any]:
    """Parse the bytes that `write_json` wrote. `path` names their place for messages."""
    try:
        record = json.loads(content)
        check_format(record.pop("format"), path)
    except (ValueError, KeyError, TypeError) as error:
        raise SimreaderError(f"{path} is damaged, or is not a file of simreader's.") from error
    return record


def read_text(path: Path, limit: int = WHOLE_FILE_BYTES, encoding: str | None = None) -> str:
    """Read a user's text file, which can have up to `limit` bytes.

    Pass `encoding` only if the study can set one for this file, since an error then advises that.
    """
    check_size(path, path.stat().st_size, limit)
    try:
        text = path.read_text(encoding or UTF8)
    except UnicodeError as error:
        line = 1
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].count(b"\n")
        raise encoding_error(f"{path}, line {line}", encoding) from error
    # UTF-16 can pass for UTF-8 with a zero beside every letter.
    if "\0" in text:
        raise encoding_error(str(path), encoding)
    return text


def encoding_error(where: str, encoding: str | None = None) -> SimreaderError:
    """Return the error for a text that is not in the encoding that it was read with."""
    name = "UTF-8" if encoding in (None, UTF8) else encoding
    message = (
        f"{where}: the text is not in the {name} encoding. Save the file as UTF-8 "
        "(in Excel: 'CSV UTF-8' or .xlsx)."
    )
    if encoding:
        message += (
            " Or state its `encoding` beside its `path`: Excel's 'CSV' is often `windows-1252`, "
            "and its 'Unicode Text' is `utf-16`."
        )
    return SimreaderError(message)


def is_clutter(path: Path) -> bool:
    """Say whether this is what file managers and editors leave in folders and archives."""
    return any(
        part.startswith(_CLUTTER_PREFIXES) or part.lower() in _CLUTTER_NAMES for part in path.parts
    )


def is_whole(path: Path) -> bool:
    """Say whether a file is there and, if it is JSON or safetensors, has not been cut short."""
    if not path.is_file():
        return False
    if path.suffix == ".json":
        return _is_whole_json(path)
    if path.suffix == ".safetensors":
        return _is_whole_safetensors(path)
    return True


def _is_whole_json(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 4))
        return file.read().rstrip().endswith(b"}")


def _is_whole_safetensors(path: Path) -> bool:
    """Compare the file's size with what its header says, without reading the tensors."""
    size = path.stat().st_size
    with path.open("rb") as file:
        header_length = int.from_bytes(file.read(8), "little")
        header = file.read(min(header_length, size))
    tensor_ends = re.findall(rb'"data_offsets": ?\[\d+, ?(\d+)\]', header)
    return size == 8 + header_length + max(map(int, tensor_ends), default=0)


def checksum(path: Path) -> str:
    """Return a file's `sha256`, which for a large file is cached until that file is touched."""
    status = path.stat()
    if status.st_size < _SMALLEST_CACHED_FILE or not RESULTS.is_dir():
        return sha256(path)
    stamp = f"{status.st_ino}-{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
    cache_file = _CHECKSUM_CACHE / stamp
    if cache_file.exists():
        cached = cache_file.read_text()
        if len(cached) == SHA256_LENGTH:
            return cached
    computed = sha256(path)
    if _may_cache_checksums.get():
        # A study whose results are read-only can still be planned.
        with suppress(OSError):
            write_bytes(cache_file, computed.encode())
    return computed


@contextmanager
def read_only_checksum_cache() -> Iterator[None]:
    """Have `checksum` use its cache but add nothing to it, for a command that must not write."""
    earlier_setting = _may_cache_checksums.set(False)
    try:
        yield
    finally:
        _may_cache_checksums.reset(earlier_setting)
