"""Splits a text file into cells, at tabs, commas or any other common separator."""

import csv
import re
from pathlib import Path

from simreader.core import SimreaderError
from simreader.materials.tables.rows import Misquoted, Rows

_SEPARATORS = (",", ";", "|", " ")  # in the order in which they are tried, after the tab
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')
_R_CELL = r'"(?:\\"|""|[^"])*+"'
_R_HEADER = re.compile(rf"{_R_CELL}(?:(?P<separator>[,; \t]){_R_CELL})++")


def rows_by_each_separator(path: Path, text: str) -> list[Rows]:
    """Return the file's rows once for each separator. None is parsed until it is read."""
    lines = _undo_habits_of_r(text).split("\n")
    others = [_separated_rows(path, lines, separator) for separator in _SEPARATORS]
    return [_tabbed_rows(lines), *others]


def _tabbed_rows(lines: list[str]) -> Rows:
    """Yield each line as a row, so that a lone quote cannot swallow the rows after it."""
    for number, line in enumerate(lines, 1):
        cells = [cell.strip() for cell in line.split("\t")]
        if '"' in line:
            cells = [_unquote(cell) for cell in cells]
        yield number, cells


def _unquote(cell: str) -> str:
    if _QUOTED_CELL.fullmatch(cell):
        return cell[1:-1].replace('""', '"').strip()
    return cell


def _separated_rows(path: Path, lines: list[str], separator: str) -> Rows:
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    first_line = 1
    try:
        for raw_cells in reader:
            cells = [cell.strip() for cell in raw_cells]
            # Strict parsing would stop at a title or at the wrong separator. So a faulty row is
            # only marked here, and is refused if it turns out to be part of the table.
            if _is_misquoted("\n".join(lines[first_line - 1 : reader.line_num]), separator):
                cells = Misquoted(cells)
            yield first_line, cells
            first_line = reader.line_num + 1
    except csv.Error as error:
        raise SimreaderError(f"{path}, row {first_line}: a quote is never closed.") from error


def _is_misquoted(row: str, separator: str) -> bool:
    """Say whether a cell opens with a quote that does not close at the cell's end."""
    if '"' not in row:
        return False
    mark = re.escape(separator)
    padding_after = "" if separator == " " else " *+"
    quoted_cell = rf' *+"(?:[^"]|"")*+"{padding_after}'
    bare_cell = rf' *+(?!")[^{mark}\n]*+'
    cell = f"(?:{quoted_cell}|{bare_cell})"
    return not re.fullmatch(f"{cell}(?:{mark}{cell})*+", row)


def _undo_habits_of_r(text: str) -> str:
    r"""Rewrite a file of R's as ordinary CSV, and return any other as it is.

    R quotes all text, its header too. It leaves NA bare, may write a quote as \", and may give the
    row names no cell in the header.
    """
    header, _, body = text.partition("\n")
    r_header = _R_HEADER.fullmatch(header)
    if not r_header:
        return text
    separator = r_header["separator"]
    has_extra_cell = _count_separators(body, separator) == _count_separators(header, separator) + 1
    if body.startswith('"') and has_extra_cell:
        header = f'""{separator}{header}'
    whole_cell = rf"(?<![^{separator}\n])(?:{_R_CELL}|NA)(?![^{separator}\n])"
    return header + "\n" + re.sub(whole_cell, _as_csv_cell, body)


def _count_separators(rows: str, separator: str) -> int:
    """Count those in the first row that stand outside quotes."""
    first_row, _, _ = re.sub(_R_CELL, "", rows[:100_000]).partition("\n")
    return first_row.count(separator)


def _as_csv_cell(r_cell: re.Match[str]) -> str:
    if r_cell[0] == "NA":
        return '""'
    return re.sub(r'\\"(?!$)', '""', r_cell[0])
