"""The tables of programs whose files can be read. The package's docstring says how to add one."""

from collections.abc import Callable
from pathlib import Path

from simreader.core import Frozen
from simreader.core.specs import TableSpec
from simreader.materials.lab_formats import (
    data_viewer,
    ibex,
    ibex_lines,
    jspsych,
    linger,
    linger_items,
    magpie,
    psychopy,
)
from simreader.materials.tables.user_table import UserTable

type Step = Callable[[UserTable, TableSpec], UserTable]


class LabFormat(Frozen):
    """How to recognise one program's results by their text, and how to read them."""

    matches: Callable[[str], bool]
    read: Callable[[Path, str], dict[int, dict[str, str]]]  # a record by the number of its line


class Program(Frozen):
    """How to recognise one program's table of trials by its columns, and what it then needs."""

    matches: Callable[[set[str]], bool]
    provides: tuple[str, ...] = ()  # our columns that its steps make if the file lacks them
    tidy: Step | None = None  # for each file, before the study's `where` and other keys
    finish: Step | None = None  # for the whole table, after those keys
    other_unit: str = ""  # of its times, wherever they cannot be milliseconds
    own_columns: str = ""  # an expression for its bookkeeping, which says nothing about an item


# Where two rows match a file, the first wins.
LAB_FORMATS = {
    "ibex": LabFormat(matches=ibex_lines.is_ibex, read=ibex.read_ibex),
    "linger": LabFormat(matches=linger.is_linger, read=linger.read_linger),
    "linger items": LabFormat(matches=linger_items.is_items, read=linger_items.read_items),
    "jspsych": LabFormat(matches=jspsych.is_json, read=jspsych.read_json),
}
PROGRAMS = {
    "ibex": Program(
        matches=ibex.has_ibex_columns,
        tidy=ibex.fill_unlogged_cells,
        finish=ibex.number_through_trials,
        own_columns=ibex.OWN_COLUMNS,
    ),
    "linger": Program(
        matches=linger.has_linger_columns, finish=linger.refuse_mixed_experiments, other_unit="us"
    ),
    "data viewer": Program(
        matches=data_viewer.is_report,
        finish=data_viewer.name_columns,
        own_columns=data_viewer.OWN_COLUMNS,
    ),
    "jspsych": Program(
        matches=jspsych.has_jspsych_columns,
        provides=("reader", "rt"),
        tidy=jspsych.keep_words,
        own_columns=jspsych.OWN_COLUMNS,
    ),
    "psychopy": Program(
        matches=psychopy.has_psychopy_columns,
        provides=("reader", "rt"),
        tidy=psychopy.keep_words,
        other_unit="s",
        own_columns=psychopy.OWN_COLUMNS,
    ),
    "magpie": Program(matches=magpie.has_magpie_columns, provides=("rt",), tidy=magpie.keep_words),
}


def program_of(columns: set[str]) -> Program | None:
    """Return the program whose table has these columns, if there is one."""
    return next((program for program in PROGRAMS.values() if program.matches(columns)), None)
