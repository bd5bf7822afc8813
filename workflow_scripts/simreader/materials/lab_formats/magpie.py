"""Reads the results of magpie, which has a sentence's times in one cell, with | between them."""

from dataclasses import replace

from simreader.core.specs import TableSpec
from simreader.materials.lab_formats import screens
from simreader.materials.lab_formats.time_lists import is_list
from simreader.materials.tables.user_table import UserTable

_TIME_COLUMNS = ("reaction_times", "response_times", "times")


def has_magpie_columns(columns: set[str]) -> bool:
    """Say whether these include the columns that magpie gives every row."""
    is_current = {"experiment_duration", "experiment_start_time"} <= columns
    return is_current or {"starttime", "endtime", "timespent"} <= columns


def keep_words(table: UserTable, sheet: TableSpec) -> UserTable:
    """Keep the rows of the sentences that were read, with the answers to their questions."""
    cells = table.cells
    names_times = dict(sheet.columns).get("rt", "rt") != "rt" or sheet.arrangement.wide
    lists = [name for name in _TIME_COLUMNS if name in cells and is_list(cells[name]).any()]
    if lists and not names_times:
        # Its own `RT` is that of the whole screen.
        table = replace(table, cells=cells.rename(columns={"rt": "own_rt", lists[0]: "rt"}))
    is_reading = screens.find_readings(table, sheet.arrangement)
    return screens.keep_readings(table, sheet.arrangement, is_reading, passages=True)
