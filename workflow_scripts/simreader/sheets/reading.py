"""Reads a file of sentences, or a table with its own headings and values.

A study reads the same files with `materials.tables`, which renames the columns and makes every cell
text. Here they must come back as they were.
"""

import csv
import re
import unicodedata
import warnings
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simreader.core import Frozen, SimreaderError, read_text
from simreader.materials.tables import TABLE_ENDINGS
from simreader.materials.tables.delimited import rows_by_each_separator
from simreader.materials.tables.rds import rds_rows
from simreader.materials.tables.rows import Rows, check_row
from simreader.materials.tables.workbooks import is_workbook, rows_by_sheet
from simreader.sheets.sheet import Layout, Sheet, no_such_column, positions_of

SENTENCE_HEADINGS = ("sentence", "frame")  # either does if the user names none
_ROWS_SEARCHED = 50
# Unlike a sentence, a header has no space after a comma.
_CELL_BOUNDARY = re.compile(r'\t|[,;|](?! )|" "')
_DECIMAL_POINT = re.compile(r"(^|;)-?\d+\.\d+(;|$)", re.MULTILINE)
_DECIMAL_COMMA = re.compile(r"(^|;)-?[\d.]+,\d+(;|$)", re.MULTILINE)

type Row = tuple[int, list[str]]  # its number in the file, and its cells


class _Header(Frozen):
    """A row that has the wanted headings, with the rows of the file that come after it."""

    number: int
    cells: list[str]
    rows: Rows

    @property
    def likelihood(self) -> tuple[bool, bool, int]:
        """Rank it above a title, and above the same line split at the wrong separator."""
        return _count_filled(self.cells) > 1, len(self.cells) > 1, -self.number


def read_file(
    path: Path, layout: Layout, tab: str | None = None, encoding: str | None = None
) -> Sheet:
    """Read a table, or else a file with one sentence on each line."""
    if is_workbook(path):
        return _read_workbook(path, layout, tab)
    if tab:
        raise SimreaderError(f"{path} is not a workbook, so it has no sheet '{tab}'.")
    if path.suffix.lower() == ".rds":
        return _read_rds(path)
    text = _read_text(path, encoding)
    if layout.headings or _is_table(path, text):
        return _read_delimited(path, text, layout)
    return _sheet_of_lines(path, text)


def is_table(path: Path, encoding: str | None = None) -> bool:
    """Say whether a file is a table, by its name or else by its first lines."""
    if path.suffix.lower() in TABLE_ENDINGS or is_workbook(path):
        return True
    return _is_table(path, _read_text(path, encoding))


def _read_text(path: Path, encoding: str | None) -> str:
    try:
        return read_text(path, encoding=encoding)
    except LookupError as error:
        raise SimreaderError(f"No encoding is called '{encoding}'.") from error
    except SimreaderError as error:
        if not isinstance(error.__cause__, UnicodeError):
            raise
        line = 1
        if isinstance(error.__cause__, UnicodeDecodeError):
            line += error.__cause__.object[: error.__cause__.start].count(b"\n")
        raise SimreaderError(
            f"{path}, line {line}: the text is not in the {encoding or 'UTF-8'} encoding. Save the "
            "file as UTF-8 (in Excel: 'CSV UTF-8' or .xlsx), or give its --encoding: Excel's 'CSV' "
            "is often windows-1252, and its 'Unicode Text' is utf-16."
        ) from error


def _is_table(path: Path, text: str) -> bool:
    if path.suffix.lower() in TABLE_ENDINGS:
        return True
    lines = [line for line in text.split("\n") if line.strip()]
    for line in lines[:_ROWS_SEARCHED]:
        cells = _CELL_BOUNDARY.split(line)
        if len(cells) > 1 and any(positions_of(name, cells) for name in SENTENCE_HEADINGS):
            return True
    tabs_in_a_line = {line.strip().count("\t") for line in lines}
    return len(lines) > 1 and len(tabs_in_a_line) == 1 and tabs_in_a_line != {0}


def _sheet_of_lines(path: Path, text: str) -> Sheet:
    # macOS writes an accent as a character of its own.
    text = unicodedata.normalize("NFC", text)
    lines = {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    sheet = Sheet.of_sentences(lines.values())
    return replace(sheet, name=str(path), row_numbers=list(lines), row_word="line")


def _read_delimited(path: Path, text: str, layout: Layout) -> Sheet:
    lines = text.split("\n")
    headers = []
    for rows in rows_by_each_separator(path, text):
        header = _find_header(rows, layout)
        # Spaces separate cells only in R's files, which quote every heading.
        if header and (_separator_of(header, lines) != " " or '"' in lines[header.number - 1]):
            headers.append(header)
    if not headers:
        if not text.strip():
            raise SimreaderError(f"{path} is empty.")
        nearest = max((_CELL_BOUNDARY.split(line) for line in lines[:_ROWS_SEARCHED]), key=len)
        error = _lacking_heading(str(path), nearest, layout)
        if layout.headings:
            raise error
        raise SimreaderError(
            f"{error} A plain list of sentences needs a name that ends in .txt, and no tabs."
        )
    header = max(headers, key=lambda header: header.likelihood)
    body = _read_body(str(path), header)
    table = _as_table(header.cells, list(body.values()))
    separator = _separator_of(header, lines)
    # Excel saves semicolons where decimals have commas, and some other programs do so anywhere.
    has_points = _DECIMAL_POINT.search(text) and not _DECIMAL_COMMA.search(text)
    return Sheet(
        table=table,
        name=str(path),
        row_numbers=list(body),
        separator=separator,
        decimal_mark="," if separator == ";" and not has_points else ".",
    )


def _separator_of(header: _Header, lines: list[str]) -> str:
    """Return the separator that splits the header's line into its cells."""
    line = lines[header.number - 1]
    if len(header.cells) == 1:
        return ","
    for separator in "\t,;|":
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        if separator in line and cells[-1].strip() == header.cells[-1]:
            return separator
    return " "


def _read_workbook(path: Path, layout: Layout, only_tab: str | None) -> Sheet:
    rows_by_tab = {tab: list(rows) for tab, rows in rows_by_sheet(path, only_tab).items()}
    headers = {}
    for tab, rows in rows_by_tab.items():
        if header := _find_header(iter(rows), layout):
            headers[tab] = header
    if not headers:
        first_rows = [cells for rows in rows_by_tab.values() for _, cells in rows[:_ROWS_SEARCHED]]
        raise _lacking_heading(str(path), max(first_rows, key=_count_filled, default=[]), layout)
    if len(headers) > 1:
        tabs = " and ".join(f"'{tab}'" for tab in headers)
        raise SimreaderError(f"{path}: the sheets {tabs} have sentences. Name one with --sheet.")
    ((tab, header),) = headers.items()
    name = f"{path}, sheet '{tab}'"
    body = _read_body(name, header, has_separator=False)
    values = _typed_rows(path, tab, rows_by_tab[tab])
    headings = ["" if value is None else value for value in values[header.number - 1]]
    table = _as_table(headings, [values[number - 1] for number in body])
    return Sheet(table=table, name=name, row_numbers=list(body), tab=tab)


def _typed_rows(path: Path, tab: str, text_rows: list[Row]) -> list[list[Any]]:
    """Return a sheet's numbers, dates, truth values and texts. An empty cell is None."""
    from python_calamine import CalamineWorkbook

    with path.open("rb") as file:
        sheet = CalamineWorkbook.from_filelike(file).get_sheet_by_name(tab)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    latest: dict[int, Any] = {}  # each column's last value
    for row, (_, texts) in zip(rows, text_rows, strict=True):
        for position, (value, text) in enumerate(zip(row, texts, strict=True)):
            if value == "":
                # If it has text all the same, it is merged with the cell above.
                row[position] = latest.get(position, text) if text else None
                continue
            if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
                row[position] = int(value)
            latest[position] = row[position]
    return rows


def _read_rds(path: Path) -> Sheet:
    import rdata
    from rdata.conversion import DEFAULT_CLASS_MAP

    header, *rows = (cells for _, cells in rds_rows(path))
    table = pd.DataFrame(rows, columns=header, dtype=object)
    constructors = {
        **DEFAULT_CLASS_MAP,
        "data.frame": lambda columns, _: columns,
        "Date": lambda days, _: pd.to_datetime(days, unit="D").date,
        "POSIXct": lambda seconds, _: pd.to_datetime(seconds, unit="s").to_pydatetime(),
    }
    # It would warn that a tibble is read as a data frame.
    with warnings.catch_warnings(action="ignore"):
        columns = rdata.read_rds(path, default_encoding="utf-8", constructor_dict=constructors)
    for position, heading in enumerate(header):
        if heading in columns and np.ndim(columns[heading]) == 1:
            values = pd.Series(columns[heading]).astype(object)
        else:
            # It is a column of a matrix, as `scale()` leaves one in a data frame.
            values = pd.to_numeric(table.iloc[:, position], errors="coerce").astype(object)
        table.isetitem(position, values.where(values.notna(), None))
    return replace(Sheet.of_frame(table), name=str(path))


def _find_header(rows: Rows, layout: Layout) -> _Header | None:
    """Return the likeliest of a file's first rows that have the wanted headings."""
    first_rows = list(islice(rows, _ROWS_SEARCHED))
    headers = []
    filled_above = 0
    for count, (number, cells) in enumerate(first_rows, 1):
        # Under a row that is as full, the word `sentence` is a value, and no heading.
        is_in_a_table = 1 < _count_filled(cells) <= filled_above
        if not is_in_a_table and not _lacking_headings(cells, layout):
            rows_under = chain(first_rows[count:], rows)
            headers.append(_Header(number=number, cells=cells, rows=rows_under))
        filled_above = _count_filled(cells)
    return max(headers, key=lambda header: header.likelihood, default=None)


def _lacking_headings(cells: list[str], layout: Layout) -> list[str]:
    lacking = [heading for heading in layout.headings if not positions_of(heading, cells)]
    is_named = layout.sentences or layout.parts
    if not is_named and not any(positions_of(name, cells) for name in SENTENCE_HEADINGS):
        lacking.insert(0, "sentence")
    return lacking


def _lacking_heading(name: str, nearest: list[str], layout: Layout) -> SimreaderError:
    lacking = _lacking_headings(nearest, layout)
    if not any(nearest):
        return SimreaderError(f"{name} is empty.")
    if not lacking:
        return SimreaderError(f"{name}: its header is not clear. Remove the rows above it.")
    return no_such_column(name, lacking[0], nearest)


def _count_filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _read_body(name: str, header: _Header, has_separator: bool = True) -> dict[int, list[str]]:
    """Return the rows under a header by their numbers, but for empty ones and repeated headers."""
    named_width = max(position for position, cell in enumerate(header.cells, 1) if cell)
    width = len(header.cells)
    body = {}
    for number, cells in header.rows:
        overflows = has_separator and any(cells[named_width:])
        check_row(f"{name}, row {number}", cells, overflows=overflows)
        if any(cells) and cells != header.cells:
            body[number] = cells[:width] + [""] * (width - len(cells))
    if not body:
        raise SimreaderError(f"{name} has no rows under its header.")
    return body


def _as_table(headings: list[Any], rows: list[list[Any]]) -> pd.DataFrame:
    """Return a table without the columns that have neither a heading nor a value."""
    table = pd.DataFrame(rows, columns=pd.Index(headings, dtype=object), dtype=object)
    has_value = (table.notna() & (table != "")).any().to_numpy()
    return table.loc[:, has_value | (table.columns != "")]
