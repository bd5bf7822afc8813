"""The columns of a table of estimates, and the values that some of them take."""

from collections.abc import Iterable
from enum import StrEnum

ESTIMATES = "estimates"  # what follows the experiment's name in the table's

# The first column is `question`. Next come those that say whom a row is of, and then these.
COLUMNS = (
    "term",  # the predictors whose effect it is, or `mean`
    "estimate",
    "ci_low",
    "ci_high",
    "unit",
    "averaged_over",  # in words
    "null",  # the value that it is tested against
    "reversed",  # whether the fit's scale falls as its response rises, as that of 1000 / rt does
    "se",
    "t",  # This is z where `df` is infinite.
    "f",  # for a joint test of several differences, which has no estimate
    "f_df",  # its numerator's degrees of freedom
    "df",
    "p",
    "p_adjusted",
    "adjustment",
    "verdict",
    "statement",  # the verdict as a clause
    "role",
    "n",  # how many observations its fit had
    "models",  # how many are behind it
    "seeds",
    "learned",  # whether all of them pass the competence check
    "fit",  # the name of the table of coefficients
    "formula",
    "family",
    "link",
    "engine",
    "converged",
    "singular",
    "note",  # whole sentences
    "planted",
    "recovered",
)


class Role(StrEnum):
    """An estimate's role says what the report makes of it."""

    FINDING = "finding"  # It is stated, drawn, and adjusted with the experiment's other findings.
    CONTROL = "control"  # such as word length, or what an n-gram model gives
    FURTHER = "further"  # from a fit that the study has added
    DETAIL = "detail"  # a point of one of the further figures


class Verdict(StrEnum):
    """A verdict says where an estimate lies, by its interval and its adjusted p-value."""

    ABOVE = "above"
    BELOW = "below"
    CLEAR = "clear"  # for a joint test, which has no direction
    UNCLEAR = "unclear"
    UNSOUND = "no sound interval"
    NOT_TESTABLE = "not testable"


CLEAR_VERDICTS = (Verdict.ABOVE, Verdict.BELOW, Verdict.CLEAR)


def columns_of_whom(columns: Iterable[str]) -> list[str]:
    """Return those of a table's columns that say whom a row is of."""
    names = list(columns)
    return [name for name in names[: names.index("term")] if name != "question"]
