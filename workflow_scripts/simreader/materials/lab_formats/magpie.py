"""Reads the results of magpie, which has a sentence's times in one cell, with | between them."""

import csv
from dataclasses import replace
from pathlib import Path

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
    table = _without_blank_screens(table, sheet)
    is_reading = screens.find_readings(table, sheet.arrangement)
    return screens.keep_readings(table, sheet.arrangement, is_reading, passages=True)


def _without_blank_screens(table: UserTable, sheet: TableSpec) -> UserTable:
    """Take out the time of the empty word that magpie shows for each stray space in a sentence."""
    cells = table.cells
    if "sentence" not in cells or "rt" not in cells:
        return table
    has_list = cells["rt"].str.contains("|", regex=False)
    times = cells["rt"][has_list].str.split("|")
    sentences = cells["sentence"][has_list]
    has_spare_times = times.map(len) > sentences.str.split().map(len)
    if not has_spare_times.any():
        return table

    as_typed = _sentences_as_typed(sheet, set(sentences[has_spare_times]))
    cells = cells.copy()
    for row, row_times in times[has_spare_times].items():
        fitting = [words for words in as_typed[sentences[row]] if len(words) == len(row_times)]
        if len(fitting) == 1:
            pairs = zip(row_times, fitting[0], strict=True)
            cells.at[row, "rt"] = "|".join(time for time, word in pairs if word)
    return replace(table, cells=cells)


def _sentences_as_typed(sheet: TableSpec, sentences: set[str]) -> dict[str, set[tuple[str, ...]]]:
    """Return each sentence's screens from the files, since a table's cells lose outer spaces."""
    as_typed: dict[str, set[tuple[str, ...]]] = {sentence: set() for sentence in sentences}
    for file in (sheet.file, *sheet.companions):
        if Path(file.path).suffix.lower() == ".csv":
            for row in csv.reader(Path(file.path).read_text(file.encoding).splitlines()):
                for cell in row:
                    if cell.strip() in as_typed:
                        as_typed[cell.strip()].add(tuple(cell.split(" ")))
    return as_typed
