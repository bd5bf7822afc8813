"""Gives each time a row of its own, where a table has a row for each trial."""

import re

from simreader.core import SimreaderError
from simreader.core.columns import column_name
from simreader.core.specs import Arrangement
from simreader.materials.tables.user_table import MISSING, UserTable, add_columns

NO_WORD = ("", "NA", "NULL")  # as R and E-Prime write an empty cell


def is_pattern(headers: tuple[str, ...]) -> bool:
    """Say whether these headers are one pattern such as `rt#`, and not a list of columns."""
    return len(headers) == 1 and "#" in headers[0]


def numbered_columns(table: UserTable, headers: tuple[str, ...]) -> dict[int, str]:
    """Return the columns that are listed or fit a pattern, in order and by their numbers."""
    if not is_pattern(headers):
        columns = [column_name(header) for header in headers]
        table.require(*columns)
        return dict(enumerate(columns, 1))
    # A word stands in for the #, which `column_name` would remove.
    example = column_name(headers[0].replace("#", "0number0"))
    expression = re.escape(example).replace("0number0", r"(\d+)")
    numbered = {}
    for column in table.cells:
        if match := re.fullmatch(expression, column):
            numbered[int(match[1])] = column
    if not numbered:
        raise SimreaderError(f"{table.name} has no column like `{headers[0]}`.")
    return dict(sorted(numbered.items()))


def lengthen_times(table: UserTable, arrangement: Arrangement) -> UserTable:
    """Make a row for each time, with its `position`, and its column's name as `region`."""
    time_columns = numbered_columns(table, arrangement.wide)
    for column in time_columns.values():
        # Checking the numbers here lets a fault be named by the user's own column.
        table.numbers(column)
    if arrangement.wide_words:
        word_columns = numbered_columns(table, arrangement.wide_words)
        return _lengthen_with_words(table, time_columns, word_columns)

    shift = 1 if 0 in time_columns else 0
    other_columns = table.cells.drop(columns=list(time_columns.values()))
    parts = []
    for number, column in time_columns.items():
        times = table.cells[column]
        part = add_columns(other_columns, rt=times, position=str(number + shift), region=column)
        # A shorter sentence leaves its last columns empty.
        parts.append(part[~times.str.lower().isin(MISSING)])
    return table.interleave(parts)


def _lengthen_with_words(
    table: UserTable, time_columns: dict[int, str], word_columns: dict[int, str]
) -> UserTable:
    """Make a row for each word that is there. Labs pad on the left, to line their targets up."""
    cells = table.cells
    _refuse_shifted_numbers(table, time_columns, word_columns)
    has_word = ~cells[list(word_columns.values())].isin(NO_WORD)
    positions = has_word.cumsum(axis=1).astype(str)
    other_columns = cells.drop(columns=[*time_columns.values(), *word_columns.values()])
    parts = []
    for number, column in word_columns.items():
        time_column = time_columns.get(number)
        part = add_columns(
            other_columns,
            rt=cells[time_column] if time_column else "",
            position=positions[column],
            region=time_column or column,
            word=cells[column],
        )
        parts.append(part[has_word[column]])
    return table.interleave(parts)


def _refuse_shifted_numbers(
    table: UserTable, time_columns: dict[int, str], word_columns: dict[int, str]
) -> None:
    """Refuse times and words whose columns are numbered one apart, which would shift each time."""
    first_time, last_time = min(time_columns), max(time_columns)
    first_word, last_word = min(word_columns), max(word_columns)
    if first_time - first_word == last_time - last_word != 0:
        raise SimreaderError(
            f"{table.name}: the times start at `{time_columns[first_time]}`, and the words at "
            f"`{word_columns[first_word]}`. List the columns of both under `wide`, in order."
        )
