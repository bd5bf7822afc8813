"""Finds the merged cells of an .ods workbook, which calamine does not report."""

import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

type Place = tuple[int, int]  # a row and a column, from 0

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def merged_in_ods(path: Path) -> dict[str, list[tuple[Place, Place]]]:
    """Return each sheet's cells that are merged down a column, by their first and last place.

    Any other kind of workbook has none.
    """
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        if "content.xml" not in archive.namelist():
            return {}
        with archive.open("content.xml") as content:
            return _merged(ElementTree.iterparse(content, events=("start", "end")))


def _merged(events: Iterable[tuple[str, Any]]) -> dict[str, list[tuple[Place, Place]]]:
    sheets: dict[str, list[tuple[Place, Place]]] = {}
    sheet, row = "", 0
    for event, element in events:
        if event == "start" and element.tag == f"{_TABLE}table":
            sheet, row = element.get(f"{_TABLE}name", ""), 0
        elif event == "end" and element.tag == f"{_TABLE}table-row":
            column = 0
            for cell in element:
                alike = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                if (height := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                    for left in range(column, column + alike):
                        sheets.setdefault(sheet, []).append(((row, left), (row + height - 1, left)))
                column += alike
            row += int(element.get(f"{_TABLE}number-rows-repeated", 1))
            element.clear()
    return sheets
