"""The output layer on a GPU, where a few large kernels beat many tiles. It uses no atomics."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from simreader.models.predict import LOG2_E
from simreader.training.kernels.output_layer import DenseGradient

_ALIGNMENT = 64  # tensor cores are fastest on widths that are multiples of this
_PADDING_LOGIT = -1e4  # which gives a padding word a probability of 0
_MAX_BLOCK_ROWS = 4096
_MOST_COMPILED_SHAPES = 256

type Loss = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]


class GpuOutputLayer(DenseGradient):
    """The output kernel for a GPU, which multiplies a padded copy of the weights in `dtype`.

    The weights themselves stay float32.
    """

    def __init__(self, layer: nn.Linear, dtype: torch.dtype, fused_rows: int | None = None) -> None:
        """Set the layer up. Windows of exactly `fused_rows` tokens take the compiled loss."""
        super().__init__(layer)
        vocabulary_size, hidden_size = self._weight.shape
        padded_size = math.ceil(vocabulary_size / _ALIGNMENT) * _ALIGNMENT
        self._padded_weight = self._weight.new_zeros(padded_size, hidden_size, dtype=dtype)
        self._padded_bias = self._padded_weight.new_full((padded_size,), _PADDING_LOGIT)
        self._fused_rows = fused_rows
        self._fused_loss = _compiled_loss() if fused_rows else _loss

    def backward(self, hidden: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Return each row's surprisal in bits, and the mean loss's gradient for `hidden`."""
        real_words = slice(len(self._weight))
        row_share = 1 / len(hidden)
        weight = self._padded_weight
        bias = self._padded_bias
        weight[real_words] = self._weight
        bias[real_words] = self._bias
        self._weight_gradient.zero_()
        self._bias_gradient.zero_()
        # The short windows at the ends of a text are too few to be worth compiling.
        loss = self._fused_loss if len(hidden) == self._fused_rows else _loss
        surprisals = []
        hidden_gradients = []
        hidden_blocks = hidden.to(weight.dtype).split(_MAX_BLOCK_ROWS)
        for rows, row_targets in zip(hidden_blocks, targets.split(_MAX_BLOCK_ROWS), strict=True):
            surprisal, errors = loss(torch.addmm(bias, rows, weight.T), row_targets)
            self._weight_gradient.add_((errors.T @ rows)[real_words], alpha=row_share)
            summed_errors = errors.sum(0, dtype=torch.float32)
            self._bias_gradient.add_(summed_errors[real_words], alpha=row_share)
            surprisals.append(surprisal)
            hidden_gradients.append(errors @ weight)
        return torch.cat(surprisals), torch.cat(hidden_gradients).float().mul_(row_share)


def _compiled_loss() -> Loss:
    """Compile the loss so that a model gets the same kernel in any run and beside any others."""
    # By default, torch stops compiling after 8 shapes, and the models of a pack can have more.
    # With `fullgraph`, reaching the limit is an error and not a silent change of kernel.
    torch._dynamo.config.recompile_limit = _MOST_COMPILED_SHAPES
    # Without `deterministic`, the order of the softmax's sums would be chosen by timing.
    return torch.compile(_loss, dynamic=False, fullgraph=True, options={"deterministic": True})


def _loss(logits: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Return the surprisals and the logits' gradient. Compiled, this stores no float32 copy."""
    log_probs = logits.log_softmax(1, dtype=torch.float32)
    target_log_probs = log_probs.gather(1, targets[:, None])
    errors = log_probs.exp_().to(logits.dtype)
    surprisal = target_log_probs[:, 0] * -LOG2_E
    # The gradient is each word's probability, less 1 for the target.
    return surprisal, errors.scatter_(1, targets[:, None], target_log_probs.expm1().to(errors))
