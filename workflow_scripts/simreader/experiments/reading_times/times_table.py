"""A table of reading times, under our names for what eye trackers and other software write."""

from collections.abc import Mapping

from simreader.core import SimreaderError, suggestion
from simreader.core.columns import column_name
from simreader.experiments import TableSpec
from simreader.materials.datasets import read_materials
from simreader.materials.reading_times.eye_measures import EYE_MEASURES
from simreader.materials.tables.user_table import UserTable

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
    for column in (name := column_name(name), *EYE_MEASURES.get(name, ())):
        if column in table.cells:
            return column
    advice = suggestion(name, table.cells.columns)
    raise SimreaderError(f"{table.name} has no column for the measure `{name}`. {advice}")
