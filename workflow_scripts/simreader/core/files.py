"""Files that appear whole or not at all, and the version of what they hold."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from simreader.core import keeping
from simreader.core.checksums import sha256
from simreader.core.errors import SimreaderError
from simreader.core.limits import WHOLE_FILE_BYTES, check_size

FORMAT_VERSION = 1
RESULTS = Path("results")
UTF8 = "utf-8-sig"
_WORTH_REMEMBERING = 2**20  # bytes, from which a file's checksum is kept


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once it is safely on disk.

    Under results/, a file that the user has put there or changed is set aside first.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        if _is_result(path):
            keeping.replace(path, partial)
        else:
            partial.replace(path)
    except OSError as error:
        if error.filename is None:
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def _is_result(path: Path) -> bool:
    """Say whether this is a file for users to open, unlike our hidden receipts and plans."""
    is_hidden = path.name.startswith(".") or path.parent.name.startswith(".")
    return path.is_relative_to(RESULTS) and not is_hidden


@contextmanager
def writing_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder for a library to fill, which then takes the place of `folder`."""
    scratch = folder.with_name(f".{folder.name}.unfinished")
    shutil.rmtree(scratch, ignore_errors=True)  # of a job that was killed
    scratch.mkdir(parents=True)
    try:
        yield scratch
        for path in filter(Path.is_file, sorted(scratch.iterdir())):
            keeping.note_as_made(path, sha256(path))
        keeping.clear_folder(folder)
        scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_link(path: Path, target: Path) -> None:
    """Make `path` a relative link to `target`. Either may lie in a folder on another disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    place = target.parent.resolve() / target.name
    partial.symlink_to(os.path.relpath(place, path.parent.resolve()))
    keeping.replace(path, partial)


def write_bytes(path: Path, content: bytes) -> None:
    with writing(path) as partial:
        partial.write_bytes(content)


def write_json(path: Path, content: dict[str, Any], indent: int | None = 2) -> None:
    """Write a record under the current format version."""
    text = json.dumps({"format": FORMAT_VERSION, **content}, indent=indent, ensure_ascii=False)
    write_bytes(path, f"{text}\n".encode())


def check_format(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise SimreaderError(
            f"{path} has format version {version}, and this release of simreader reads up to "
            f"version {FORMAT_VERSION}. Upgrade simreader to open it."
        )


def read_json(path: Path) -> dict[str, Any]:
    """Read what `write_json` wrote, in this release or an earlier one."""
    try:
        content = json.loads(path.read_bytes())
        check_format(content.pop("format"), path)
    except (ValueError, KeyError, TypeError) as error:
        raise SimreaderError(f"{path} is damaged, or is not a file of simreader's.") from error
    return content


def read_text(path: Path, limit: int = WHOLE_FILE_BYTES, encoding: str | None = None) -> str:
    """Read a user's text file. `encoding` is given for those whose key in the study can set it."""
    check_size(path, path.stat().st_size, limit)
    try:
        text = path.read_text(encoding or UTF8)
    except UnicodeError as error:
        before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        raise undecodable(f"{path}, line {before.count(10) + 1}", encoding) from error
    if "\0" in text:
        raise undecodable(str(path), encoding)
    return text


def undecodable(where: str, encoding: str | None = None) -> SimreaderError:
    name = "UTF-8" if encoding in (None, UTF8) else encoding
    advice = (
        " Or state its `encoding` beside its `path`: Excel's 'CSV' is often `windows-1252`, and "
        "its 'Unicode Text' is `utf-16`."
    )
    return SimreaderError(
        f"{where}: the text is not in the {name} encoding. Save the file as UTF-8 "
        f"(in Excel: 'CSV UTF-8' or .xlsx).{advice * bool(encoding)}"
    )


def is_clutter(path: Path) -> bool:
    """Whether this is something that file managers and editors leave in folders and archives."""
    return any(
        part.startswith((".", "~$")) or part.lower() in ("__macosx", "thumbs.db", "desktop.ini")
        for part in path.parts
    )


def is_whole(path: Path) -> bool:
    """Whether a file is there, and ends as it should if it is our JSON or safetensors."""
    if not path.is_file():
        return False
    size = path.stat().st_size
    with path.open("rb") as file:
        if path.suffix == ".json":
            file.seek(max(0, size - 4))
            return file.read().rstrip().endswith(b"}")
        if path.suffix != ".safetensors":
            return True
        length = int.from_bytes(file.read(8), "little")
        ends = re.findall(rb'"data_offsets": ?\[\d+, ?(\d+)\]', file.read(min(length, size)))
    return size == 8 + length + max(map(int, ends), default=0)


def checksum(path: Path) -> str:
    """`sha256`, remembered for a large file until anything about that file changes."""
    status = path.stat()
    if status.st_size < _WORTH_REMEMBERING or not RESULTS.is_dir():
        return sha256(path)
    stamp = f"{status.st_ino}-{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
    if (note := RESULTS / ".checksums" / stamp).exists() and len(known := note.read_text()) == 64:
        return known
    known = sha256(path)
    with suppress(OSError):  # results that are read-only can still be planned
        write_bytes(note, known.encode())
    return known
