"""The TSV tables that simreader writes, and reads back in later stages."""

import re
from collections.abc import Container, Iterable
from pathlib import Path

import pandas as pd

from simreader.core.files import writing

# Columns that hold words and labels, however much they look like numbers
TEXT_COLUMNS = (
    "label", "group", "corpus", "architecture", "seed", "model", "language", "item",
    "condition", "region", "unknown_words", "suite", "words", "word", "reader", "story", "list",
)  # fmt: skip

# A spreadsheet would run these cells. An apostrophe before them keeps them text, and cells that
# already have one get another, so that reading can undo it.
_FORMULA = r"(?='*[=+@-].)(?![+-][\d.]+$)"
# A table that is read as text and written again keeps these as numbers too.
_OTHER_NUMBER = r"[+-]([\d.]+e[+-]?\d+|inf)$"
_TO_GUARD = re.compile(f"^{_FORMULA}(?!{_OTHER_NUMBER})", re.DOTALL)
_GUARDED = re.compile(f"^'{_FORMULA}", re.DOTALL)


def _replaced(table: pd.DataFrame, pattern: re.Pattern[str], replacement: str) -> pd.DataFrame:
    table = table.rename(columns=lambda name: pattern.sub(replacement, name))
    for name in table.select_dtypes(exclude=["number", "bool"]):
        risky = [v for v in table[name].unique() if isinstance(v, str) and pattern.match(v)]
        if risky:
            changes = {value: pattern.sub(replacement, value) for value in risky}
            table[name] = table[name].astype(object).replace(changes)
    return table


def write_table(path: Path, table: pd.DataFrame, notes: Iterable[str] = ()) -> None:
    """Write a table. Notes on where its data come from fill a last column, `data`."""
    if note := "; ".join(notes):
        table = table.assign(data=note)
    with writing(path) as partial:
        _replaced(table, _TO_GUARD, "'").to_csv(
            partial, sep="\t", index=False, float_format="%.10g", lineterminator="\n"
        )


def read_table(
    path: Path,
    as_text: bool = False,
    labels: Iterable[str] = (),
    columns: Container[str] | None = None,
) -> pd.DataFrame:
    """Read a table of ours. Only empty cells are missing, so `NA` and `null` stay words.

    `labels` are further columns that hold text. With `columns`, any others are passed over.
    """
    if path.stat().st_size <= 1:  # not even a column
        return pd.DataFrame()
    types = str if as_text else dict.fromkeys([*TEXT_COLUMNS, *labels], str)
    missing = {"keep_default_na": False, "na_values": [""]}
    wanted = None if columns is None else lambda name: name in columns
    table = pd.read_csv(path, sep="\t", dtype=types, usecols=wanted, low_memory=False, **missing)
    return _replaced(table, _GUARDED, "")


def read_noted_table(
    path: Path | str, labels: Iterable[str] = ()
) -> tuple[pd.DataFrame, list[str]]:
    """Read a table and its notes apart, so that what is made from it can repeat them."""
    table = read_table(Path(path), labels=labels)
    notes = table["data"].iloc[0].split("; ") if "data" in table and len(table) else []
    return table.drop(columns="data", errors="ignore"), notes
