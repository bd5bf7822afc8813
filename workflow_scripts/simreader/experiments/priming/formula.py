"""The default formulas of a priming experiment, each for one model's sentences at one rate."""

from collections.abc import Sequence

import pandas as pd

# With fewer repeats than this, an item's variance cannot be told from the residual one.
_REPEATED = 0.1


def for_change(rows: pd.DataFrame, covariates: Sequence[str] = ()) -> str:
    """Return the formula for the change from rate 0."""
    return _over_items("change", rows)


def for_priming(rows: pd.DataFrame, covariates: Sequence[str] = ()) -> str:
    """Return the formula for priming against its control."""
    return _over_items("priming", rows)


def _over_items(response: str, rows: pd.DataFrame) -> str:
    """Samples from a small pool hold the same items again, and so are no new evidence on items."""
    terms = ["1"]
    if rows["item"].nunique() > 1:
        if rows["item"].duplicated().mean() > _REPEATED:
            terms.append("(1 | item)")
        if rows["sample"].nunique() > 1:
            terms.append("(1 | sample)")
    return f"{response} ~ {' + '.join(terms)}"
