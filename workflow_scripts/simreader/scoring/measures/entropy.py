"""A word's entropy is that of the distribution that predicts its first token."""

from simreader.scoring.words import TokenScores, Values


def of_words(tokens: TokenScores) -> Values:
    return tokens.entropy[tokens.first]
