"""Gives each time a row of its own, where one cell holds the list of a sentence's times."""

import ast
import json
from dataclasses import replace
from typing import Any

import pandas as pd

from simreader.materials.tables.rows import cell_text
from simreader.materials.tables.user_table import UserTable, add_columns


def is_list(cells: pd.Series) -> pd.Series:
    """Mark the cells that are written as `[310, 295]` or as `310|295`."""
    return cells.str.startswith("[") | cells.str.contains("|", regex=False)


def parse_list(table: UserTable, row: int, column: str) -> list[Any]:
    """Return the entries of a cell, as JavaScript, Python or magpie writes a list."""
    cell = table.cells.at[row, column]
    if not cell.startswith("["):
        return [entry.strip() for entry in cell.split("|")]
    for parse in (json.loads, ast.literal_eval):
        try:
            return list(parse(cell))
        except (ValueError, SyntaxError):
            continue
    raise table.error(row, f"`{column}` is '{cell[:60]}', which is not a whole list.")


def expand_lists(table: UserTable) -> UserTable:
    """Return a row for each entry of `rt`, with its `position` and, if known, its `word`."""
    if "rt" not in table.cells or not is_list(table.cells["rt"]).any():
        return table
    source = _column_of_words(table.cells)
    counts = []
    times: list[str] = []
    words: list[str] = []
    for row in table.cells.index:
        row_times = parse_list(table, row, "rt")
        if source:
            row_words = list_words(table, row, source)
            if len(row_words) != len(row_times):
                raise table.error(
                    row,
                    f"there are {len(row_times)} times for {len(row_words)} words in `{source}`. "
                    "A stray space in a sentence is timed as a word: take that time out.",
                )
            # The screen before the first word has a time too, and no word.
            row_times = [time for time, word in zip(row_times, row_words, strict=True) if word]
            words += [word for word in row_words if word]
        counts.append(len(row_times))
        times += ["" if time is None else cell_text(time) for time in row_times]

    long = table.repeat_rows(counts)
    positions = [str(position) for count in counts for position in range(1, count + 1)]
    cells = add_columns(long.cells.assign(rt=times), position=positions)
    if source == "word":
        cells["word"] = words
    elif source:
        cells = add_columns(cells, word=words)
    return replace(long, cells=cells)


def list_words(table: UserTable, row: int, column: str) -> list[str]:
    """Return the words or stretches in a cell that is a list or a sentence."""
    cell = table.cells.at[row, column]
    is_sentence = column != "word" and "|" not in cell and not cell.startswith(('["', "['"))
    entries = cell.split() if is_sentence else parse_list(table, row, column)
    words = ["" if entry is None else str(entry) for entry in entries]
    # Brackets in a sentence mark its target.
    return [" ".join(word.replace("[", "").replace("]", "").split()) for word in words]


def _column_of_words(cells: pd.DataFrame) -> str | None:
    if "word" in cells and is_list(cells["word"]).any():
        return "word"
    return "sentence" if "sentence" in cells else None
