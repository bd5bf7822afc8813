"""A network's predictions for whole sentences, many at a time."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from simreader.core import Frozen
from simreader.corpora.streams import Stream
from simreader.models.batching import batches, padded
from simreader.models.huggingface.model import Pretrained
from simreader.models.networks import Network
from simreader.models.ngram import Counted

LOG2_E = 1 / math.log(2)
_TOKENS_IN_A_BATCH = 4096


class Prediction(Frozen):
    """Bits for each token of a sentence, and then for its closing `<eos>`."""

    surprisal: NDArray[np.float64]
    entropy: NDArray[np.float64]  # of the distribution that predicts it; NaN unless asked for


def tile_shape(device: torch.device) -> tuple[int, int]:
    """How many rows and words of the logits to work on at a time. A CPU's should fit its cache."""
    return (256, 1024) if device.type == "cpu" else (4096, 2**17)


@torch.no_grad()
def predict(
    network: Network | Pretrained | Counted,
    sentences: Sequence[Stream],
    eos: int,
    entropy: bool = False,
) -> list[Prediction]:
    """Score each sentence as `<eos> tokens <eos>` from a zero state. Leaves dropout off."""
    network.eval()
    found: dict[int, Prediction] = {}
    if not isinstance(network, Network):
        for each, scores in network.predict(sentences, entropy):
            found[each] = Prediction(*scores.double().cpu().numpy())
        return [found[each] for each in range(len(sentences))]
    for batch in batches(sentences, _TOKENS_IN_A_BATCH):
        lengths = np.array([len(sentences[each]) + 1 for each in batch])
        tokens = torch.from_numpy(padded(sentences, batch, eos)).to(network.device)
        real = torch.from_numpy(np.arange(lengths.max()) < lengths[:, None]).to(network.device)
        hidden = network.read(network.embedding(tokens[:, :-1].T)).transpose(0, 1)[real]
        targets = tokens[:, 1:][real]
        # With a wide layer the products dominate, and are quicker on more rows.
        rows = max(tile_shape(network.device)[0], 2 * network.shape.size)
        bits = [
            _bits(network.output, *block, entropy)
            for block in zip(hidden.split(rows), targets.split(rows), strict=True)
        ]
        parts = np.split(torch.cat(bits, dim=1).double().cpu().numpy(), lengths.cumsum()[:-1], 1)
        found.update({each: Prediction(*part) for each, part in zip(batch, parts, strict=True)})
    return [found[each] for each in range(len(sentences))]


def perplexity(surprisals: Sequence[NDArray[np.float64]]) -> float:
    """Weighted by token. Infinite where that overflows."""
    with np.errstate(over="ignore"):
        return float(np.exp2(np.concatenate(surprisals).mean()))


def _bits(output: nn.Linear, hidden: Tensor, targets: Tensor, entropy: bool) -> Tensor:
    """Surprisal and entropy, as two rows. Each tile of words is summed under its own maximum."""
    width = tile_shape(hidden.device)[1]
    peaks, sums, moments = [], [], []
    for weight, bias in zip(output.weight.split(width), output.bias.split(width), strict=True):
        logits = torch.addmm(bias, hidden, weight.T, alpha=LOG2_E, beta=LOG2_E)
        peaks.append(logits.amax(1))
        logits -= peaks[-1][:, None]
        odds = logits.exp2() if entropy else logits.exp2_()
        sums.append(odds.sum(1))
        if entropy:
            moments.append(logits.mul_(odds).sum(1))
    peak = torch.stack(peaks).amax(0)
    drop, mass = torch.stack(peaks) - peak, torch.stack(sums)
    total = (mass * drop.exp2()).sum(0)
    chosen = ((hidden * output.weight[targets]).sum(1) + output.bias[targets]) * LOG2_E
    surprisal = (peak - chosen + total.log2()).clamp_(min=0)
    if not entropy:
        return torch.stack([surprisal, torch.full_like(surprisal, math.nan)])
    mean_logit = ((torch.stack(moments) + drop * mass) * drop.exp2()).sum(0) / total
    return torch.stack([surprisal, total.log2() - mean_logit])
