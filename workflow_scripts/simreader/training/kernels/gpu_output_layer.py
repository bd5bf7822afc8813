"""The output layer on a GPU, where a few large kernels beat many tiles. It uses no atomics."""

import torch
from torch import Tensor, nn

from simreader.models.predict import LOG2_E
from simreader.training.kernels.output_layer import DenseGradient

# Tensor cores are fastest on widths that are multiples of this.
_ALIGNMENT = 64
_IMPOSSIBLE = -1e4  # the logit of a padding word
_MOST_ROWS = 4096


class GpuOutputLayer(DenseGradient):
    """Multiplies a copy of the weights in `dtype`. The weights themselves stay float32."""

    def __init__(self, layer: nn.Linear, dtype: torch.dtype, fused: bool = False) -> None:
        super().__init__(layer)
        words, size = self._weight.shape
        padded = -(-words // _ALIGNMENT) * _ALIGNMENT
        self._padded_weight = self._weight.new_zeros(padded, size, dtype=dtype)
        self._padded_bias = self._padded_weight.new_full((padded,), _IMPOSSIBLE)
        self._loss = torch.compile(_loss, dynamic=False) if fused else _loss

    def backward(self, hidden: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        words, share = len(self._weight), 1 / len(hidden)
        weight, bias = self._padded_weight, self._padded_bias
        weight[:words], bias[:words] = self._weight, self._bias
        self._weight_gradient.zero_()
        self._bias_gradient.zero_()
        surprisals, gradients = [], []
        blocks = hidden.to(weight.dtype).split(_MOST_ROWS), targets.split(_MOST_ROWS)
        for rows, wanted in zip(*blocks, strict=True):
            surprisal, errors = self._loss(torch.addmm(bias, rows, weight.T), wanted)
            self._weight_gradient.add_((errors.T @ rows)[:words], alpha=share)
            self._bias_gradient.add_(errors.sum(0, dtype=torch.float32)[:words], alpha=share)
            surprisals.append(surprisal)
            gradients.append(errors @ weight)
        return torch.cat(surprisals), torch.cat(gradients).float().mul_(share)


def _loss(logits: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Surprisals, and their gradient for the logits. Compiled, it stores no float32 copy."""
    logs = logits.log_softmax(1, dtype=torch.float32)
    chosen = logs.gather(1, targets[:, None])
    errors = logs.exp_().to(logits.dtype)
    return chosen[:, 0] * -LOG2_E, errors.scatter_(1, targets[:, None], chosen.expm1().to(errors))
