"""The TSV tables that simreader writes, and reads back in later steps."""

import re
from collections.abc import Container, Iterable
from pathlib import Path

import pandas as pd

from simreader.core.files import writing

# These columns hold words and labels, however much they look like numbers.
TEXT_COLUMNS = (
    "label", "group", "corpus", "architecture", "seed", "model", "language", "item",
    "condition", "region", "unknown_words", "suite", "words", "word", "reader", "story", "list",
)  # fmt: skip

_NOTES_COLUMN = "data"
_NOTES_SEPARATOR = "; "

# A spreadsheet would run a cell that starts like a formula. An apostrophe before it keeps it text.
# A cell that has one already gets another, so that reading can undo the change.
_FORMULA = r"(?='*[=+@-].)(?![+-][\d.]+$)"
# These stay numbers too, even in a table that is read as text and written again.
_EXPONENT_OR_INFINITY = r"[+-]([\d.]+e[+-]?\d+|inf)$"
_NEEDS_APOSTROPHE = re.compile(f"^{_FORMULA}(?!{_EXPONENT_OR_INFINITY})", re.DOTALL)
_ADDED_APOSTROPHE = re.compile(f"^'{_FORMULA}", re.DOTALL)


def _substitute(table: pd.DataFrame, pattern: re.Pattern[str], replacement: str) -> pd.DataFrame:
    """Return a table with the pattern replaced at the start of its headings and cells of text."""
    table = table.rename(columns=lambda heading: pattern.sub(replacement, heading))
    for column in table.select_dtypes(exclude=["number", "bool"]):
        changes = {
            cell: pattern.sub(replacement, cell)
            for cell in table[column].unique()
            if isinstance(cell, str) and pattern.match(cell)
        }
        if changes:
            table[column] = table[column].astype(object).replace(changes)
    return table


def write_table(path: Path, table: pd.DataFrame, notes: Iterable[str] = ()) -> None:
    """Write a table. Notes on where its data come from fill a last column, `data`."""
    if joined_notes := _NOTES_SEPARATOR.join(notes):
        table = table.assign(**{_NOTES_COLUMN: joined_notes})
    table = _substitute(table, _NEEDS_APOSTROPHE, "'")
    with writing(path) as scratch:
        table.to_csv(scratch, sep="\t", index=False, float_format="%.10g", lineterminator="\n")


def read_table(
    path: Path,
    as_text: bool = False,
    labels: Iterable[str] = (),
    columns: Container[str] | None = None,
) -> pd.DataFrame:
    """Read what `write_table` wrote. Only empty cells are missing, so `NA` and `null` stay words.

    `labels` are further columns that hold text, and with `as_text` all of them do. If `columns`
    are given, any others are passed over.
    """
    # A table without columns is written as one newline, which pandas would refuse.
    if path.stat().st_size <= 1:
        return pd.DataFrame()
    table = pd.read_csv(
        path,
        sep="\t",
        dtype=str if as_text else dict.fromkeys([*TEXT_COLUMNS, *labels], str),
        usecols=None if columns is None else lambda column: column in columns,
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
    )
    return _substitute(table, _ADDED_APOSTROPHE, "")


def read_noted_table(
    path: Path | str, labels: Iterable[str] = ()
) -> tuple[pd.DataFrame, list[str]]:
    """Read a table and its notes apart, so that what is made from it can repeat them."""
    table = read_table(Path(path), labels=labels)
    notes = []
    if _NOTES_COLUMN in table and len(table) > 0:
        notes = table[_NOTES_COLUMN].iloc[0].split(_NOTES_SEPARATOR)
    return table.drop(columns=_NOTES_COLUMN, errors="ignore"), notes
