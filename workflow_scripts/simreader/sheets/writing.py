"""Writes a scored table as a workbook or as text, in which the user's text stays text."""

import logging
import math
import re
from pathlib import Path
from typing import IO, Any

import pandas as pd

from simreader.core import SimreaderError, keeping
from simreader.core.files import writing
from simreader.sheets.sheet import Sheet

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
_ROWS_IN_A_WORKBOOK = 1_048_575  # under the header
# A spreadsheet would run such a cell. A label such as `+RC` or `-ing` can call nothing.
_FORMULA = re.compile(r"=.|[+@-].*[(!|=]|[+-][\d.]+[-+*/^]\d", re.DOTALL)
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")

log = logging.getLogger(__name__)


def check_destination(path: Path) -> None:
    """Refuse a name that is taken, or whose format cannot be written, before any work is done."""
    if not is_workbook_name(path) and path.suffix.lower() not in _SEPARATORS:
        raise SimreaderError(f"{path}: the output's name should end in .xlsx, .csv or .tsv.")
    keeping.require_new([path])


def is_workbook_name(path: Path) -> bool:
    """Say whether a file of this name is written as a workbook."""
    return path.suffix.lower() == ".xlsx"


def write_file(path: Path, table: pd.DataFrame, source: Sheet) -> None:
    """Write a table that was made from `source`, in the format that the file's name says."""
    check_destination(path)
    with writing(path) as scratch, scratch.open("wb") as file:
        if is_workbook_name(path):
            _write_workbook(file, table, source.tab)
        else:
            _write_delimited(file, table, _SEPARATORS[path.suffix.lower()], source)
    keeping.hand_over(path)


def write_text(
    file: IO[bytes], table: pd.DataFrame, separator: str = "\t", decimal_mark: str = "."
) -> None:
    """Write a table with every cell as it is, for another program to read."""
    table = table.copy()
    for position, heading in enumerate(table.columns):
        column = table.iloc[:, position]
        if pd.api.types.is_float_dtype(column):
            # Six decimals would round a small probability to 0.
            pattern = "{:.6g}" if str(heading).startswith("probability") else "{:.6f}"
            texts = ["" if math.isnan(value) else pattern.format(value) for value in column]
            table.isetitem(position, [text.replace(".", decimal_mark) for text in texts])
    table.to_csv(file, sep=separator, index=False, lineterminator="\n")


def _write_delimited(file: IO[bytes], table: pd.DataFrame, separator: str, source: Sheet) -> None:
    decimal_mark = "."
    if separator == "," and source.separator == ";":
        separator, decimal_mark = source.separator, source.decimal_mark
    texts = {cell for cell in [*table.columns, *table.to_numpy().flat] if isinstance(cell, str)}
    if formulas := {text: f"'{text}" for text in texts if _FORMULA.match(text)}:
        message = "An apostrophe keeps cells such as %s from running as formulas. .xlsx needs none."
        log.warning(message, min(formulas)[:40])
        table = table.rename(columns=formulas)
        for position in range(table.shape[1]):
            table.isetitem(position, table.iloc[:, position].replace(formulas))
    if separator != "\t" and not all(text.isascii() for text in texts):
        # Without this mark, Excel garbles accents.
        file.write("\ufeff".encode())
    write_text(file, table, separator, decimal_mark)


def _write_workbook(file: IO[bytes], table: pd.DataFrame, tab: str | None) -> None:
    from openpyxl import Workbook

    if len(table) > _ROWS_IN_A_WORKBOOK:
        raise SimreaderError(f"A workbook cannot hold {len(table):,} rows. Write a .csv file.")
    workbook = Workbook(write_only=True)
    # An .ods sheet can have a name that Excel forbids.
    sheet = workbook.create_sheet(re.sub(r"[\\*?:/\[\]]", " ", tab or "scores")[:31])
    sheet.freeze_panes = "A2"
    sheet.append([_workbook_cell(sheet, heading) for heading in table.columns])
    for row in table.astype(object).itertuples(index=False, name=None):
        sheet.append([_workbook_cell(sheet, value) for value in row])
    workbook.save(file)


def _workbook_cell(sheet: Any, value: Any) -> Any:
    from openpyxl.cell import WriteOnlyCell

    if pd.isna(value) or value == "":
        return None
    if isinstance(value, float) and math.isinf(value):
        value = str(value)
    if not isinstance(value, str):
        return value
    cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", value))
    cell.data_type = "s"  # It would take `=1+1` for a formula, and `#N/A` for an error.
    return cell
