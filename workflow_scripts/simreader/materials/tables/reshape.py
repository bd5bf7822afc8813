"""Turns a table as a lab keeps it into one with our columns, as the study's keys for it say."""

import re
from dataclasses import replace

import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.formula import column_name
from simreader.core.specs import Arrangement
from simreader.materials.tables.user_table import MISSING, UserTable


def columns_read(how: Arrangement) -> set[str]:
    named = [*how.item, *how.parts, *dict(how.conditions).values(), *(c for _, c in how.target)]
    return {*named, *(column_name(each) for each in how.wide if "#" not in each)} - {"file"}


def columns_made(how: Arrangement) -> set[str]:
    made = {"item": how.item, "condition": how.conditions, "sentence": how.conditions or how.parts}
    return {name for name, is_made in made.items() if is_made} - columns_read(how)


def arranged(table: UserTable, how: Arrangement) -> UserTable:
    table.require(*columns_read(how), *dict(how.where), *(column for column, _, _ in how.recode))
    for column, values in how.where:
        kept = pd.concat([_rows_with(table, column, each) for each in values], axis=1).any(axis=1)
        table = replace(table, cells=table.cells[kept])
    changes = [(c, _rows_with(table, c, old), new) for c, old, new in how.recode]
    for column, rows, new in changes:
        table.cells.loc[rows, column] = new
    if how.item:
        for column in how.item:
            table.refuse(table.cells[column] == "", f"`{column}` is empty.")
        first, *rest = (_plain(table.cells[column]) for column in how.item)
        table = replace(
            table, cells=_with(table.cells, item=first.str.cat(rest, "-") if rest else first)
        )
    if how.wide:
        table = _lengthened(table, how.wide)
    if how.conditions or how.parts or how.target or how.spillover:
        table = _sentences(table, how)
    return table


def _plain(cells: pd.Series) -> pd.Series:
    return cells.str.replace(r"^(\d+)\.0$", r"\1", regex=True)


def _rows_with(table: UserTable, column: str, value: str) -> pd.Series:
    rows = _plain(table.cells[column]).str.casefold() == value.casefold()
    if not rows.any():
        advice = suggestion(value, table.cells[column].unique()[:30])
        raise SimreaderError(f"{table.name}: `{column}` is never '{value}'. {advice}")
    return rows


def _with(cells: pd.DataFrame, **made: object) -> pd.DataFrame:
    """A column that is replaced stays, as `original_item` for instance."""
    return cells.rename(columns={name: f"original_{name}" for name in made}).assign(**made)


def _lengthened(table: UserTable, wide: tuple[str, ...]) -> UserTable:
    """`position` is a column's number, and `region` its name. A shorter sentence's are empty."""
    numbers = {column_name(name): number for number, name in enumerate(wide, 1)}
    if len(wide) == 1 and "#" in wide[0]:
        pattern = re.escape(column_name(wide[0].replace("#", "00"))).replace("00", r"(\d+)")
        found = (re.fullmatch(pattern, name) for name in table.cells)
        numbers = {each[0]: int(each[1]) for each in found if each}
        if not numbers:
            raise SimreaderError(f"{table.name} has no column like `{wide[0]}`.")
        first = min(1, *numbers.values())
        numbers = {name: number + 1 - first for name, number in numbers.items()}
    rest, parts = table.cells.drop(columns=list(numbers)), []
    for name, number in numbers.items():
        table.numbers(name)  # so that a fault is named by its own column
        made = _with(rest, rt=table.cells[name], position=str(number), region=name)
        parts.append(made[~made["rt"].str.lower().isin(MISSING)])
    return table.stacked(parts)


def _sentences(table: UserTable, how: Arrangement) -> UserTable:
    """With a row for each condition, and brackets around the target and each word of spillover."""
    used = [*dict(how.conditions).values(), *how.parts]
    if how.conditions:
        rest = table.cells.drop(columns=used)
        table = table.stacked(
            [_with(rest, condition=name, sentence=table.cells[c]) for name, c in how.conditions]
        )
    if how.parts:
        table = _from_parts(table, how.parts, [column for _, column in how.target])
    elif how.target:
        table = _with_targets(table, dict(how.target))
    if how.spillover:
        table.cells["sentence"] = [
            _with_spillover(table, row, sentence, how.spillover)
            for row, sentence in table.cells["sentence"].items()
        ]
    return table


def _from_parts(table: UserTable, parts: tuple[str, ...], targets: list[str]) -> UserTable:
    """Without targets, the parts are the regions of a text."""
    cells = table.cells[list(parts)].replace("NA", "")
    for name in targets or parts:
        table.refuse(cells[name] == "", f"`{name}` is empty.")
        cells[name] = "[" + cells[name] + "]" if targets else cells[name]
    joined = [(" " if targets else " | ").join(filter(None, row)) for row in cells.to_numpy()]
    # A last column often holds the full stop alone.
    sentences = [re.sub(r" (?=[.,;:!?]+( |$))", "", each) if targets else each for each in joined]
    return replace(table, cells=_with(table.cells.drop(columns=list(parts)), sentence=sentences))


def _with_targets(table: UserTable, columns: dict[str, str]) -> UserTable:
    conditions, marked = table.cells["condition"].str.casefold(), []
    numbers = {name: table.numbers(name) for name in columns.values()}
    table.refuse(
        table.cells["sentence"].str.contains("[", regex=False),
        "the sentence has brackets, and `target` marks a word too.",
    )
    for row, sentence in table.cells["sentence"].items():
        if (column := columns.get(conditions[row], columns.get(""))) is None:
            raise table.error(
                row, f"`target` names no column for the condition '{conditions[row]}'."
            )
        words, number = sentence.split(), numbers[column][row]
        if not (number % 1 == 0 and 1 <= number <= len(words)):
            message = f"`{column}` is '{table.cells[column][row]}', and the words count from 1"
            raise table.error(row, f"{message} to {len(words)}.")
        words[int(number) - 1] = f"[{words[int(number) - 1]}]"
        marked.append(" ".join(words))
    return replace(table, cells=table.cells.drop(columns=list(numbers)).assign(sentence=marked))


def _with_spillover(table: UserTable, row: int, sentence: str, count: int) -> str:
    if not (found := re.fullmatch(r"(.*\]\S*)(.*)", sentence)):
        return sentence  # which is refused later, as one without a marked word
    words = found[2].split()
    if len(words) < count:
        raise table.error(
            row, f"`spillover` takes {count} words after the target, and there are {len(words)}."
        )
    return " ".join([found[1], *(f"[{word}]" for word in words[:count]), *words[count:]])
