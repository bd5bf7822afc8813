"""The tables that describe the readers and their answers."""

import re

import pandas as pd

from simreader.materials.reading_times.trimming import share_correct

from .specs import ANSWERS, GROUP_COLUMNS
from .trials import Trials

_ABOUT_ALL_READERS = [*GROUP_COLUMNS, "reader", "left_out"]
_NAME_OF_IDENTIFIER = re.compile(
    r"(^|_)(id|code)$|^(participant|subject|student)_?(id|no|nr|number)?$"
)
_SMALLEST_IDENTIFIER = 100_000  # No test's scores are this large.


def describe_readers(trials: Trials, reasons: pd.Series, is_counted: pd.Series) -> pd.DataFrame:
    """Return a row for each reader, with their scores and the reason why they are `left_out`.

    `is_counted` marks the rows whose answers count towards a reader's accuracy.
    """
    rows = trials.rows.assign(left_out=reasons)
    readers = rows[trials.is_critical].drop_duplicates("reader")[
        [*_ABOUT_ALL_READERS, *trials.scores]
    ]
    if ANSWERS in rows:
        accuracy = share_correct(rows[is_counted], "reader")
        readers["share_correct"] = readers["reader"].map(accuracy)
    return readers


def participants_table(readers: pd.DataFrame) -> pd.DataFrame:
    """Return each group's number of readers, and the means and SDs of those who were kept."""
    numbers = readers.columns.difference([*_ABOUT_ALL_READERS, "share_correct"], sort=False)
    scores = [name for name in numbers if not _is_identifier(readers[name])]
    groups = []
    for levels, tested in readers.groupby(GROUP_COLUMNS, sort=False):
        kept = tested[tested["left_out"] == ""]
        row = dict(zip(GROUP_COLUMNS, levels, strict=True))
        row |= {"tested": len(tested), "analysed": len(kept)}
        if "share_correct" in kept:
            row["share_correct"] = kept["share_correct"].mean()
        for name in scores:
            row |= {f"{name}_mean": kept[name].mean(), f"{name}_sd": kept[name].std()}
        groups.append(row)
    return pd.DataFrame(groups)


def _is_identifier(column: pd.Series) -> bool:
    """Say whether these are students' or telephone numbers, whose mean the report must not show."""
    numbers = column.dropna()
    is_long = (numbers % 1 == 0) & (numbers >= _SMALLEST_IDENTIFIER)
    return bool(_NAME_OF_IDENTIFIER.search(str(column.name)) or is_long.mean() > 0.5)


def accuracy_table(answers: pd.DataFrame, cell: list[str]) -> pd.DataFrame:
    """Return the share of right answers of each group in each cell, and then that to each item."""
    tables = []
    for columns in ([*GROUP_COLUMNS, *cell], ["language", "item"]):
        marks = answers.groupby(columns, sort=False)["rt"]
        tables.append(marks.agg(share_correct="mean", answers="size").reset_index())
    tables[0] = tables[0].sort_values([*GROUP_COLUMNS, *cell])
    tables[1] = tables[1].sort_values("share_correct", kind="stable")
    return pd.concat(tables)[[*GROUP_COLUMNS, *cell, "item", "share_correct", "answers"]]
