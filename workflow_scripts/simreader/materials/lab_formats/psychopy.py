"""Reads the CSV file that PsychoPy or Pavlovia writes for each session.

A loop over words gives a row for each, and the loop over sentences adds one with the answer. A
keyboard component has the columns `<name>.keys`, `<name>.rt` in seconds, and `<name>.corr`.
"""

import json
from dataclasses import replace
from itertools import pairwise

import pandas as pd

from simreader.core import SimreaderError
from simreader.core.columns import column_name
from simreader.core.specs import TableSpec
from simreader.materials.lab_formats import screens
from simreader.materials.lab_formats.time_lists import is_list, list_words, parse_list
from simreader.materials.tables.rows import cell_text
from simreader.materials.tables.user_table import UserTable, is_filled

OWN_COLUMNS = r".*_(this(repn|trialn|n|index)|ran|order|keys|rt|corr|duration|started|stopped)"


def has_psychopy_columns(columns: set[str]) -> bool:
    """Say whether these include the columns that PsychoPy gives a session or a loop."""
    if {"expname", "framerate"} <= columns or {"expname", "psychopyversion"} <= columns:
        return True
    return any(column.endswith("_thisrepn") for column in columns)


def keep_words(table: UserTable, sheet: TableSpec) -> UserTable:
    """Keep the rows of the words that were read, with the answers to their sentences' questions."""
    arrangement = sheet.arrangement
    table = screens.name_readers(table)
    source = column_name(dict(sheet.columns).get("rt", "rt"))
    if not arrangement.wide and "rt" not in table.cells:
        source = _keyboard_of_words(table)
        table = replace(table, cells=table.cells.rename(columns={source: "rt"}))
    component = source.removesuffix("_rt")
    table = _add_marks(table, component)
    time_columns = list(table.cells.filter(regex="(^|_)rt$"))
    table.cells[time_columns] = table.cells[time_columns].replace(["None", "[]"], "")
    if "rt" in table.cells and f"{component}_keys" in table.cells:
        table = _times_between_presses(table)
    return screens.keep_readings(table, arrangement, screens.find_readings(table, arrangement))


def _keyboard_of_words(table: UserTable) -> str:
    """Return the column of times that has far more key presses than any other."""
    cells = table.cells
    counts = {
        column: int(is_filled(cells[column]).sum() + cells[column].str.count(", ").sum())
        for column in cells
        if column.endswith("_rt")
    }
    columns = sorted(counts, key=lambda column: -counts[column])
    if len(columns) == 1 or (columns and counts[columns[0]] > 2 * counts[columns[1]]):
        return columns[0]
    raise SimreaderError(
        f"{table.name}: it is not clear which column has the reading times. Those of keyboards "
        f"are: {', '.join(columns[:6]) or 'none'}. Name it with `columns: {{rt: ...}}`, or name "
        "one for each word with `wide`."
    )


def _add_marks(table: UserTable, component_of_words: str) -> UserTable:
    """Make `correct` from the marks of the keyboards. A row is wrong if any of them says so."""
    cells = table.cells
    if "correct" in cells and is_filled(cells["correct"]).any():
        is_marks = cells["correct"].str.casefold().isin(["", "0", "1", "true", "false"]).all()
        if is_marks or "response" in cells:
            return table
    elif "correct" in cells:
        return table  # It is to come from the study's own columns.
    columns = [column for column in cells if column.endswith("_corr")]
    others = [column for column in columns if column != f"{component_of_words}_corr"]
    marks = cells[others or columns].apply(pd.to_numeric, errors="coerce").min(axis=1)
    if marks.isna().all():
        return table
    # A conditions file often calls the right key `correct`.
    cells = cells.rename(columns={"correct": "own_correct"})
    return replace(table, cells=cells.assign(correct=marks.map({0: "0", 1: "1"}).fillna("")))


def _times_between_presses(table: UserTable) -> UserTable:
    """Undo "store: all keys", which lists each press by the time since the routine began."""
    cells = table.cells.copy()
    presses = {row: parse_list(table, row, "rt") for row in cells.index[is_list(cells["rt"])]}
    if not presses:
        return table
    if pd.Series(map(len, presses.values())).median() <= 1:
        for row, times in presses.items():
            cells.at[row, "rt"] = cell_text(times[0])
        return replace(table, cells=cells)
    try:
        is_running = all(sorted(times) == times for times in presses.values())
        gaps = {
            row: [later - earlier for earlier, later in pairwise([0, *times])]
            for row, times in presses.items()
        }
    except TypeError as error:
        raise SimreaderError(f"{table.name}: a list of times holds more than numbers.") from error
    for row, times in (gaps if is_running else presses).items():
        # One press more than there are words is that which brought the first word.
        if "sentence" in cells and len(times) == len(list_words(table, row, "sentence")) + 1:
            times = times[1:]
        cells.at[row, "rt"] = json.dumps(times)
    return replace(table, cells=cells)
