"""Finds the table in a file, by trying each sheet or separator for a row that is its header."""

from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from simreader.core import Frozen, SimreaderError, read_text
from simreader.core.columns import column_name
from simreader.core.specs import InputFile
from simreader.materials.lab_formats.catalogue import LAB_FORMATS, LabFormat, program_of
from simreader.materials.tables.aliases import READER_COLUMNS
from simreader.materials.tables.delimited import rows_by_each_separator
from simreader.materials.tables.rds import rds_rows
from simreader.materials.tables.rows import Rows
from simreader.materials.tables.tagged_words import TAGS
from simreader.materials.tables.workbooks import is_workbook, rows_by_sheet

_ROWS_SEARCHED = 50


class RawTable(Frozen):
    """A header as it stands in a file, and the rows under it, which are yet to be read."""

    name: str  # for messages
    header: list[str]
    rows: Rows


def find_table(
    file: InputFile, sheet: str | None, wanted: set[str], possible_tags: Collection[str] = ()
) -> RawTable:
    """Return the table whose header has the wanted columns, or say what the nearest row lacks.

    Those that are `possible_tags` need not be columns, in a table whose words have tags.
    """
    path = Path(file.path)
    tables: dict[str, RawTable] = {}
    nearest = [""]
    for name, rows in _ways_to_read(path, file.encoding, sheet):
        for _, cells in islice(rows, _ROWS_SEARCHED):
            columns = [column_name(cell) for cell in cells]
            if wanted <= _available(columns, possible_tags):
                # A text file has one name for all its separators, of which the first to fit wins.
                tables.setdefault(name, RawTable(name=name, header=cells, rows=rows))
                break
            if _likeness(columns, wanted) > _likeness(nearest, wanted):
                nearest = columns
    if len(tables) > 1:
        sheets = " and ".join(tables)
        raise SimreaderError(f"Both {sheets} have the right columns. Name one with `sheet:`.")
    if not tables:
        lacking = ", ".join(
            f"`{column}`" for column in sorted(wanted - _available(nearest, possible_tags))
        )
        raise SimreaderError(
            f"{path}: no header row has the column {lacking}. The nearest has: "
            f"{', '.join(nearest)[:200] or 'nothing'}. Rename it, or map it with `columns:`."
        )
    (table,) = tables.values()
    return table


def possible_headers(file: InputFile, sheet: str | None) -> Iterator[set[str]]:
    """Yield the cells of each row that could be a file's header, as names of columns."""
    for _, rows in _ways_to_read(Path(file.path), file.encoding, sheet):
        for _, cells in islice(rows, _ROWS_SEARCHED):
            yield {column_name(cell) for cell in cells}


def _available(columns: list[str], possible_tags: Collection[str]) -> set[str]:
    """Return a header's columns, with those that can be made from them."""
    available = set(columns)
    if program := program_of(available):
        available.update(program.provides)
    if available.intersection(READER_COLUMNS):
        available.add("reader")
    if TAGS in available:
        available.update(possible_tags)
    return available


def _likeness(columns: list[str], wanted: set[str]) -> tuple[int, bool]:
    """Rank a row by how many of the wanted columns it has, and then by whether it has any text."""
    return len(wanted & set(columns)), any(columns)


def _ways_to_read(path: Path, encoding: str, sheet: str | None) -> list[tuple[str, Rows]]:
    """Return the file's rows in each way in which it could be read, with a name for messages."""
    if path.suffix.lower() == ".rds":
        return [(str(path), rds_rows(path))]
    if is_workbook(path):
        sheets = rows_by_sheet(path, sheet)
        return [(f"{path}, sheet '{name}'", rows) for name, rows in sheets.items()]
    text = read_text(path, encoding=encoding)
    for lab_format in LAB_FORMATS.values():
        if lab_format.matches(text):
            return [(str(path), _lab_rows(lab_format, path, text))]
    return [(str(path), rows) for rows in rows_by_each_separator(path, text)]


def _lab_rows(lab_format: LabFormat, path: Path, text: str) -> Rows:
    """Yield a header of all the columns that a program's results have, and then their rows."""
    records = lab_format.read(path, text)
    header = list(dict.fromkeys(column for record in records.values() for column in record))
    yield 0, header
    for number, record in records.items():
        yield number, [record.get(column, "") for column in header]
