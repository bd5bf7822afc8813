"""Reads Wikipedia's prose from WikiExtractor's output, from XML dumps and from parquet."""

import html
import json
import re
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import ParseError

from simreader.core import SimreaderError
from simreader.corpora.formats.archives import Member
from simreader.corpora.formats.passages import (
    ENDS_LIKE_PROSE,
    Passage,
    article_passages,
    unescape_passages,
)

type Article = list[str]  # its paragraphs

_LEFTOVER_TAG = re.compile(r"</?(?:a|br|poem|nowiki|ref|templatestyles)\b[^<>]*>")
# WikiExtractor leaves these too.
_OTHER_TAG = re.compile(
    r"</?(?:chem|ce|ins|del|onlyinclude|includeonly|noinclude|section|math|score|mapframe|maplink"
    r"|hiero|indicator|abbr|bdi|mark|wbr|q|var|kbd|samp|dfn|time|data)(?:\s[^<>]*)?/?>"
)
# What remains of brackets whose templates were dropped
_EMPTY_BRACKETS = re.compile(r"\s*\([\s,;:]*\)")
# What remains of a template inside a sentence, as in "It has a depth of ."
_HOLE = re.compile(r"(?<!\.)\s[,.](?!\S)|\(\s*[,;]")
_EMPHASIS = re.compile(r"'{2,5}")
_TAGS_WITHOUT_PROSE = "ref table gallery math chem timeline imagemap score source".split()
# Images, categories and other languages have a prefix, as in [[Bestand:x.jpg|...]].
_LINK_WITHOUT_PROSE = re.compile(r"\s*[\w-]+:\S|.*\.(?i:jpe?g|png|svg|gif)\s*$")
_SECTION_MARK = "Section::::"
# WikiExtractor gives a heading a full stop, so it is known by having five words or fewer.
# A Korean sentence is often that short, and ends in 다.
_HEADING = re.compile(r"Section::::.*|(?:[^\s.!?]+ ){0,4}[^\s.!?]+(?<!다)\.")


def is_wikiextractor(member: Member) -> bool:
    """Say whether the file starts as WikiExtractor's output does, with or without `--json`."""
    return member.start.startswith(("<doc ", '{"id"'))


def read_wikiextractor(member: Member) -> Iterator[Passage]:
    """Yield the articles that WikiExtractor wrote, without their titles."""
    return article_passages(_wikiextractor_articles(member))


def read_wikiextractor_cleaned(member: Member) -> Iterator[Passage]:
    """Yield WikiExtractor's articles without headings, entities and sentences with holes."""
    articles = (_drop_headings(article) for article in _wikiextractor_articles(member))
    return _clean(article_passages(articles))


def has_other_tags(text: str) -> bool:
    """Say whether WikiExtractor's output has tags that only the thorough cleaning removes."""
    return _OTHER_TAG.search(html.unescape(text)) is not None


def read_wikiextractor_thoroughly(member: Member) -> Iterator[Passage]:
    """Yield what `read_wikiextractor_cleaned` does, without the rarer tags either."""
    articles = _wikiextractor_articles(member, without_other_tags=True)
    return _clean(article_passages(map(_drop_headings, articles)))


def _wikiextractor_articles(member: Member, without_other_tags: bool = False) -> Iterator[Article]:
    def keep_prose(lines: list[str]) -> Article:
        if without_other_tags:
            lines = [_OTHER_TAG.sub("", html.unescape(line)) for line in lines]
        return _keep_prose(lines)

    open_article: list[str] | None = None
    for number, line in enumerate(member.lines(), 1):
        if line.startswith("<doc "):
            open_article = []
        elif open_article is not None and line.startswith("</doc>"):
            yield keep_prose(open_article[1:])  # The first line is the title.
            open_article = None
        elif open_article is not None:
            open_article.append(line)
        elif line.strip():
            try:
                yield keep_prose(json.loads(line)["text"].splitlines())
            except (ValueError, KeyError, TypeError) as error:
                raise SimreaderError(
                    f"{member.name}, line {number}: this is not WikiExtractor's output."
                ) from error
    if open_article is not None:
        raise SimreaderError(f"{member.name}: the file is cut off inside its last <doc>.")


def _drop_headings(article: Article) -> Article:
    kept = [paragraph for paragraph in article[:-1] if not _HEADING.fullmatch(paragraph)]
    # No heading comes last, so a short last paragraph is prose unless it is marked.
    if article and not article[-1].startswith(_SECTION_MARK):
        kept.append(article[-1])
    return kept


def is_dump(member: Member) -> bool:
    """Say whether the file starts as MediaWiki's XML does."""
    return member.start.startswith("<") and "<mediawiki" in member.start[:1000]


def read_dump(member: Member) -> Iterator[Passage]:
    """Yield the latest revision of each article, and pass over redirects and other pages."""
    return article_passages(_dump_articles(member))


def read_dump_cleaned(member: Member) -> Iterator[Passage]:
    """Yield a dump's articles without entities and sentences with holes."""
    return _clean(read_dump(member))


def _dump_articles(member: Member) -> Iterator[Article]:
    import mwxml
    import mwxml.errors

    try:
        for page in mwxml.Dump.from_file(member.stream).pages:
            if page.namespace == 0 and not page.redirect:
                latest = ""
                for revision in page:
                    latest = revision.text or ""
                yield _keep_prose(_strip_markup(latest).splitlines())
    except (ParseError, AssertionError, mwxml.errors.MalformedXML) as error:
        # The library's message goes on to quote the file.
        reason = str(error).partition("...")[0]
        raise SimreaderError(f"{member.name} is not a whole MediaWiki dump: {reason}") from error


def _strip_markup(wikitext: str) -> str:
    import mwparserfromhell
    from mwparserfromhell.nodes import Heading, Tag, Wikilink

    def is_prose(node: object) -> bool:
        if isinstance(node, Wikilink):
            return not _LINK_WITHOUT_PROSE.match(str(node.title))
        if isinstance(node, Tag):
            return str(node.tag).lower() not in _TAGS_WITHOUT_PROSE
        return not isinstance(node, Heading)

    # Bold and italics go first: an unclosed run of them stops the parser from seeing what follows.
    parsed = mwparserfromhell.parse(_EMPHASIS.sub("", wikitext))
    parsed.nodes = [node for node in parsed.nodes if is_prose(node)]
    return str(parsed.strip_code())


def is_parquet(member: Member) -> bool:
    """Say whether the file starts with parquet's signature."""
    return member.head.startswith(b"PAR1")


def read_parquet(member: Member) -> Iterator[Passage]:
    """Yield each cell of the column `text` as an article."""
    return article_passages(_parquet_articles(member))


def read_parquet_cleaned(member: Member) -> Iterator[Passage]:
    """Yield a parquet file's articles without entities and sentences with holes."""
    return _clean(read_parquet(member))


def _parquet_articles(member: Member) -> Iterator[Article]:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(member.stream)
        if "text" not in file.schema_arrow.names:
            raise SimreaderError(f"{member.name} has no column `text`.")
        for batch in file.iter_batches(batch_size=256, columns=["text"]):
            for text in batch.column(0).to_pylist():
                yield _keep_prose((text or "").splitlines())
    except pyarrow.ArrowException as error:
        raise SimreaderError(f"{member.name} is not a whole parquet file: {error}") from error


def _keep_prose(lines: Iterable[str]) -> Article:
    """Leave out titles, headings, list entries and categories, which do not end like a sentence."""
    paragraphs = []
    for line in lines:
        without_tags = _LEFTOVER_TAG.sub(" ", html.unescape(line))
        paragraph = _EMPTY_BRACKETS.sub("", without_tags).strip()
        if ENDS_LIKE_PROSE.search(paragraph):
            paragraphs.append(paragraph)
    return paragraphs


def _clean(passages: Iterable[Passage]) -> Iterator[Passage]:
    for passage in unescape_passages(passages):
        yield Passage(_drop_holes(passage.sentences), is_article=passage.is_article)


def _drop_holes(sentences: list[str]) -> list[str]:
    """Leave out the sentences from which a template is missing."""
    # Text that was tokenised has a space before every stop, and is left alone.
    spaced_stops = sum(sentence.endswith(" .") for sentence in sentences)
    if spaced_stops > max(1, 0.8 * len(sentences)):
        return sentences
    return [sentence for sentence in sentences if not _HOLE.search(sentence)]
