"""Reads treebanks in CoNLL-U, and the three columns of WikiNEuRal."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from simreader.core import SimreaderError
from simreader.corpora.formats.archives import Member
from simreader.corpora.formats.passages import Passage, unescape_xml

type NumberedLine = tuple[int, str]

_FIRST_ROW = re.compile(r"[01](-\d+)?\t\S+\t")
_ROW = re.compile(r"(?P<first>\d+)(?:(?P<link>[-.])(?P<last>\d+))?\t(?P<form>[^\t\n]+)")


def is_conllu(member: Member) -> bool:
    """Say whether the first line, after any comments, is the row of a sentence's first word."""
    return bool(member.first_lines and _FIRST_ROW.match(member.first_lines[0]))


def read_conllu(member: Member) -> Iterator[Passage]:
    """Yield an article for each `# newdoc`, and any sentences before the first one singly."""
    is_in_article = False
    article: list[str] = []
    for block in _blocks(member):
        if any(line.startswith("# newdoc") for _, line in block):
            if article:
                yield Passage(article, is_article=True)
            is_in_article = True
            article = []
        words = _written_words(member.name, block)
        if not words:
            continue
        sentence = unescape_xml(" ".join(words))
        if is_in_article:
            article.append(sentence)
        else:
            yield Passage([sentence], is_article=False)
    if article:
        yield Passage(article, is_article=True)


def _blocks(member: Member) -> Iterator[list[NumberedLine]]:
    """Yield the runs of lines between blank ones, each of which is a sentence."""
    numbered_lines = enumerate(member.lines(), 1)
    for is_blank, block in groupby(numbered_lines, key=lambda numbered: numbered[1].isspace()):
        if not is_blank:
            yield list(block)


def _written_words(name: str, block: Iterable[NumberedLine]) -> list[str]:
    """Return a sentence's words as they were written.

    A range such as 3-4 is a written word, and the rows 3 and 4 are its parts. A decimal such as
    3.1 is a word that is left unsaid.
    """
    words = []
    last_covered = -1
    for number, line in block:
        if line.startswith("#"):
            continue
        row = _ROW.match(line)
        if not row:
            raise SimreaderError(f"{name}, line {number}: this is not a row of CoNLL-U.")
        if row["link"] != "." and int(row["first"]) > last_covered:
            words.append(row["form"])
            last_covered = int(row["last"] or row["first"])
    return words
