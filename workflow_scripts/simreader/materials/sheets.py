"""Reads the tables that users bring: CSV, TSV and workbooks, as people and programs save them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from simreader.core import Frozen, SimreaderError, suggestion
from simreader.core.formula import column_name
from simreader.core.specs import TableSpec
from simreader.materials.rows import Misquoted, Rows, separations, worksheets

MISSING = ("", "na", "nan", "n/a", "#n/a", "null", "#null!", ".", "-")  # in a column of numbers

_LABELS = ("item", "condition", "reader", "list", "story")
_PROSE = ("sentence", "context", "genre")  # where a program's word for missing is nothing else
_ROWS_ABOVE_HEADER = 50
_ASCII = str.maketrans("０１２３４５６７８９．，＋－−", "0123456789.,+--")
_SPACED = re.compile(r"[+-]?[1-9]\d{0,2}(?:\s\d{3})+(?:[.,]\d+)?")
_NUMBER = r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?"


class UserTable(Frozen):
    name: str
    cells: pd.DataFrame  # text, under our column names, indexed by row number in the file

    def error(self, row: int, message: str) -> SimreaderError:
        return SimreaderError(f"{self.name}, row {row}: {message}")

    def refuse(self, faulty: pd.Series, message: str) -> None:
        """Raise for the first faulty row, if any. `message` can name its cells, as in {item}."""
        if faulty.any():
            row = faulty.idxmax()
            raise self.error(row, message.format_map(self.cells.loc[row].to_dict()))

    def values(self, column: str) -> pd.Series:
        """One of the user's own columns: numbers if that is all it holds, and else text."""
        distinct = _as_typed_plainly(pd.Series(self.cells[column].unique(), dtype=str))
        distinct = distinct[~distinct.isin(MISSING)]
        if len(distinct) and distinct.str.fullmatch(_NUMBER).all():
            return self.numbers(column)
        return self.cells[column].replace(["", "#NULL!"], None)

    def own_columns(self, ours: Iterable[str]) -> pd.DataFrame:
        names = self.cells.columns.difference(list(ours), sort=False)
        return pd.DataFrame({name: self.values(name) for name in names}, index=self.cells.index)

    def whole_numbers(self, column: str) -> pd.Series:
        numbers = self.numbers(column)
        self.refuse(numbers % 1 != 0, f"`{column}` is '{{{column}}}', which is not a whole number.")
        return numbers.astype(int)

    def numbers(self, column: str) -> pd.Series:
        """A column with decimal points or decimal commas. Refuses what could be read two ways."""
        text = _as_typed_plainly(self.cells[column])
        text = text[~text.isin(MISSING)]
        cell = f"`{column}` is '{{{column}}}'"
        self.refuse(~text.str.fullmatch(_NUMBER), f"{cell}, which is not a plain number.")
        commas, points = (text.str.contains(mark, regex=False) for mark in ",.")
        if commas.any() and points.any():
            rarer = min(commas, points, key=pd.Series.sum)
            self.refuse(rarer, f"{cell}, but other rows have another decimal mark.")
        marked = commas | points
        grouped = text[marked].str.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
        if grouped.all() and (commas.any() or text[~marked].str.fullmatch(r"\d{3}").any()):
            self.refuse(
                marked,
                f"{cell}, whose mark could stand for decimals or for thousands. Save the numbers "
                "with decimal points and no thousands separator, or as .xlsx.",
            )
        return text.str.replace(",", ".").astype(float).reindex(self.cells.index)


def _as_typed_plainly(cells: pd.Series) -> pd.Series:
    """In lower case, with ASCII digits and signs, and without spaces between thousands."""

    def plain(cell: str) -> str:
        cell = cell.lower().translate(_ASCII)
        return "".join(cell.split()) if _SPACED.fullmatch(cell) else cell

    return cells.map({cell: plain(cell) for cell in cells.unique()}).astype(str)


def read_sheet(
    sheet: TableSpec, required: Sequence[str], optional: Sequence[str] = ()
) -> UserTable:
    """Read a table. Every row must fill the `required` columns. Other columns are kept."""
    path, theirs = Path(sheet.file.path), {ours: column_name(name) for ours, name in sheet.columns}
    for ours in theirs.keys() - {*required, *optional}:
        advice = suggestion(ours, [*required, *optional])
        raise SimreaderError(f"{path}: `columns` maps '{ours}', which is not ours. {advice}")
    name, header, rows = _find_header(
        sheet, {theirs.get(c, c) for c in required} | {*theirs.values()}
    )
    renaming = {ours: f"original_{ours}" for ours in theirs} | {v: k for k, v in theirs.items()}
    columns = [renaming.get(each, each) for each in map(column_name, header)]
    for column in {each for each in columns if each and columns.count(each) > 1}:
        raise SimreaderError(f"{name}: two columns are called '{column}'.")
    table = UserTable(name, _body(name, header, columns, rows))
    if table.cells.empty:
        raise SimreaderError(f"{name} has no rows under its header.")
    for column in table.cells:
        # pandas writes 1.0 for 1, and macOS an accent as a character of its own.
        cells = table.cells[column].str.normalize("NFC")
        cells = cells.replace(["NA", "#NULL!"], "") if column in _PROSE else cells
        table.cells[column] = (
            cells.str.replace(r"^(\d+)\.0$", r"\1", regex=True) if column in _LABELS else cells
        )
    for column in table.cells.columns.intersection(_LABELS):
        _one_spelling(table, column)
    for column in required:
        table.refuse(table.cells[column] == "", f"`{column}` is empty.")
    return table


def _one_spelling(table: UserTable, column: str) -> None:
    """Conditions that differ only by case, width or a stop are one. Such readers may be two."""
    cells, usual = table.cells[column], dict[str, str]()
    spelt = {
        each: usual.setdefault(unicodedata.normalize("NFKC", each).casefold().rstrip("."), each)
        for each in sorted(cells.unique(), key=lambda each: (len(each.encode()), each.swapcase()))
        if each.strip(".")
    }
    if not (odd := {each: other for each, other in spelt.items() if each != other}):
        return
    if column != "condition":
        row = cells.isin(odd).idxmax()
        message = f"`{column}` is '{cells[row]}', and elsewhere '{odd[cells[row]]}'."
        raise table.error(row, f"{message} Spell them alike, or make them differ more.")
    table.cells[column] = cells.replace(odd)


def _body(name: str, header: list[str], columns: list[str], rows: Rows) -> pd.DataFrame:
    width = max(place for place, column in enumerate(columns) if column) + 1
    kept = {}
    for number, cells in rows:
        if isinstance(cells, Misquoted):
            raise SimreaderError(
                f"{name}, row {number}: a cell opens with a quote that does not close at its end. "
                'Put the whole cell in quotes, and write each quote inside it as "".'
            )
        if any(cells[width:]):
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
    with path.open("rb") as file:  # EyeLink's Data Viewer calls a text file .xls
        is_workbook = file.read(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
    readings = (
        worksheets(path, table.sheet) if is_workbook else separations(path, table.file.encoding)
    )
    found, nearest = [], [""]
    for name, read in readings:
        rows = read()
        for _, cells in islice(rows, _ROWS_ABOVE_HEADER):
            names = [column_name(cell) for cell in cells]
            if wanted <= set(names):
                found.append((name, cells, rows))
                break
            nearest = max(nearest, names, key=lambda row: (len(wanted & set(row)), any(row)))
    if is_workbook and len(found) > 1:
        places = " and ".join(name for name, _, _ in found)
        raise SimreaderError(f"Both {places} have the right columns. Name one with `sheet:`.")
    if not found:
        lacking = ", ".join(f"`{each}`" for each in sorted(wanted - set(nearest)))
        raise SimreaderError(
            f"{path}: no header row has the column {lacking}. The nearest has: "
            f"{', '.join(nearest)[:200] or 'nothing'}. Rename it, or map it with `columns:`."
        )
    return found[0]
