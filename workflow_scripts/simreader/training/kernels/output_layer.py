"""The output layer's loss and gradients, without ever holding a whole batch's logits.

With a large vocabulary this layer is nearly all of a step. Here its logits are made a tile at a
time in one buffer, and each is exponentiated once, while it is still in the cache.
"""

import math
from collections.abc import Sequence
from typing import Protocol

import torch
from torch import Tensor, nn

from simreader.models.predict import LOG2_E, tile_shape

type Tiles = Sequence[Tensor]

_MOST_ROWS, _WIDTH, _THIN = 384, 1024, 128
_SAFE_BITS = 60  # of a normaliser, well within what float32 holds
_HAS_ONEDNN = (
    torch.backends.mkldnn.is_available() and "AVX" in torch.backends.cpu.get_cpu_capability()
)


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
    """For a CPU. The products are in `dtype`, and all that is summed from them is float32."""

    def __init__(self, layer: nn.Linear, rows: int, dtype: torch.dtype = torch.float32) -> None:
        """`rows` is the size of a whole window, which is cut into blocks of equal size."""
        super().__init__(layer)
        self._rows = math.ceil(rows / math.ceil(rows / _MOST_ROWS))
        self._buffer = self._weight.new_empty(self._rows * len(self._weight), dtype=dtype)
        self._cast = self._weight.to(dtype)  # kept, since fresh memory costs more than the copy
        # A thin layer's gradient is quicker to sum sideways, with the bias as one more row.
        size = self._weight.shape[1]
        is_sideways = size <= _THIN and (dtype == torch.float32 or rows > self._rows)
        tiles = self._bias.split(_WIDTH) if is_sideways else ()
        self._sums = [torch.empty(size + 1, len(each)) for each in tiles]

    def backward(self, hidden: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        count, weight = len(hidden), self._cast.copy_(self._weight)
        hidden_gradient = weight[targets].float() / -count
        chosen = ((hidden * self._weight[targets]).sum(1) + self._bias[targets]) * LOG2_E
        layer = weight.split(_WIDTH), (self._bias * LOG2_E).to(weight).split(_WIDTH)
        normalisers: list[Tensor] = []
        for rows, gradient in zip(
            hidden.split(self._rows), hidden_gradient.split(self._rows), strict=True
        ):
            tiles, peak, total, expected = self._odds((rows * LOG2_E).to(weight), *layer)
            # A tile times this is the softmax over `count`. Scaling the thin factors is cheaper.
            scale = 1 / (total[:, None] * count)
            gradient.addcmul_(expected, scale)
            ends = not normalisers, (len(normalisers) + 1) * self._rows >= count
            self._add_expectation(tiles, torch.cat([rows * scale, scale], 1), *ends)
            normalisers.append(total.log2() + peak)
        self._weight_gradient.index_add_(0, targets, hidden, alpha=-1 / count)
        self._bias_gradient.index_add_(0, targets, hidden.new_full((count,), -1 / count))
        return torch.cat(normalisers) - chosen, hidden_gradient

    def _odds(
        self, rows: Tensor, weights: Tiles, biases: Tiles, peak: Tensor | None = None
    ) -> tuple[Tiles, Tensor | float, Tensor, Tensor]:
        """2 ** (logits - peak) as tiles, that peak, their sums, and their product with the weights.

        Logits are nearly always in a range that needs no peak, which saves two passes over them.
        """
        room = self._buffer[: len(rows) * len(self._weight)]
        tiles = [each.view(len(rows), -1) for each in room.split(len(rows) * _WIDTH)]
        total, expected = torch.zeros(len(rows)), torch.zeros(rows.shape)
        for tile, weight, bias in zip(tiles, weights, biases, strict=True):
            logits = _linear(rows, weight, bias)
            torch.exp2(logits if peak is None else logits.sub_(peak[:, None]), out=tile)
            total += tile.sum(1)
            expected += _linear(tile, weight.T)
        if peak is not None or total.log2().abs().max() < _SAFE_BITS:
            return tiles, 0.0 if peak is None else peak, total, expected
        peaks = [_linear(rows, *each).amax(1) for each in zip(weights, biases, strict=True)]
        return self._odds(rows, weights, biases, torch.stack(peaks).amax(0))

    def _add_expectation(self, tiles: Tiles, inputs: Tensor, is_first: bool, is_last: bool) -> None:
        """The last of the `inputs` is that of the bias."""
        gradients = self._weight_gradient.split(_WIDTH), self._bias_gradient.split(_WIDTH)
        across = (low := inputs.to(self._buffer.dtype)).T.contiguous()
        # The last tiles are still in the cache.
        for place, (tile, weight, bias) in [*enumerate(zip(tiles, *gradients, strict=True))][::-1]:
            if self._sums:
                both = _add_product(self._sums[place], across, tile, is_first)
                if is_last:
                    weight.copy_(both[:-1].T)
                    bias.copy_(both[-1])
            elif tile.dtype == weight.dtype:
                weight.addmm_(tile.T, inputs[:, :-1], beta=int(not is_first))
                bias.addmv_(tile.T, inputs[:, -1], beta=int(not is_first))
            else:
                _add_product(weight, tile.T, low[:, :-1], is_first)
                _add_product(bias[None], across[-1:], tile, is_first)


def _add_product(total: Tensor, left: Tensor, right: Tensor, is_first: bool) -> Tensor:
    if left.dtype == total.dtype:
        return total.addmm_(left, right, beta=int(not is_first))
    return total.copy_(left @ right) if is_first else total.add_(left @ right)


def _linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """oneDNN adds the bias on the way, and is quicker than BLAS on a thin product."""
    # For bfloat16, PyTorch takes it anyway.
    if _HAS_ONEDNN and rows.dtype == torch.float32 and min(weight.shape) <= _THIN:
        return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
    return nn.functional.linear(rows, weight, bias)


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
        errors.scatter_(1, targets[:, None], errors.gather(1, targets[:, None]) - 1)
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
