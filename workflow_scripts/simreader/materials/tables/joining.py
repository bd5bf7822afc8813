"""Makes one table of the files that a folder or a pattern leads to."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from simreader.core import SimreaderError
from simreader.core.specs import InputFile, TableSpec
from simreader.materials.tables.user_table import UserTable

# Joined files share one index, in which each file has a range of this size.
_ROWS_PER_FILE = 10**10


def labelled_files(sheet: TableSpec) -> dict[str, InputFile]:
    """Return a table's files by their names, with folders and endings only where those differ."""
    files = [sheet.file, *sheet.companions]
    paths = [Path(file.path).absolute() for file in files]
    labels = [path.stem for path in paths]
    if len(set(labels)) < len(files):
        shared_folder = os.path.commonpath([path.parent for path in paths])
        paths = [path.relative_to(shared_folder) for path in paths]
        labels = [path.with_suffix("").as_posix() for path in paths]
    if len(set(labels)) < len(files):
        labels = [path.as_posix() for path in paths]
    return dict(zip(labels, files, strict=True))


def join_files(sheet: TableSpec, tables: Mapping[str, UserTable], used: Sequence[str]) -> UserTable:
    """Stack the files' tables, with each one's label in a column `file`.

    A file must have each of the `used` columns that another has. Any other that it lacks is empty.
    """
    in_order = list(tables.values())
    first = in_order[0]
    if not sheet.companions and "file" not in sheet.arrangement.reader:
        return first
    parts = []
    for number, (label, table) in enumerate(tables.items()):
        unshared = first.cells.columns.symmetric_difference(table.cells.columns).intersection(used)
        if not unshared.empty:
            raise SimreaderError(
                f"Only one of {first.name} and {table.name} has a column `{unshared[0]}`."
            )
        cells = table.cells if "file" in table.cells else table.cells.assign(file=label)
        parts.append(cells.set_axis(cells.index + number * _ROWS_PER_FILE))

    def origin(row: int) -> str:
        file_number, row_in_file = divmod(row, _ROWS_PER_FILE)
        return in_order[file_number].place(row_in_file)

    return replace(
        first,
        name=f"{first.name} and the files beside it" if sheet.companions else first.name,
        cells=pd.concat(parts).fillna(""),
        origin=origin,
        warnings=tuple(warning for table in in_order for warning in table.warnings),
    )
