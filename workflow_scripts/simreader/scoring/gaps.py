"""Gaps in sentences, and the words that could fill them."""

import math
from itertools import chain
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from simreader.core import Frozen
from simreader.models.store import Model
from simreader.scoring.next_tokens import LONGEST_ENDING, Probabilities, Tokens
from simreader.scoring.words import Sentence

LETTER = r"[\p{L}\p{M}\p{N}]"
WHOLE_WORD = regex.compile(rf"(?!n't$){LETTER}+(['’-]{LETTER}+)*")


class Gap(Frozen):
    """A gap is the place of some words in a sentence, which a model has split into tokens."""

    sentence: Sentence
    words: slice

    @property
    def is_one_word(self) -> bool:
        """Say whether the gap holds a single word."""
        return len(self.sentence.words[self.words]) == 1

    def token_ids(self, model: Model) -> tuple[Tokens, Tokens, Tokens]:
        """Return the tokens before the gap, in it, and after it."""
        parts = slice(self.words.start), self.words, slice(self.words.stop, None)
        before, inside, after = (
            tuple(model.vocabulary.encode(chain(*self.sentence.tokens[part])).tolist())
            for part in parts
        )
        return before, inside, after


class Completion(NamedTuple):
    """A word that could fill a gap."""

    word: str
    probability: float


class Standing(NamedTuple):
    """How likely the words in a gap are there. Either number is NaN if it cannot be had."""

    probability: float = math.nan
    rank: float = math.nan  # 1 more than the number of likelier words


def matching(pattern: regex.Pattern, texts: list[str]) -> NDArray[np.bool]:
    """Say for each text whether all of it fits a pattern."""
    return np.array([pattern.fullmatch(text) is not None for text in texts])


def likeliest_tokens(
    probabilities: Probabilities, allowed: NDArray[np.bool], count: int
) -> list[int]:
    """Return the likeliest of the allowed tokens, from the first."""
    tokens = np.flatnonzero(allowed)
    return tokens[np.argsort(-probabilities[tokens], kind="stable")[:count]].tolist()


def probability_along(distributions: Probabilities, tokens: Tokens) -> float:
    """Return the product of each token's probability in its own distribution."""
    return math.prod(row[token] for row, token in zip(distributions, tokens, strict=True))


def can_be_followed(model: Model, tokens: Tokens) -> bool:
    """Say whether these tokens have a probability. That of `<unk>` is not the unknown word's."""
    return 0 < len(tokens) <= LONGEST_ENDING and model.vocabulary.unk not in tokens
