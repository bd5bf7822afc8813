"""Lossy-context surprisal: each word's mean surprisal over what may be left of its context.

Lost words are deleted, and the model reads the rest as the start of a sentence.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress, product

import numpy as np

from simreader.core.model_specs import Memory
from simreader.corpora.streams import Stream
from simreader.models.predict import Prediction, predict
from simreader.models.store import Model

type Tokens = tuple[int, ...]

_READINGS_AT_ONCE = 20_000


def remembered(
    memory: Memory, earlier: Sequence[Tokens], seed: int
) -> Iterator[tuple[Tokens, float]]:
    """What can be left of these words, each with its probability.

    All possibilities are listed if they are few. Otherwise they are drawn, so that each word
    survives in as near its due share of the samples as can be.
    """
    earlier = earlier[-memory.words :] if memory.words else earlier
    chances = (1 - memory.decay) ** np.arange(len(earlier))[::-1]
    if (doubtful := int((chances < 1).sum())) <= np.log2(memory.samples):
        sure = (True,) * (len(earlier) - doubtful)
        kept = np.array([each + sure for each in product((True, False), repeat=doubtful)])
        weights = np.where(kept, chances, 1 - chances).prod(1)
    else:
        chance, shape = np.random.RandomState(seed), (memory.samples, len(earlier))
        kept = (chance.rand(*shape).argsort(0) + chance.rand(*shape)) / memory.samples < chances
        weights = np.full(memory.samples, 1 / memory.samples)
    found = defaultdict[Tokens, float](float)
    for row, weight in zip(kept.tolist(), weights, strict=True):
        found[tuple(token for word in compress(earlier, row) for token in word)] += weight
    yield from found.items()


def predict_lossy(
    model: Model, sentences: Sequence[Sequence[Stream]], entropy: bool
) -> list[Prediction]:
    """Each sentence is a list of its words' tokens."""
    assert model.memory
    scores = [np.zeros((2, sum(map(len, words)) + 1)) for words in sentences]
    waiting = defaultdict[Tokens, list[tuple[int, int, int, int, float]]](list)

    def settle() -> None:
        streams = [np.array(tokens, np.int32) for tokens in waiting]
        found = predict(model.network, streams, model.vocabulary.eos, entropy)
        for uses, each in zip(waiting.values(), found, strict=True):
            both = np.stack([each.surprisal, each.entropy])
            for number, start, before, length, weight in uses:
                scores[number][:, start : start + length] += (
                    weight * both[:, before : before + length]
                )
        waiting.clear()

    for number, sentence in enumerate(sentences):
        words, start, seed = [*(tuple(each.tolist()) for each in sentence), ()], 0, 0
        for place, word in enumerate(words):
            # The next token says whether the word has ended, which a correction for spaces needs.
            following = words[place + 1][:1] if word else ()
            for context, weight in remembered(model.memory, words[:place], seed):
                use = number, start, len(context), len(word) or 1, weight
                waiting[context + word + following].append(use)
            # Draws go by the context alone, so that conditions which share it get the same.
            start, seed = start + len(word), zlib.crc32(repr(word).encode(), seed)
            if len(waiting) > _READINGS_AT_ONCE:
                settle()
    settle()
    return [Prediction(*each) for each in scores]
