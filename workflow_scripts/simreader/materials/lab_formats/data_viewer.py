"""Names the columns of an interest-area report of EyeLink's Data Viewer."""

from dataclasses import replace

import pandas as pd

from simreader.core import SimreaderError
from simreader.core.specs import TableSpec
from simreader.materials.tables.user_table import UserTable

OWN_COLUMNS = r"(own_)?(ia|trial|ip|interest_area)_.*|eye_used"
_NO_ITEM = ("", ".", "UNDEFINED")


def is_report(columns: set[str]) -> bool:
    """Say whether these are the columns of a report on interest areas or on fixations."""
    return not columns.isdisjoint(["ia_id", "ia_label", "current_fix_duration"])


def name_columns(table: UserTable, sheet: TableSpec) -> UserTable:
    """Take the place and the word from the interest area, and leave out trials without an item."""
    cells = table.cells
    mapped = dict(sheet.columns)
    if "current_fix_duration" in cells and not {"ia_id", "position", "region"} & set(cells):
        raise SimreaderError(
            f"{table.name} is a report of fixations. Have Data Viewer export an Interest Area "
            "Report, which has a row for each word."
        )
    if "trial" not in cells:
        cells = cells.rename(columns={"trial_index": "trial"})
    if "ia_id" in cells:
        for column in ("position", "region", "word"):
            if column in cells and column not in mapped and _is_variable_of_trial(cells, column):
                cells = cells.rename(columns={column: f"own_{column}"})
        # A study that numbers its own regions has no use for the areas' numbers.
        has_places = "position" in cells or ("region" in cells and _is_numbered(cells["region"]))
        if not has_places:
            cells = cells.rename(columns={"ia_id": "position"})
    has_own_places = "ia_id" in cells
    if "word" not in cells and "ia_label" in cells and not has_own_places:
        words = cells["ia_label"].str.replace("_", " ").str.split().str.join(" ")
        cells = cells.assign(word=words)

    lacks_item = cells["item"].isin(_NO_ITEM)
    table = replace(table, cells=cells[~lacks_item])
    if lacks_item.all():
        raise SimreaderError(f"{table.name}: no trial has an `item`. Map yours with `columns:`.")
    if lacks_item.any():
        why = "their trials have no `item`, so they were left out"
        table = table.with_warning(f"{lacks_item.sum()} interest areas", why)
    return table


def _is_variable_of_trial(cells: pd.DataFrame, column: str) -> bool:
    """Say whether a column is the same for all of a trial's areas, as the target's number is."""
    key = [name for name in ("reader", "trial", "item", "condition") if name in cells]
    counts = cells.groupby(key)[[column, "ia_id"]].nunique().max()
    return bool(counts[column] == 1 and counts["ia_id"] > 1)


def _is_numbered(regions: pd.Series) -> bool:
    return bool(regions.str.isdecimal().all())
