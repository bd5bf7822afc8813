"""Reads the tables that users bring: CSV, TSV and xlsx, as people and programs save them."""

import csv
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import pandas as pd

from simreader.core import Frozen, SimreaderError, read_text, suggestion
from simreader.core.limits import WHOLE_FILE_BYTES, check_size
from simreader.core.specs import TableSpec

type Rows = Iterator[tuple[int, list[str]]]  # with their numbers in the file

MISSING = ("", "na", "nan", "n/a", "#n/a", "null", ".", "-")  # in a column of numbers

_LABELS = ("item", "condition", "reader", "list", "story")
_ROWS_ABOVE_HEADER = 50
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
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
        return self.cells[column].replace("", None)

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


def column_name(header: str) -> str:
    """A header as formulas know it: `Word Length` is `word_length`."""
    return re.sub(r"\W+", "_", unicodedata.normalize("NFC", header).casefold()).strip("_")


def read_sheet(
    sheet: TableSpec, required: Sequence[str], optional: Sequence[str] = ()
) -> UserTable:
    """Read a table. Every row must fill the `required` columns. Other columns are kept."""
    path, theirs = Path(sheet.file.path), {ours: column_name(name) for ours, name in sheet.columns}
    for ours in theirs.keys() - {*required, *optional}:
        advice = suggestion(ours, [*required, *optional])
        raise SimreaderError(f"{path}: `columns` maps '{ours}', which is not ours. {advice}")
    name, header, rows = _find_header(
        path, sheet.sheet, {theirs.get(c, c) for c in required} | {*theirs.values()}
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
        table.cells[column] = (
            cells.str.replace(r"^(\d+)\.0$", r"\1", regex=True) if column in _LABELS else cells
        )
    for column in required:
        table.refuse(table.cells[column] == "", f"`{column}` is empty.")
    return table


def _body(name: str, header: list[str], columns: list[str], rows: Rows) -> pd.DataFrame:
    width = max(place for place, column in enumerate(columns) if column) + 1
    kept = {}
    for number, cells in rows:
        if isinstance(cells, _Misquoted):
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


def _find_header(path: Path, sheet: str | None, wanted: set[str]) -> tuple[str, list[str], Rows]:
    """Try each sheet or separator for a row that has the wanted columns."""
    is_workbook = zipfile.is_zipfile(path)
    readings = _workbook(path, sheet) if is_workbook else _separations(path)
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


def _separations(path: Path) -> list[tuple[str, Callable[[], Rows]]]:
    if path.suffix.lower() == ".xls":
        raise SimreaderError(f"{path} is in Excel's old format. Save it as .xlsx or CSV.")
    lines = read_text(path).split("\n")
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
                cells = _Misquoted(cells)
            yield start, type(cells)(cell.strip() for cell in cells)
            start = reader.line_num + 1
    except csv.Error as error:
        raise SimreaderError(f"{path}, row {start}: a quote is never closed.") from error


class _Misquoted(list[str]):
    """Cells whose quotes do not pair up, and which may have lost some or swallowed rows."""


def _misquoted(lines: list[str], separator: str) -> bool:
    text = "\n".join(lines)
    if '"' not in text:
        return False
    mark = re.escape(separator)
    cell = rf'(?: *+"(?:[^"]|"")*+"{"" if separator == " " else " *+"}| *+(?!")[^{mark}\n]*+)'
    return not re.fullmatch(rf"{cell}(?:{mark}{cell})*+", text)


def _workbook(path: Path, sheet: str | None) -> list[tuple[str, Callable[[], Rows]]]:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        check_size(path, sum(each.file_size for each in archive.infolist()), WHOLE_FILE_BYTES)
    try:
        book = openpyxl.load_workbook(path.open("rb"), read_only=True, data_only=True)
    except (KeyError, OSError, zipfile.BadZipFile) as error:
        raise SimreaderError(
            f"{path} is not an .xlsx workbook. Save it as one, or as CSV."
        ) from error
    if sheet and sheet not in book.sheetnames:
        raise SimreaderError(f"{path} has no sheet '{sheet}'. {suggestion(sheet, book.sheetnames)}")

    def text(value: object) -> str:
        if isinstance(value, float):
            # A fourth decimal shows that the point is no thousands separator.
            padded = re.sub(r"\.\d{3}$", r"\g<0>0", repr(value))
            return f"{value:.0f}" if value.is_integer() else padded
        return "" if value is None else str(value).strip()

    def rows(name: str) -> Rows:
        book[name].reset_dimensions()  # some programs store a wrong size
        for number, values in enumerate(book[name].iter_rows(values_only=True), 1):
            yield number, [text(value) for value in values]

    names = [sheet] if sheet else [each.title for each in book.worksheets]
    return [(f"{path}, sheet '{name}'", partial(rows, name)) for name in names]
