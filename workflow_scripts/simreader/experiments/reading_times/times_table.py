"""Opens the table of times of a reading-time experiment, in which each time needs a place."""

from simreader.core import SimreaderError
from simreader.experiments import TableSpec
from simreader.materials.reading_times.positions import count_from_one
from simreader.materials.reading_times.trial_table import read_trial_table
from simreader.materials.tables.user_table import UserTable


def read_times_table(sheet: TableSpec) -> UserTable:
    """Read a table of times as text, with its columns under simreader's names."""
    table = read_trial_table(sheet, required=["item"])
    if "position" not in table.cells and "region" not in table.cells:
        raise SimreaderError(f"{table.name} needs a column `position` or `region`.")
    if place_column(table, sheet) == "region":
        return count_from_one(table, "region")
    return table


def place_column(table: UserTable, sheet: TableSpec) -> str:
    """Return the column that says where in its item a time belongs: `position` or `region`."""
    mapped_columns = dict(sheet.columns)
    maps_only_region = "region" in mapped_columns and "position" not in mapped_columns
    if maps_only_region or "position" not in table.cells:
        return "region"
    return "position"
