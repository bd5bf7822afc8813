"""Word-by-word scores, in bits, from sentences that are already split into words and tokens."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from simreader.core import Frozen
from simreader.corpora.streams import Stream
from simreader.corpora.vocabulary import Vocabulary
from simreader.models.huggingface.masked import MaskedNetwork
from simreader.models.predict import Prediction, predict, predict_masked
from simreader.models.store import Model
from simreader.scoring.lossy_context import predict_lossy
from simreader.scoring.measures import MASKED_MEASURES, MEASURES, Floats, TokenScores


class Sentence(Frozen):
    """A sentence or passage, with the tokens into which one model splits each of its words."""

    words: Sequence[str]  # as they were typed
    tokens: Sequence[Sequence[str]]  # for each word

    def encode(self, vocabulary: Vocabulary) -> Stream:
        """Return the ids of all its tokens in a row."""
        return vocabulary.encode(token for word_tokens in self.tokens for token in word_tokens)

    def encode_by_word(self, vocabulary: Vocabulary) -> list[Stream]:
        """Return the token ids of each word, with punctuation joined to the word before it.

        These are the units that a reader with less memory keeps or loses.
        """
        units: list[list[str]] = []
        for word, word_tokens in zip(self.words, self.tokens, strict=True):
            if not word_tokens:
                continue
            is_punctuation = not any(character.isalnum() for character in word)
            if units and is_punctuation:
                units[-1].extend(word_tokens)
            else:
                units.append(list(word_tokens))
        return [vocabulary.encode(unit) for unit in units]


def predict_words(
    model: Model, sentences: Sequence[Sentence], entropy: bool, with_end: bool = True
) -> list[Prediction]:
    """Score each sentence's tokens, with as much context as the model's memory keeps.

    A `word_table` needs no score for the closing `<eos>`, and `with_end=False` can save its work.
    """
    if isinstance(model.network, MaskedNetwork):
        encode = model.vocabulary.encode
        by_word = [[encode(word) for word in sentence.tokens] for sentence in sentences]
        return predict_masked(model.network, by_word)
    if model.memory:
        by_word = [sentence.encode_by_word(model.vocabulary) for sentence in sentences]
        return predict_lossy(model, by_word, entropy)
    encoded = [sentence.encode(model.vocabulary) for sentence in sentences]
    return predict(model.network, encoded, model.vocabulary.eos, entropy, with_end=with_end)


def score_words(model: Model, sentences: Sequence[Sentence], entropy: bool = True) -> pd.DataFrame:
    """Score each sentence on its own, and return the `word_table` of them all."""
    predictions = predict_words(model, sentences, entropy, with_end=False)
    return word_table(model.vocabulary, sentences, predictions, masked=model.is_masked)


def word_table(
    vocabulary: Vocabulary,
    sentences: Sequence[Sentence],
    predictions: Sequence[Prediction],
    masked: bool = False,
) -> pd.DataFrame:
    """Return one row for each word, with every measure. `sentence` and `position` count from 1.

    If the predictions are those of a `masked` model, the only measure is pseudo-surprisal.
    """
    words: list[str] = []
    tokens_per_word: list[int] = []
    unknown_flags = []
    for sentence in sentences:
        words.extend(sentence.words)
        tokens_per_word.extend(len(word_tokens) for word_tokens in sentence.tokens)
        # The last flag is for the sentence's <eos>.
        unknown_flags.append(np.append(sentence.encode(vocabulary) == vocabulary.unk, 0))

    words_per_sentence = np.array([len(sentence.words) for sentence in sentences], dtype=np.int64)
    sentence_indices = np.repeat(np.arange(len(sentences)), words_per_sentence)
    sentence_starts = np.cumsum(words_per_sentence) - words_per_sentence
    lengths = np.array(tokens_per_word, dtype=np.int64)
    # Each sentence's scores end with one for <eos>, which moves all later ones up by one.
    after = np.cumsum(lengths) + sentence_indices
    tokens = TokenScores(
        surprisal=_in_a_row([prediction.surprisal for prediction in predictions]),
        entropy=_in_a_row([prediction.entropy for prediction in predictions]),
        first=after - lengths,
        after=after,
    )
    columns = {
        "sentence": sentence_indices + 1,
        "position": np.arange(len(words)) - sentence_starts[sentence_indices] + 1,
        "word": words,
        "unknown": (tokens.sum_by_word(_in_a_row(unknown_flags)) > 0).astype(int),
    }
    measures = MASKED_MEASURES if masked else MEASURES
    for name, measure in measures.items():
        columns[name] = measure.compute(tokens)
    return pd.DataFrame(columns)


def _in_a_row(arrays: Sequence[Floats]) -> Floats:
    """Join arrays, of which there may be none."""
    return np.concatenate([np.empty(0), *arrays])
