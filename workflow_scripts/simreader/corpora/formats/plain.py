"""Reads plain prose, whose paragraphs are either single lines or wrapped over several."""

import re
from collections.abc import Iterator
from itertools import groupby

from simreader.corpora.formats.archives import Member
from simreader.corpora.formats.passages import Passage, sentence_passages

_STOP_INSIDE_LINE = re.compile(r"\w[.!?] +[A-Z]")


def read_text_lines(member: Member) -> Iterator[Passage]:
    """Yield the sentences of a file in which none runs over a line's end."""
    return sentence_passages(member.lines())


def is_wrapped(member: Member) -> bool:
    """Say whether many lines have a stop inside, and most are long and end without one."""
    lines = member.first_lines
    broken_off = sum(_breaks_off(line) for line in lines)
    with_stop_inside = sum(1 for line in lines if _STOP_INSIDE_LINE.search(line))
    return broken_off > len(lines) / 2 and with_stop_inside > len(lines) / 10


def _breaks_off(line: str) -> bool:
    return 40 < len(line) <= 120 and line.rstrip()[-1] not in ".!?\"”')"


def read_wrapped(member: Member) -> Iterator[Passage]:
    """Yield the sentences of a file that has blank lines between its paragraphs."""
    return sentence_passages(unwrap_lines(member))


def unwrap_lines(member: Member) -> Iterator[str]:
    """Yield each run of lines between blank ones as one paragraph."""
    for is_blank, lines in groupby(member.lines(), key=str.isspace):
        if not is_blank:
            yield " ".join(line.strip() for line in lines)
