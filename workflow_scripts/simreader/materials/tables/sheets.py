"""Reads the tables that users bring: CSV, TSV and workbooks, as people and programs save them."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.formula import column_name
from simreader.core.specs import InputFile, TableSpec
from simreader.materials.tables.reshape import arranged, columns_made, columns_read
from simreader.materials.tables.rows import Misquoted, Rows, readings
from simreader.materials.tables.user_table import MISSING, UserTable

__all__ = ["MISSING", "UserTable", "column_name", "one_spelling", "read_sheet"]

_LABELS = ("item", "condition", "reader", "list", "story")
_PROSE = ("sentence", "context", "genre")  # where a program's word for missing is nothing else
_ROWS_ABOVE_HEADER = 50
_ROWS_OF_A_FILE = 10**10


def read_sheet(
    sheet: TableSpec, required: Sequence[str], optional: Sequence[str] = ()
) -> UserTable:
    """Read a table. Every row must fill the `required` columns. Other columns are kept."""
    for ours in dict(sheet.columns).keys() - {*required, *optional}:
        advice = suggestion(ours, [*required, *optional])
        message = f"`columns` maps '{ours}', which is not ours. {advice}"
        raise SimreaderError(f"{sheet.file.path}: {message}")
    files = [
        _read_file(sheet, file, required, optional) for file in (sheet.file, *sheet.companions)
    ]
    table = arranged(_joined(files) if sheet.companions else files[0], sheet.arrangement)
    for column in table.cells:
        # pandas writes 1.0 for 1, and macOS an accent as a character of its own.
        cells = table.cells[column].str.normalize("NFC")
        if column in _PROSE:  # scripts for web experiments escape an apostrophe
            cells = cells.replace(["NA", "#NULL!"], "").str.replace("\\'", "'")
        table.cells[column] = (
            cells.str.replace(r"^(\d+)\.0$", r"\1", regex=True) if column in _LABELS else cells
        )
    for column in table.cells.columns.intersection(_LABELS):
        one_spelling(table, column, merge=column == "condition")
    _mark_responses(table.cells)
    for column in required:
        table.refuse(table.cells[column] == "", f"`{column}` is empty.")
    return table


def _mark_responses(cells: pd.DataFrame) -> None:
    """Fill the column `correct` where a trial has a `response` and a `correct_answer`."""
    if not {"response", "correct_answer"} <= set(cells):
        return
    given, right = (cells[name].str.casefold() for name in ("response", "correct_answer"))
    marks = (given == right).map({True: "1", False: "0"})
    marks = marks.where(~right.isin([*MISSING, "undefined"]) & (given != ""), "")
    known = cells.get("correct", pd.Series("", cells.index))
    cells["correct"] = known.where(known != "", marks)


def _read_file(
    sheet: TableSpec, file: InputFile, required: Sequence[str], optional: Sequence[str]
) -> UserTable:
    theirs = {ours: column_name(name) for ours, name in sheet.columns}
    theirs |= {new: old for old, new in sheet.arrangement.rename}
    needed = {*required, *columns_read(sheet.arrangement)} - columns_made(sheet.arrangement)
    wanted = {theirs.get(name, name) for name in needed} | {*theirs.values()}
    name, header, rows = _find_header(replace(sheet, file=file), wanted)
    renaming = {ours: f"original_{ours}" for ours in theirs} | {v: k for k, v in theirs.items()}
    columns = [renaming.get(each, each) for each in map(column_name, header)]
    used = {*needed, *optional, *theirs}
    for column in {each for each in columns if each and columns.count(each) > 1}:
        if column in used:
            raise SimreaderError(f"{name}: two columns are called '{column}'.")
        numbers = iter(range(1, len(columns) + 1))
        columns = [f"{each}_{next(numbers)}" if each == column else each for each in columns]
    table = UserTable(name, _body(name, header, columns, rows, used))
    if table.cells.empty:
        raise SimreaderError(f"{name} has no rows under its header.")
    return table


def _joined(files: list[UserTable]) -> UserTable:
    """With a column `file`, which has each one's name without its ending."""
    first, parts = files[0], []
    for number, each in enumerate(files):
        for name in first.cells.columns.symmetric_difference(each.cells.columns):
            raise SimreaderError(f"Only one of {first.name} and {each.name} has a column `{name}`.")
        stem = Path(each.name.partition(", sheet '")[0]).stem
        cells = each.cells.assign(file=each.cells.get("file", stem))
        parts.append(cells.set_axis(cells.index + number * _ROWS_OF_A_FILE))

    def origin(row: int) -> str:
        return files[row // _ROWS_OF_A_FILE].place(row % _ROWS_OF_A_FILE)

    return UserTable(f"{first.name} and the files beside it", pd.concat(parts), origin)


def one_spelling(table: UserTable, column: str, merge: bool) -> None:
    """Conditions that differ only by case, width or a stop are one. Such readers may be two."""
    cells, usual = table.cells[column], dict[str, str]()
    spelt = {
        each: usual.setdefault(unicodedata.normalize("NFKC", each).casefold().rstrip("."), each)
        for each in sorted(cells.unique(), key=lambda each: (len(each.encode()), each.swapcase()))
        if each.strip(".")
    }
    if not (odd := {each: other for each, other in spelt.items() if each != other}):
        return
    if not merge:
        row = cells.isin(odd).idxmax()
        message = f"`{column}` is '{cells[row]}', and elsewhere '{odd[cells[row]]}'."
        raise table.error(row, f"{message} Spell them alike, or make them differ more.")
    table.cells[column] = cells.replace(odd)


def _body(
    name: str, header: list[str], columns: list[str], rows: Rows, used: set[str]
) -> pd.DataFrame:
    width = max(place for place, column in enumerate(columns) if column) + 1
    # Columns without a name are passed over, unless they could hold the rest of a cell of ours.
    room = width if columns[width - 1] in used else len(header)
    kept = {}
    for number, cells in rows:
        if isinstance(cells, Misquoted):
            raise SimreaderError(
                f"{name}, row {number}: a cell opens with a quote that does not close at its end. "
                'Put the whole cell in quotes, and write each quote inside it as "".'
            )
        if any(cells[room if len(cells) == len(header) else width :]):
            raise SimreaderError(
                f"{name}, row {number}: there are more cells than the header has names. A cell "
                "that holds the separator must be in quotes, and every column needs a name."
            )
        if any(cells) and cells != header:
            kept[number] = cells[:width] + [""] * (width - len(cells))
    table = pd.DataFrame(list(kept.values()), index=list(kept), columns=columns[:width], dtype=str)
    # R and pandas write row numbers in a column without a name.
    return table.loc[:, table.columns != ""]


def _find_header(table: TableSpec, wanted: set[str]) -> tuple[str, list[str], Rows]:
    """Try each sheet or separator for a row that has the wanted columns."""
    path = Path(table.file.path)
    found, nearest = [], [""]
    for name, read in readings(path, table.file.encoding, table.sheet):
        rows = read()
        for _, cells in islice(rows, _ROWS_ABOVE_HEADER):
            names = [column_name(cell) for cell in cells]
            if wanted <= set(names):
                found.append((name, cells, rows))
                break
            nearest = max(nearest, names, key=lambda row: (len(wanted & set(row)), any(row)))
    if len({name for name, _, _ in found}) > 1:  # of a workbook
        places = " and ".join(name for name, _, _ in found)
        raise SimreaderError(f"Both {places} have the right columns. Name one with `sheet:`.")
    if not found:
        lacking = ", ".join(f"`{each}`" for each in sorted(wanted - set(nearest)))
        raise SimreaderError(
            f"{path}: no header row has the column {lacking}. The nearest has: "
            f"{', '.join(nearest)[:200] or 'nothing'}. Rename it, or map it with `columns:`."
        )
    return found[0]
