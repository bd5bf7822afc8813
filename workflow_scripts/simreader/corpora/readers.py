"""Reads any source as a stream of passages. Nothing is read beyond what the caller takes."""

import html
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path

from simreader.core import Frozen, SimreaderError
from simreader.core.files import not_utf8
from simreader.core.limits import LINE_CHARACTERS
from simreader.core.specs import InputFile
from simreader.corpora import EOS, learner, toy, toy_stories, wikipedia
from simreader.corpora.archives import DAMAGE, Member, members
from simreader.corpora.tokenise import split_sentences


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
        for member in members(Path(source.path)):
            name = member.name
            yield from _READERS[_detect(member) if source.format == "auto" else source.format](
                member
            )
    except UnicodeDecodeError as error:
        raise not_utf8(name) from error
    except (*DAMAGE, zlib.error) as error:
        raise SimreaderError(f"{name} cannot be read: {error}") from error


def _detect(member: Member) -> str:
    if member.head.startswith(b"PAR1"):
        return "parquet"
    head = member.head.decode("utf-8-sig", errors="replace").lstrip()
    if head.startswith("<") and "<mediawiki" in head[:1000]:
        return "dump"
    if head.startswith(("<doc ", '{"id"')):
        return "wikiextractor"
    if head.lower().startswith(("%pdf", "{\\rtf", "<?xml", "<!doctype", "<html", '{"', '[{"')):
        raise SimreaderError(f"{member.name} is not plain text. Save it as plain text.")
    lines = [line for line in head.splitlines() if line.strip() and not line.startswith("#")]
    if lines and re.match(r"[01](-\d+)?\t\S+\t", lines[0]):
        return "conllu"
    if lines and all(line.rstrip().endswith(EOS) for line in lines[:-1] or lines):
        return "tokenised"
    if " @-@ " in head:
        return "wikitext"
    # Wrapped prose has stops inside its lines, and long lines that end without one.
    broken = sum(40 < len(line) <= 120 and line.rstrip()[-1] not in ".!?\"”')" for line in lines)
    stops_inside = sum(bool(re.search(r"\w[.!?] +[A-Z]", line)) for line in lines)
    return "wrapped" if broken > len(lines) / 2 and stops_inside > len(lines) / 10 else "text"


def _lines(member: Member) -> Iterator[str]:
    if b"\0" in member.head:
        raise not_utf8(member.name)
    text = io.TextIOWrapper(member.stream, encoding="utf-8-sig")
    for number, line in enumerate(iter(lambda: text.readline(LINE_CHARACTERS), ""), 1):
        if len(line) == LINE_CHARACTERS:
            raise SimreaderError(
                f"{member.name}, line {number}: a line can have {LINE_CHARACTERS:,} characters."
            )
        yield line


def _paragraphs(member: Member) -> Iterator[str]:
    """Lines, joined again if they were wrapped."""
    return _unwrapped(member) if _detect(member) == "wrapped" else _lines(member)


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
    "tokenised": _tokenised,
    "wikitext": lambda member: _by_article(_wikitext_articles(member)),
    "conllu": _conllu,
    "wikiextractor": lambda m: _by_article(wikipedia.extractor_articles(m.name, _lines(m))),
    "dump": lambda m: _by_article(wikipedia.dump_articles(m.name, m.stream)),
    "parquet": lambda m: _by_article(wikipedia.parquet_articles(m.name, m.stream)),
}
