"""The rules by which a result of ours agrees with a published one. `docs/scorecard.md` has them."""

from collections.abc import Iterable

AGREES, DIFFERS, INCONCLUSIVE, NOT_RUN = "agrees", "differs", "inconclusive", "not run"
VERDICTS = (AGREES, DIFFERS, INCONCLUSIVE, NOT_RUN)
NO_VERDICT = "no verdict"


def by_interval(found: str, published: float, low: float, high: float) -> str:
    """`published` is NaN where the paper gives no estimate."""
    if not low <= high:
        return INCONCLUSIVE
    if found == "none":
        return AGREES if low <= 0 <= high else DIFFERS
    if found.endswith("negative"):
        low, high = -high, -low
    if found.startswith("not"):
        return DIFFERS if low > 0 else AGREES
    if low > 0:
        return AGREES
    return DIFFERS if high < 0 or high < abs(published) / 2 else INCONCLUSIVE


def by_direction(found: str, ours: float, other: float) -> str:
    if ours == other:
        return INCONCLUSIVE
    return AGREES if (ours > other) == (found == "higher") else DIFFERS


def of_all(verdicts: Iterable[str]) -> str:
    """One part that differs settles it, whatever became of the others."""
    given = set(verdicts)
    return next((each for each in (DIFFERS, NOT_RUN, INCONCLUSIVE) if each in given), AGREES)
