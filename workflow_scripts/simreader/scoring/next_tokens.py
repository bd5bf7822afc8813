"""A model's distribution over the next token, after a frame and after ways to go on from it."""

import copy
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from simreader.models.huggingface.masked import MaskedNetwork
from simreader.models.huggingface.model import PretrainedNetwork
from simreader.models.networks import Network
from simreader.models.ngram import KneserNey
from simreader.models.store import Model

type Tokens = tuple[int, ...]
type Probabilities = NDArray[np.float64]

LONGEST_ENDING = 16  # tokens
_NAMES_OF_THE_CACHE = ("cache", "past_key_values")  # in later and earlier releases of transformers


class FrameReader(Protocol):
    """A model that has read a frame."""

    first: Probabilities  # of each token, right after the frame

    def along(self, endings: Sequence[Tokens]) -> Probabilities:
        """Return what follows each token of equally long endings, as (ending, place, token)."""


def read_frame(model: Model, frame: Tokens) -> FrameReader:
    """Have a causal model read a frame's tokens from the start of a text."""
    model.network.eval()
    if isinstance(model.network, PretrainedNetwork):
        return _PretrainedReader(model.network, frame)
    if isinstance(model.network, KneserNey):
        return _NgramReader(model.network, frame)
    assert isinstance(model.network, Network)
    return _NetworkReader(model.network, (model.vocabulary.eos, *frame))


@torch.no_grad()
def behind_mask(network: MaskedNetwork, before: Tokens, after: Tokens) -> Probabilities:
    """Return a masked model's distribution for one token between others."""
    text = [*before, network.tokenizer.mask_token_id, *after]
    row, place = network.row_around(text, len(before))
    tokens = torch.tensor([row], device=network.device)
    logits = network.model(tokens, attention_mask=torch.ones_like(tokens)).logits
    return _probabilities_from(logits[0, place])


def _probabilities_from(logits: Tensor) -> Probabilities:
    """Turn logits, whose last dimension is the vocabulary, into probabilities."""
    return logits.cpu().double().softmax(-1).numpy()


class _NetworkReader:
    def __init__(self, network: Network, frame: Tokens) -> None:
        self._network = network
        self._frame = frame
        self.first = self._last_predictions([frame], count=1)[0, 0]

    def along(self, endings: Sequence[Tokens]) -> Probabilities:
        texts = [self._frame + ending for ending in endings]
        return self._last_predictions(texts, count=len(endings[0]))

    @torch.no_grad()
    def _last_predictions(self, texts: list[Tokens], count: int) -> Probabilities:
        network = self._network
        hidden = network.read(network.embedding(torch.tensor(texts, device=network.device).T))
        return _probabilities_from(network.output(hidden[-count:].transpose(0, 1)))


class _NgramReader:
    def __init__(self, ngrams: KneserNey, frame: Tokens) -> None:
        self._ngrams = ngrams
        self._frame = (0,) * ngrams.order + frame
        self.first = self._after(())

    def along(self, endings: Sequence[Tokens]) -> Probabilities:
        places = range(1, len(endings[0]) + 1)
        return np.array([[self._after(ending[:place]) for place in places] for ending in endings])

    def _after(self, ending: Tokens) -> Probabilities:
        latest_first = (self._frame + ending)[::-1][: self._ngrams.order]
        size = self._ngrams.vocabulary_size
        return self._ngrams.probabilities(np.tile(latest_first, (size, 1)), np.arange(size))


class _PretrainedReader:
    """It reads the frame once, and goes on from copies of the keys and values, where it can."""

    @torch.no_grad()
    def __init__(self, network: PretrainedNetwork, frame: Tokens) -> None:
        self._network = network
        room = max(1, network.window - 1 - LONGEST_ENDING)
        self._frame = (network.start_id, *frame[-room:])
        # A network with a state, as Mamba has, goes wrong if several tokens follow its cache.
        has_cache = network.shares_prefixes
        tokens = torch.tensor([self._frame], device=network.device)
        output = network.model(tokens, use_cache=has_cache)
        names = [name for name in _NAMES_OF_THE_CACHE if has_cache and name in output]
        self._cache_name = names[0] if names else None
        self._cache: Any = output[names[0]] if names else None
        self.first = _probabilities_from(output.logits[0, -1])

    @torch.no_grad()
    def along(self, endings: Sequence[Tokens]) -> Probabilities:
        model, device = self._network.model, self._network.device
        if self._cache_name is None:
            texts = torch.tensor([self._frame + ending for ending in endings], device=device)
            return _probabilities_from(model(texts, use_cache=False).logits[:, len(self._frame) :])
        cache = copy.deepcopy(self._cache)
        # This gives each ending a copy of the frame's one row.
        cache.reorder_cache(torch.zeros(len(endings), dtype=torch.long, device=device))
        options = {self._cache_name: cache, "use_cache": True}
        return _probabilities_from(model(torch.tensor(endings, device=device), **options).logits)
