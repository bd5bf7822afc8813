"""Reads a priming experiment's items into one table, from a table or from a pattern's files."""

import unicodedata
from dataclasses import replace
from pathlib import Path

import pandas as pd

from simreader.core import SimreaderError, read_text
from simreader.core.columns import column_name
from simreader.core.specs import Arrangement, InputFile, TableSpec
from simreader.materials.datasets import read_materials
from simreader.materials.stimuli import COLUMNS
from simreader.materials.tables import TABLE_ENDINGS
from simreader.materials.tables.reshape import reshape
from simreader.materials.tables.user_table import UserTable

from .patterns import ItemFiles

POOL_COLUMNS = (*COLUMNS, "pool")


def read_item_files(items: ItemFiles, default_pool: str | None = None) -> UserTable:
    """Return all the items, with at least the `POOL_COLUMNS`.

    A pattern's files have the `default_pool` if neither their paths nor their columns give one.
    """
    sheet = items.table
    if not items.named:
        return read_materials(sheet, POOL_COLUMNS, ["list"])
    parts = []
    places: list[str] = []
    for file, values in zip((sheet.file, *sheet.companions), items.named, strict=True):
        part = _read_file(sheet, file)
        parts.append(_with_values_of_path(part, dict(values)))
        places += [part.place(row) for row in part.cells.index]
    cells = pd.concat(parts, ignore_index=True).fillna("")
    if default_pool and "pool" not in cells:
        cells["pool"] = default_pool

    table = UserTable(f"{sheet.file.path} and the files like it", cells, places.__getitem__)
    table = reshape(table, sheet.arrangement)
    for column in POOL_COLUMNS:
        if column not in table.cells:
            raise SimreaderError(f"{table.name} have no `{column}`. Put {{{column}}} in the path.")
        table.refuse(table.cells[column] == "", f"`{column}` is empty.")
    return table


def _read_file(sheet: TableSpec, file: InputFile) -> UserTable:
    """Read one of a pattern's files, which is a table or has a sentence on each line."""
    if Path(file.path).suffix.lower() not in TABLE_ENDINGS:
        return _read_lines(file)
    renaming = Arrangement(rename=sheet.arrangement.rename)
    alone = replace(sheet, file=file, companions=(), arrangement=renaming)
    return read_materials(alone, ["sentence"], ["item", "condition", "pool", "list"])


def _read_lines(file: InputFile) -> UserTable:
    text = unicodedata.normalize("NFC", read_text(Path(file.path), encoding=file.encoding))
    lines = {number: line.strip() for number, line in enumerate(text.split("\n"), 1)}
    sentences = pd.Series({number: line for number, line in lines.items() if line}, dtype=str)
    if sentences.empty:
        raise SimreaderError(f"{file.path} has no sentences.")
    table = UserTable(
        file.path, sentences.to_frame("sentence"), lambda number: f"{file.path}, line {number}"
    )
    advice = "Put one sentence on each line and nothing else, or save it as a .tsv with a header."
    table.refuse(sentences.str.contains("\t"), f"there is a tab in the sentence. {advice}")
    table.refuse(sentences.map(column_name) == "sentence", f"this is a header. {advice}")
    return table


def _with_values_of_path(table: UserTable, values: dict[str, str]) -> pd.DataFrame:
    """Add the columns that a file's path gives, and number its items if it does not."""
    cells = table.cells
    for column, value in values.items():
        if column in cells:
            differs = cells[column].str.casefold() != value.casefold()
            table.refuse(differs, f"`{column}` is '{{{column}}}', which is not what the path says.")
    cells = cells.assign(**values)
    if "item" not in cells:
        alike = [cells.get(column, pd.Series("", cells.index)) for column in ("pool", "condition")]
        cells["item"] = (cells.groupby(alike).cumcount() + 1).astype(str)
    return cells
