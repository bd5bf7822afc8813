"""Leaves out people's times, each for the first reason that applies to it."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.specs import Trimming

type Reasons = Mapping[str, pd.Series]

_ANSWERS = {"1": 1, "true": 1, "yes": 1, "0": 0, "false": 0, "no": 0}


def reasons_to_leave_out(
    rows: pd.DataFrame,
    trimming: Trimming,
    unusable: Reasons,
    others: Reasons,
    within: Sequence[str] = (),
) -> pd.Series:
    """A reason for each row, or "". Readers' deviations come last, `within` these columns."""
    times = rows["rt"]
    reasons = {
        "the reader is named in `exclude`": _named(rows, trimming),
        **_by_answers(rows, trimming),
        **unusable,
        "too short": times < (trimming.shorter_than or 0),
        "too long": times > (trimming.longer_than or np.inf),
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
