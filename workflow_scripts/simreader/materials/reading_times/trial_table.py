"""Reads people's trials as one long table, whatever program or habit they were saved by."""

from collections.abc import Mapping, Sequence

import pandas as pd

from simreader.core import SimreaderError
from simreader.core.specs import TableSpec
from simreader.materials.datasets import read_materials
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
# Natural Stories and common software have these names for simreader's columns.
_COMMON_ALIASES = {"reader": ("workerid", "participant", "subject"), "position": ("zone",)}
_EYELINK_ALIASES = {
    "reader": ("recording_session_label",),
    "position": ("ia_id",),
    "word": ("ia_label",),
    "trial": ("trial_index",),
}


def read_trial_table(sheet: TableSpec, required: Sequence[str] = ("item",)) -> UserTable:
    """Read a table with a row for each time, whose rows must all fill the `required` columns."""
    table = read_materials(sheet, required=["item"], optional=TRIAL_TABLE_COLUMNS)
    cells = table.cells
    _rename_aliases(cells, _COMMON_ALIASES)
    if "position" not in cells and "region" not in cells and "ia_id" in cells:
        _rename_aliases(cells, _EYELINK_ALIASES)
    if "trial" in cells and cells["trial"].isin(["", "NA"]).all():
        del cells["trial"]
    for column in required:
        if column not in cells:
            raise SimreaderError(
                f"{table.name} has no column `{column}`. Map yours with `columns:`."
            )
        table.refuse(cells[column] == "", f"`{column}` is empty.")
    return table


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


def _rename_aliases(cells: pd.DataFrame, aliases_by_column: Mapping[str, tuple[str, ...]]) -> None:
    """Fill each missing column, in place, by renaming the first of its aliases that is there."""
    for column, aliases in aliases_by_column.items():
        for alias in aliases:
            if column not in cells and alias in cells:
                cells.rename(columns={alias: column}, inplace=True)
