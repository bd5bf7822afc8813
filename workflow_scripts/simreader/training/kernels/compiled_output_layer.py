"""The output layer by the functions of `softmax.c` and `softmax_bfloat16.c`."""

import torch
from torch import Tensor, nn

from simreader.training.kernels import compiled
from simreader.training.kernels.c_library import has_compiled_code
from simreader.training.kernels.output_layer import (
    LARGE_VOCABULARY,
    CpuOutputLayer,
    is_within_range,
)

# Beyond these sizes, the libraries' products are as quick.
_LARGEST_SIZE = {torch.float32: 512, torch.bfloat16: 1024}


def suits_compiled_code(layer: nn.Linear, dtype: torch.dtype = torch.float32) -> bool:
    """Say whether the C code is the quickest way to compute this layer here in this type."""
    if layer.out_features < LARGE_VOCABULARY or layer.in_features > _LARGEST_SIZE[dtype]:
        return False
    return layer.weight.is_cpu and has_compiled_code(dtype)


class CompiledOutputLayer(CpuOutputLayer):
    """The output kernel that the C code computes. Extreme logits go to the base class."""

    def __init__(self, layer: nn.Linear, rows: int, dtype: torch.dtype = torch.float32) -> None:
        """Make room for windows of `rows` tokens, in blocks that are whole panels."""
        super().__init__(layer, rows, dtype)
        self._block_rows += -self._block_rows % compiled.panel_width()
        self._buffer = compiled.room_for_powers(
            self._block_rows, layer.out_features, dtype
        ).flatten()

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
