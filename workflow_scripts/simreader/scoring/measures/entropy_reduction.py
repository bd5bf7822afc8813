"""Entropy reduction is the fall in entropy over a word, floored at 0."""

import numpy as np

from simreader.scoring.words import TokenScores, Values


def of_words(tokens: TokenScores) -> Values:
    return np.maximum(tokens.entropy[tokens.first] - tokens.entropy[tokens.after], 0)
