"""Embeds files in the page, as far as it stays small enough to be sent by e-mail."""

import base64
import gzip
import re
from collections.abc import Iterable
from pathlib import Path

from simreader.core import Frozen

_ALWAYS_COMPRESSED_FROM = 500_000  # bytes
_BYTES_OF_LINK = 200
_MEDIA_TYPES = {
    ".gz": "application/gzip",
    ".pdf": "application/pdf",
    ".svg": "image/svg+xml",
    ".tex": "application/x-tex",
    ".tsv": "text/tab-separated-values",
}


class Download(Frozen):
    """A download is a file within the page."""

    name: str
    content: bytes

    @property
    def is_compressed(self) -> bool:
        """Say whether it must be unpacked. The R scripts read such data as they are."""
        return self.name.endswith(".gz")

    @property
    def url(self) -> str:
        """Return the address that holds it."""
        media_type = _MEDIA_TYPES.get(Path(self.name).suffix, "text/plain")
        return f"data:{media_type};base64,{base64.b64encode(self.content).decode()}"

    @property
    def size_on_page(self) -> int:
        """Return how many bytes it adds to the page."""
        return len(self.content) * 4 // 3 + _BYTES_OF_LINK


def downloads_within(room: int, paths: Iterable[Path]) -> dict[Path, Download]:
    """Return as many of the files as fit into `room` bytes.

    The largest are the first to be compressed, and the first to be left out if that is not enough.
    """
    plain = {path: Download(name=path.name, content=path.read_bytes()) for path in paths}
    smallest = {path: _compressed(download) for path, download in plain.items()}
    kept = {}
    for path in sorted(smallest, key=lambda path: smallest[path].size_on_page):
        if smallest[path].size_on_page <= room:
            kept[path] = smallest[path]
            room -= kept[path].size_on_page
    for path in sorted(kept, key=lambda path: plain[path].size_on_page):
        growth = plain[path].size_on_page - kept[path].size_on_page
        if growth <= room and len(plain[path].content) < _ALWAYS_COMPRESSED_FROM:
            kept[path] = plain[path]
            room -= growth
    return kept


def _compressed(download: Download) -> Download:
    if download.name.endswith(".pdf"):  # It is compressed already.
        return download
    content = gzip.compress(download.content, compresslevel=6, mtime=0)
    return Download(name=f"{download.name}.gz", content=content)


def image_url(svg: Path) -> str:
    """Return an address that holds a figure, without its comments and its needless digits."""
    text = re.sub(r"<!--.*?-->|<metadata>.*?</metadata>", "", svg.read_text("utf-8"), flags=re.S)
    # Numbers under 1 may be scales, which need all of their digits.
    text = re.sub(r"(?<![\d.])([1-9]\d*\.\d\d)\d+", r"\1", text)
    text = re.sub(r"\s+", " ", text).replace("> <", "><")
    return Download(name=svg.name, content=text.encode()).url
