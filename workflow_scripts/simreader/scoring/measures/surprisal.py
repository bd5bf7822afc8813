"""A word's surprisal is the sum over its tokens."""

from simreader.scoring.words import TokenScores, Values


def of_words(tokens: TokenScores) -> Values:
    return tokens.summed(tokens.surprisal)
