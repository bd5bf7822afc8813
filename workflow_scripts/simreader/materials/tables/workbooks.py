"""Reads the sheets of .xlsx, .xls and .ods workbooks, with calamine."""

import zipfile
from collections import defaultdict
from pathlib import Path
from typing import IO, Any
from xml.etree import ElementTree

from simreader.core import SimreaderError, suggestion
from simreader.core.limits import WHOLE_FILE_BYTES, check_size
from simreader.materials.tables.rows import Rows, cell_text

type Cell = tuple[int, int]  # a row and a column, from 0
type MergedRange = tuple[Cell, Cell]  # its first and last cell

_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # of a zip archive, and of Excel's old format
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def is_workbook(path: Path) -> bool:
    """Tell a workbook by its content, since EyeLink's Data Viewer calls a text file .xls."""
    with path.open("rb") as file:
        return file.read(4) in _SIGNATURES


def rows_by_sheet(path: Path, only_sheet: str | None) -> dict[str, Rows]:
    """Return the rows of every sheet, or of the one that the study names."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _check_unpacked_size(path)
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        if only_sheet and only_sheet not in workbook.sheet_names:
            advice = suggestion(only_sheet, workbook.sheet_names)
            raise SimreaderError(f"{path} has no sheet '{only_sheet}'. {advice}")
        names = [only_sheet] if only_sheet else workbook.sheet_names
        sheets = {name: workbook.get_sheet_by_name(name) for name in names}
        merged_in_ods = _merged_ranges_of_ods(path)
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise SimreaderError(
            f"{path} is not an .xlsx, .xls or .ods workbook, or has a password. Save it as one "
            "without, or as CSV."
        ) from error
    return {
        name: _sheet_rows(sheet, sheet.merged_cell_ranges or merged_in_ods.get(name, []))
        for name, sheet in sheets.items()
    }


def _check_unpacked_size(path: Path) -> None:
    check_size(path, path.stat().st_size, WHOLE_FILE_BYTES)
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(info.file_size for info in archive.infolist()), WHOLE_FILE_BYTES)


def _sheet_rows(sheet: Any, merged_ranges: list[MergedRange]) -> Rows:
    """Yield a sheet's rows. A cell that is merged down a column holds for all its rows."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in merged_ranges:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and any(cell != "" for cell in row):
                row[left] = rows[top][left]
    for number, row in enumerate(rows, 1):
        yield number, [cell_text(cell) for cell in row]


def _merged_ranges_of_ods(path: Path) -> dict[str, list[MergedRange]]:
    """Return each sheet's cells that are merged down a column, if this is an .ods workbook.

    calamine reports merged cells only for Excel's formats. Without them, a context that is merged
    over an item's conditions would silently count for the first alone.
    """
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        if "content.xml" not in archive.namelist():
            return {}
        with archive.open("content.xml") as content:
            return _parse_merged_ranges(content)


def _parse_merged_ranges(content: IO[bytes]) -> dict[str, list[MergedRange]]:
    ranges: dict[str, list[MergedRange]] = defaultdict(list)
    sheet = ""
    row = 0
    for event, element in ElementTree.iterparse(content, events=("start", "end")):
        if event == "start" and element.tag == f"{_ODS}table":
            sheet = element.get(f"{_ODS}name", "")
            row = 0
        elif event == "end" and element.tag == f"{_ODS}table-row":
            ranges[sheet] += _ranges_starting_in(element, row)
            row += int(element.get(f"{_ODS}number-rows-repeated", 1))
            element.clear()
    return ranges


def _ranges_starting_in(row_element: ElementTree.Element, row: int) -> list[MergedRange]:
    ranges = []
    first_column = 0
    for cell in row_element:
        # One element stands for a run of cells that are alike.
        repeats = int(cell.get(f"{_ODS}number-columns-repeated", 1))
        height = int(cell.get(f"{_ODS}number-rows-spanned", 1))
        if height > 1:
            for column in range(first_column, first_column + repeats):
                ranges.append(((row, column), (row + height - 1, column)))
        first_column += repeats
    return ranges
