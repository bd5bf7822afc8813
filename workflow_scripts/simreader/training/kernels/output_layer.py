"""The output layer's loss and gradients, without ever holding a whole batch's logits.

With a large vocabulary this layer is nearly all of a step. Here its logits are made a tile at a
time in one buffer, and each is exponentiated once, while it is still in the cache.

The loss's gradient for a row's logits, called its errors here, is the softmax less 1 at the target.
The weights' gradient is `errors.T @ hidden`, and the hidden states' is `errors @ weight`.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import torch
from torch import Tensor, nn

from simreader.models.predict import LOG2_E

type Tiles = Sequence[Tensor]

# With fewer words than this, the output layer is too small a part of a step to need special care.
LARGE_VOCABULARY = 1000

_MAX_BLOCK_ROWS = 384
_TILE_WORDS = 1024
_THIN_SIZE = 128  # up to which a hidden layer counts as thin
_SAFE_BITS = 60  # of a normaliser, well within what float32 holds
_NO_ACTIVATION: tuple[str, list[float], str] = ("none", [], "")  # in oneDNN's arguments
HAS_ONEDNN = (
    torch.backends.mkldnn.is_available() and "AVX" in torch.backends.cpu.get_cpu_capability()
)


class OutputKernel(Protocol):
    """What a training step asks of a way to compute the output layer."""

    def backward(self, hidden: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Return each row's surprisal in bits, and the mean loss's gradient for `hidden`."""

    def squared_norm(self) -> Tensor:
        """Return the squared norm of the layer's own gradient, as of the last `backward`."""

    def descend(self, step_size: Tensor) -> None:
        """Subtract that gradient, times `step_size`, from the weights."""

    def gradients(self) -> tuple[Tensor, Tensor]:
        """Return that gradient in full, for the weight and for the bias."""


class DenseGradient:
    """The base of kernels that store the layer's whole gradient, which their `backward` fills."""

    def __init__(self, layer: nn.Linear) -> None:
        self._weight = layer.weight.detach()
        self._bias = layer.bias.detach()
        self._weight_gradient = torch.empty_like(self._weight)
        self._bias_gradient = torch.empty_like(self._bias)

    def squared_norm(self) -> Tensor:
        """Return the squared norm of the stored gradient."""
        return squared_norm(self._weight_gradient) + squared_norm(self._bias_gradient)

    def descend(self, step_size: Tensor) -> None:
        """Subtract the stored gradient, times `step_size`, from the weights."""
        self._weight.addcmul_(self._weight_gradient, step_size, value=-1)
        self._bias.addcmul_(self._bias_gradient, step_size, value=-1)

    def gradients(self) -> tuple[Tensor, Tensor]:
        """Return the stored gradient itself, which the next `backward` overwrites."""
        return self._weight_gradient, self._bias_gradient


class _Powers(NamedTuple):
    """The softmax of a block of rows, before it is divided by its total."""

    tiles: Tiles  # 2 ** (logits - shift), with the logits in bits
    shift: Tensor | float
    total: Tensor  # of each row, over all tiles
    times_weight: Tensor  # the product of all tiles with the layer's weight


class CpuOutputLayer(DenseGradient):
    """The output kernel for a CPU. Products are in `dtype`, and sums of them are in float32."""

    def __init__(self, layer: nn.Linear, rows: int, dtype: torch.dtype = torch.float32) -> None:
        """Make room for windows of `rows` tokens, which are cut into blocks of equal size."""
        super().__init__(layer)
        vocabulary_size, hidden_size = self._weight.shape
        blocks = math.ceil(rows / _MAX_BLOCK_ROWS)
        self._block_rows = math.ceil(rows / blocks)
        self._buffer = self._weight.new_empty(self._block_rows * vocabulary_size, dtype=dtype)
        # This is kept between steps, since fresh memory costs more than the copy.
        self._cast_weight = self._weight.to(dtype)
        # A thin layer's gradient is quicker to sum transposed, with the bias as one more row.
        self._transposed_sums: list[Tensor] = []
        if hidden_size <= _THIN_SIZE and (dtype == torch.float32 or blocks > 1):
            for bias_tile in self._bias.split(_TILE_WORDS):
                self._transposed_sums.append(torch.empty(hidden_size + 1, len(bias_tile)))

    def backward(self, hidden: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Return each row's surprisal in bits, and the mean loss's gradient for `hidden`.

        Each gradient has a part from the softmax, which is summed block by block, and a part from
        the targets, which needs only their rows of the weights.
        """
        row_count = len(hidden)
        target_weight = self._weight.index_select(0, targets)
        hidden_gradient = target_weight.to(self._cast_weight.dtype).float() / -row_count
        target_logits = ((hidden * target_weight).sum(1) + self._bias[targets]) * LOG2_E
        log_normalisers = self._backward_softmax(hidden, hidden_gradient)
        self._weight_gradient.index_add_(0, targets, hidden, alpha=-1 / row_count)
        self._bias_gradient.index_add_(0, targets, hidden.new_full((row_count,), -1 / row_count))
        return log_normalisers - target_logits, hidden_gradient

    def _backward_softmax(self, hidden: Tensor, hidden_gradient: Tensor) -> Tensor:
        """Store the softmax's part of the layer's gradient, and add its part to `hidden_gradient`.

        Returns:
            The logarithm of each row's normaliser, in bits.
        """
        row_count = len(hidden)
        weight = self._cast_weight.copy_(self._weight)
        weight_tiles = weight.split(_TILE_WORDS)
        bias_tiles = (self._bias * LOG2_E).to(weight).split(_TILE_WORDS)
        blocks = hidden.split(self._block_rows)
        block_gradients = hidden_gradient.split(self._block_rows)
        log_normalisers = []
        for index, (rows, rows_gradient) in enumerate(zip(blocks, block_gradients, strict=True)):
            powers = self._powers((rows * LOG2_E).to(weight), weight_tiles, bias_tiles)
            # A tile times this is the softmax over `row_count`. It is cheaper to scale the thin
            # factors of each product than the tiles.
            scale = 1 / (powers.total[:, None] * row_count)
            rows_gradient.addcmul_(powers.times_weight, scale)
            self._add_softmax_gradient(
                powers.tiles,
                inputs=torch.cat([rows * scale, scale], 1),
                is_first=index == 0,
                is_last=index == len(blocks) - 1,
            )
            log_normalisers.append(powers.total.log2() + powers.shift)
        return torch.cat(log_normalisers)

    def _powers(self, rows: Tensor, weights: Tiles, biases: Tiles) -> _Powers:
        """Exponentiate a block's logits, and shift them by their maximum only if that is needed.

        Logits are nearly always in a range that needs no shift, which saves two passes over them.
        """
        powers = self._shifted_powers(rows, weights, biases, shift=None)
        if is_within_range(powers.total):
            return powers
        maxima = [
            _linear(rows, weight, bias).amax(1)
            for weight, bias in zip(weights, biases, strict=True)
        ]
        return self._shifted_powers(rows, weights, biases, shift=torch.stack(maxima).amax(0))

    def _shifted_powers(
        self, rows: Tensor, weights: Tiles, biases: Tiles, shift: Tensor | None
    ) -> _Powers:
        room = self._buffer[: len(rows) * len(self._weight)]
        tiles = [part.view(len(rows), -1) for part in room.split(len(rows) * _TILE_WORDS)]
        total = torch.zeros(len(rows))
        times_weight = torch.zeros(rows.shape)
        for tile, weight, bias in zip(tiles, weights, biases, strict=True):
            logits = _linear(rows, weight, bias)
            if shift is not None:
                logits.sub_(shift[:, None])
            torch.exp2(logits, out=tile)
            total += tile.sum(1)
            times_weight += _linear(tile, weight.T)
        return _Powers(tiles, 0.0 if shift is None else shift, total, times_weight)

    def _add_softmax_gradient(
        self, tiles: Tiles, inputs: Tensor, is_first: bool, is_last: bool
    ) -> None:
        """Add one block's `tiles.T @ inputs` to the gradient. The last input is the bias's."""
        weight_gradients = self._weight_gradient.split(_TILE_WORDS)
        bias_gradients = self._bias_gradient.split(_TILE_WORDS)
        cast_inputs = inputs.to(self._buffer.dtype)
        transposed_inputs = cast_inputs.T.contiguous()
        # The last tiles come first, since they are still in the cache.
        for index in reversed(range(len(tiles))):
            tile = tiles[index]
            weight_gradient = weight_gradients[index]
            bias_gradient = bias_gradients[index]
            if self._transposed_sums:
                sums = self._transposed_sums[index]
                _add_product(sums, transposed_inputs, tile, is_first)
                if is_last:
                    weight_gradient.copy_(sums[:-1].T)
                    bias_gradient.copy_(sums[-1])
            elif tile.dtype == weight_gradient.dtype:
                _add_product(weight_gradient, tile.T, inputs[:, :-1], is_first)
                bias_gradient.addmv_(tile.T, inputs[:, -1], beta=0 if is_first else 1)
            else:
                _add_product(weight_gradient, tile.T, cast_inputs[:, :-1], is_first)
                _add_product(bias_gradient[None], transposed_inputs[-1:], tile, is_first)


def _add_product(total: Tensor, left: Tensor, right: Tensor, is_first: bool) -> None:
    """Add `left @ right` to a total. The first product overwrites what the total held."""
    if left.dtype == total.dtype:
        total.addmm_(left, right, beta=0 if is_first else 1)
    elif is_first:
        total.copy_(left @ right)
    else:
        total.add_(left @ right)


def _linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return `rows @ weight.T + bias`, by the quicker library for its shape."""
    # oneDNN adds the bias on the way, and is quicker than BLAS on a thin product. For bfloat16,
    # PyTorch takes it anyway.
    if HAS_ONEDNN and rows.dtype == torch.float32 and min(weight.shape) <= _THIN_SIZE:
        return onednn_linear(rows, weight, bias)
    return nn.functional.linear(rows, weight, bias)


def onednn_linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return `rows @ weight.T + bias` by oneDNN, which a machine has only if `HAS_ONEDNN`."""
    return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, *_NO_ACTIVATION)


def is_within_range(total: Tensor) -> bool:
    """Say whether normalisers that were summed without a shift are as exact as shifted ones."""
    return bool(total.log2().abs().max() < _SAFE_BITS)


def squared_norm(tensor: Tensor) -> Tensor:
    """Return the sum of a tensor's squares."""
    # It goes row by row, since one float32 sum over millions of numbers loses several digits.
    return torch.linalg.vector_norm(tensor, dim=-1).square().sum()
