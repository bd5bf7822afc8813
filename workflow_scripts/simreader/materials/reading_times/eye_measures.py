"""The measures of eye tracking, under the names that trackers and corpora give their columns."""

import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.columns import column_name
from simreader.core.specs import TableSpec
from simreader.materials.tables.user_table import UserTable

# In EyeLink's reports, in popEye's and MECO's tables, and in the UCL corpus
EYE_MEASURES = {
    "firstfix": ("ia_first_fixation_duration", "firstfix_dur", "rtfirstfix"),
    "gaze": ("ia_first_run_dwell_time", "firstrun_dur", "rtfirstpass"),
    "gopast": ("ia_regression_path_duration", "firstrun_gopast", "rtgopast"),
    "total": ("ia_dwell_time", "dur"),
    "skip": ("ia_skip", "firstrun_skip"),
    "regression": ("ia_regression_out", "firstrun_reg_out"),
}
_FIRST_PASS_MEASURES = ("firstfix", "gaze", "gopast", "regression")
_WAS_FIRST_PASS = "ia_first_fix_progressive"  # in EyeLink's reports, the opposite of skipping
TIME_MEASURES = ("firstfix", "gaze", "gopast", "total")


def eye_measure(sheet: TableSpec, *names: str) -> str | None:
    """Return the measure that one of these names of a column stands for, if any does.

    A column that the study has renamed goes by its name in the file too.
    """
    name_in_file = {new: old for old, new in sheet.arrangement.rename} | dict(sheet.columns)
    original_names = [name_in_file[name] for name in names if name in name_in_file]
    for name in [*names, *original_names]:
        column = column_name(name)
        for measure, synonyms in EYE_MEASURES.items():
            if column == measure or column in synonyms:
                return measure
    return None


def skipped_in_first_pass(
    table: UserTable, sheet: TableSpec, measure: str | None, skip_column: str | None = None
) -> pd.Series:
    """Mark the rows whose first-pass measure is of a word that had no first pass.

    Trackers give such a value also to a word that was first met on the way back. `skip_column` is
    the one that the study calls `skip`.
    """
    candidates = list(EYE_MEASURES["skip"])
    candidates += [new for old, new in sheet.arrangement.rename if old in EYE_MEASURES["skip"]]
    if skip_column:
        candidates.append(skip_column)
    present = [column for column in candidates if column in table.cells]
    if measure in _FIRST_PASS_MEASURES and present:
        return table.numbers(present[0]) == 1
    if measure in _FIRST_PASS_MEASURES and _WAS_FIRST_PASS in table.cells:
        return table.numbers(_WAS_FIRST_PASS) == 0
    return pd.Series(False, table.cells.index)


def measure_column(table: UserTable, measure: str) -> str:
    """Return the column of a measure. Its very name wins over other programs' names for it."""
    name = column_name(measure)
    for column in (name, *EYE_MEASURES.get(name, ())):
        if column in table.cells:
            return column
    advice = suggestion(name, table.cells.columns)
    raise SimreaderError(f"{table.name} has no column for the measure `{name}`. {advice}")
