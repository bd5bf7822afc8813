"""Three measures of the distance between two clouds of hidden states."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simreader.core import Frozen

# This share of the mean variance is added to each unit's, because layer normalisation leaves a
# Transformer's covariance matrix singular.
_RIDGE = 1e-3


class States(Frozen):
    """A model was in these hidden states as it read one language. Each token has a row."""

    vectors: NDArray[np.float64]
    words: NDArray[np.object_]  # the token that each state follows
    sentences: NDArray[np.int64]  # the number of that token's sentence


class Distances(NamedTuple):
    """These measures say how far apart two languages' states lie.

    Attributes:
        separation: The distance between the two mean states, in standard deviations within a
            language. That deviation is over all units, so a layer does not gain by its size alone.
        same_word: The same, for states that follow the same spelling. It shows what context adds.
        accuracy: How often a linear discriminant, fitted on half of the sentences, names the
            language of a state from the other half.
    """

    separation: float
    same_word: float
    accuracy: float


def measure_distance(first: States, second: States) -> Distances:
    """Compare two languages' states. All measures are NaN if the states do not vary."""
    mean_variance = (first.vectors.var(axis=0).sum() + second.vectors.var(axis=0).sum()) / 2
    deviation = math.sqrt(mean_variance)
    if deviation == 0:
        return Distances(separation=math.nan, same_word=math.nan, accuracy=math.nan)
    difference = first.vectors.mean(axis=0) - second.vectors.mean(axis=0)
    return Distances(
        separation=float(np.linalg.norm(difference)) / deviation,
        same_word=_distance_after_same_word(first, second) / deviation,
        accuracy=_discriminant_accuracy(first, second) if math.isfinite(deviation) else math.nan,
    )


def _distance_after_same_word(first: States, second: States) -> float:
    """Return the length of the mean difference between states that follow the same spelling.

    Each word counts as often as it occurs in the language where it is rarer.
    """
    first_by_word = pd.DataFrame(first.vectors).groupby(first.words)
    second_by_word = pd.DataFrame(second.vectors).groupby(second.words)
    counts = pd.concat([first_by_word.size(), second_by_word.size()], axis=1, join="inner")
    if counts.empty:
        return math.nan
    shared_words = counts.index
    differences = first_by_word.mean().loc[shared_words] - second_by_word.mean().loc[shared_words]
    mean_difference = np.average(differences, axis=0, weights=counts.min(axis=1))
    return float(np.linalg.norm(mean_difference))


def _discriminant_accuracy(first: States, second: States) -> float:
    """Fit Fisher's linear discriminant, and return its mean accuracy over the two languages."""
    first_training, first_test = _split_by_sentence(first)
    second_training, second_test = _split_by_sentence(second)
    covariance = np.atleast_2d(
        np.cov(first_training, rowvar=False) + np.cov(second_training, rowvar=False)
    )
    covariance += _RIDGE * covariance.diagonal().mean() * np.eye(len(covariance))
    first_mean = first_training.mean(axis=0)
    second_mean = second_training.mean(axis=0)
    towards_first = np.linalg.solve(covariance, first_mean - second_mean)
    midpoint = (first_mean + second_mean) / 2

    first_is_right = (first_test - midpoint) @ towards_first > 0
    second_is_right = (second_test - midpoint) @ towards_first <= 0
    return float(first_is_right.mean() + second_is_right.mean()) / 2


def _split_by_sentence(states: States) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the vectors of the even-numbered sentences, and those of the others."""
    is_even = states.sentences % 2 == 0
    return states.vectors[is_even], states.vectors[~is_even]
