"""Reads text that another tool has tokenised: sentences that end in `<eos>`, and WikiText."""

import re
from collections.abc import Iterator

from simreader.corpora import EOS
from simreader.corpora.formats.archives import Member
from simreader.corpora.formats.passages import Passage, article_passages, unescape_xml

_WIKITEXT_TITLE = re.compile(r"= [^=].* =")
_MARK_INSIDE_WORD = re.compile(r" @([-,.])@ ")


def is_tokenised(member: Member) -> bool:
    """Say whether every line ends in `<eos>`."""
    lines = member.first_lines
    if len(lines) > 1:
        lines = lines[:-1]  # The last may be cut off.
    return bool(lines) and all(line.rstrip().endswith(EOS) for line in lines)


def read_tokenised(member: Member) -> Iterator[Passage]:
    """Yield sentences that end only at an `<eos>` or at a line's end."""
    for line in member.lines():
        for sentence in unescape_xml(line).split(EOS):
            yield Passage([sentence], is_article=False)


def is_wikitext(member: Member) -> bool:
    """Say whether a hyphen is spelt as the WikiText corpora spell it."""
    return " @-@ " in member.start


def read_wikitext(member: Member) -> Iterator[Passage]:
    """Yield the articles of a WikiText corpus, without their titles and headings."""
    return article_passages(_wikitext_articles(member))


def _wikitext_articles(member: Member) -> Iterator[list[str]]:
    paragraphs: list[str] = []
    for line in map(str.strip, member.lines()):
        if _WIKITEXT_TITLE.fullmatch(line):
            yield paragraphs
            paragraphs = []
        elif not line.startswith("= "):
            paragraphs.append(_MARK_INSIDE_WORD.sub(r"\1", line))
    yield paragraphs
