"""Opens a file as streams of bytes, through any compression and archives.

Files are told apart by content and not by name, since a text's hash covers content alone.
"""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from simreader.core import Frozen, SimreaderError
from simreader.core.files import UTF8, encoding_error, is_clutter
from simreader.core.limits import (
    ARCHIVE_ALLOWANCE,
    ARCHIVE_EXPANSION,
    ARCHIVE_NESTING,
    LINE_CHARACTERS,
)
from simreader.corpora.formats.documents import PDF_SIGNATURE, pdf_paragraphs, word_paragraphs

# What the libraries raise for a file that is damaged or cut off
UNPACKING_ERRORS = (
    EOFError,
    OSError,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)

_HEAD_BYTES = 2**16
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_OFFICE_MANIFESTS = {"[Content_Types].xml", "META-INF/manifest.xml"}


class Member(Frozen):
    """One file of a source, unpacked and ready to be read once."""

    name: str  # for messages
    head: bytes  # the first bytes, which are still in the stream
    stream: io.BufferedReader
    encoding: str = UTF8
    is_document: bool = False  # If so, the stream has a Word or PDF file's paragraphs as lines.

    @cached_property
    def start(self) -> str:
        """Return the head as text, without the white space before it."""
        return self.head.decode(self.encoding, errors="replace").lstrip()

    @cached_property
    def first_lines(self) -> list[str]:
        """Return the head's lines, but for blank ones and comments. The last may be cut off."""
        lines = self.start.splitlines()
        return [line for line in lines if line.strip() and not line.startswith("#")]

    def lines(self) -> Iterator[str]:
        """Read the stream as text, and yield each line with its line break."""
        if "\0" in self.start:
            raise encoding_error(self.name, self.encoding)
        text = io.TextIOWrapper(self.stream, encoding=self.encoding)
        number = 0
        while line := text.readline(LINE_CHARACTERS):
            number += 1
            if len(line) == LINE_CHARACTERS:
                raise SimreaderError(
                    f"{self.name}, line {number}: a line can have {LINE_CHARACTERS:,} characters."
                )
            yield line


def unpack_members(path: Path, encoding: str = UTF8) -> Iterator[Member]:
    """Yield the file itself, or else each file that it holds. Read each before taking the next."""
    with path.open("rb") as file:
        for member in _unpack(str(path), file, depth=0, allowance=_Allowance(path)):
            # A document's paragraphs are in UTF-8, whatever the source's other files are in.
            yield member if member.is_document else replace(member, encoding=encoding)


class _Allowance:
    """How much more one file may unpack to."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._limit = max(ARCHIVE_ALLOWANCE, ARCHIVE_EXPANSION * path.stat().st_size)
        self._spent = 0

    def check(self, size: int) -> None:
        """Refuse the file if this many more bytes would be too many."""
        if self._spent + size > self._limit:
            raise SimreaderError(
                f"{self._path} unpacks to more than {self._limit / 1e6:,.0f} MB, which is over "
                f"{ARCHIVE_EXPANSION} times its size. No real text does."
            )

    def spend(self, size: int) -> None:
        self.check(size)
        self._spent += size


class _MeteredReader(io.BufferedReader):
    """A stream that counts what is read from it against an allowance."""

    def __init__(self, file: Any, allowance: _Allowance) -> None:
        super().__init__(file, _HEAD_BYTES)
        self._allowance = allowance

    def read(self, size: int | None = -1, /) -> bytes:
        if size is None or size < 0:
            # Reading in chunks lets the allowance stop it before memory runs out.
            chunks = []
            while chunk := self.read(2**24):
                chunks.append(chunk)
            return b"".join(chunks)
        content = super().read(size)
        self._allowance.spend(len(content))
        return content

    def read1(self, size: int = -1, /) -> bytes:
        content = super().read1(size)
        self._allowance.spend(len(content))
        return content


def _unpack(name: str, file: Any, depth: int, allowance: _Allowance) -> Iterator[Member]:
    if depth > ARCHIVE_NESTING:
        raise SimreaderError(f"{name}: archives can be nested at most {ARCHIVE_NESTING} deep.")
    stream = _MeteredReader(file, allowance)
    head = stream.peek(_HEAD_BYTES)
    if decompress := _find_decompressor(head):
        yield from _unpack(name, decompress(stream), depth + 1, allowance)
    elif head.startswith(b"PK\x03\x04"):
        yield from _unpack_zip(name, stream, depth, allowance)
    elif head.startswith(PDF_SIGNATURE):
        yield _document_member(name, pdf_paragraphs(name, stream))
    elif head[257:262] == b"ustar":
        yield from _unpack_tar(name, stream, depth, allowance)
    else:
        yield Member(name=name, head=head, stream=stream)


def _find_decompressor(head: bytes) -> Callable[[Any], Any] | None:
    for signature, decompress in _DECOMPRESSORS.items():
        if re.match(signature, head):
            return decompress
    return None


def _unpack_zip(
    name: str, stream: _MeteredReader, depth: int, allowance: _Allowance
) -> Iterator[Member]:
    with zipfile.ZipFile(stream) as archive:
        # It is refused at once if it says that it is too large, and else when it turns out to be.
        allowance.check(sum(info.file_size for info in archive.infolist()))
        paths = sorted(archive.namelist())
        if "word/document.xml" in paths:
            yield _document_member(name, word_paragraphs(name, stream))
            return
        if _OFFICE_MANIFESTS.intersection(paths):
            raise SimreaderError(f"{name} is an office file. Save it as plain text or .docx.")
        for path in paths:
            if not path.endswith("/") and not is_clutter(Path(path)):
                yield from _unpack(f"{name}/{path}", archive.open(path), depth + 1, allowance)


def _unpack_tar(
    name: str, stream: _MeteredReader, depth: int, allowance: _Allowance
) -> Iterator[Member]:
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        for info in archive:
            if info.isfile() and not is_clutter(Path(info.name)):
                file = archive.extractfile(info)
                yield from _unpack(f"{name}/{info.name}", file, depth + 1, allowance)


def _document_member(name: str, paragraphs: Iterable[str]) -> Member:
    content = "\n".join(paragraphs).encode(errors="ignore")
    stream: io.BufferedReader = io.BufferedReader(io.BytesIO(content))
    return Member(name=name, head=content[:_HEAD_BYTES], stream=stream, is_document=True)
