"""Joins a table of readers, with their groups and scores, to the table of their trials."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.specs import TableSpec
from simreader.materials.datasets import read_materials
from simreader.materials.reading_times.trial_table import TRIAL_TABLE_COLUMNS
from simreader.materials.tables.user_table import MISSING, UserTable, without_decimal_zero

# Among the trials, a reader's home `region` or mean `rt` would pass for that of a word.
_OF_TRIALS_ALONE = set(TRIAL_TABLE_COLUMNS) - {"reader", "condition"}


def with_readers(
    trials: UserTable, sheet: TableSpec, groups: Sequence[str] = ()
) -> tuple[UserTable, list[str]]:
    """Return the trials with the columns of a table of readers, and the names of those columns.

    Refuse a reader whom that table lacks or has twice, and a column on which the two disagree.
    Where each group numbers its readers anew, the columns of `groups` tell them apart.
    """
    if "reader" not in trials.cells:
        raise SimreaderError(f"{trials.name} needs a column `reader` for the table of `readers`.")
    readers = read_materials(sheet, required=["reader"])
    cells = readers.cells
    if sheet.companions and "file" not in groups:
        cells = cells.drop(columns="file")
    cells = cells.rename(columns={name: f"reader_{name}" for name in _OF_TRIALS_ALONE})
    readers = replace(readers, cells=cells.drop_duplicates())

    rows = _rows_of_readers(trials, readers, groups)
    # A fault in a reader's cell is then named by its row in the readers' own file.
    tested = replace(readers, cells=readers.cells.loc[rows.unique()])
    columns = [name for name in readers.cells if name != "reader"]
    joined = readers.cells.loc[rows, columns].set_axis(trials.cells.index)
    for name in columns:
        tested.values(name)
        if name in trials.cells:
            joined[name] = _agreed_column(trials, joined[name], readers.name)
        elif name in groups:
            tested.refuse(tested.cells[name].str.casefold().isin(MISSING), f"`{name}` is empty.")
    return replace(trials, cells=trials.cells.assign(**joined)), columns


def tell_groups_apart(table: UserTable, column: str) -> UserTable:
    """Put their group before readers' names, if one name is found in two groups."""
    cells = table.cells
    if cells.groupby("reader")[column].nunique().max() == 1:
        return table
    names = cells[column] + "/" + cells["reader"]
    return replace(table, cells=cells.assign(reader=names)).with_warning(
        f"readers with the same name and another `{column}`",
        "they are taken to be different people, and their names now begin with their group",
    )


def _rows_of_readers(trials: UserTable, readers: UserTable, groups: Sequence[str]) -> pd.Index:
    """Return the row in the table of readers for each row of the trials."""
    key = ["reader"]
    names = trials.cells
    if not _comparable(readers.cells["reader"]).is_unique:
        key += [name for name in groups if name in readers.cells and name in names]
    if len(key) > 1 and "file" in names:
        # Readers who share a number in two files have had their file's name put before it.
        pairs = zip(names["reader"], names["file"], strict=True)
        names = names.assign(reader=[name.removeprefix(f"{file}-") for name, file in pairs])

    known = readers.cells[key].apply(_comparable)
    wanted = names[key].apply(_comparable)
    if known.duplicated().any() or wanted["reader"].nunique() < names["reader"].nunique():
        # Here the readers 1 and 01 are two people.
        known["reader"] = readers.cells["reader"]
        wanted["reader"] = names["reader"]
    readers.refuse(known.duplicated(), "reader {reader} is there twice.")

    places = pd.MultiIndex.from_frame(known).get_indexer(pd.MultiIndex.from_frame(wanted))
    if (places < 0).any():
        reader = trials.cells["reader"][places < 0].iloc[0]
        advice = suggestion(reader, readers.cells["reader"].unique()[:30])
        raise SimreaderError(
            f"{readers.name} lacks the reader '{reader}' of {trials.name}. {advice}"
        )
    return readers.cells.index[places]


def _comparable(labels: pd.Series) -> pd.Series:
    """Return labels without their case and width, and the zeros that spreadsheets add or drop."""
    folded = labels.str.normalize("NFKC").str.casefold()
    return without_decimal_zero(folded).str.replace(r"^0+(?=\d+$)", "", regex=True)


def _agreed_column(trials: UserTable, of_readers: pd.Series, readers_name: str) -> pd.Series:
    """Return a column that both tables have, with each one's cells where the other's are empty."""
    name = str(of_readers.name)
    in_trials = _comparable(trials.cells[name])
    in_readers = _comparable(of_readers)
    is_same = (in_trials == in_readers) | (_as_numbers(in_trials) == _as_numbers(in_readers))
    differs = ~(is_same | in_trials.isin(MISSING) | in_readers.isin(MISSING))
    if differs.any():
        row = differs.idxmax()
        raise trials.error(
            row,
            f"`{name}` is '{trials.cells[name][row]}', and {readers_name} has '{of_readers[row]}' "
            "for this reader. Correct one, or `rename` the column in one of the tables.",
        )
    return of_readers.mask(in_readers.isin(MISSING), trials.cells[name])


def _as_numbers(cells: pd.Series) -> pd.Series:
    return pd.to_numeric(cells.str.replace(",", "."), errors="coerce")
