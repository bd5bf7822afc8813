"""Augments training text with copies of its sentences in which some words are swapped.

A word is swapped for one of the same class and frequency band. No tagger is needed for the class:
two words share one if the text has both between the same two neighbours, as in `the _ of`. Only
words outside the commonest are swapped, so a copy keeps its sentence's structure.
"""

import numpy as np
from numpy.typing import NDArray

from simreader.core import SimreaderError
from simreader.corpora.streams import Stream, select_sentences, sentence_lengths

_MOST_FIXED_WORDS = 100
_SWAP_CHANCE = 0.5  # for a word that could be swapped
_FIRST_WORD = 2  # The token numbers before it are those of <eos> and <unk>.
_BANDS = 32  # more than any text has
_MOST_ROUNDS = 50


def augment(stream: Stream, ratio: float, seed: int) -> Stream:
    """Return new sentences, of `ratio` times the stream's tokens. None equals its original."""
    random = np.random.RandomState([seed, 2])
    counts = np.bincount(stream)
    positions = _swappable_positions(stream, counts)
    classes = _word_classes(stream, counts, positions)
    words_by_class = stream[positions[np.argsort(classes, kind="stable")]]
    _, class_of_position, class_sizes = np.unique(classes, return_inverse=True, return_counts=True)
    class_starts = np.cumsum(class_sizes) - class_sizes
    sentence_of_position = np.cumsum(stream == 0)[positions]
    tokens_per_sentence = sentence_lengths(stream) - 1

    tokens_wanted = ratio * np.count_nonzero(stream)
    copies = []
    for _ in range(_MOST_ROUNDS):
        offsets = random.randint(class_sizes[class_of_position])
        substitutes = words_by_class[class_starts[class_of_position] + offsets]
        is_swapped = random.random_sample(len(positions)) < _SWAP_CHANCE
        is_swapped &= substitutes != stream[positions]
        # A word's neighbours must stay, since they are what vouches for its class.
        follows_swap = is_swapped[:-1] & (np.diff(positions) == 1)
        is_swapped[1:] &= ~follows_swap
        changed = stream.copy()
        changed[positions[is_swapped]] = substitutes[is_swapped]

        sentences = random.permutation(np.unique(sentence_of_position[is_swapped]))
        needed = np.searchsorted(np.cumsum(tokens_per_sentence[sentences]), tokens_wanted) + 1
        copies.append(select_sentences(changed, sentences[:needed]))
        tokens_wanted -= np.count_nonzero(copies[-1])
        if tokens_wanted <= 0:
            return np.concatenate(copies)
    raise SimreaderError(
        f"The text has too few words that can be swapped for `augment: {ratio:g}`."
    )


def _swappable_positions(stream: Stream, counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return the positions of all but the commonest words, which are at most a tenth of all."""
    fixed_count = min(_MOST_FIXED_WORDS, np.count_nonzero(counts) // 10)
    fixed_words = np.argsort(-counts, kind="stable")[:fixed_count]
    return np.flatnonzero((stream >= _FIRST_WORD) & ~np.isin(stream, fixed_words))


def _word_classes(
    stream: Stream, counts: NDArray[np.int64], positions: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Return a number for each position that stands for its neighbours and its frequency band."""
    _, binary_exponents = np.frexp(counts[stream[positions]])
    bands = binary_exponents // 2  # Each spans a factor of four.
    # The stream ends in <eos>, which position -1 thus puts before its first word.
    before = stream[positions - 1].astype(np.int64)
    after = stream[positions + 1]
    return (before * len(counts) + after) * _BANDS + bands
