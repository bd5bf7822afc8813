"""Opens a table of reading times, and knows what eye trackers and other tools call its columns."""

from collections.abc import Mapping

import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.columns import column_name
from simreader.experiments import TableSpec
from simreader.materials.datasets import read_materials
from simreader.materials.reading_times.eye_measures import EYE_MEASURES
from simreader.materials.tables.user_table import UserTable

_OPTIONAL_COLUMNS = (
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
# Natural Stories and common software have these names for simreader's columns.
_COMMON_ALIASES = {"reader": ("workerid", "participant", "subject"), "position": ("zone",)}
_EYELINK_ALIASES = {
    "reader": ("recording_session_label",),
    "position": ("ia_id",),
    "word": ("ia_label",),
    "trial": ("trial_index",),
}


def read_times_table(sheet: TableSpec) -> UserTable:
    """Read a table of times as text, with its columns under simreader's names."""
    table = read_materials(sheet, required=["item"], optional=_OPTIONAL_COLUMNS)
    cells = table.cells
    _rename_aliases(cells, _COMMON_ALIASES)
    if "position" not in cells and "region" not in cells:
        if "ia_id" not in cells:
            raise SimreaderError(f"{table.name} needs a column `position` or `region`.")
        _rename_aliases(cells, _EYELINK_ALIASES)
    if "trial" in cells and cells["trial"].isin(["", "NA"]).all():
        del cells["trial"]
    return table


def _rename_aliases(cells: pd.DataFrame, aliases_by_column: Mapping[str, tuple[str, ...]]) -> None:
    """Fill each missing column, in place, by renaming the first of its aliases that is there."""
    for column, aliases in aliases_by_column.items():
        for alias in aliases:
            if column not in cells and alias in cells:
                cells.rename(columns={alias: column}, inplace=True)


def place_column(table: UserTable, sheet: TableSpec) -> str:
    """Return the column that says where in its item a time belongs: `position` or `region`."""
    mapped_columns = dict(sheet.columns)
    maps_only_region = "region" in mapped_columns and "position" not in mapped_columns
    if maps_only_region or "position" not in table.cells:
        return "region"
    return "position"


def measure_column(table: UserTable, measure: str) -> str:
    """Return the column of a measure. Its very name wins over other programs' names for it."""
    name = column_name(measure)
    for column in (name, *EYE_MEASURES.get(name, ())):
        if column in table.cells:
            return column
    advice = suggestion(name, table.cells.columns)
    raise SimreaderError(f"{table.name} has no column for the measure `{name}`. {advice}")
