"""Three measures of the distance between two clouds of hidden states."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simreader.core import Frozen

_RIDGE = 1e-3  # of the mean variance. Layer norm leaves a Transformer's covariance singular.


class States(Frozen):
    vectors: NDArray[np.float64]  # one row a token
    words: NDArray[np.object_]
    sentences: NDArray[np.int64]


def measure_distance(first: States, second: States) -> tuple[float, float, float]:
    """The `DISTANCES`. Both distances are in units of the spread within a language.

    `separation` is that between the two means. Since the spread is over all units, a layer does not
    gain by its size alone. `same_word` compares only states that follow the same spelling, and so
    shows what the context adds. `accuracy` is how often a linear discriminant, fitted on half of
    the sentences, names the language of a state from the other half.
    """
    spread = math.sqrt((first.vectors.var(0).sum() + second.vectors.var(0).sum()) / 2) or math.nan
    apart = first.vectors.mean(0) - second.vectors.mean(0)
    distances = float(np.linalg.norm(apart)) / spread, _after_the_same_word(first, second) / spread
    return *distances, _accuracy(first, second) if math.isfinite(spread) else math.nan


def _after_the_same_word(first: States, second: States) -> float:
    """Each word counts as often as it occurs in the language where it is rarer."""
    one, other = (pd.DataFrame(each.vectors).groupby(each.words) for each in (first, second))
    weights = pd.concat([one.size(), other.size()], axis=1, join="inner").min(axis=1)
    if weights.empty:
        return math.nan
    apart = one.mean().loc[weights.index] - other.mean().loc[weights.index]
    return float(np.linalg.norm(np.average(apart, axis=0, weights=weights)))


def _accuracy(first: States, second: States) -> float:
    one, other = (each.vectors[each.sentences % 2 == 0] for each in (first, second))
    within = np.atleast_2d(np.cov(one, rowvar=False) + np.cov(other, rowvar=False))
    within += _RIDGE * within.diagonal().mean() * np.eye(len(within))
    direction = np.linalg.solve(within, one.mean(0) - other.mean(0))
    middle = (one.mean(0) + other.mean(0)) / 2
    one, other = ((e.vectors[e.sentences % 2 == 1] - middle) @ direction for e in (first, second))
    return float((one > 0).mean() + (other <= 0).mean()) / 2
