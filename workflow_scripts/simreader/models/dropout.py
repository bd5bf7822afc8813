"""Dropout that is cheap on a CPU."""

import math

import torch
from torch import Tensor, nn

_LEVELS = 2**16


class Dropout(nn.Dropout):
    """Dropout that draws a quarter as many random numbers on a CPU.

    PyTorch's draws one for each value, which slows a small Transformer. This cuts each 64-bit draw
    into four, so the rate is exact to 1 in 65,536.
    """

    def forward(self, input: Tensor) -> Tensor:
        """Zero a random share of the values in training, and scale up the rest."""
        if not self.training or self.p == 0 or not input.is_cpu:
            return super().forward(input)
        dropped_levels = min(round(self.p * _LEVELS), _LEVELS - 1)
        lowest_kept = dropped_levels - _LEVELS // 2  # since the levels are signed
        scale = _LEVELS / (_LEVELS - dropped_levels)
        draws = torch.empty(math.ceil(input.numel() / 4), dtype=torch.int64)
        draws.random_(-(2**63), None)
        levels = draws.view(torch.int16)[: input.numel()].view(input.shape)
        mask = levels.to(torch.float32).ge_(lowest_kept).mul_(scale)
        return input * mask.to(input.dtype)
