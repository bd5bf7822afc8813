"""The rows of a table's file, in each way in which it could be read."""

import csv
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np

from simreader.core import SimreaderError, read_text, suggestion
from simreader.core.limits import WHOLE_FILE_BYTES, check_size
from simreader.materials.lab_formats.ibex import ibex_rows, is_ibex
from simreader.materials.lab_formats.linger import is_linger, linger_rows
from simreader.materials.tables.ods import Place, merged_in_ods

type Rows = Iterator[tuple[int, list[str]]]  # with their numbers in the file
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_R_CELL = r'"(?:\\"|""|[^"])*+"'


def readings(path: Path, encoding: str, sheet: str | None) -> list[tuple[str, Callable[[], Rows]]]:
    """Each with its name for messages."""
    if path.suffix.lower() == ".rds":
        return [(str(path), partial(_saved_by_r, path))]
    with path.open("rb") as file:  # EyeLink's Data Viewer calls a text file .xls
        if file.read(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            return worksheets(path, sheet)
    text = read_text(path, encoding=encoding)
    for is_its, read in ((is_ibex, ibex_rows), (is_linger, linger_rows)):
        if is_its(text):
            return [(str(path), partial(read, path, text))]
    lines = _from_r(text).split("\n")
    readers = [partial(_tabbed, lines), *(partial(_separated, path, lines, s) for s in ",;| ")]
    return [(str(path), reader) for reader in readers]


def _tabbed(lines: list[str]) -> Rows:
    """A row is a line, so that a lone quote cannot swallow the rows after it."""

    def unquoted(cell: str) -> str:
        return cell[1:-1].replace('""', '"').strip() if _QUOTED.fullmatch(cell) else cell

    for number, line in enumerate(lines, 1):
        cells = [cell.strip() for cell in line.split("\t")]
        yield number, list(map(unquoted, cells)) if '"' in line else cells


def _separated(path: Path, lines: list[str], separator: str) -> Rows:
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            # Strict parsing would stop at a title or at the wrong separator, so it comes second.
            if _misquoted(lines[start - 1 : reader.line_num], separator):
                cells = Misquoted(cells)
            yield start, type(cells)(cell.strip() for cell in cells)
            start = reader.line_num + 1
    except csv.Error as error:
        raise SimreaderError(f"{path}, row {start}: a quote is never closed.") from error


class Misquoted(list[str]):
    """Cells whose quotes do not pair up, and which may have lost some or swallowed rows."""


def _misquoted(lines: list[str], separator: str) -> bool:
    text = "\n".join(lines)
    if '"' not in text:
        return False
    mark = re.escape(separator)
    cell = rf'(?: *+"(?:[^"]|"")*+"{"" if separator == " " else " *+"}| *+(?!")[^{mark}\n]*+)'
    return not re.fullmatch(rf"{cell}(?:{mark}{cell})*+", text)


def _from_r(text: str) -> str:
    """R quotes all text, its header too. It leaves NA bare, may write a quote as \\", and may give
    the row names no cell in the header."""
    header, _, body = text.partition("\n")
    if not (found := re.fullmatch(rf"{_R_CELL}(?:([,; \t]){_R_CELL})++", header)):
        return text
    mark = found[1]

    def plain(cell: re.Match[str]) -> str:
        return '""' if cell[0] == "NA" else re.sub(r'\\"(?!$)', '""', cell[0])

    def width(rows: str) -> int:
        return re.sub(_R_CELL, "", rows[:100_000]).partition("\n")[0].count(mark)

    if body.startswith('"') and width(body) == width(header) + 1:
        header = f'""{mark}{header}'
    starts = rf"(?<![^{mark}\n])"
    return header + "\n" + re.sub(rf"{starts}(?:{_R_CELL}|NA)(?![^{mark}\n])", plain, body)


def worksheets(path: Path, sheet: str | None) -> list[tuple[str, Callable[[], Rows]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        check_size(path, path.stat().st_size, WHOLE_FILE_BYTES)
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_size(
                    path, sum(each.file_size for each in archive.infolist()), WHOLE_FILE_BYTES
                )
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if sheet and sheet not in book.sheet_names:
            raise SimreaderError(
                f"{path} has no sheet '{sheet}'. {suggestion(sheet, book.sheet_names)}"
            )
        sheets = [book.get_sheet_by_name(name) for name in ([sheet] if sheet else book.sheet_names)]
        in_ods = merged_in_ods(path)
    except (CalamineError, zipfile.BadZipFile, ParseError) as error:
        raise SimreaderError(
            f"{path} is not an .xlsx, .xls or .ods workbook, or has a password. Save it as one "
            "without, or as CSV."
        ) from error
    merged = {each.name: each.merged_cell_ranges or in_ods.get(each.name, []) for each in sheets}
    return [(f"{path}, sheet '{s.name}'", partial(_cells, s, merged[s.name])) for s in sheets]


def _saved_by_r(path: Path) -> Rows:
    """Rows count from 1, as in R. No code in the file is run."""
    import rdata
    from rdata.conversion import DEFAULT_CLASS_MAP

    def data_frame(columns: dict[str, Any], attributes: Any) -> Any:
        return DEFAULT_CLASS_MAP["data.frame"](_plain_columns(columns), attributes)

    check_size(path, path.stat().st_size, WHOLE_FILE_BYTES)
    classes = {**DEFAULT_CLASS_MAP, "data.frame": data_frame}
    try:
        with warnings.catch_warnings(action="ignore"):  # that a tibble is read as a data frame
            table = rdata.read_rds(path, default_encoding="utf-8", constructor_dict=classes)
        cells = table.astype(object).where(table.notna(), "")
        rows = [list(cells.columns), *cells.to_numpy().tolist()]
    except Exception as error:  # its parser raises every kind
        raise SimreaderError(f"{path} is not a data frame that R's saveRDS wrote.") from error
    return ((number, list(map(_text, row))) for number, row in enumerate(rows))


def _plain_columns(columns: dict[str, Any]) -> dict[str, Any]:
    """Turn each matrix in a data frame into vectors, as `scale()` and `poly()` leave them there.

    Those of a matrix with several columns are numbered, as in `p.1` and `p.2`.
    """
    plain = {}
    for name, column in columns.items():
        if hasattr(column, "dims"):  # R's names for its elements, which would be taken for an index
            column = column.to_numpy()
        if not isinstance(column, np.ndarray) or column.ndim == 1:
            plain[name] = column
        elif column.shape[1] == 1:
            plain[name] = column[:, 0]
        else:
            plain |= {f"{name}.{number}": part for number, part in enumerate(column.T, 1)}
    return plain


def _text(value: object) -> str:
    if isinstance(value, float):
        # A fourth decimal shows that the point is no thousands separator.
        padded = re.sub(r"\.\d{3}$", r"\g<0>0", str(value))
        return f"{value:.0f}" if value.is_integer() else padded
    return str(value).strip()


def _cells(sheet: Any, merged: list[tuple[Place, Place]]) -> Rows:
    """Yield a sheet's rows. A cell that is merged down a column holds for all its rows."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and any(cell != "" for cell in row):
                row[left] = rows[top][left]
    return ((number, list(map(_text, row))) for number, row in enumerate(rows, 1))
