"""Reads prose that has something else beside it: a table's other columns, or lines' numbers."""

import csv
import re
from collections.abc import Iterator

from simreader.core import SimreaderError
from simreader.core.limits import LINE_CHARACTERS
from simreader.corpora.formats.archives import Member
from simreader.corpora.formats.passages import Passage, sentence_passages, unescape_html

_LINE_NUMBER = re.compile(r"\d+(?:[.)]?\t|[.)] )")
_HEADER = re.compile(r"""(?:"[\w .]*"|[\w.]*)(?:[,;\t](?:"[\w .]+"|[\w.]+))+|"?text"?""")
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')


def is_table(member: Member) -> bool:
    """Say whether the file starts with a header, or else has a tab inside every line."""
    lines = member.first_lines[:-1]  # The last may be cut off.
    if len(lines) < 2:
        return False
    if _HEADER.fullmatch(lines[0]):
        return True
    return all("\t" in line.strip() for line in lines) and not is_numbered(member)


def is_numbered(member: Member) -> bool:
    """Say whether every line starts with a number, and no further columns follow the prose."""
    lines = member.first_lines[:-1]  # The last may be cut off.
    if len(lines) < 2:
        return False
    has_more_columns = all(line.strip().count("\t") > 1 for line in lines)
    return all(_LINE_NUMBER.match(line) for line in lines) and not has_more_columns


def read_numbered(member: Member) -> Iterator[Passage]:
    """Yield the sentences of each line, without the number before them."""
    return sentence_passages(_without_number(line) for line in member.lines())


def _without_number(line: str) -> str:
    number = _LINE_NUMBER.match(line)
    return line[number.end() :] if number else line


def read_text_column(member: Member) -> Iterator[Passage]:
    """Yield the sentences in a table's column `text`, or else in its column `sentence`."""
    for cell in _text_cells(member):
        if cell != "NA":
            yield from sentence_passages(unescape_html(line) for line in cell.splitlines())


def _text_cells(member: Member) -> Iterator[str]:
    lines = member.lines()
    header = next((line for line in lines if line.strip()), "")
    separator = max(",;\t", key=header.count)
    names = [name.strip().strip('"').lower() for name in header.split(separator)]
    column = _find_text_column(member, names)

    csv.field_size_limit(LINE_CHARACTERS)
    # With tabs a row is a line, so that a lone quote cannot swallow the rows after it.
    has_tabs = separator == "\t"
    rows = csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_NONE if has_tabs else csv.QUOTE_MINIMAL,
        strict=True,
    )
    try:
        for cells in rows:
            if not any(cell.strip() for cell in cells):
                continue
            if len(cells) != len(names):
                raise csv.Error(f"there are {len(cells)} cells, and the header has {len(names)}")
            text = cells[column]
            if has_tabs and _QUOTED_CELL.fullmatch(text):
                text = text[1:-1].replace('""', '"')
            yield text
    except csv.Error as error:
        raise SimreaderError(f"{member.name}, line {rows.line_num + 1}: {error}.") from error


def _find_text_column(member: Member, names: list[str]) -> int:
    for name in ("text", "sentence"):
        if name in names:
            return names.index(name)
    raise SimreaderError(
        f"{member.name} looks like a table, but has no column `text` or `sentence`. Give the "
        "prose that header. To read every line whole, give the source `format: text`."
    )
