"""The rules of `docs/reference/scorecard.md`, by which our result agrees with a published one."""

import math
from collections.abc import Iterable
from typing import NamedTuple

AGREES, DIFFERS, INCONCLUSIVE, NOT_RUN = "agrees", "differs", "inconclusive", "not run"
SMALLER, NOT_TESTABLE = "smaller", "not testable"
VERDICTS = (AGREES, SMALLER, DIFFERS, INCONCLUSIVE, NOT_TESTABLE, NOT_RUN)
NO_VERDICT = "no verdict"
FEWEST_SIZES = 4  # that a trend over sizes can rest on


class Verdict(NamedTuple):
    name: str
    detail: str = ""


TOO_WIDE = Verdict(INCONCLUSIVE, "too wide")
NOT_CONVERGED = Verdict(INCONCLUSIVE, "not converged")
TOO_FEW_SIZES = Verdict(INCONCLUSIVE, "too few sizes")
NOT_LEARNED = Verdict(NOT_TESTABLE, "perplexity not below the bigram's")
_NO_INTERVAL = "no interval"


def by_interval(found: str, margin: float, low: float, high: float) -> Verdict:
    """`margin` is half of the paper's estimate, or the bound of no effect. It can be NaN."""
    if not low <= high:
        return Verdict(INCONCLUSIVE, _NO_INTERVAL)
    if found.endswith("negative"):
        low, high = -high, -low
    if found in ("positive", "negative"):
        if low > 0:
            return Verdict(SMALLER if high < margin else AGREES)
        if high < 0:
            return Verdict(DIFFERS, "opposite sign")
        return Verdict(DIFFERS, "absent") if high < margin else TOO_WIDE
    is_one_sided = found != "none"
    if (high < margin and (is_one_sided or low > -margin)) or (is_one_sided and high < 0):
        return Verdict(AGREES)
    if low > 0 or high < 0:
        return Verdict(DIFFERS)
    return Verdict(INCONCLUSIVE, "no bound") if math.isnan(margin) else TOO_WIDE


def by_direction(found: str, ours: float, other: float, low: float, high: float) -> Verdict:
    """`low` and `high` bound the difference, and are NaN where nothing can be resampled."""
    if low <= high:
        return by_interval("positive" if found == "higher" else "negative", math.nan, low, high)
    if ours == other:
        return Verdict(INCONCLUSIVE, _NO_INTERVAL)
    return Verdict(AGREES if (ours > other) == (found == "higher") else DIFFERS, _NO_INTERVAL)


def of_all(parts: Iterable[Verdict]) -> Verdict:
    """One part that differs settles it, whatever became of the others."""
    given = list(parts)
    names = {each.name for each in given}
    gravest_first = (DIFFERS, NOT_RUN, NOT_TESTABLE, INCONCLUSIVE, SMALLER)
    name = next((verdict for verdict in gravest_first if verdict in names), AGREES)
    details = (d for each in given if each.name == name for d in each.detail.split("; ") if d)
    return Verdict(name, "; ".join(dict.fromkeys(details)))
