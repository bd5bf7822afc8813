"""Adds columns to a user's table, and leaves the user's own as they are."""

import logging
from collections.abc import Sequence

import pandas as pd

from simreader.core.columns import column_name

log = logging.getLogger(__name__)


def beside(table: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """Return a table with more columns. One whose name is taken gets `_new` after it."""
    taken = {column_name(str(heading)) for heading in table.columns}
    new_names = {}
    for name in added.columns:
        new_name = name
        while new_name in taken:
            new_name += "_new"
        if new_name != name:
            new_names[name] = new_name
    if new_names:
        message = "The table's own %s stayed, and the new columns are called %s."
        log.warning(message, _listed(list(new_names)), _listed(list(new_names.values())))
    added = added.rename(columns=new_names).reset_index(drop=True)
    joined = pd.concat([table.reset_index(drop=True), added], axis=1)
    return joined.set_axis(table.index)


def beside_repeated(table: pd.DataFrame, rows: Sequence[int], added: pd.DataFrame) -> pd.DataFrame:
    """Return the table's row at each of these positions, with a row of `added` beside it."""
    return beside(table.iloc[list(rows)].reset_index(drop=True), added)


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
