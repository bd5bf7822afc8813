"""Reads a user's table under our names for its columns, and refuses what could be misread."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.columns import column_name
from simreader.core.specs import InputFile, TableSpec
from simreader.materials.tables.header import RawTable, find_table
from simreader.materials.tables.reshape import columns_made, columns_read, reshape
from simreader.materials.tables.rows import Misquoted
from simreader.materials.tables.user_table import MISSING, UserTable, without_decimal_zero

_LABEL_COLUMNS = ("item", "condition", "reader", "list", "story")
# In these, a program's word for a missing value can mean nothing else.
_PROSE_COLUMNS = ("sentence", "context", "genre")
# Joined files share one index, in which each file has a range of this size.
_ROWS_PER_FILE = 10**10


def read_sheet(
    sheet: TableSpec, required: Sequence[str], optional: Sequence[str] = ()
) -> UserTable:
    """Read a table. Every row must fill the `required` columns. Other columns are kept."""
    _check_column_map(sheet, known=[*required, *optional])
    files = [sheet.file, *sheet.companions]
    tables = [_read_file(sheet, file, required, optional) for file in files]
    table = _join_files(files, tables) if sheet.companions else tables[0]
    table = reshape(table, sheet.arrangement)
    _undo_habits_of_programs(table.cells)
    for column in table.cells.columns.intersection(_LABEL_COLUMNS):
        unify_spellings(table, column, merge=column == "condition")
    _mark_responses(table.cells)
    for column in required:
        table.refuse(table.cells[column] == "", f"`{column}` is empty.")
    return table


def _check_column_map(sheet: TableSpec, known: list[str]) -> None:
    if unknown := [column for column, _ in sheet.columns if column not in known]:
        advice = suggestion(unknown[0], known)
        raise SimreaderError(
            f"{sheet.file.path}: `columns` maps '{unknown[0]}', which is not ours. {advice}"
        )


def _read_file(
    sheet: TableSpec, file: InputFile, required: Sequence[str], optional: Sequence[str]
) -> UserTable:
    name_in_file = {column: column_name(header) for column, header in sheet.columns}
    name_in_file |= {new: old for old, new in sheet.arrangement.rename}
    needed = {*required, *columns_read(sheet.arrangement)} - columns_made(sheet.arrangement)
    wanted = {name_in_file.get(column, column) for column in needed} | set(name_in_file.values())
    raw = find_table(file, sheet.sheet, wanted)

    used = {*needed, *optional, *name_in_file}
    columns = _rename_header(raw.header, name_in_file)
    columns = _number_repeated_columns(raw.name, columns, used)
    cells = _read_body(raw, columns, used)
    if cells.empty:
        raise SimreaderError(f"{raw.name} has no rows under its header.")
    _copy_shared_columns(cells, name_in_file)
    return UserTable(raw.name, cells)


def _rename_header(header: list[str], name_in_file: dict[str, str]) -> list[str]:
    """Return our names for a header. A column whose name goes to another becomes `original_…`."""
    new_names = {column: f"original_{column}" for column in name_in_file}
    new_names |= {old: new for new, old in name_in_file.items()}
    columns = [column_name(cell) for cell in header]
    return [new_names.get(column, column) for column in columns]


def _copy_shared_columns(cells: pd.DataFrame, name_in_file: dict[str, str]) -> None:
    """Where the study gives one column several of our names, copy it to each of them."""
    renamed_to = {old: new for new, old in name_in_file.items()}
    for column, old in name_in_file.items():
        if column != renamed_to[old]:
            cells[column] = cells[renamed_to[old]]


def _number_repeated_columns(table_name: str, columns: list[str], used: set[str]) -> list[str]:
    """Add numbers to columns that share a name, or refuse them if that name is used."""
    numbered = []
    times_seen: Counter[str] = Counter()
    for column in columns:
        if not column or columns.count(column) == 1:
            numbered.append(column)
        elif column in used:
            raise SimreaderError(f"{table_name}: two columns are called '{column}'.")
        else:
            times_seen[column] += 1
            # Another column may already have the numbered name.
            while f"{column}_{times_seen[column]}" in columns:
                times_seen[column] += 1
            numbered.append(f"{column}_{times_seen[column]}")
    return numbered


def _read_body(raw: RawTable, columns: list[str], used: set[str]) -> pd.DataFrame:
    """Return the cells under a header, indexed by their row's number in the file."""
    width = max(position for position, column in enumerate(columns, 1) if column)
    is_last_column_used = columns[width - 1] in used
    rows = {}
    for number, cells in raw.rows:
        if isinstance(cells, Misquoted):
            raise SimreaderError(
                f"{raw.name}, row {number}: a cell opens with a quote that does not close at its "
                'end. Put the whole cell in quotes, and write each quote inside it as "".'
            )
        # Last columns without a name are passed over, unless they could hold the rest of a cell
        # that we use, or the row does not line up with the header.
        could_be_overflow = is_last_column_used or len(cells) != len(raw.header)
        if could_be_overflow and any(cells[width:]):
            raise SimreaderError(
                f"{raw.name}, row {number}: there are more cells than the header has names. A cell "
                "that holds the separator must be in quotes, and every column needs a name."
            )
        if any(cells) and cells != raw.header:
            rows[number] = cells[:width] + [""] * (width - len(cells))
    body = pd.DataFrame(list(rows.values()), index=list(rows), columns=columns[:width], dtype=str)
    # R and pandas write row numbers in a column without a name.
    return body.loc[:, body.columns != ""]


def _join_files(files: list[InputFile], tables: list[UserTable]) -> UserTable:
    """Stack several files' tables, with a column `file` that has each name without its ending."""
    first = tables[0]
    parts = []
    for number, (file, table) in enumerate(zip(files, tables, strict=True)):
        unshared = first.cells.columns.symmetric_difference(table.cells.columns)
        if not unshared.empty:
            raise SimreaderError(
                f"Only one of {first.name} and {table.name} has a column `{unshared[0]}`."
            )
        cells = table.cells
        if "file" not in cells:
            cells = cells.assign(file=Path(file.path).stem)
        parts.append(cells.set_axis(cells.index + number * _ROWS_PER_FILE))

    def origin(row: int) -> str:
        file_number, row_in_file = divmod(row, _ROWS_PER_FILE)
        return tables[file_number].place(row_in_file)

    return UserTable(f"{first.name} and the files beside it", pd.concat(parts), origin)


def _undo_habits_of_programs(cells: pd.DataFrame) -> None:
    """Restore, in place, the text that a user typed before some program saved it."""
    for column in cells:
        # macOS writes an accent as a character of its own.
        text = cells[column].str.normalize("NFC")
        if column in _PROSE_COLUMNS:
            text = text.replace(["NA", "#NULL!"], "")
            # Scripts for web experiments escape an apostrophe.
            text = text.str.replace("\\'", "'")
        if column in _LABEL_COLUMNS:
            text = without_decimal_zero(text)
        cells[column] = text


def unify_spellings(table: UserTable, column: str, merge: bool) -> None:
    """Merge, or else refuse, the labels in a column that differ only by case, width or a stop.

    Two such conditions are one. Two such readers may be two people.
    """
    labels = table.cells[column]
    corrections = _find_variant_spellings(labels)
    if not corrections:
        return
    if not merge:
        row = labels.isin(corrections).idxmax()
        raise table.error(
            row,
            f"`{column}` is '{labels[row]}', and elsewhere '{corrections[labels[row]]}'. "
            "Spell them alike, or make them differ more.",
        )
    table.cells[column] = labels.replace(corrections)


def _find_variant_spellings(labels: pd.Series) -> dict[str, str]:
    """Map each variant of a label to its plainest spelling: the shortest, and in lower case."""
    plainest_first = sorted(labels.unique(), key=lambda text: (len(text.encode()), text.swapcase()))
    plainest: dict[str, str] = {}
    corrections = {}
    for label in plainest_first:
        if not label.strip("."):
            continue
        folded = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        if folded in plainest:
            corrections[label] = plainest[folded]
        else:
            plainest[folded] = label
    return corrections


def _mark_responses(cells: pd.DataFrame) -> None:
    """Fill the column `correct` where a trial has a `response` and a `correct_answer`."""
    if "response" not in cells or "correct_answer" not in cells:
        return
    response = cells["response"].str.casefold()
    right_answer = cells["correct_answer"].str.casefold()
    can_be_marked = (response != "") & ~right_answer.isin([*MISSING, "undefined"])
    marks = (response == right_answer).map({True: "1", False: "0"}).where(can_be_marked, "")
    given_marks = cells.get("correct", pd.Series("", cells.index))
    cells["correct"] = given_marks.where(given_marks != "", marks)
