"""Lossy-context surprisal: each word's mean surprisal over what may be left of its context.

Lost words are deleted, and the model reads the rest as the start of a sentence.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, compress, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simreader.core import progress
from simreader.core.model_specs import MemoryLimit
from simreader.corpora.streams import Stream
from simreader.models.predict import Prediction, predict
from simreader.models.store import Model

type Tokens = tuple[int, ...]
# For each possibility, which words it keeps, and its probability
type Erasures = tuple[NDArray[np.bool], NDArray[np.float64]]

_TEXTS_AT_ONCE = 20_000


class _Term(NamedTuple):
    """One term of a word's mean: its scores after one of the contexts that may be left."""

    sentence: int
    start: int  # of the word's tokens in its sentence
    context_length: int  # and so the start of its tokens in the text that is read
    length: int
    weight: float


def predict_lossy(
    model: Model, sentences: Sequence[Sequence[Stream]], entropy: bool
) -> list[Prediction]:
    """Score sentences with a model that has less memory. Each is a list of its words' tokens."""
    assert model.memory
    # For each sentence, surprisal and entropy as two rows, with a last column for <eos>
    scores = [np.zeros((2, sum(len(word) for word in words) + 1)) for words in sentences]
    # Many terms need the same text, which is read only once.
    terms_by_text: defaultdict[Tokens, list[_Term]] = defaultdict(list)
    for index, sentence in enumerate(sentences):
        for word_terms in _terms_by_word(model.memory, sentence, index):
            for text, term in word_terms:
                terms_by_text[text].append(term)
            if len(terms_by_text) > _TEXTS_AT_ONCE:
                _add_terms(scores, terms_by_text, model, entropy)
                terms_by_text.clear()
        progress.advance()
    _add_terms(scores, terms_by_text, model, entropy)
    return [Prediction(surprisals, entropies) for surprisals, entropies in scores]


def _terms_by_word(
    memory: MemoryLimit, sentence: Sequence[Stream], sentence_index: int
) -> Iterator[list[tuple[Tokens, _Term]]]:
    """Yield the terms of each word and then of `<eos>`, each with the text that it needs read."""
    words: list[Tokens] = [tuple(word.tolist()) for word in sentence]
    words.append(())  # stands for the <eos>, which is scored at the end of any text
    start = 0
    seed = 0
    for position, word in enumerate(words):
        # The next token says whether the word has ended, which a correction for spaces needs.
        following = words[position + 1][:1] if word else ()
        length = len(word) or 1
        terms = []
        for context, weight in possible_contexts(memory, words[:position], seed).items():
            term = _Term(sentence_index, start, len(context), length, weight)
            terms.append((context + word + following, term))
        yield terms
        start += len(word)
        # Draws go by the context alone, so that conditions which share it get the same.
        seed = zlib.crc32(repr(word).encode(), seed)


def _add_terms(
    scores: list[NDArray[np.float64]],
    terms_by_text: dict[Tokens, list[_Term]],
    model: Model,
    entropy: bool,
) -> None:
    """Read the texts, and add each of their terms to its sentence's scores."""
    texts = [np.array(text, np.int32) for text in terms_by_text]
    predictions = predict(model.network, texts, model.vocabulary.eos, entropy, counted=False)
    for terms, prediction in zip(terms_by_text.values(), predictions, strict=True):
        text_scores = np.stack([prediction.surprisal, prediction.entropy])
        for sentence, start, context_length, length, weight in terms:
            word_scores = text_scores[:, context_length : context_length + length]
            scores[sentence][:, start : start + length] += weight * word_scores


def possible_contexts(
    memory: MemoryLimit, words: Sequence[Tokens], seed: int
) -> dict[Tokens, float]:
    """Return what can be left of these words, each with its probability.

    All possibilities are listed if they are few, and otherwise some are drawn.
    """
    if memory.words:
        words = words[-memory.words :]
    distances = np.arange(len(words))[::-1]
    survival = (1 - memory.decay) ** distances
    uncertain_words = int((survival < 1).sum())
    if uncertain_words <= np.log2(memory.samples):
        kept, weights = _all_erasures(survival, uncertain_words)
    else:
        kept, weights = _sampled_erasures(survival, memory.samples, seed)
    contexts: defaultdict[Tokens, float] = defaultdict(float)
    for is_kept, weight in zip(kept.tolist(), weights, strict=True):
        contexts[tuple(chain.from_iterable(compress(words, is_kept)))] += weight
    return contexts


def _all_erasures(survival: NDArray[np.floating], uncertain_words: int) -> Erasures:
    """List every way of losing some of the earliest words. The later ones are sure to survive."""
    certain = (True,) * (len(survival) - uncertain_words)
    kept = np.array([choice + certain for choice in product((True, False), repeat=uncertain_words)])
    return kept, np.where(kept, survival, 1 - survival).prod(1)


def _sampled_erasures(survival: NDArray[np.floating], samples: int, seed: int) -> Erasures:
    """Draw erasures so that each word survives in as near its due share of them as can be."""
    random = np.random.RandomState(seed)
    # This is a Latin hypercube: a word has one draw in each of `samples` equal parts of 0 to 1.
    strata = random.rand(samples, len(survival)).argsort(0)
    draws = (strata + random.rand(samples, len(survival))) / samples
    return draws < survival, np.full(samples, 1 / samples)
