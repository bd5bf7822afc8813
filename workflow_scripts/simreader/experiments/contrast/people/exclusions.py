"""Counts what is left out as a paper reports it: readers, then items, trials and times.

Each count is out of what the earlier steps have left, in the conditions and regions of the design.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from simreader.core.prose import counted
from simreader.experiments.effect_tables import Category, Omission
from simreader.materials.reading_times.trimming import Reasons, share_correct

from .specs import ANSWERS, GROUP_COLUMNS, TRIAL_COLUMNS

COLUMNS = [*GROUP_COLUMNS, "measure", "unit", "reason", "count", "of"]
_COLUMNS_OF_UNITS = {"readers": ["reader"], "items": ["item"], "trials": TRIAL_COLUMNS}
_CHANCE = 0.5  # the share of right answers under which a question with two answers is suspect


def first_reasons(reasons: Reasons, index: pd.Index) -> pd.Series:
    """Return the first reason that applies to each row, or "" if none does."""
    if not reasons:
        return pd.Series("", index)
    return pd.Series(np.select(list(reasons.values()), list(reasons), ""), index)


def count_left_out(
    rows: pd.DataFrame, reasons: pd.Series, unit: str, measure: str | None = None
) -> pd.DataFrame:
    """Count each group's readers, items, trials or times by their reason, which can be ""."""
    units = rows[GROUP_COLUMNS].assign(reason=reasons)
    if unit in _COLUMNS_OF_UNITS:
        units = units[~rows.duplicated([*GROUP_COLUMNS, *_COLUMNS_OF_UNITS[unit]])]
    counts = units.groupby([*GROUP_COLUMNS, "reason"], sort=False).size().rename("count")
    totals = counts.groupby(GROUP_COLUMNS).transform("sum")
    return counts.reset_index().assign(measure=measure, unit=unit, of=totals.to_numpy())[COLUMNS]


def as_omissions(counts: pd.DataFrame) -> Iterator[Omission]:
    """Yield each count of what was left out as a row of the table `dropped`."""
    for row in counts[counts["reason"] != ""].to_dict("records"):
        what = f"{row['count']:,} of {row['of']:,} {row['unit']}"
        if pd.notna(row["measure"]):
            what += f" ({row['measure']})"
        what += " of " + " in ".join(row[name] for name in GROUP_COLUMNS if row[name])
        if row["unit"] in ("trials", "times"):
            what += f" ({row['count'] / row['of']:.1%})"
        yield Omission(what=what, why=row["reason"])


def other_conditions(rows: pd.DataFrame, design: str) -> Iterator[Omission]:
    """Yield the number of trials in each condition of these rows, which are outside the design."""
    trials = rows.drop_duplicates(TRIAL_COLUMNS)
    for condition, count in trials["condition"].value_counts(sort=False).items():
        yield Omission(
            what=counted(count, "trial"),
            why=f"the condition '{condition}' is not in {design}",
        )


def suspect_items(rows: pd.DataFrame) -> Iterator[Omission]:
    """Warn of each item that most of these rows' readers have answered wrongly."""
    if ANSWERS not in rows:
        return
    accuracy = share_correct(rows, "item")
    for item, share in accuracy[accuracy < _CHANCE].items():
        yield Omission(
            what=f"item {item}",
            why=f"only {share:.0%} of its answers are right, so `wrong` leaves out most of its "
            "trials. Check its key, or see `item_accuracy`",
            category=Category.WARNING,
        )
