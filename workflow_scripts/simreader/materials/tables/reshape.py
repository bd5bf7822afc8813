"""Turns a table as a lab keeps it into one with our columns, as the study's keys for it say."""

from dataclasses import replace

import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.columns import column_name
from simreader.core.specs import Arrangement
from simreader.materials.tables.item_layouts import lay_out_items
from simreader.materials.tables.user_table import (
    UserTable,
    add_columns,
    is_filled,
    without_decimal_zero,
)
from simreader.materials.tables.wide import is_pattern, lengthen_times


def columns_read(arrangement: Arrangement) -> set[str]:
    """Return the columns that a file must have to be reshaped in this way."""
    columns = {*arrangement.item, *arrangement.condition, *arrangement.reader, *arrangement.answers}
    columns.update(column for _, column in arrangement.conditions)
    columns.update(target for _, target in arrangement.target if not target.isdecimal())
    for headers in (arrangement.parts, arrangement.wide, arrangement.wide_words):
        if not is_pattern(headers):
            columns.update(column_name(header) for header in headers)
    # The column `file` is added when several files are joined.
    return columns - {"file"}


def columns_made(arrangement: Arrangement) -> set[str]:
    """Return the columns that reshaping makes, which a file therefore need not have."""
    columns = set()
    if arrangement.item:
        columns.add("item")
    if arrangement.condition:
        columns.add("condition")
    if arrangement.reader:
        columns.add("reader")
    if arrangement.conditions:
        columns.update(["condition", "sentence"])
    if arrangement.parts:
        columns.add("sentence")
    return columns - columns_read(arrangement)


def reshape(table: UserTable, arrangement: Arrangement) -> UserTable:
    """Apply each key that the study gives for a table. The table itself may be changed."""
    table = empty_missing_cells(table, arrangement.missing)
    # The regions of a wide table are its columns, which become values only once it is long.
    names_columns = bool(arrangement.wide) and "region" not in table.cells
    recodings = []
    region_names = []
    for column, old, new in arrangement.recode:
        if names_columns and column == "region":
            region_names.append((column, column_name(old), new))
        else:
            recodings.append((column, old, new))

    for column, values in arrangement.where:
        table = _keep_rows(table, column, values)
    _recode(table, recodings)
    if arrangement.item:
        table = _join_labels(table, "item", arrangement.item)
    if arrangement.condition:
        table = _join_conditions(table, arrangement.condition)
    if arrangement.reader:
        table = _join_labels(table, "reader", arrangement.reader)
    if arrangement.wide:
        table = lengthen_times(table, arrangement)
        _recode(table, region_names)
    return lay_out_items(table, arrangement)


def empty_missing_cells(table: UserTable, missing: tuple[str, ...]) -> UserTable:
    """Empty the cells that hold one of the study's own signs for a missing value."""
    if not missing:
        return table
    # pandas writes -1 as -1.0 in a column that has empty cells.
    signs = [*missing, *(f"{sign}.0" for sign in missing)]
    return replace(table, cells=table.cells.mask(table.cells.isin(signs), ""))


def _rows_with(table: UserTable, column: str, value: str) -> pd.Series:
    """Mark the rows that have this value, in any case. Refuse a value that none has."""
    table.require(column)
    rows = without_decimal_zero(table.cells[column]).str.casefold() == value.casefold()
    if not rows.any():
        advice = suggestion(value, table.cells[column].unique()[:30])
        raise SimreaderError(f"{table.name}: `{column}` is never '{value}'. {advice}")
    return rows


def _keep_rows(table: UserTable, column: str, values: tuple[str, ...]) -> UserTable:
    is_kept = pd.Series(False, table.cells.index)
    for value in values:
        is_kept |= _rows_with(table, column, value)
    return replace(table, cells=table.cells[is_kept])


def _recode(table: UserTable, recodings: list[tuple[str, str, str]]) -> None:
    # All rows are found before any is changed, so that two values can swap their names.
    changes = [(column, _rows_with(table, column, old), new) for column, old, new in recodings]
    for column, rows, new in changes:
        table.cells.loc[rows, column] = new


def _join_labels(table: UserTable, name: str, columns: tuple[str, ...]) -> UserTable:
    """Make the column of this name by joining these columns with hyphens."""
    table.require(*columns)
    for column in columns:
        table.refuse(table.cells[column] == "", f"`{column}` is empty.")
    labels = without_decimal_zero(table.cells[columns[0]])
    for column in columns[1:]:
        labels = labels + "-" + without_decimal_zero(table.cells[column])
    return replace(table, cells=add_columns(table.cells, **{name: labels}))


def _join_conditions(table: UserTable, columns: tuple[str, ...]) -> UserTable:
    """Make the column `condition` from those of these columns that a row fills, as a filler may."""
    table.require(*columns)
    labels = pd.Series("", table.cells.index, dtype=str)
    for column in columns:
        levels = without_decimal_zero(table.cells[column])
        labels = labels + ("_" + levels).where(is_filled(levels), "")
    return replace(table, cells=add_columns(table.cells, condition=labels.str.removeprefix("_")))
