"""Dropout that is cheap on a CPU."""

import torch
from torch import Tensor, nn

_LEVELS = 2**16


class Dropout(nn.Dropout):
    """PyTorch's draws a random number for each value, which slows a small Transformer.

    This cuts each 64-bit draw into four, so the rate is exact to 1 in 65,536.
    """

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or self.p == 0 or not input.is_cpu:
            return super().forward(input)
        dropped = min(round(self.p * _LEVELS), _LEVELS - 1)
        draws = torch.empty(-(-input.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        noise = draws.view(torch.int16)[: input.numel()].view(input.shape).to(torch.float32)
        mask = noise.ge_(dropped - _LEVELS // 2).mul_(_LEVELS / (_LEVELS - dropped))
        return input * mask.to(input.dtype)
