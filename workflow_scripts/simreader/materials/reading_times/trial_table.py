"""Reads people's trials as one long table, whatever program or habit they were saved by."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from simreader.core import SimreaderError
from simreader.core.columns import column_name
from simreader.core.specs import InputFile, TableSpec
from simreader.materials.datasets import is_plain_file, read_materials
from simreader.materials.lab_formats.catalogue import Program, program_of
from simreader.materials.lab_formats.time_lists import expand_lists
from simreader.materials.reading_times.answer_marks import mark_trials, name_answer_columns
from simreader.materials.reading_times.positions import count_from_one, set_aside_word_of_trial
from simreader.materials.reading_times.reader_names import SOURCE, keep_readers_apart
from simreader.materials.reading_times.time_units import in_milliseconds
from simreader.materials.tables.aliases import reader_column
from simreader.materials.tables.joining import join_files, labelled_files
from simreader.materials.tables.reshape import columns_read, empty_missing_cells, reshape
from simreader.materials.tables.sheets import names_in_file, read_file, tidy_cells
from simreader.materials.tables.user_table import UserTable

TRIAL_TABLE_COLUMNS = (
    "item",
    "rt",
    "reader",
    "condition",
    "position",
    "region",
    "word",
    "trial",
    "sentence",
    "correct",
)
_NEEDED_IN_EVERY_FILE = ("item", "rt", "reader", "condition", "position", "region", "word", "trial")
_LINES_OF_A_FALSE_START = 10


def read_trial_table(sheet: TableSpec, required: Sequence[str] = ("item",)) -> UserTable:
    """Read a table with a row for each time, whose rows must all fill the `required` columns.

    Where the table has them, `position` counts from 1, `rt` is in milliseconds, and `correct` is
    the trial's 1 or 0.
    """
    table = read_trial_rows(sheet, required)
    if is_plain_file(sheet):
        program = _program_of(table, sheet)
        table = in_milliseconds(table, sheet, other_unit=program.other_unit if program else "")
    return mark_trials(table)


def read_trial_rows(sheet: TableSpec, required: Sequence[str]) -> UserTable:
    """Read trials as `read_trial_table` does, but leave their times and answers as they are."""
    if not is_plain_file(sheet):
        table = read_materials(sheet, required, optional=TRIAL_TABLE_COLUMNS)
        table.require(*required)
        return table
    table = expand_lists(reshape(_read_files(sheet, required), sheet.arrangement))
    if alias := reader_column(table.cells):
        table.cells.rename(columns={alias: "reader"}, inplace=True)
    if "position" not in table.cells and "zone" in table.cells:  # as in Natural Stories
        table.cells.rename(columns={"zone": "position"}, inplace=True)
    program = _program_of(table, sheet)
    if program and program.finish:
        table = program.finish(table, sheet)
    if "trial" in table.cells and table.cells["trial"].isin(["", "NA"]).all():
        del table.cells["trial"]
    tidy_cells(table, required)
    table = keep_readers_apart(table, sheet)
    return count_from_one(set_aside_word_of_trial(table), "position")


def word_spans(table: UserTable) -> pd.DataFrame:
    """Return the number of each row's `first` word in its sentence, and its `count` of words.

    These differ from `position` and 1 where readers saw several words at once.
    """
    positions = table.whole_numbers("position")
    if "word" not in table.cells:
        return pd.DataFrame({"first": positions, "count": 1})
    counts = table.cells["word"].str.split().str.len().clip(lower=1)
    key = [column for column in ("item", "condition") if column in table.cells]
    rows = table.cells[key].assign(position=positions, count=counts)
    # The other readers' rows stand in for a chunk that one trial lacks.
    further_words = rows.groupby([*key, "position"])["count"].max() - 1
    words_before = further_words.groupby(key).cumsum() - further_words
    shifts = rows.join(words_before.rename("shift"), on=[*key, "position"])["shift"]
    return pd.DataFrame({"first": positions + shifts, "count": counts})


def _program_of(table: UserTable, sheet: TableSpec) -> Program | None:
    return program_of({*table.cells, *names_in_file(sheet).values()})


def _read_files(sheet: TableSpec, required: Sequence[str]) -> UserTable:
    """Join the times of all files, and pass over those of sessions that ended before they began."""
    tables = {}
    faults = []
    for label, file in labelled_files(sheet).items():
        try:
            tables[label] = _read_times(sheet, file, label, required)
        except SimreaderError as error:
            if not (sheet.companions and _is_false_start(file)):
                raise
            faults.append((label, error))
    if not tables:
        raise faults[0][1]
    table = join_files(sheet, tables, used=_NEEDED_IN_EVERY_FILE)
    if faults:
        why = "they have no trials, as when a session is broken off at its start"
        table = table.with_warning(f"{len(faults)} of your files", why)
    return table


def _is_false_start(file: InputFile) -> bool:
    """Say whether a file is empty, or is a program's table with next to nothing in it."""
    lines = Path(file.path).read_text(file.encoding, errors="replace").strip().splitlines()
    if not lines:
        return True
    header = {column_name(cell) for cell in lines[0].split(",")}
    return len(lines) <= _LINES_OF_A_FALSE_START and program_of(header) is not None


def _read_times(
    sheet: TableSpec, file: InputFile, label: str, required: Sequence[str]
) -> UserTable:
    """Read one file, and leave only its rows of times."""
    table = read_file(sheet, file, required, optional=TRIAL_TABLE_COLUMNS)
    table = empty_missing_cells(table, sheet.arrangement.missing)
    table = name_answer_columns(table, sheet.arrangement)
    cells = table.cells.assign(**{SOURCE: label})
    alias = reader_column(cells)
    if alias and not _is_named_by_study(alias, sheet):
        cells = cells.rename(columns={alias: "reader"})
    table = replace(table, cells=cells)
    program = _program_of(table, sheet)
    if program and program.tidy:
        table = program.tidy(table, sheet)
    return table


def _is_named_by_study(column: str, sheet: TableSpec) -> bool:
    """Say whether a column must keep its name until the study's keys have been applied."""
    arrangement = sheet.arrangement
    selected = [entry[0] for entry in (*arrangement.where, *arrangement.recode)]
    return column in {*selected, *columns_read(arrangement)}
