"""Cloze: the likeliest whole words in a gap, and the probability and rank of a given word there."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from simreader.models.huggingface.align import has_unspaced_script
from simreader.models.huggingface.masked import MaskedNetwork
from simreader.models.huggingface.model import SPACE_MARKS, PretrainedNetwork
from simreader.models.store import Model
from simreader.scoring.gaps import (
    WHOLE_WORD,
    Completion,
    Gap,
    Standing,
    can_be_followed,
    likeliest_tokens,
    matching,
    probability_along,
)
from simreader.scoring.next_tokens import Probabilities, behind_mask, read_frame
from simreader.scoring.word_search import ClozeInPieces


class Cloze(Protocol):
    """A model that fills gaps."""

    def likeliest(self, gap: Gap, count: int) -> list[Completion]:
        """Return the likeliest words for a gap, from the first."""

    def standing(self, gap: Gap) -> Standing:
        """Return the probability of what stands in a gap, and its rank if it is one word."""


def why_no_cloze(model: Model, gaps: Sequence[Gap]) -> str | None:
    """Return the reason why a model cannot fill these gaps, or None if it can."""
    if model.memory:
        return "a model with less memory has no single prediction"
    if isinstance(model.network, PretrainedNetwork):
        if not model.network.word_starts.any():
            return "this model's tokens do not show where a word begins"
        last_words = [gap.sentence.words[max(0, gap.words.start - 1)] for gap in gaps]
        if any(has_unspaced_script(word) for word in last_words):
            return "in a script without spaces, this model does not show where a word ends"
    return None


def cloze_for(model: Model) -> Cloze:
    """Prepare a model to fill gaps. This goes through its whole vocabulary, so do it once."""
    if isinstance(model.network, MaskedNetwork):
        return _ClozeWithMask(model, model.network)
    if isinstance(model.network, PretrainedNetwork) or model.tokeniser.subwords:
        return ClozeInPieces(model)
    return _ClozeInWords(model)


class _ClozeInWords:
    """It fills gaps for a model whose tokens are words."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._is_word = matching(WHOLE_WORD, model.vocabulary.words)

    def likeliest(self, gap: Gap, count: int) -> list[Completion]:
        before, _, _ = gap.token_ids(self._model)
        first = read_frame(self._model, before).first
        tokens = likeliest_tokens(first, self._is_word, count)
        return [Completion(self._model.vocabulary.words[token], first[token]) for token in tokens]

    def standing(self, gap: Gap) -> Standing:
        before, inside, _ = gap.token_ids(self._model)
        if not can_be_followed(self._model, inside):
            return Standing()
        reader = read_frame(self._model, before)
        probability = reader.first[inside[0]]
        if len(inside) > 1:
            probability *= probability_along(reader.along([inside[:-1]])[0], inside[1:])
        if not gap.is_one_word:
            return Standing(probability)
        return Standing(probability, rank=1 + (reader.first[self._is_word] > probability).sum())


class _ClozeWithMask:
    """It fills a gap with one token of a masked model, so it knows only words of one token."""

    def __init__(self, model: Model, network: MaskedNetwork) -> None:
        self._model = model
        self._network = network
        names = network.token_names[: min(network.output_size, len(network.tokenizer))]
        tokens = [[token] for token in range(len(names))]
        self._texts = [text.strip() for text in network.tokenizer.batch_decode(tokens)]
        self._has_space = np.array([name.startswith(SPACE_MARKS) for name in names])
        is_later_piece = np.array([name.startswith("##") for name in names])
        self._is_word = matching(WHOLE_WORD, self._texts) & ~is_later_piece

    def likeliest(self, gap: Gap, count: int) -> list[Completion]:
        probabilities, fits = self._candidates(gap)
        tokens = likeliest_tokens(probabilities, fits, count)
        return [Completion(self._texts[token], probabilities[token]) for token in tokens]

    def standing(self, gap: Gap) -> Standing:
        _, inside, _ = gap.token_ids(self._model)
        if len(inside) != 1 or not can_be_followed(self._model, inside):
            return Standing()
        probabilities, fits = self._candidates(gap)
        probability = probabilities[inside[0]]
        return Standing(probability, rank=1 + (probabilities[fits] > probability).sum())

    def _candidates(self, gap: Gap) -> tuple[Probabilities, NDArray[np.bool]]:
        """Return each token's probability in a gap, and which tokens are words that fit there."""
        before, inside, after = gap.token_ids(self._model)
        probabilities = behind_mask(self._network, before, after)[: len(self._texts)]
        return probabilities, self._is_word & (self._has_space == self._has_space[inside[0]])
