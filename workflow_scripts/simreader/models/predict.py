"""A network's predictions for whole sentences, many at a time."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from simreader.core import Frozen, SimreaderError, progress
from simreader.corpora.streams import Stream
from simreader.models.batching import batch_by_length, pad_sentences
from simreader.models.huggingface.masked import MaskedNetwork
from simreader.models.huggingface.model import PretrainedNetwork
from simreader.models.networks import Network
from simreader.models.ngram import KneserNey

LOG2_E = 1 / math.log(2)  # turns nats into bits
_TOKENS_IN_A_BATCH = 4096


class Prediction(Frozen):
    """The bits for each token of a sentence, and then for its closing `<eos>`."""

    surprisal: NDArray[np.float64]
    entropy: NDArray[np.float64]  # of the distribution that predicts it; NaN unless asked for

    @classmethod
    def from_tensor(cls, scores: Tensor) -> Self:
        """Build a prediction from surprisal and entropy as two rows, on any device."""
        surprisal, entropy = scores.double().cpu().numpy()
        return cls(surprisal, entropy)


class TileShape(NamedTuple):
    """A part of the logits, which are too large to work on whole."""

    rows: int
    words: int


def tile_shape(device: torch.device) -> TileShape:
    """Return how much of the logits to work on at a time. A CPU's tile should fit its cache."""
    if device.type == "cpu":
        return TileShape(rows=256, words=1024)
    return TileShape(rows=4096, words=2**17)


@torch.no_grad()
def predict(
    network: Network | PretrainedNetwork | MaskedNetwork | KneserNey,
    sentences: Sequence[Stream],
    eos: int,
    entropy: bool = False,
    *,
    with_end: bool = True,
    counted: bool = True,
) -> list[Prediction]:
    """Score each sentence on its own as `<eos> tokens <eos>`. This leaves dropout off.

    Without `with_end`, a network may skip the closing `<eos>` and give it NaN. If the sentences are
    `counted`, each one advances any progress bar that is open.
    """
    if isinstance(network, MaskedNetwork):
        raise SimreaderError("A masked model sees later words, so it gives no surprisal.")
    network.eval()
    if isinstance(network, Network):
        predictions = _predict_in_batches(network, sentences, eos, entropy)
    else:
        if isinstance(network, PretrainedNetwork):
            scored = network.predict(sentences, entropy, with_end)
        else:
            scored = network.predict(sentences, entropy)
        predictions = ((index, Prediction.from_tensor(scores)) for index, scores in scored)
    return _in_order(predictions, [len(tokens) + 1 for tokens in sentences], counted)


@torch.no_grad()
def predict_masked(
    network: MaskedNetwork, sentences: Sequence[Sequence[Stream]]
) -> list[Prediction]:
    """Score sentences, each a list of its words' tokens, with pseudo-surprisal as `surprisal`.

    A masked model does not predict a sentence's end, which gets 0, and gives no entropy.
    """
    predictions = (
        (index, Prediction(np.append(bits.double().numpy(), 0), np.full(len(bits) + 1, math.nan)))
        for index, bits in network.predict(sentences)
    )
    lengths = [sum(len(word) for word in words) + 1 for words in sentences]
    return _in_order(predictions, lengths, counted=True)


def _in_order(
    predictions: Iterable[tuple[int, Prediction]], lengths: Sequence[int], counted: bool
) -> list[Prediction]:
    """Gather predictions of these lengths as they are made, and return them by their indices."""
    # Small arrays that outlived each batch would splinter the memory that the next one needs.
    scores = np.empty((2, sum(lengths)))
    spans = [slice(start, end) for start, end in pairwise(accumulate(lengths, initial=0))]
    for index, prediction in predictions:
        scores[:, spans[index]] = prediction.surprisal, prediction.entropy
        if counted:
            progress.advance()
    return [Prediction(*scores[:, span]) for span in spans]


def perplexity(surprisals: Sequence[NDArray[np.float64]]) -> float:
    """Return the perplexity over all tokens of some sentences, or infinity where that overflows."""
    with np.errstate(over="ignore"):
        return float(np.exp2(np.concatenate(surprisals).mean()))


def _predict_in_batches(
    network: Network, sentences: Sequence[Stream], eos: int, entropy: bool
) -> Iterator[tuple[int, Prediction]]:
    """Yield each sentence's index and prediction, from the shortest sentence."""
    # With a wide layer the products dominate, and are quicker on more rows.
    block_rows = max(tile_shape(network.device).rows, 2 * network.shape.size)
    for batch in batch_by_length(sentences, _TOKENS_IN_A_BATCH):
        lengths = np.array([len(sentences[index]) + 1 for index in batch])
        tokens = torch.from_numpy(pad_sentences(sentences, batch, eos)).to(network.device)
        is_real = torch.from_numpy(np.arange(lengths.max()) < lengths[:, None]).to(network.device)
        # Only the real tokens go through the output layer, which is most of the work.
        hidden = network.read(network.embedding(tokens[:, :-1].T)).transpose(0, 1)[is_real]
        targets = tokens[:, 1:][is_real]
        blocks = zip(hidden.split(block_rows), targets.split(block_rows), strict=True)
        block_scores = [
            _score_rows(network.output, block_hidden, block_targets, entropy)
            for block_hidden, block_targets in blocks
        ]
        scores = torch.cat(block_scores, dim=1).double().cpu().numpy()
        by_sentence = np.split(scores, lengths.cumsum()[:-1], axis=1)
        for index, (surprisals, entropies) in zip(batch, by_sentence, strict=True):
            yield index, Prediction(surprisals, entropies)


def _score_rows(output: nn.Linear, hidden: Tensor, targets: Tensor, entropy: bool) -> Tensor:
    """Return the surprisal and the entropy for each hidden state, as two rows.

    The logits are in bits, and are made for one tile of words at a time. Each tile is summed under
    its own maximum, and afterwards the sums are brought under the maximum of all.
    """
    width = tile_shape(hidden.device).words
    tile_maxima = []
    tile_sums = []  # of 2 ** logit
    tile_moments = []  # of logit * 2 ** logit
    for weight, bias in zip(output.weight.split(width), output.bias.split(width), strict=True):
        logits = torch.addmm(bias, hidden, weight.T, alpha=LOG2_E, beta=LOG2_E)
        tile_maximum = logits.amax(1)
        tile_maxima.append(tile_maximum)
        logits -= tile_maximum[:, None]
        if entropy:
            powers = logits.exp2()
            tile_sums.append(powers.sum(1))
            tile_moments.append(logits.mul_(powers).sum(1))
        else:
            tile_sums.append(logits.exp2_().sum(1))

    maxima = torch.stack(tile_maxima)
    maximum = maxima.amax(0)
    offsets = maxima - maximum
    scales = offsets.exp2()
    sums = torch.stack(tile_sums)
    total = (sums * scales).sum(0)
    target_logits = ((hidden * output.weight[targets]).sum(1) + output.bias[targets]) * LOG2_E
    surprisal = (maximum - target_logits + total.log2()).clamp_(min=0)
    if not entropy:
        return torch.stack([surprisal, torch.full_like(surprisal, math.nan)])
    mean_logit = ((torch.stack(tile_moments) + offsets * sums) * scales).sum(0) / total
    return torch.stack([surprisal, total.log2() - mean_logit])
