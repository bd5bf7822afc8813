"""Leaves out people's times, each for the first reason that applies to it."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.specs import Trimming

type Reasons = Mapping[str, pd.Series]

_ANSWERS = {"1": 1, "true": 1, "yes": 1, "0": 0, "false": 0, "no": 0}
# In milliseconds. No word is taken in faster, and a longer time is a pause.
_SHORTEST = 80
LONGEST_FIXATION, LONGEST_WORD, LONGEST_STRETCH = 2_000, 5_000, 10_000
# As multiples of the median: for slow readers or long regions, and for what is not in milliseconds
_SLOW_READING, _OTHER_UNITS = 10, 30


def reasons_to_leave_out(
    rows: pd.DataFrame,
    trimming: Trimming,
    unusable: Reasons,
    others: Reasons,
    longest: float = LONGEST_WORD,
    within: Sequence[str] = (),
) -> pd.Series:
    """Return a reason for each row, or "" for one that is kept.

    `longest` is the usual limit for this kind of time. Readers' deviations come last, `within`
    these columns.
    """
    times = rows["rt"]
    reasons = {
        "the reader is named in `exclude`": _named(rows, trimming),
        **_by_answers(rows, trimming),
        **unusable,
        "too short": times < (trimming.shorter_than or 0),
        "too long": times > (trimming.longer_than or np.inf),
        **_impossible(rows, trimming, longest),
        **others,
    }
    found = pd.Series(np.select(list(reasons.values()), list(reasons), ""), rows.index)
    far = f"over {trimming.deviations or 0:g} SD from the reader's mean"
    if trimming.deviations:
        groups = [rows[name] for name in ("reader", *within) if name in rows] or [found * 0]
        kept = times.where(found == "").groupby(groups, dropna=False)
        spread = trimming.deviations * kept.transform("std")
        found[(found == "") & ((times - kept.transform("mean")).abs() > spread)] = far
    return pd.Series(pd.Categorical(found, ["", *reasons, far]), rows.index)


def _impossible(rows: pd.DataFrame, trimming: Trimming, longest: float) -> dict[str, pd.Series]:
    """Find the times beyond the limits that the study has left open."""
    times = rows["rt"].where(rows["rt"] > 0)  # a 0 is a skipped word
    if not trimming.impossible or times.isna().all():
        return {}
    median, reasons = times.median(), {}
    # Anything with a lower median is in seconds, a logarithm or a count.
    is_milliseconds = median >= _SHORTEST
    # A mean over readers can be short, if it counts a skipped word as 0.
    if is_milliseconds and "reader" in rows and trimming.shorter_than is None:
        reasons[f"impossibly short (under {_SHORTEST} ms)"] = times < _SHORTEST
    if trimming.longer_than is None:
        if is_milliseconds:
            limit, unit = max(longest, round(_SLOW_READING * median)), " ms"
        else:
            limit, unit = _OTHER_UNITS * median, ""
        reasons[f"impossibly long (over {limit:,g}{unit})"] = times > limit
    return reasons


def counted_reasons(reasons: pd.Series, what: str) -> list[tuple[str, str]]:
    counts = reasons.value_counts(sort=False).drop("")
    return [(f"{count} of {len(reasons)} {what}", why) for why, count in counts.items() if count]


def check_trimming(rows: pd.DataFrame, trimming: Trimming, name: str) -> None:
    """Whether the table has what the exclusions go by."""
    needs = {"reader": trimming.readers or trimming.accuracy}
    needs["correct"] = trimming.accuracy or trimming.wrong
    for column in (each for each, is_needed in needs.items() if is_needed and each not in rows):
        raise SimreaderError(f"{name} needs a column `{column}` for what `exclude` says.")
    for reader in trimming.readers:
        if reader not in set(rows["reader"]):
            advice = suggestion(reader, rows["reader"].unique()[:30])
            raise SimreaderError(f"{name} has no reader '{reader}' to exclude. {advice}")
    if needs["correct"] and len(odd := rows["correct"][_answers(rows).isna()].dropna()):
        raise SimreaderError(f"{name}: `correct` should be 1 or 0, and is '{odd.iloc[0]}'.")


def _named(rows: pd.DataFrame, trimming: Trimming) -> pd.Series:
    return rows.get("reader", pd.Series("", rows.index)).isin(trimming.readers)


def _answers(rows: pd.DataFrame) -> pd.Series:
    typed = rows["correct"].astype(str).str.casefold().str.removesuffix(".0")
    return typed.map(_ANSWERS)


def _by_answers(rows: pd.DataFrame, trimming: Trimming) -> dict[str, pd.Series]:
    reasons = {}
    if trimming.accuracy:  # each trial counts once, however many words it has
        trials = _answers(rows).groupby([rows[c] for c in ("reader", "item", "condition")]).min()
        shares = rows["reader"].map(trials.groupby("reader").mean())
        reasons[f"the reader has under {trimming.accuracy:.0%} right"] = shares < trimming.accuracy
    return reasons | ({"a wrong answer": _answers(rows) == 0} if trimming.wrong else {})
