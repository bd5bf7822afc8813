"""The rules of `docs/reference/scorecard.md`, by which our result agrees with a published one."""

import math
from collections.abc import Iterable
from typing import NamedTuple

AGREES = "agrees"
SMALLER = "smaller"
DIFFERS = "differs"
INCONCLUSIVE = "inconclusive"
NOT_TESTABLE = "not testable"
NOT_RUN = "not run"
VERDICTS = (AGREES, SMALLER, DIFFERS, INCONCLUSIVE, NOT_TESTABLE, NOT_RUN)  # as they are listed
NO_VERDICT = "no verdict"  # takes the place of any other if the data are generated

FEWEST_SIZES = 4  # that a trend over sizes can rest on

_GRAVEST_FIRST = (DIFFERS, NOT_RUN, NOT_TESTABLE, INCONCLUSIVE, SMALLER)
_NO_INTERVAL = "no interval"


class Verdict(NamedTuple):
    """A verdict has one of the names above, and any short reasons for it."""

    name: str
    reasons: tuple[str, ...] = ()

    @property
    def detail(self) -> str:
        """Return the reasons as the scorecard shows them."""
        return "; ".join(self.reasons)


UNJUDGED = Verdict("")  # of a row that only describes the study
TOO_WIDE = Verdict(INCONCLUSIVE, ("too wide",))
NOT_CONVERGED = Verdict(INCONCLUSIVE, ("not converged",))
TOO_FEW_SIZES = Verdict(INCONCLUSIVE, ("too few sizes",))
NO_PREMISE = Verdict(NOT_TESTABLE, ("the effect that it presupposes was not found",))
NOT_LEARNED = Verdict(NOT_TESTABLE, ("perplexity not below the bigram's",))


def by_interval(finding: str, margin: float, low: float, high: float) -> Verdict:
    """Judge what a paper found by our confidence interval, from `low` to `high`.

    `margin` is half of the paper's estimate, or the bound of no effect. It can be NaN.
    """
    if not low <= high:  # either limit may be NaN
        return Verdict(INCONCLUSIVE, (_NO_INTERVAL,))
    # The rules for negative effects are the mirror image of those for positive ones.
    if finding in ("negative", "not negative"):
        low, high = -high, -low
    if finding in ("positive", "negative"):
        return _of_positive_effect(margin, low, high)
    return _of_no_effect(margin, low, high, is_one_sided=finding != "none")


def _of_positive_effect(margin: float, low: float, high: float) -> Verdict:
    if low > 0:
        return Verdict(SMALLER if high < margin else AGREES)
    if high < 0:
        return Verdict(DIFFERS, ("opposite sign",))
    if high < margin:
        return Verdict(DIFFERS, ("absent",))
    return TOO_WIDE


def _of_no_effect(margin: float, low: float, high: float, is_one_sided: bool) -> Verdict:
    """Judge a claim of no effect or, if it is one-sided, of no positive effect."""
    if is_one_sided and (high < margin or high < 0):
        return Verdict(AGREES)
    if -margin < low and high < margin:
        return Verdict(AGREES)
    if low > 0 or high < 0:
        return Verdict(DIFFERS)
    if math.isnan(margin):
        return Verdict(INCONCLUSIVE, ("no bound",))
    return TOO_WIDE


def by_direction(finding: str, mean: float, rival_mean: float, low: float, high: float) -> Verdict:
    """Judge a claim that one mean is `higher` or `lower` than another.

    `low` and `high` bound the difference, and are NaN where nothing can be resampled.
    """
    should_be_higher = finding == "higher"
    if low <= high:
        sign = "positive" if should_be_higher else "negative"
        return by_interval(sign, margin=math.nan, low=low, high=high)
    if mean == rival_mean:
        return Verdict(INCONCLUSIVE, (_NO_INTERVAL,))
    is_higher = mean > rival_mean
    return Verdict(AGREES if is_higher == should_be_higher else DIFFERS, (_NO_INTERVAL,))


def gravest(verdicts: Iterable[Verdict]) -> Verdict:
    """Return the verdict on a claim of several parts. One part that differs settles it."""
    reasons_by_name: dict[str, list[str]] = {}
    for verdict in verdicts:
        reasons_by_name.setdefault(verdict.name, []).extend(verdict.reasons)
    name = next((name for name in _GRAVEST_FIRST if name in reasons_by_name), AGREES)
    return Verdict(name, tuple(dict.fromkeys(reasons_by_name.get(name, ()))))
