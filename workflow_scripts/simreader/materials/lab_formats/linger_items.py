"""Reads Linger's file of items, in which a header line is followed by a sentence and questions."""

import re
from pathlib import Path

from simreader.core import SimreaderError
from simreader.materials.lab_formats.linger import Record, label_item, shown_text
from simreader.materials.tables.tagged_words import join_tagged

_HEADER = re.compile(r"#\s+(?P<experiment>\S+)\s+(?P<item>\S+)\s+(?P<condition>\S+)")
_COMMENT = "%"
_QUESTION_MARKS = ("?", "!", "*")


def is_items(text: str) -> bool:
    """Say whether the file starts with an item's header, and has more of them further down."""
    lines = [line.strip() for line in text[:20_000].split("\n")]
    lines = [line for line in lines if line and not line.startswith(_COMMENT)]
    is_header = [_HEADER.fullmatch(line) is not None for line in lines]
    # A table's title may look like a header too, but then no other follows a line of text.
    return is_header[:2] == [True, False] and any(is_header[2:])


def read_items(path: Path, text: str) -> dict[int, Record]:
    """Return a record for each version of each item, with its sentence and its words' tags."""
    headers: dict[int, Record] = {}
    blocks: dict[int, list[str]] = {}
    start = 0
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip()
        if line.startswith("#"):
            header = _HEADER.fullmatch(line)
            if not header:
                raise SimreaderError(
                    f"{path}, row {number}: an item of Linger's starts with a line "
                    "`# experiment item condition`."
                )
            start = number
            headers[start], blocks[start] = header.groupdict(), []
        elif line and not line.startswith((_COMMENT, *_QUESTION_MARKS)):
            # A | separates words that were shown without a space between them.
            blocks[start] += re.findall(r"[^\s|]+", line.removeprefix("\\"))

    records = {}
    for start, labels in headers.items():
        parts = [block.partition("@") for block in blocks[start]]
        stretches = [shown_text(words) for words, _, _ in parts if words]
        tags = [tag for words, _, tag in parts if words]
        records[start] = label_item(labels) | join_tagged(stretches, tags)
    return records
