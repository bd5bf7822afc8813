"""An exported model: a zip file of its folder's files, and a card that describes it."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from simreader.core.errors import SimreaderError
from simreader.core.files import writing
from simreader.core.limits import ARCHIVE_ALLOWANCE, ARCHIVE_EXPANSION, check_size
from simreader.core.model_specs import MODEL_FILES

CARD = "README.md"


def pack(folder: Path, card: str, path: Path) -> None:
    """The same model gives the same bytes, since the entries have no dates."""
    with writing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        contents = {CARD: card.encode()} | {n: (folder / n).read_bytes() for n in MODEL_FILES}
        for name, content in contents.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)


def unpack(path: Path, folder: Path) -> None:
    """Only our own files are taken, by their names. The record comes last."""
    try:
        with zipfile.ZipFile(path) as archive:
            most = max(ARCHIVE_ALLOWANCE, ARCHIVE_EXPANSION * path.stat().st_size)
            check_size(path, sum(each.file_size for each in archive.infolist()), most)
            for name in (CARD, *MODEL_FILES):
                with (
                    archive.open(name) as source,
                    writing(folder / name) as partial,
                    partial.open("wb") as target,
                ):
                    shutil.copyfileobj(source, target)
    except (zipfile.BadZipFile, zlib.error, KeyError) as error:
        raise SimreaderError(f"{path} is not a whole archive of `simreader export`'s.") from error


@contextmanager
def opened(path: Path) -> Iterator[Path]:
    """A model's folder, whether the path is that or an archive."""
    if not path.is_file():
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        unpack(path, Path(folder))
        yield Path(folder)
