"""Reads a user's table under our names for its columns, and refuses what could be misread."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.columns import column_name
from simreader.core.specs import InputFile, TableSpec
from simreader.materials.tables.aliases import reader_column
from simreader.materials.tables.header import RawTable, find_table
from simreader.materials.tables.joining import join_files, labelled_files
from simreader.materials.tables.reshape import columns_made, columns_read, reshape
from simreader.materials.tables.rows import check_row
from simreader.materials.tables.user_table import UserTable, without_decimal_zero

_LABEL_COLUMNS = ("item", "condition", "reader", "list", "story")
# In these, a program's word for a missing value can mean nothing else.
_PROSE_COLUMNS = ("sentence", "context", "genre")


def read_sheet(
    sheet: TableSpec, required: Sequence[str], optional: Sequence[str] = ()
) -> UserTable:
    """Read a table. Every row must fill the `required` columns. Other columns are kept."""
    known = [*required, *optional]
    tables = {
        label: read_file(sheet, file, required, optional)
        for label, file in labelled_files(sheet).items()
    }
    table = reshape(join_files(sheet, tables, known), sheet.arrangement)
    if "reader" in known and (alias := reader_column(table.cells)):
        table.cells.rename(columns={alias: "reader"}, inplace=True)
    tidy_cells(table, required)
    return table


def tidy_cells(table: UserTable, required: Sequence[str]) -> None:
    """Give each label one spelling, in place. Refuse an empty cell in a `required` column."""
    _undo_habits_of_programs(table.cells)
    for column in table.cells.columns.intersection(_LABEL_COLUMNS):
        unify_spellings(table, column, merge=column == "condition")
    table.require(*required)
    for column in required:
        table.refuse(table.cells[column] == "", f"`{column}` is empty.")


def names_in_file(sheet: TableSpec) -> dict[str, str]:
    """Return the file's name for each column that the study maps or renames."""
    names = {column: column_name(header) for column, header in sheet.columns}
    return names | {new: old for old, new in sheet.arrangement.rename}


def _check_column_map(sheet: TableSpec, known: list[str]) -> None:
    if unknown := [column for column, _ in sheet.columns if column not in known]:
        advice = suggestion(unknown[0], known)
        raise SimreaderError(
            f"{sheet.file.path}: `columns` maps '{unknown[0]}', which is not ours. {advice}"
        )


def read_file(
    sheet: TableSpec, file: InputFile, required: Sequence[str], optional: Sequence[str]
) -> UserTable:
    """Read one of a table's files under the study's names for its columns, and change no cell."""
    _check_column_map(sheet, known=list(dict.fromkeys([*required, *optional])))
    name_in_file = names_in_file(sheet)
    needed = {*required, *columns_read(sheet.arrangement)} - columns_made(sheet.arrangement)
    wanted = {name_in_file.get(column, column) for column in needed} | set(name_in_file.values())
    tags = {target for _, target in sheet.arrangement.target}
    raw = find_table(file, sheet.sheet, wanted, possible_tags=tags)

    used = {*needed, *optional, *name_in_file}
    columns = _name_columns(raw.header, exact={header for _, header in sheet.columns})
    columns = _rename_columns(columns, name_in_file)
    columns = _number_repeated_columns(raw.name, columns, used)
    cells = _read_body(raw, columns, used)
    if cells.empty:
        raise SimreaderError(f"{raw.name} has no rows under its header.")
    _copy_shared_columns(cells, name_in_file)
    return UserTable(raw.name, cells)


def _name_columns(header: list[str], exact: set[str]) -> list[str]:
    """Return each header's name. Of two with one name, that which is spelled `exact`ly keeps it."""
    # Data Viewer's own column stands beside `Trial_Index_`, which Experiment Builder adds.
    spellings = {column_name(cell): cell for cell in ("TRIAL_INDEX", *exact) if cell in header}
    columns = []
    for cell in header:
        name = column_name(cell)
        columns.append(name if spellings.get(name, cell) == cell else f"own_{name}")
    return columns


def _rename_columns(columns: list[str], name_in_file: dict[str, str]) -> list[str]:
    """Return our names for columns. One whose name goes to another becomes `original_…`."""
    new_names = {column: f"original_{column}" for column in name_in_file}
    new_names |= {old: new for new, old in name_in_file.items()}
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
        # Last columns without a name are passed over, unless they could hold the rest of a cell
        # that we use, or the row does not line up with the header.
        could_be_overflow = is_last_column_used or len(cells) != len(raw.header)
        overflows = could_be_overflow and any(cells[width:])
        check_row(f"{raw.name}, row {number}", cells, overflows=overflows)
        if any(cells) and cells != raw.header:
            rows[number] = cells[:width] + [""] * (width - len(cells))
    body = pd.DataFrame(list(rows.values()), index=list(rows), columns=columns[:width], dtype=str)
    # R and pandas write row numbers in a column without a name.
    return body.loc[:, body.columns != ""]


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
