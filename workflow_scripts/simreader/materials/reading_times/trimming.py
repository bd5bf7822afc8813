"""Leaves out people's times, each for the first reason that applies to it."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from simreader.core import Frozen, SimreaderError, suggestion
from simreader.core.specs import Trimming

type Reasons = Mapping[str, pd.Series]  # each reason, with a mask of the rows that it applies to

# These are in milliseconds. No word is taken in faster, and a longer time is a pause.
_SHORTEST = 80
LONGEST_FIXATION = 2_000
LONGEST_WORD = 5_000
LONGEST_STRETCH = 10_000
# These are multiples of the median.
_LONGEST_IN_SLOW_READING = 10  # for slow readers or long regions
_LONGEST_IN_OTHER_UNITS = 30  # for what is not in milliseconds

_KEPT = ""  # in the place of a reason
_MARKS = {"1": 1, "true": 1, "yes": 1, "0": 0, "false": 0, "no": 0}


class WholeExclusions(Frozen):
    """A whole exclusion leaves out a reader, an item or a trial, whatever its times are."""

    readers: Reasons
    items: Reasons
    trials: Reasons


def reasons_to_leave_out(
    rows: pd.DataFrame,
    trimming: Trimming,
    unusable: Reasons,
    others: Reasons,
    longest: float = LONGEST_WORD,
    within: Sequence[str] = (),
) -> pd.Series:
    """Return a reason for each row, or "" for one that is kept.

    The caller's `unusable` reasons come before the limits on times, and its `others` after them.
    `longest` is the usual limit for this kind of time. Outliers come last, and are judged for each
    reader `within` these columns.
    """
    times = rows["rt"]
    readers = rows.get("reader", pd.Series("", rows.index))
    whole = whole_exclusions(rows, trimming)
    masks = {
        **whole.readers,
        **whole.items,
        **whole.trials,
        **unusable,
        "too short": times < (trimming.shorter_than or 0),
        "too long": times > (trimming.longer_than or np.inf),
        **_impossible_times(rows, trimming, longest),
        **others,
    }
    reasons = pd.Series(np.select(list(masks.values()), list(masks), _KEPT), rows.index)
    outlier_reason = f"over {trimming.deviations or 0:g} SD from the reader's mean"
    if trimming.deviations:
        groups = [readers, *(rows[column] for column in within if column in rows)]
        kept_times = times.where(reasons == _KEPT)
        reasons[_find_outliers(kept_times, groups, trimming.deviations)] = outlier_reason
    return pd.Series(pd.Categorical(reasons, [_KEPT, *masks, outlier_reason]), rows.index)


def count_reasons(reasons: pd.Series, what: str) -> list[tuple[str, str]]:
    """Return each reason that applied, after a count such as `3 of 120 times`."""
    counts = reasons.value_counts(sort=False).drop(_KEPT)
    return [
        (f"{count} of {len(reasons)} {what}", reason) for reason, count in counts.items() if count
    ]


def whole_exclusions(
    rows: pd.DataFrame, trimming: Trimming, is_critical: pd.Series | bool = True
) -> WholeExclusions:
    """Find the rows of the readers, items and trials that are left out.

    Items are looked for among the critical rows, since a filler can have an item's number. An item
    that the study names does not count towards readers' accuracy, and a reader who is left out does
    not count towards items' accuracy.
    """
    readers = {}
    items = {}
    trials = {}
    is_named_item = pd.Series(False, rows.index)
    if trimming.items:
        is_named_item = rows["item"].isin(trimming.items) & is_critical
        items["the item is named in `exclude`"] = is_named_item
    if trimming.readers:
        readers["the reader is named in `exclude`"] = rows["reader"].isin(trimming.readers)
    for column, limit in trimming.below:
        readers[f"the reader's `{column}` is under {limit:g}"] = rows[column] < limit
    for column, limit in trimming.above:
        readers[f"the reader's `{column}` is over {limit:g}"] = rows[column] > limit
    if trimming.accuracy:
        accuracy = rows["reader"].map(share_correct(rows[~is_named_item], "reader"))
        reason = f"the reader has under {trimming.accuracy:.0%} right"
        readers[reason] = accuracy < trimming.accuracy
    if trimming.item_accuracy:
        is_judged = ~any_reason(readers, rows.index) & is_critical
        accuracy = rows["item"].map(share_correct(rows[is_judged], "item"))
        reason = f"the item has under {trimming.item_accuracy:.0%} right"
        items[reason] = (accuracy < trimming.item_accuracy) & is_critical
    if trimming.wrong:
        trials["a wrong answer"] = marks_of(rows) == 0
    return WholeExclusions(readers=readers, items=items, trials=trials)


def any_reason(reasons: Reasons, index: pd.Index) -> pd.Series:
    """Mark the rows to which at least one of these reasons applies."""
    return pd.DataFrame(dict(reasons), index=index).any(axis=1)


def marks_of(rows: pd.DataFrame) -> pd.Series:
    """Return the column `correct` as 1, 0 or missing."""
    typed = rows["correct"].astype(str).str.casefold().str.removesuffix(".0")
    return typed.map(_MARKS).astype(float)


def share_correct(rows: pd.DataFrame, unit: str) -> pd.Series:
    """Return each reader's or item's share of right answers. A trial counts once, however long."""
    trial = [rows[column] for column in ("reader", "item", "condition") if column in rows]
    return marks_of(rows).groupby(trial).min().groupby(unit).mean()


def check_trimming(rows: pd.DataFrame, trimming: Trimming, name: str) -> None:
    """Refuse a table that lacks what the exclusions go by. `name` is the table's, for messages."""
    uses_answers = trimming.accuracy or trimming.item_accuracy or trimming.wrong
    limited_columns = [column for column, _ in (*trimming.below, *trimming.above)]
    if (trimming.readers or trimming.accuracy or limited_columns) and "reader" not in rows:
        raise SimreaderError(f"{name} needs a column `reader` for what `exclude` says.")
    if uses_answers and ("correct" not in rows or rows["correct"].isna().all()):
        raise SimreaderError(f"{name} needs a column `correct` for what `exclude` says.")
    for column, labels in {"reader": trimming.readers, "item": trimming.items}.items():
        for label in labels:
            if label not in set(rows[column]):
                advice = suggestion(label, rows[column].unique()[:30])
                raise SimreaderError(f"{name} has no {column} '{label}' to exclude. {advice}")
    for column in limited_columns:
        _require_score_of_readers(rows, column, name)
    if uses_answers:
        unreadable = rows["correct"][marks_of(rows).isna()].dropna()
        if not unreadable.empty:
            raise SimreaderError(
                f"{name}: `correct` should be 1 or 0, and is '{unreadable.iloc[0]}'."
            )


def _require_score_of_readers(rows: pd.DataFrame, column: str, name: str) -> None:
    if column not in rows:
        advice = suggestion(column, rows.columns)
        raise SimreaderError(f"{name} has no column `{column}` to exclude readers by. {advice}")
    scores = rows[column]
    if not pd.api.types.is_numeric_dtype(scores):
        words = scores[pd.to_numeric(scores, errors="coerce").isna()].dropna()
        example = f", such as '{words.iloc[0]}'" if len(words) else ""
        raise SimreaderError(f"{name}: `exclude` needs numbers, and `{column}` has text{example}.")
    if scores.groupby(rows["reader"]).nunique(dropna=False).max() > 1:
        raise SimreaderError(
            f"{name}: `{column}` differs between one reader's rows, so it cannot exclude readers."
        )


def _find_outliers(times: pd.Series, groups: list[pd.Series], deviations: float) -> pd.Series:
    """Mark the times that lie more than this many standard deviations from their group's mean."""
    grouped = times.groupby(groups, dropna=False)
    return (times - grouped.transform("mean")).abs() > deviations * grouped.transform("std")


def _impossible_times(rows: pd.DataFrame, trimming: Trimming, longest: float) -> Reasons:
    """Find the times beyond the limits that the study has left open."""
    times = rows["rt"].where(rows["rt"] > 0)  # A 0 is a skipped word.
    if not trimming.impossible or times.isna().all():
        return {}
    median = times.median()
    # Anything with a lower median is in seconds, a logarithm or a count.
    is_milliseconds = median >= _SHORTEST
    reasons = {}
    # A mean over readers can be short, if it counts a skipped word as 0.
    if trimming.shorter_than is None and is_milliseconds and "reader" in rows:
        reasons[f"impossibly short (under {_SHORTEST} ms)"] = times < _SHORTEST
    if trimming.longer_than is None and is_milliseconds:
        limit = max(longest, round(_LONGEST_IN_SLOW_READING * median))
        reasons[f"impossibly long (over {limit:,g} ms)"] = times > limit
    elif trimming.longer_than is None:
        limit = _LONGEST_IN_OTHER_UNITS * median
        reasons[f"impossibly long (over {limit:,g})"] = times > limit
    return reasons
