"""Reads any source as a stream of passages. Nothing is read beyond what the caller takes."""

import csv
import html
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path

from simreader.core import Frozen, SimreaderError
from simreader.core.files import undecodable
from simreader.core.limits import LINE_CHARACTERS
from simreader.core.specs import InputFile
from simreader.corpora import EOS
from simreader.corpora.formats import learner, wikipedia
from simreader.corpora.formats.archives import DAMAGE, Member, members
from simreader.corpora.formats.detect import ENTITY, NUMBER, WIKIPEDIA, detect
from simreader.corpora.tokenise import split_sentences
from simreader.demo import bilingual_grammar as toy
from simreader.demo import story_grammar as toy_stories


class Passage(Frozen):
    """Sentences that stay together when a text is split: an article, or else one sentence."""

    sentences: list[str]
    is_article: bool


def read_passages(source: InputFile) -> Iterator[Passage]:
    if source.format == "generated":
        yield from _singly(
            (toy_stories if toy_stories.is_text(source.path) else toy).sentences(source.path)
        )
        return
    if source.format in learner.READERS:
        yield from _by_article(learner.READERS[source.format](Path(source.path)))
        return
    name = source.path
    try:
        for member in members(Path(source.path), source.encoding):
            name = member.name
            found = detect(member, source.cleaning) if source.format == "auto" else source.format
            yield from (_cleaned if source.cleaning > 1 else _as_it_is)(member, found)
    except UnicodeError as error:
        raise undecodable(name, source.encoding) from error
    except (*DAMAGE, zlib.error) as error:
        raise SimreaderError(f"{name} cannot be read: {error}") from error


def _as_it_is(member: Member, format: str) -> Iterator[Passage]:
    return _READERS[format](member)


def _cleaned(member: Member, format: str) -> Iterator[Passage]:
    if format == "wikiextractor":
        articles = wikipedia.extractor_articles(member.name, _lines(member))
        passages = _by_article(map(wikipedia.without_headings, articles))
    else:
        passages = _as_it_is(member, format)
    for passage in passages:
        sentences = [_unescaped(each) for each in passage.sentences]
        kept = wikipedia.without_holes(sentences) if format in WIKIPEDIA else sentences
        yield Passage(kept, passage.is_article)


def _unescaped(text: str) -> str:
    """Text that went through two programs was escaped twice, as in &amp;quot;."""
    for _ in range(2):
        text = ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return text


def _table(member: Member) -> Iterator[str]:
    lines = _lines(member)
    header = next(filter(str.strip, lines), "")
    mark = max(",;\t", key=header.count)
    names = [name.strip().strip('"').lower() for name in header.split(mark)]
    if not (column := next((name for name in ("text", "sentence") if name in names), None)):
        raise SimreaderError(
            f"{member.name} looks like a table, but has no column `text` or `sentence`. Give the "
            "prose that header. To read every line whole, give the source `format: text`."
        )
    csv.field_size_limit(LINE_CHARACTERS)
    # With tabs a row is a line, so that a lone quote cannot swallow the rows after it.
    rows = csv.reader(
        lines,
        delimiter=mark,
        quoting=csv.QUOTE_NONE if mark == "\t" else csv.QUOTE_MINIMAL,
        strict=True,
    )
    try:
        for cells in (row for row in rows if any(map(str.strip, row))):
            if len(cells) != len(names):
                raise csv.Error(f"there are {len(cells)} cells, and the header has {len(names)}")
            text = cells[names.index(column)]
            if mark == "\t" and re.fullmatch(r'"(?:[^"]|"")*"', text):
                text = text[1:-1].replace('""', '"')
            yield from () if text == "NA" else map(_unescaped, text.splitlines())
    except csv.Error as error:
        raise SimreaderError(f"{member.name}, line {rows.line_num + 1}: {error}.") from error


def _unnumbered(member: Member) -> Iterator[str]:
    return (
        line[found.end() :] if (found := NUMBER.match(line)) else line for line in _lines(member)
    )


def _lines(member: Member) -> Iterator[str]:
    if "\0" in member.head.decode(member.encoding, errors="replace"):
        raise undecodable(member.name, member.encoding)
    text = io.TextIOWrapper(member.stream, encoding=member.encoding)
    for number, line in enumerate(iter(lambda: text.readline(LINE_CHARACTERS), ""), 1):
        if len(line) == LINE_CHARACTERS:
            raise SimreaderError(
                f"{member.name}, line {number}: a line can have {LINE_CHARACTERS:,} characters."
            )
        yield line


def _paragraphs(member: Member) -> Iterator[str]:
    """Lines, joined again if they were wrapped."""
    return _unwrapped(member) if detect(member) == "wrapped" else _lines(member)


def _unwrapped(member: Member) -> Iterator[str]:
    for is_blank, lines in groupby(_lines(member), str.isspace):
        if not is_blank:
            yield " ".join(line.strip() for line in lines)


def _sentences(paragraphs: Iterable[str]) -> Iterator[str]:
    return (sentence for paragraph in paragraphs for sentence in split_sentences(paragraph))


def _singly(sentences: Iterable[str]) -> Iterator[Passage]:
    return (Passage([sentence], is_article=False) for sentence in sentences)


def _by_article(articles: Iterable[Iterable[str]]) -> Iterator[Passage]:
    return (Passage(list(_sentences(article)), is_article=True) for article in articles)


def _tokenised(member: Member) -> Iterator[Passage]:
    return _singly(part for line in _lines(member) for part in _unescape(line).split(EOS))


def _unescape(text: str) -> str:
    return re.sub(r"&(?:amp|lt|gt|quot|apos);", lambda entity: html.unescape(entity[0]), text)


def _wikitext_articles(member: Member) -> Iterator[list[str]]:
    article: list[str] = []
    for line in map(str.strip, _lines(member)):
        if re.fullmatch(r"= [^=].* =", line):
            yield article
            article = []
        elif not line.startswith("= "):
            article.append(re.sub(r" @([-,.])@ ", r"\1", line))
    yield article


def _conllu(member: Member) -> Iterator[Passage]:
    """Also takes the three columns of WikiNEuRal. Articles begin at `# newdoc`."""
    article: list[str] | None = None
    for is_blank, block in groupby(enumerate(_lines(member), 1), lambda row: row[1].isspace()):
        words, covered = [], -1
        for number, line in () if is_blank else block:
            if line.startswith("# newdoc"):
                if article:
                    yield Passage(article, is_article=True)
                article = []
            if line.startswith("#"):
                continue
            if not (row := re.match(r"(\d+)(?:([-.])(\d+))?\t([^\t\n]+)", line)):
                raise SimreaderError(f"{member.name}, line {number}: this is not a row of CoNLL-U.")
            first, link, last, form = row.groups()
            # A range such as 3-4 is the word as written; a decimal is a word that is left unsaid.
            if link != "." and int(first) > covered:
                words.append(form)
                covered = int(last or first)
        if words and article is None:
            yield Passage([_unescape(" ".join(words))], is_article=False)
        elif words and article is not None:
            article.append(_unescape(" ".join(words)))
    if article:
        yield Passage(article, is_article=True)


_READERS: dict[str, Callable[[Member], Iterator[Passage]]] = {
    "text": lambda member: _singly(_sentences(_lines(member))),
    "wrapped": lambda member: _singly(_sentences(_unwrapped(member))),
    "articles": lambda member: _by_article([_paragraphs(member)]),
    "table": lambda member: _singly(_sentences(_table(member))),
    "numbered": lambda member: _singly(_sentences(_unnumbered(member))),
    "tokenised": _tokenised,
    "wikitext": lambda member: _by_article(_wikitext_articles(member)),
    "conllu": _conllu,
    "wikiextractor": lambda m: _by_article(wikipedia.extractor_articles(m.name, _lines(m))),
    "dump": lambda m: _by_article(wikipedia.dump_articles(m.name, m.stream)),
    "parquet": lambda m: _by_article(wikipedia.parquet_articles(m.name, m.stream)),
}
