"""The default formulas of a priming experiment, each for one model's sentences at one rate."""

from collections.abc import Sequence

import pandas as pd

# If a smaller share of the rows repeat an item, its variance cannot be told from the residual one.
_LEAST_SHARE_OF_REPEATS = 0.1


def for_change(rows: pd.DataFrame, covariates: Sequence[str] = ()) -> str:
    """Return the formula for the change from rate 0."""
    return _formula_for_mean("change", rows)


def for_priming(rows: pd.DataFrame, covariates: Sequence[str] = ()) -> str:
    """Return the formula for priming against its control."""
    return _formula_for_mean("priming", rows)


def for_adaptation(rows: pd.DataFrame, covariates: Sequence[str] = ()) -> str:
    """Return the formula for one cell of the matrix."""
    return _formula_for_mean("adaptation", rows)


def _formula_for_mean(response: str, rows: pd.DataFrame) -> str:
    """Return the formula of a mean, with those random intercepts that the rows can support.

    Samples from a small pool hold the same items again, and so are no new evidence on items.
    """
    terms = ["1"]
    if rows["item"].nunique() > 1:
        if rows["item"].duplicated().mean() > _LEAST_SHARE_OF_REPEATS:
            terms.append("(1 | item)")
        if rows["sample"].nunique() > 1:
            terms.append("(1 | sample)")
    return f"{response} ~ {' + '.join(terms)}"
