"""The output layer on a GPU, where a few large kernels beat many tiles. It uses no atomics."""

import math

import torch
from torch import Tensor, nn

from simreader.models.predict import LOG2_E
from simreader.training.kernels.output_layer import DenseGradient

_ALIGNMENT = 64  # tensor cores are fastest on widths that are multiples of this
_PADDING_LOGIT = -1e4  # which gives a padding word a probability of 0
_MAX_BLOCK_ROWS = 4096


class GpuOutputLayer(DenseGradient):
    """The output kernel for a GPU, which multiplies a padded copy of the weights in `dtype`.

    The weights themselves stay float32.
    """

    def __init__(self, layer: nn.Linear, dtype: torch.dtype, fused_loss: bool = False) -> None:
        super().__init__(layer)
        vocabulary_size, hidden_size = self._weight.shape
        padded_size = math.ceil(vocabulary_size / _ALIGNMENT) * _ALIGNMENT
        self._padded_weight = self._weight.new_zeros(padded_size, hidden_size, dtype=dtype)
        self._padded_bias = self._padded_weight.new_full((padded_size,), _PADDING_LOGIT)
        self._loss = torch.compile(_loss, dynamic=False) if fused_loss else _loss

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
        surprisals = []
        hidden_gradients = []
        hidden_blocks = hidden.to(weight.dtype).split(_MAX_BLOCK_ROWS)
        for rows, row_targets in zip(hidden_blocks, targets.split(_MAX_BLOCK_ROWS), strict=True):
            surprisal, errors = self._loss(torch.addmm(bias, rows, weight.T), row_targets)
            self._weight_gradient.add_((errors.T @ rows)[real_words], alpha=row_share)
            summed_errors = errors.sum(0, dtype=torch.float32)
            self._bias_gradient.add_(summed_errors[real_words], alpha=row_share)
            surprisals.append(surprisal)
            hidden_gradients.append(errors @ weight)
        return torch.cat(surprisals), torch.cat(hidden_gradients).float().mul_(row_share)


def _loss(logits: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Return the surprisals and the logits' gradient. Compiled, this stores no float32 copy."""
    log_probs = logits.log_softmax(1, dtype=torch.float32)
    target_log_probs = log_probs.gather(1, targets[:, None])
    errors = log_probs.exp_().to(logits.dtype)
    surprisal = target_log_probs[:, 0] * -LOG2_E
    # The gradient is each word's probability, less 1 for the target.
    return surprisal, errors.scatter_(1, targets[:, None], target_log_probs.expm1().to(errors))
