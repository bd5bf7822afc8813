"""The output layer in float32 by the functions of `softmax.c`, for a processor with AVX2."""

import torch
from torch import Tensor, nn

from simreader.training.kernels import compiled
from simreader.training.kernels.output_layer import (
    LARGE_VOCABULARY,
    CpuOutputLayer,
    is_within_range,
)

_LARGEST_SIZE = 512  # beyond which the libraries' products are as quick


def suits_compiled_code(layer: nn.Linear) -> bool:
    """Say whether `softmax.c` is the quickest way to compute this layer here in float32."""
    if layer.out_features < LARGE_VOCABULARY or layer.in_features > _LARGEST_SIZE:
        return False
    return layer.weight.is_cpu and compiled.has_compiled_code()


class CompiledOutputLayer(CpuOutputLayer):
    """The output kernel that `softmax.c` computes. Extreme logits go to the base class."""

    def __init__(self, layer: nn.Linear, rows: int) -> None:
        """Make room for windows of `rows` tokens, in blocks that are whole panels."""
        super().__init__(layer, rows)
        self._block_rows += -self._block_rows % compiled.PANEL_WIDTH
        self._buffer = compiled.room_for_powers(self._block_rows, layer.out_features).flatten()

    def _backward_softmax(self, hidden: Tensor, hidden_gradient: Tensor) -> Tensor:
        totals = []
        gradients = []
        for index, rows in enumerate(hidden.split(self._block_rows)):
            total, times_weight = compiled.exponentiate(
                self._weight, self._bias, rows, self._buffer
            )
            if not is_within_range(total):
                return super()._backward_softmax(hidden, hidden_gradient)
            # The powers times this are the softmax over the number of rows.
            scale = 1 / (total[:, None] * len(hidden))
            compiled.add_gradient(self.gradients(), self._buffer, rows, scale, is_first=index == 0)
            totals.append(total)
            gradients.append(times_weight * scale)
        hidden_gradient += torch.cat(gradients)
        return torch.cat(totals).log2()
