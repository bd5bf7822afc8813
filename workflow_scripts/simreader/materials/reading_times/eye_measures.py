"""The measures of eye tracking, under the names that trackers and corpora give their columns."""

import pandas as pd

from simreader.core.formula import column_name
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
_FIRST_PASS = ("firstfix", "gaze", "gopast", "regression")


def eye_measure(sheet: TableSpec, *names: str) -> str | None:
    """Return the measure that one of these names of a column stands for, if any does.

    A column that the study has renamed goes by its name in the file too.
    """
    in_file = {new: old for old, new in sheet.arrangement.rename} | dict(sheet.columns)
    for name in (*names, *(in_file[name] for name in names if name in in_file)):
        for measure, columns in EYE_MEASURES.items():
            if column_name(name) in (measure, *columns):
                return measure
    return None


def skipped_at_first(
    table: UserTable, sheet: TableSpec, measure: str | None, skip_column: str | None = None
) -> pd.Series:
    """Mark the rows whose first-pass measure is of a word that had no first pass.

    Trackers give such a value also to a word that was first met on the way back. `skip_column` is
    the one that the study calls `skip`.
    """
    if measure in _FIRST_PASS:
        renamed = [new for old, new in sheet.arrangement.rename if old in EYE_MEASURES["skip"]]
        for column in (*EYE_MEASURES["skip"], *renamed, skip_column):
            if column in table.cells:
                return table.numbers(str(column)) == 1
    return pd.Series(False, table.cells.index)
