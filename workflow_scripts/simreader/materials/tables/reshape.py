"""Turns a table as a lab keeps it into one with our columns, as the study's keys for it say."""

import re
from dataclasses import replace

import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.columns import column_name
from simreader.core.specs import Arrangement
from simreader.materials.tables.user_table import MISSING, UserTable, without_decimal_zero

_ANY_CONDITION = ""  # in `Arrangement.target`
_SPACE_BEFORE_PUNCTUATION = re.compile(r" (?=[.,;:!?]+( |$))")
_UP_TO_LAST_TARGET = re.compile(r"(?P<start>.*\]\S*)(?P<rest>.*)")


def columns_read(arrangement: Arrangement) -> set[str]:
    """Return the columns that a file must have to be reshaped in this way."""
    columns = {*arrangement.item, *arrangement.parts}
    columns.update(column for _, column in arrangement.conditions)
    columns.update(column for _, column in arrangement.target)
    columns.update(column_name(header) for header in arrangement.wide if "#" not in header)
    # The column `file` is added when several files are joined.
    return columns - {"file"}


def columns_made(arrangement: Arrangement) -> set[str]:
    """Return the columns that reshaping makes, which a file therefore need not have."""
    columns = set()
    if arrangement.item:
        columns.add("item")
    if arrangement.conditions:
        columns.update(["condition", "sentence"])
    if arrangement.parts:
        columns.add("sentence")
    return columns - columns_read(arrangement)


def reshape(table: UserTable, arrangement: Arrangement) -> UserTable:
    """Apply each key that the study gives for a table. The table itself may be changed."""
    table.require(
        *columns_read(arrangement),
        *(column for column, _ in arrangement.where),
        *(column for column, _, _ in arrangement.recode),
    )
    for column, values in arrangement.where:
        table = _keep_rows(table, column, values)
    _recode(table, arrangement.recode)
    if arrangement.item:
        table = _label_items(table, arrangement.item)
    if arrangement.wide:
        table = _lengthen_times(table, arrangement.wide)
    if arrangement.conditions:
        table = _lengthen_conditions(table, arrangement)
    if arrangement.parts:
        targets = [column for _, column in arrangement.target]
        table = _join_parts(table, arrangement.parts, targets)
    elif arrangement.target:
        table = _mark_targets(table, dict(arrangement.target))
    if arrangement.spillover:
        _mark_spillover(table, arrangement.spillover)
    return table


def _rows_with(table: UserTable, column: str, value: str) -> pd.Series:
    """Mark the rows that have this value, in any case. Refuse a value that none has."""
    rows = without_decimal_zero(table.cells[column]).str.casefold() == value.casefold()
    if not rows.any():
        advice = suggestion(value, table.cells[column].unique()[:30])
        raise SimreaderError(f"{table.name}: `{column}` is never '{value}'. {advice}")
    return rows


def _add_columns(cells: pd.DataFrame, **columns: object) -> pd.DataFrame:
    """Add columns. One that they would replace stays, as `original_item` for instance."""
    return cells.rename(columns={name: f"original_{name}" for name in columns}).assign(**columns)


def _keep_rows(table: UserTable, column: str, values: tuple[str, ...]) -> UserTable:
    is_kept = pd.Series(False, table.cells.index)
    for value in values:
        is_kept |= _rows_with(table, column, value)
    return replace(table, cells=table.cells[is_kept])


def _recode(table: UserTable, recodings: tuple[tuple[str, str, str], ...]) -> None:
    # All rows are found before any is changed, so that two values can swap their names.
    changes = [(column, _rows_with(table, column, old), new) for column, old, new in recodings]
    for column, rows, new in changes:
        table.cells.loc[rows, column] = new


def _label_items(table: UserTable, columns: tuple[str, ...]) -> UserTable:
    """Make the column `item` by joining these columns with hyphens."""
    for column in columns:
        table.refuse(table.cells[column] == "", f"`{column}` is empty.")
    labels = without_decimal_zero(table.cells[columns[0]])
    for column in columns[1:]:
        labels = labels + "-" + without_decimal_zero(table.cells[column])
    return replace(table, cells=_add_columns(table.cells, item=labels))


def _lengthen_times(table: UserTable, wide: tuple[str, ...]) -> UserTable:
    """Make a row for each time, with its column's number as `position` and its name as `region`."""
    if len(wide) == 1 and "#" in wide[0]:
        positions = _positions_by_pattern(table, wide[0])
    else:
        positions = {column_name(header): position for position, header in enumerate(wide, 1)}
    other_columns = table.cells.drop(columns=list(positions))
    parts = []
    for column, position in positions.items():
        # Checking the numbers here lets a fault be named by the user's own column.
        table.numbers(column)
        times = table.cells[column]
        part = _add_columns(other_columns, rt=times, position=str(position), region=column)
        # A shorter sentence leaves its last columns empty.
        parts.append(part[~times.str.lower().isin(MISSING)])
    return table.interleave(parts)


def _positions_by_pattern(table: UserTable, pattern: str) -> dict[str, int]:
    """Return the position of each column that fits a pattern such as `rt#`, counting from 1."""
    # Digits stand in for the #, which `column_name` would remove.
    example = column_name(pattern.replace("#", "00"))
    expression = re.escape(example).replace("00", r"(\d+)")
    numbers = {}
    for column in table.cells:
        if match := re.fullmatch(expression, column):
            numbers[column] = int(match[1])
    if not numbers:
        raise SimreaderError(f"{table.name} has no column like `{pattern}`.")
    shift = 1 if 0 in numbers.values() else 0
    return {column: number + shift for column, number in numbers.items()}


def _lengthen_conditions(table: UserTable, arrangement: Arrangement) -> UserTable:
    """Make a row for each condition, where each has its own column of sentences."""
    sentence_columns = [column for _, column in arrangement.conditions]
    other_columns = table.cells.drop(columns=[*sentence_columns, *arrangement.parts])
    parts = [
        _add_columns(other_columns, condition=condition, sentence=table.cells[column])
        for condition, column in arrangement.conditions
    ]
    return table.interleave(parts)


def _join_parts(table: UserTable, parts: tuple[str, ...], targets: list[str]) -> UserTable:
    """Join columns into sentences, with brackets around the targets.

    Without targets, the parts are the regions of a text, and a | stands between them.
    """
    cells = table.cells[list(parts)].replace("NA", "")
    for column in targets or parts:
        table.refuse(cells[column] == "", f"`{column}` is empty.")
    for column in targets:
        cells[column] = "[" + cells[column] + "]"
    sentences = []
    for row in cells.to_numpy():
        filled = [cell for cell in row if cell]
        if targets:
            # A last column often holds the full stop alone.
            sentences.append(_SPACE_BEFORE_PUNCTUATION.sub("", " ".join(filled)))
        else:
            sentences.append(" | ".join(filled))
    other_columns = table.cells.drop(columns=list(parts))
    return replace(table, cells=_add_columns(other_columns, sentence=sentences))


def _mark_targets(table: UserTable, column_by_condition: dict[str, str]) -> UserTable:
    """Put brackets around the word whose number is in each condition's column."""
    conditions = table.cells["condition"].str.casefold()
    word_numbers = {column: table.numbers(column) for column in column_by_condition.values()}
    table.refuse(
        table.cells["sentence"].str.contains("[", regex=False),
        "the sentence has brackets, and `target` marks a word too.",
    )
    sentences = []
    for row, sentence in table.cells["sentence"].items():
        condition = conditions[row]
        column = column_by_condition.get(condition, column_by_condition.get(_ANY_CONDITION))
        if column is None:
            raise table.error(row, f"`target` names no column for the condition '{condition}'.")
        words = sentence.split()
        number = word_numbers[column][row]
        if not (number.is_integer() and 1 <= number <= len(words)):
            typed = table.cells[column][row]
            raise table.error(
                row, f"`{column}` is '{typed}', and the words count from 1 to {len(words)}."
            )
        target = int(number) - 1
        words[target] = f"[{words[target]}]"
        sentences.append(" ".join(words))
    other_columns = table.cells.drop(columns=list(word_numbers))
    return replace(table, cells=other_columns.assign(sentence=sentences))


def _mark_spillover(table: UserTable, count: int) -> None:
    """Put brackets around each of this many words after a sentence's last marked one."""
    sentences = []
    for row, sentence in table.cells["sentence"].items():
        split = _UP_TO_LAST_TARGET.fullmatch(sentence)
        if not split:
            # It is refused later, as a sentence without a marked word.
            sentences.append(sentence)
            continue
        words = split["rest"].split()
        if len(words) < count:
            message = f"`spillover` takes {count} words after the target"
            raise table.error(row, f"{message}, and there are {len(words)}.")
        marked = [f"[{word}]" for word in words[:count]]
        sentences.append(" ".join([split["start"], *marked, *words[count:]]))
    table.cells["sentence"] = sentences
