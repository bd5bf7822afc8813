"""The output layer's loss and gradients, without ever holding a whole batch's logits.

With a large vocabulary this layer is nearly all of a step. Here its logits are made a tile at a
time in one buffer, and each is exponentiated once, while it is still in the cache.
"""

import math
from typing import Protocol

import torch
from torch import Tensor, nn

from simreader.models.predict import LOG2_E, tile_shape


class Output(Protocol):
    def backward(self, hidden: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's surprisal in bits, and the mean loss's gradient for `hidden`."""

    def squared_norm(self) -> Tensor:
        """Of the layer's own gradient, as of the last `backward`."""

    def descend(self, distance: Tensor) -> None:
        """Take that gradient, times `distance`, from the weights."""

    def gradients(self) -> tuple[Tensor, Tensor]:
        """That gradient in full, for the weight and the bias."""


class DenseGradient:
    """A layer with room for its gradient, which `backward` is to fill."""

    def __init__(self, layer: nn.Linear) -> None:
        self._weight, self._bias = layer.weight.detach(), layer.bias.detach()
        self._weight_gradient = torch.empty_like(self._weight)
        self._bias_gradient = torch.empty_like(self._bias)

    def squared_norm(self) -> Tensor:
        return squared_norm(self._weight_gradient) + squared_norm(self._bias_gradient)

    def descend(self, distance: Tensor) -> None:
        self._weight.addcmul_(self._weight_gradient, distance, value=-1)
        self._bias.addcmul_(self._bias_gradient, distance, value=-1)

    def gradients(self) -> tuple[Tensor, Tensor]:
        return self._weight_gradient, self._bias_gradient


class OutputLayer(DenseGradient):
    def __init__(self, layer: nn.Linear, rows: int) -> None:
        """`rows` is the size of a whole window, which is cut into blocks of equal size."""
        super().__init__(layer)
        most, self._width = tile_shape(self._weight.device)
        self._rows = math.ceil(rows / math.ceil(rows / most))
        self._buffer = self._weight.new_empty(self._rows * len(self._weight))

    def backward(self, hidden: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        count = len(hidden)
        hidden_gradient = self._weight[targets] / -count
        chosen = ((hidden * self._weight[targets]).sum(1) + self._bias[targets]) * LOG2_E
        blocks = zip(hidden.split(self._rows), hidden_gradient.split(self._rows), strict=True)
        normalisers = [self._expectation(*block, count, n == 0) for n, block in enumerate(blocks)]
        self._weight_gradient.index_add_(0, targets, hidden, alpha=-1 / count)
        self._bias_gradient.index_add_(0, targets, hidden.new_full((count,), -1 / count))
        return torch.cat(normalisers) - chosen, hidden_gradient

    def _expectation(self, hidden: Tensor, gradient: Tensor, count: int, is_first: bool) -> Tensor:
        """Add the softmax's part of each gradient for some rows. Returns their log2 normalisers."""
        rows, words = len(hidden), len(self._weight)
        tiles = [
            each.view(rows, -1) for each in self._buffer[: rows * words].split(rows * self._width)
        ]
        weights = self._weight.split(self._width)
        peaks = hidden.new_empty(len(tiles), rows, 1)
        sums = torch.empty_like(peaks)
        for tile, weight, bias, peak, total in zip(
            tiles, weights, self._bias.split(self._width), peaks, sums, strict=True
        ):
            torch.addmm(bias, hidden, weight.T, alpha=LOG2_E, beta=LOG2_E, out=tile)
            torch.amax(tile, 1, keepdim=True, out=peak)
            torch.sum(tile.sub_(peak).exp2_(), 1, keepdim=True, out=total)
        highest = peaks.amax(0)
        scales = (peaks - highest).exp2_()
        normaliser = (scales * sums).sum(0)
        # A tile times its scale is the softmax over `count`. Scaling the thin factors is cheaper.
        scales /= normaliser * count
        keep = 0 if is_first else 1
        for tile, scale, weight, weight_gradient, bias_gradient in zip(
            tiles,
            scales,
            weights,
            self._weight_gradient.split(self._width),
            self._bias_gradient.split(self._width),
            strict=True,
        ):
            gradient.addcmul_(tile @ weight, scale)
            weight_gradient.addmm_(tile.T, hidden * scale, beta=keep)
            bias_gradient.addmv_(tile.T, scale[:, 0], beta=keep)
        return (highest + normaliser.log2()).squeeze(1)


class ThinOutputLayer:
    """The same for a few rows, such as one sentence, where the cost is that of moving the weights.

    The layer's gradient is the product of two thin matrices, and is never formed: its norm comes
    from their Gram matrices, and the update is one product added in place.
    """

    def __init__(self, layer: nn.Linear) -> None:
        self._weight, self._bias = layer.weight.detach(), layer.bias.detach()
        self._hidden = self._errors = self.entropy = self._weight.new_empty(0)
        self.wants_entropy = False

    def backward(self, hidden: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        # With few rows, BLAS is quickest with the words along the long side, a tile at a time.
        tiles = self._weight.split(2 * tile_shape(hidden.device)[1])
        logs = torch.cat([(tile @ hidden.T).T for tile in tiles], 1).add_(self._bias).log_softmax(1)
        surprisal = logs.gather(1, targets[:, None])[:, 0] * -LOG2_E
        errors = logs.exp()
        if self.wants_entropy:
            self.entropy = entropy_of(errors, logs)
        errors.scatter_add_(1, targets[:, None], errors.new_full((len(errors), 1), -1))
        self._hidden, self._errors = hidden, errors.div_(len(hidden))
        return surprisal, errors @ self._weight

    def squared_norm(self) -> Tensor:
        # The bias is a weight on an input that is always 1.
        inputs = (self._hidden @ self._hidden.T).add_(1)
        return (self._errors @ self._errors.T).mul_(inputs).sum().clamp_(min=0)

    def descend(self, distance: Tensor) -> None:
        width, step = 2 * tile_shape(self._weight.device)[1], self._hidden * -distance
        for tile, errors in zip(
            self._weight.split(width), self._errors.split(width, 1), strict=True
        ):
            tile.addmm_(errors.T, step)
        self._bias.addcmul_(self._errors.sum(0), distance, value=-1)

    def gradients(self) -> tuple[Tensor, Tensor]:
        return self._errors.T @ self._hidden, self._errors.sum(0)


def entropy_of(probabilities: Tensor, logs: Tensor) -> Tensor:
    return torch.linalg.vecdot(probabilities, logs) * -LOG2_E


def squared_norm(tensor: Tensor) -> Tensor:
    # Row by row, since one float32 sum over millions of numbers loses several digits.
    return torch.linalg.vector_norm(tensor, dim=-1).square().sum()
