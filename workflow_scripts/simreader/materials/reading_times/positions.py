"""Checks what a table of times says about each row's place and word."""

from dataclasses import replace

import pandas as pd

from simreader.core import SimreaderError
from simreader.materials.tables.user_table import UserTable

# What stands on the screen before a sentence's first word
NO_WORD_YET = r"[\s_+*#|-]*|.*__.*"
_FEWEST_WORDS_OF_A_SENTENCE = 6


def count_from_one(table: UserTable, column: str) -> UserTable:
    """Return the table with a column of places that counts from 1, if it counted from 0."""
    cells = table.cells
    if column not in cells:
        return table
    is_zero = cells[column].isin(["0", "0.0"])
    if is_zero.groupby(cells["item"]).any().mean() <= 0.5:
        return table
    places = pd.to_numeric(cells[column], errors="coerce")
    if not (places >= 0).all():
        return table
    if "word" in cells and cells.loc[is_zero, "word"].str.fullmatch(NO_WORD_YET).all():
        return replace(table, cells=cells[~is_zero])
    last_places = places.groupby(cells["item"]).max()
    is_window = last_places.nunique() == 1 and last_places.max() + 1 < _FEWEST_WORDS_OF_A_SENTENCE
    if column == "position" and "word" not in cells and is_window:
        raise SimreaderError(
            f"{table.name}: `position` runs from 0 to {last_places.max():g} in every item, and "
            "may count from the target. If so, map it with `columns: {region: ...}`. If it counts "
            "from the first word, add a column `word`."
        )
    shifted = (table.whole_numbers(column) + 1).astype(str)
    return replace(table, cells=cells.assign(**{column: shifted}))


def set_aside_word_of_trial(table: UserTable) -> UserTable:
    """Rename `word` to `own_word` if it names each trial's target, and not the word of each row."""
    cells = table.cells
    if "word" not in cells or "position" not in cells:
        return table
    key = [column for column in ("reader", "item", "condition") if column in cells]
    counts = cells.groupby(key)[["word", "position"]].nunique().max()
    if counts["word"] == 1 and counts["position"] > 1:
        return replace(table, cells=cells.rename(columns={"word": "own_word"}))
    return table
