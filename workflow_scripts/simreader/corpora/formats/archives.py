"""Opens a file as streams of bytes, through any compression and archives.

Files are told apart by content and not by name, since a text's hash covers content alone.
"""

import bz2
import copy
import gzip
import io
import lzma
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from simreader.core import Frozen, SimreaderError
from simreader.core.files import UTF8, is_clutter
from simreader.core.limits import ARCHIVE_ALLOWANCE, ARCHIVE_EXPANSION, ARCHIVE_NESTING
from simreader.corpora.formats.documents import pdf_paragraphs, word_paragraphs

DAMAGE = (EOFError, OSError, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)

_HEAD = 2**16
_COMPRESSIONS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}


class Member(Frozen):
    name: str
    head: bytes  # the first bytes, which are still in the stream
    stream: io.BufferedReader
    encoding: str = UTF8
    is_document: bool = False  # then the stream has its paragraphs, one on each line


class _Allowance:
    """How much more one file may unpack to."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._limit = self._left = max(ARCHIVE_ALLOWANCE, ARCHIVE_EXPANSION * path.stat().st_size)

    def spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise SimreaderError(
                f"{self._path} unpacks to more than {self._limit / 1e6:,.0f} MB, which is over "
                f"{ARCHIVE_EXPANSION} times its size. No real text does."
            )


class _Metered(io.BufferedReader):
    def __init__(self, file: Any, allowance: _Allowance) -> None:
        super().__init__(file, _HEAD)
        self._allowance = allowance

    def read(self, size: int | None = -1, /) -> bytes:
        if size is None or size < 0:
            return b"".join(iter(lambda: self.read(2**24), b""))
        content = super().read(size)
        self._allowance.spend(len(content))
        return content

    def read1(self, size: int = -1, /) -> bytes:
        content = super().read1(size)
        self._allowance.spend(len(content))
        return content


def members(path: Path, encoding: str = UTF8) -> Iterator[Member]:
    with path.open("rb") as file:
        for member in _unpack(str(path), file, 0, _Allowance(path)):
            yield member if member.is_document else replace(member, encoding=encoding)


def _as_text(name: str, paragraphs: Iterable[str]) -> Member:
    content = "\n".join(paragraphs).encode(errors="ignore")
    return Member(name, content[:_HEAD], io.BufferedReader(io.BytesIO(content)), is_document=True)


def _unpack(name: str, file: Any, depth: int, allowance: _Allowance) -> Iterator[Member]:
    if depth > ARCHIVE_NESTING:
        raise SimreaderError(f"{name}: archives can be nested at most {ARCHIVE_NESTING} deep.")
    stream = _Metered(file, allowance)
    head = stream.peek(_HEAD)
    if opener := next((o for magic, o in _COMPRESSIONS.items() if re.match(magic, head)), None):
        yield from _unpack(name, opener(stream), depth + 1, allowance)
    elif head.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(stream) as archive:
            # Refused at once if it says that it is too large, and else when it turns out to be.
            copy.copy(allowance).spend(sum(each.file_size for each in archive.infolist()))
            if "word/document.xml" in archive.namelist():
                yield _as_text(name, word_paragraphs(name, stream))
                return
            if {"[Content_Types].xml", "META-INF/manifest.xml"} & {*archive.namelist()}:
                raise SimreaderError(f"{name} is an office file. Save it as plain text or .docx.")
            for inner in sorted(archive.namelist()):
                if not inner.endswith("/") and not is_clutter(Path(inner)):
                    yield from _unpack(f"{name}/{inner}", archive.open(inner), depth + 1, allowance)
    elif head.startswith(b"%PDF-"):
        yield _as_text(name, pdf_paragraphs(name, stream))
    elif head[257:262] == b"ustar":
        with tarfile.open(fileobj=stream, mode="r:") as tar:
            for entry in tar:
                if entry.isfile() and not is_clutter(Path(entry.name)):
                    yield from _unpack(
                        f"{name}/{entry.name}", tar.extractfile(entry), depth + 1, allowance
                    )
    else:
        yield Member(name, head, stream)
