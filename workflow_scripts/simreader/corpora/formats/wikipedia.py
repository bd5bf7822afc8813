"""Articles from WikiExtractor's output, XML dumps and parquet, each as its paragraphs of prose."""

import html
import json
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO
from xml.etree.ElementTree import ParseError

from simreader.core import SimreaderError

_LEFTOVER_TAG = re.compile(r"</?(?:a|br|poem|nowiki|ref|templatestyles)\b[^<>]*>")
# What remains of brackets whose templates were dropped
_EMPTY_BRACKETS = re.compile(r"\s*\([\s,;:]*\)")
ENDS_LIKE_PROSE = re.compile(r"""[.!?…।؟。！？]["'”’»)\]」』]*$""")
# Bold and italics go first: an unclosed run of them stops the parser from seeing what follows.
_EMPHASIS = re.compile(r"'{2,5}")
_HOLE = re.compile(r"(?<!\.)\s[,.](?!\S)|\(\s*[,;]")  # "It has a depth of ."
_NOT_PROSE = {"ref", "table", "gallery", "math", "chem", "timeline", "imagemap", "score", "source"}


def _prose(lines: Iterable[str]) -> list[str]:
    """Leave out titles, headings, list entries and categories, which do not end like a sentence."""
    cleaned = (
        _EMPTY_BRACKETS.sub("", _LEFTOVER_TAG.sub(" ", html.unescape(line))).strip()
        for line in lines
    )
    return [line for line in cleaned if ENDS_LIKE_PROSE.search(line)]


def extractor_articles(name: str, lines: Iterable[str]) -> Iterator[list[str]]:
    article: list[str] | None = None
    for number, line in enumerate(lines, 1):
        if line.startswith("<doc "):
            article = []
        elif article is not None and line.startswith("</doc>"):
            yield _prose(article[1:])  # the first line is the title
            article = None
        elif article is not None:
            article.append(line)
        elif line.strip():
            try:
                yield _prose(json.loads(line)["text"].splitlines())  # what --json writes
            except (ValueError, KeyError, TypeError) as error:
                raise SimreaderError(
                    f"{name}, line {number}: this is not WikiExtractor's output."
                ) from error
    if article is not None:
        raise SimreaderError(f"{name}: the file is cut off inside its last <doc>.")


def dump_articles(name: str, stream: BinaryIO) -> Iterator[list[str]]:
    import mwxml
    import mwxml.errors

    try:
        for page in mwxml.Dump.from_file(stream).pages:
            if page.namespace == 0 and not page.redirect:
                latest = ""
                for revision in page:
                    latest = revision.text or ""
                yield _prose(_strip_markup(latest).splitlines())
    except (ParseError, AssertionError, mwxml.errors.MalformedXML) as error:
        reason = str(error).partition("...")[0]
        raise SimreaderError(f"{name} is not a whole MediaWiki dump: {reason}") from error


def _strip_markup(wikitext: str) -> str:
    import mwparserfromhell
    from mwparserfromhell.nodes import Heading, Tag, Wikilink

    def is_prose(node: object) -> bool:
        if isinstance(node, Wikilink):
            # Images, categories and other languages have a prefix, as in [[Bestand:x.jpg|...]].
            return not re.match(r"\s*[\w-]+:\S|.*\.(?i:jpe?g|png|svg|gif)\s*$", str(node.title))
        if isinstance(node, Tag):
            return str(node.tag).lower() not in _NOT_PROSE
        return not isinstance(node, Heading)

    code = mwparserfromhell.parse(_EMPHASIS.sub("", wikitext))
    code.nodes = [node for node in code.nodes if is_prose(node)]
    return str(code.strip_code())


def parquet_articles(name: str, stream: BinaryIO) -> Iterator[list[str]]:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(stream)
        if "text" not in file.schema_arrow.names:
            raise SimreaderError(f"{name} has no column `text`.")
        for batch in file.iter_batches(batch_size=256, columns=["text"]):
            for text in batch.column(0).to_pylist():
                yield _prose((text or "").splitlines())
    except pyarrow.ArrowException as error:
        raise SimreaderError(f"{name} is not a whole parquet file: {error}") from error


def without_headings(article: list[str]) -> list[str]:
    """WikiExtractor gives a heading a full stop, so it is known by having five words or fewer.

    None comes last in an article. A Korean sentence is often that short, and ends in 다.
    """
    heading = re.compile(r"Section::::.*|(?:[^\s.!?]+ ){0,4}[^\s.!?]+(?<!다)\.")
    return [line for line in article[:-1] if not heading.fullmatch(line)] + [
        line for line in article[-1:] if not line.startswith("Section::::")
    ]


def without_holes(sentences: list[str]) -> list[str]:
    """Text that was tokenised has a space before every stop, and is left alone."""
    if sum(each.endswith(" .") for each in sentences) > max(1, 0.8 * len(sentences)):
        return sentences
    return [each for each in sentences if not _HOLE.search(each)]
