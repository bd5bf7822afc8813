"""An exported model: a zip file of its folder's files, and a card that describes it."""

import hashlib
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from simreader.core.errors import SimreaderError
from simreader.core.files import parse_json, writing
from simreader.core.limits import ARCHIVE_ALLOWANCE, ARCHIVE_EXPANSION, check_size
from simreader.core.model_specs import MODEL_FILES, RECORD, ArchiveMember

CARD = "README.md"

_PERMISSIONS = 0o644 << 16  # A zip file keeps Unix permissions in the upper half of a field.
_CHUNK_BYTES = 2**20


def pack(folder: Path, card: str, path: Path) -> None:
    """Write the model in `folder` and its card to a zip file.

    The same model gives the same bytes, since the members have no dates.
    """
    contents = {CARD: card.encode()}
    for name in MODEL_FILES:
        contents[name] = (folder / name).read_bytes()
    with writing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, content in contents.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = _PERMISSIONS
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)


@contextmanager
def _reading(path: Path) -> Iterator[zipfile.ZipFile]:
    """Open an archive, and turn any damage that reading it meets into an error for the user."""
    try:
        with zipfile.ZipFile(path) as archive:
            limit = max(ARCHIVE_ALLOWANCE, ARCHIVE_EXPANSION * path.stat().st_size)
            check_size(path, sum(member.file_size for member in archive.infolist()), limit)
            if missing := {CARD, *MODEL_FILES} - set(archive.namelist()):
                raise zipfile.BadZipFile(f"It lacks {', '.join(sorted(missing))}.")
            yield archive
    except (zipfile.BadZipFile, zlib.error) as error:
        raise SimreaderError(f"{path} is not a whole archive of `simreader export`'s.") from error


def archived_record(path: Path) -> dict[str, Any]:
    """Return the content of an archive's `model.json`, without unpacking anything to disk."""
    with _reading(path) as archive:
        return parse_json(archive.read(RECORD), path / RECORD)


def archived_files(path: Path) -> tuple[ArchiveMember, ...]:
    """Return the checksums of an archive's model files, without unpacking anything to disk."""
    members = []
    with _reading(path) as archive:
        for name in MODEL_FILES:
            checksum = hashlib.sha256()
            with archive.open(name) as source:
                while chunk := source.read(_CHUNK_BYTES):
                    checksum.update(chunk)
            members.append(ArchiveMember(identity=checksum.hexdigest(), name=name))
    return tuple(members)


def unpack(path: Path, folder: Path, names: tuple[str, ...] = (CARD, *MODEL_FILES)) -> None:
    """Copy the files with these names out of an archive, in this order, and no others."""
    with _reading(path) as archive:
        for name in names:
            with (
                archive.open(name) as source,
                writing(folder / name) as scratch,
                scratch.open("wb") as target,
            ):
                shutil.copyfileobj(source, target)


@contextmanager
def as_model_folder(path: Path) -> Iterator[Path]:
    """Yield a model's folder: `path` itself, or a temporary folder if `path` is an archive."""
    if not path.is_file():
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        unpack(path, Path(folder))
        yield Path(folder)
