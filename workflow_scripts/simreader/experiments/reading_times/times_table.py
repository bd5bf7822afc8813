"""A table of reading times, under our names for what eye trackers and other software write."""

from collections.abc import Mapping

import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.formula import column_name
from simreader.experiments import TableSpec
from simreader.materials.published import read_materials
from simreader.materials.user_table import UserTable

_OPTIONAL = (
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
# What Natural Stories and common software call our columns
_OTHER_NAMES = {"reader": ("workerid", "participant", "subject"), "position": ("zone",)}
_EYELINK = {
    "reader": ("recording_session_label",), "position": ("ia_id",), "word": ("ia_label",),
    "trial": ("trial_index",),
}  # fmt: skip
# In EyeLink's reports, in popEye's and MECO's tables, and in the UCL corpus
_MEASURES = {
    "firstfix": ("ia_first_fixation_duration", "firstfix_dur", "rtfirstfix"),
    "gaze": ("ia_first_run_dwell_time", "firstrun_dur", "rtfirstpass"),
    "gopast": ("ia_regression_path_duration", "firstrun_gopast", "rtgopast"),
    "total": ("ia_dwell_time", "dur"),
    "skip": ("ia_skip", "firstrun_skip"),
    "regression": ("ia_regression_out", "firstrun_reg_out"),
}
_FIRST_PASS = [each for name in ("firstfix", "gaze", "gopast") for each in (name, *_MEASURES[name])]


def read_times_table(sheet: TableSpec) -> UserTable:
    table = read_materials(sheet, ["item"], _OPTIONAL)
    cells = table.cells

    def adopt(names: Mapping[str, tuple[str, ...]]) -> None:
        for ours, other in ((ours, other) for ours, others in names.items() for other in others):
            if ours not in cells and other in cells:
                cells.rename(columns={other: ours}, inplace=True)

    adopt(_OTHER_NAMES)
    if "position" not in cells and "region" not in cells:
        if "ia_id" not in cells:
            raise SimreaderError(f"{table.name} needs a column `position` or `region`.")
        adopt(_EYELINK)
    if "trial" in cells and cells["trial"].isin(["", "NA"]).all():
        del cells["trial"]
    return table


def unit_column(table: UserTable, sheet: TableSpec) -> str:
    """That which says what each time is of."""
    mapped = dict(sheet.columns)
    by_word = "position" in table.cells and ("position" in mapped or "region" not in mapped)
    return "position" if by_word else "region"


def measure_column(table: UserTable, name: str) -> str:
    """A column of that very name wins over other programs' names for the measure."""
    for column in (name := column_name(name), *_MEASURES.get(name, ())):
        if column in table.cells:
            return column
    advice = suggestion(name, table.cells.columns)
    raise SimreaderError(f"{table.name} has no column for the measure `{name}`. {advice}")


def skipped_at_first(table: UserTable, name: str, columns: dict[str, str]) -> pd.Series:
    """Trackers give a first-pass time also to a word that was first met on the way back."""
    skips = [c for c in (*_MEASURES["skip"], columns.get("skip")) if c in table.cells]
    if skips and {column_name(name), columns[name]} & {*_FIRST_PASS}:
        return table.numbers(str(skips[0])) == 1
    return pd.Series(False, table.cells.index)
