"""Augments training text with copies of its sentences in which some words are swapped.

A word is swapped for one of the same class and frequency band. No tagger is needed for the class:
two words share one if the text has both between the same two neighbours, as in `the _ of`. Only
words outside the commonest are swapped, so a copy keeps its sentence's structure.
"""

import numpy as np

from simreader.core import SimreaderError
from simreader.corpora.streams import Stream, select, sentence_lengths

_FIXED_WORDS = 100  # the most frequent ones, and at most a tenth of all
_CHANCE = 0.5  # that a word which could be swapped is
_SPECIAL = 2  # <eos> and <unk>
_ROUNDS = 50


def augment(stream: Stream, ratio: float, seed: int) -> Stream:
    """New sentences, of `ratio` times the stream's tokens. Each differs from its original."""
    random = np.random.RandomState([seed, 2])
    counts = np.bincount(stream)
    fixed = np.argsort(-counts, kind="stable")[: min(_FIXED_WORDS, np.count_nonzero(counts) // 10)]
    places = np.flatnonzero((stream >= _SPECIAL) & ~np.isin(stream, fixed))
    # Each band spans a factor of four. The stream ends in <eos>, which so precedes its first word.
    band = np.frexp(counts[stream[places]])[1] // 2
    frame = (stream[places - 1].astype(np.int64) * len(counts) + stream[places + 1]) * 32 + band
    peers = places[np.argsort(frame, kind="stable")]
    _, group, sizes = np.unique(frame, return_inverse=True, return_counts=True)
    starts = np.cumsum(sizes) - sizes
    sentence = np.cumsum(stream == 0)[places]

    wanted, copies = ratio * np.count_nonzero(stream), []
    for _ in range(_ROUNDS):
        others = stream[peers[starts[group] + random.randint(sizes[group])]]
        swap = (random.random_sample(len(places)) < _CHANCE) & (others != stream[places])
        # A word's neighbours must stay, since they are what vouches for its class.
        swap[1:] &= ~(swap[:-1] & (np.diff(places) == 1))
        changed = stream.copy()
        changed[places[swap]] = others[swap]
        chosen = random.permutation(np.unique(sentence[swap]))
        tokens = np.cumsum(sentence_lengths(stream)[chosen] - 1)
        copies.append(select(changed, chosen[: np.searchsorted(tokens, wanted) + 1]))
        wanted -= np.count_nonzero(copies[-1])
        if wanted <= 0:
            return np.concatenate(copies)
    raise SimreaderError(
        f"The text has too few words that can be swapped for `augment: {ratio:g}`."
    )
