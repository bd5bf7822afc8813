"""The space correction, which counts the probability that a word ends with that word.

These models put a word's leading space in its first token, so a plain sum charges the next word for
this one's having ended (Oh and Schuler, 2024; Pimentel and Meister, 2024).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simreader.core.model_specs import SpaceCorrection
from simreader.models.huggingface.align import has_unspaced_script


class NextToken(NamedTuple):
    """What a model expected at each token of a text and then at its end, in natural logarithms."""

    target: NDArray[np.float64]  # the log probability of the token that came
    entropy: NDArray[np.float64]  # NaN unless it was asked for
    space: NDArray[np.float64]  # the log probability of any token that begins with a space
    end: NDArray[np.float64]  # that of the end token


def corrected_log_probs(
    expected: NextToken, has_space: NDArray[np.bool], text: str, form: SpaceCorrection
) -> NDArray[np.float64]:
    """Move the log probability of each word's end from the token after the word to its last token.

    Args:
        expected: The model's predictions for the text's tokens and for the end token.
        has_space: For each of the text's tokens, whether it begins with a space.
        text: The text itself. In Chinese no space ends a word, so nothing is moved there.
        form: In `minicons`, only a space ends a word, and the first word's start is not corrected.
    """
    words = text.split()
    if not words:
        return expected.target
    is_complete = form != "minicons"
    word_end = np.logaddexp(expected.space, expected.end) if is_complete else expected.space
    follows_word = np.append(has_space, not has_unspaced_script(words[-1]))
    moved = np.where(follows_word, word_end, 0)
    corrected = expected.target + np.append(moved[1:], 0)
    corrected[1:] -= moved[1:]

    # A text's first word always has a space, or never. So it competes only with tokens of its sort.
    if is_complete and has_space[0]:
        corrected[0] -= word_end[0]
    elif is_complete and not has_unspaced_script(words[0]):
        # Rounding could otherwise leave that sort less probable than one of its members.
        without_space = max(-np.expm1(expected.space[0]), np.exp(expected.target[0]))
        corrected[0] -= np.log(without_space)
    return corrected
