"""The rate of adaptation at which each group's results are reported."""

import math

import pandas as pd


def at_best_rates(estimates: pd.DataFrame, effects: pd.DataFrame) -> pd.DataFrame:
    """Keep each group's estimates at the rate at which its loss while adapting was lowest."""
    fitted = effects.merge(estimates[["label", "rate"]].drop_duplicates())
    # Where adaptation diverged, a loss is no number, and is worse than any.
    losses = fitted["while_adapting"].fillna(math.inf)
    mean_losses = losses.groupby([fitted["label"], fitted["rate"]]).mean()
    best_rates = mean_losses.groupby("label").idxmin()
    return estimates[estimates.set_index(["label", "rate"]).index.isin(best_rates)]
