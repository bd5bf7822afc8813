"""Word-by-word scores, in bits, from sentences that are already split into words and tokens."""

import pkgutil
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simreader.core import Frozen
from simreader.corpora.streams import Stream
from simreader.corpora.vocabulary import Vocabulary
from simreader.models.predict import Prediction, predict
from simreader.models.store import Model
from simreader.scoring.lossy_context import predict_lossy
from simreader.scoring.measures import MEASURES

type Values = NDArray[np.float64]


class TokenScores(Frozen):
    """The tokens of some sentences in a row, and the places at which each word starts and ends."""

    surprisal: Values
    entropy: Values
    first: NDArray[np.int64]
    after: NDArray[np.int64]

    def summed(self, values: Values) -> Values:
        sums = np.add.reduceat(values, np.column_stack([self.first, self.after]).ravel())[::2]
        return np.where(self.after > self.first, sums, 0)


class Sentence(Frozen):
    words: Sequence[str]  # as they were typed
    tokens: Sequence[Sequence[str]]  # for each word

    def encode(self, vocabulary: Vocabulary) -> Stream:
        return vocabulary.encode(token for word in self.tokens for token in word)

    def remembered_as(self, vocabulary: Vocabulary) -> list[Stream]:
        """The tokens of each word. Punctuation is kept or lost with the word before it."""
        words: list[list[str]] = []
        for typed, tokens in zip(self.words, self.tokens, strict=True):
            if tokens and (not words or any(map(str.isalnum, typed))):
                words.append([])
            if tokens:
                words[-1] += tokens
        return list(map(vocabulary.encode, words))


def predict_words(model: Model, sentences: Sequence[Sentence], entropy: bool) -> list[Prediction]:
    if model.memory:
        return predict_lossy(model, [s.remembered_as(model.vocabulary) for s in sentences], entropy)
    encoded = [sentence.encode(model.vocabulary) for sentence in sentences]
    return predict(model.network, encoded, model.vocabulary.eos, entropy)


def score_words(model: Model, sentences: Sequence[Sentence], entropy: bool = True) -> pd.DataFrame:
    return word_table(model.vocabulary, sentences, predict_words(model, sentences, entropy))


def word_table(
    vocabulary: Vocabulary, sentences: Sequence[Sentence], predictions: Sequence[Prediction]
) -> pd.DataFrame:
    """One row for each word, with every measure. `sentence` and `position` count from 1."""
    counts = np.array([len(sentence.words) for sentence in sentences], dtype=np.int64)
    numbers = np.repeat(np.arange(len(sentences)), counts)
    lengths = np.array([len(word) for each in sentences for word in each.tokens], dtype=np.int64)
    # Each sentence's scores end with one for <eos>, which moves all later ones up by one.
    after = np.cumsum(lengths) + numbers
    surprisal = np.concatenate([[], *(each.surprisal for each in predictions)])
    entropy = np.concatenate([[], *(each.entropy for each in predictions)])
    tokens = TokenScores(surprisal, entropy, after - lengths, after)
    is_unknown = (np.r_[each.encode(vocabulary) == vocabulary.unk, 0] for each in sentences)
    table = {
        "sentence": numbers + 1,
        "position": np.arange(len(lengths)) - np.repeat(np.cumsum(counts) - counts, counts) + 1,
        "word": [word for sentence in sentences for word in sentence.words],
        "unknown": (tokens.summed(np.concatenate([[], *is_unknown])) > 0).astype(int),
    }
    for name, row in MEASURES.items():
        table[name] = pkgutil.resolve_name(f"simreader.scoring.measures.{row.file}:of_words")(
            tokens
        )
    return pd.DataFrame(table)
