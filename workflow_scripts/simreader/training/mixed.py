"""The output layer in bfloat16, for a GPU's tensor cores. The weights themselves stay float32."""

import torch
from torch import Tensor, nn

from simreader.models.output_layer import DenseGradient
from simreader.models.predict import LOG2_E

# Tensor cores are fastest on widths that are multiples of this.
_ALIGNMENT = 64
_IMPOSSIBLE = -1e4  # the logit of a padding word


class MixedOutputLayer(DenseGradient):
    def __init__(self, layer: nn.Linear, fused: bool) -> None:
        super().__init__(layer)
        words, size = self._weight.shape
        padded = -(-words // _ALIGNMENT) * _ALIGNMENT
        self._half_weight = self._weight.new_zeros(padded, size, dtype=torch.bfloat16)
        self._half_bias = self._half_weight.new_full((padded,), _IMPOSSIBLE)
        self._loss = torch.compile(_loss, dynamic=False) if fused else _loss

    def backward(self, hidden: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        words, share = len(self._weight), 1 / len(hidden)
        self._half_weight[:words] = self._weight
        self._half_bias[:words] = self._bias
        half = hidden.to(torch.bfloat16)
        surprisal, errors = self._loss(
            torch.addmm(self._half_bias, half, self._half_weight.T), targets
        )
        self._weight_gradient.copy_((errors.T @ half)[:words]).mul_(share)
        self._bias_gradient.copy_(errors.sum(0, dtype=torch.float32)[:words]).mul_(share)
        return surprisal, (errors @ self._half_weight).float().mul_(share)


def _loss(logits: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Surprisals, and their gradient for the logits. Compiled, it stores no float32 copy."""
    logs = logits.float().log_softmax(1)
    is_target = torch.arange(logits.shape[1], device=logits.device) == targets[:, None]
    surprisal = logs.gather(1, targets[:, None])[:, 0] * -LOG2_E
    return surprisal, (logs.exp() - is_target.float()).to(logits.dtype)
