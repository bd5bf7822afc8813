"""The adaptation effect of Prasad, van Schijndel and Linzen (2019), for each test sentence."""

import numpy as np
import pandas as pd

from .design import NEITHER, SHARED_SYNTAX

_SENTENCE_KEY = ["model", "prime", "sample", "test", "tested", "item"]


def adaptation_effects(scores: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each new sentence after each structure's primes, at each rate above 0.

    `before` and `after` are its mean for a word, and `gain` is how far that fell. A sentence that
    was more surprising has more to gain, so `adaptation` is the gain without what a straight line
    on `before` explains. Each model has one such line at each rate, through all its sentences.
    """
    tests = scores.loc[scores["test"].isin([SHARED_SYNTAX, NEITHER])].astype({"per_word": float})
    before = tests[tests["rate"] == 0].set_index(_SENTENCE_KEY)["per_word"].rename("before")
    adapted = tests[tests["rate"] > 0].join(before, on=_SENTENCE_KEY)
    # A sentence in which the model knows no word has no mean.
    rows = adapted.dropna(subset="before").rename(columns={"per_word": "after"})
    rows = rows[[*_SENTENCE_KEY, "rate", "before", "after"]].reset_index(drop=True)
    rows["gain"] = rows["before"] - rows["after"]
    rows["adaptation"] = np.nan
    for _, of_line in rows.groupby(["model", "rate"]):
        rows.loc[of_line.index, "adaptation"] = _regress_out(of_line["gain"], of_line["before"])
    return rows


def _regress_out(gain: pd.Series, before: pd.Series) -> pd.Series:
    """Return the gain that each sentence would have, had it been at the mean beforehand."""
    if not np.isfinite(gain).all():  # Adaptation diverged, and what is left would mislead.
        return gain * np.nan
    if before.nunique() == 1:
        return gain
    slope = gain.cov(before) / before.var()
    return gain - slope * (before - before.mean())
