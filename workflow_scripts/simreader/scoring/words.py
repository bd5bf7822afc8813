"""Word-by-word scores, in bits, from sentences that are already split into words and tokens."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from simreader.corpora.streams import Stream
from simreader.corpora.vocabulary import Vocabulary
from simreader.models.predict import Prediction, predict
from simreader.models.store import Model


@dataclass(frozen=True)
class Sentence:
    words: Sequence[str]  # as they were typed
    tokens: Sequence[Sequence[str]]  # for each word

    def encode(self, vocabulary: Vocabulary) -> Stream:
        return vocabulary.encode(token for word in self.tokens for token in word)


def score_words(model: Model, sentences: Sequence[Sentence], entropy: bool = True) -> pd.DataFrame:
    encoded = [sentence.encode(model.vocabulary) for sentence in sentences]
    predictions = predict(model.network, encoded, model.vocabulary.eos, entropy)
    return word_table(model.vocabulary, sentences, predictions)


def word_table(
    vocabulary: Vocabulary, sentences: Sequence[Sentence], predictions: Sequence[Prediction]
) -> pd.DataFrame:
    """One row for each word. `sentence` and `position` count from 1."""
    counts = np.array([len(sentence.words) for sentence in sentences], dtype=np.int64)
    numbers = np.repeat(np.arange(len(sentences)), counts)
    lengths = np.array([len(word) for each in sentences for word in each.tokens], dtype=np.int64)
    owner = np.repeat(np.arange(len(lengths)), lengths)
    # Each sentence's scores end with one for <eos>, which moves all later ones up by one.
    first = np.cumsum(lengths) - lengths + numbers
    entropy = np.concatenate([[], *(each.entropy for each in predictions)])
    surprisal = np.concatenate([[], *(each.surprisal[:-1] for each in predictions)])
    tokens = np.concatenate([[], *(each.encode(vocabulary) for each in sentences)])
    return pd.DataFrame(
        {
            "sentence": numbers + 1,
            "position": np.arange(len(lengths)) - np.repeat(np.cumsum(counts) - counts, counts) + 1,
            "word": [word for sentence in sentences for word in sentence.words],
            "unknown": (np.bincount(owner, tokens == vocabulary.unk, len(lengths)) > 0).astype(int),
            "surprisal": np.bincount(owner, surprisal, len(lengths)),
            "entropy": entropy[first],
            "entropy_reduction": np.maximum(entropy[first] - entropy[first + lengths], 0),
        }
    )
