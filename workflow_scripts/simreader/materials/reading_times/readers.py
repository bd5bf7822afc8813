"""Joins a table of readers, with their groups and scores, to the table of their trials."""

from dataclasses import replace

import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.specs import TableSpec
from simreader.materials.datasets import read_materials
from simreader.materials.tables.user_table import MISSING, UserTable, without_decimal_zero


def with_readers(
    trials: UserTable, sheet: TableSpec, group_column: str | None = None
) -> tuple[UserTable, list[str]]:
    """Return the trials with the columns of a table of readers, and the names of those columns.

    Refuse a reader whom that table lacks or has twice, and a column on which the two disagree.
    Where each group numbers its readers anew, `group_column` tells them apart.
    """
    readers = read_materials(sheet, required=["reader"])
    key = ["reader"]
    has_shared_group = group_column in readers.cells and group_column in trials.cells
    if readers.cells.duplicated(key).any() and has_shared_group:
        key.append(str(group_column))
    readers.refuse(readers.cells.duplicated(key), "reader {reader} is there twice.")

    known = pd.MultiIndex.from_frame(readers.cells[key].apply(_comparable))
    names = trials.cells[key]
    if len(key) > 1 and "file" in trials.cells:
        # Readers who share a number in two files have had their file's name put before it.
        pairs = zip(names["reader"], trials.cells["file"], strict=True)
        names = names.assign(reader=[name.removeprefix(f"{file}-") for name, file in pairs])
    wanted = pd.MultiIndex.from_frame(names.apply(_comparable))
    places = known.get_indexer(wanted)
    if (places < 0).any():
        reader = trials.cells["reader"][places < 0].iloc[0]
        advice = suggestion(reader, readers.cells["reader"].unique()[:30])
        raise SimreaderError(
            f"{readers.name} lacks the reader '{reader}' of {trials.name}. {advice}"
        )

    columns = [name for name in readers.cells if name != "reader"]
    of_trials = readers.cells[columns].iloc[places].set_axis(trials.cells.index)
    for name in columns:
        # A fault among a column's numbers is then named by its row in the readers' own file.
        readers.values(name)
        if name in trials.cells:
            _refuse_disagreement(trials, of_trials[name], readers.name)
    return replace(trials, cells=trials.cells.assign(**of_trials)), columns


def _comparable(labels: pd.Series) -> pd.Series:
    """Return labels without their case, and without the zeros that a spreadsheet adds or drops."""
    return without_decimal_zero(labels.str.casefold()).str.replace(r"^0+(?=\d+$)", "", regex=True)


def _refuse_disagreement(trials: UserTable, of_readers: pd.Series, readers_name: str) -> None:
    name = str(of_readers.name)
    in_trials = _comparable(trials.cells[name])
    differs = (in_trials != _comparable(of_readers)) & ~in_trials.isin(MISSING)
    if differs.any():
        row = differs.idxmax()
        raise trials.error(
            row,
            f"`{name}` is '{trials.cells[name][row]}', and {readers_name} has '{of_readers[row]}' "
            "for this reader. Correct one, or `rename` the column in one of the tables.",
        )
