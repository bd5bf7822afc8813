"""The LSTM, with a recurrence of our own for adapting large ones on a CPU.

PyTorch's kernel is made for batches, and is slow on a single sentence.
Here a time step is one product of a matrix and a vector, and all else is done once a sentence.
"""

from typing import Any

import torch
from torch import Tensor, nn

from simreader.models.networks import Recurrent

_LARGE = 256  # below this size, a loop in Python costs more than it saves


class Lstm(Recurrent):
    layer, state_parts = nn.LSTM, 2

    def read(self, embedded: Tensor) -> Tensor:
        is_adapting = embedded.shape[1] == 1 and embedded.requires_grad and self.dropout.p == 0
        if is_adapting and self.shape.size >= _LARGE and embedded.is_cpu and self.lead_in is None:
            return read_one(self.rnn, embedded[:, 0])[:, None]
        return super().read(embedded)


def read_one(lstm: nn.RNNBase, embedded: Tensor) -> Tensor:
    """(time, size) to (time, size), from a zero state and without dropout."""
    for layer in range(lstm.num_layers):
        names = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        inward, recurrent, bias, other = (getattr(lstm, f"{name}_l{layer}") for name in names)
        driven = torch.addmm(bias + other, embedded, inward.T)
        embedded = _Recurrence.apply(driven, recurrent)
    return embedded


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, driven: Tensor, weight: Tensor) -> Tensor:
        gates = driven.clone(memory_format=torch.contiguous_format)
        hidden, cells = driven.new_zeros(2, len(driven) + 1, weight.shape[1])
        for time, row in enumerate(gates):
            admit, keep, candidate, emit = row.addmv_(weight, hidden[time]).chunk(4)
            torch.mul(keep.sigmoid_(), cells[time], out=cells[time + 1])
            cells[time + 1].addcmul_(admit.sigmoid_(), candidate.tanh_())
            torch.mul(emit.sigmoid_(), cells[time + 1].tanh(), out=hidden[time + 1])
        context.save_for_backward(gates, hidden, cells, weight)
        return hidden[1:].clone()

    @staticmethod
    def backward(context: Any, outer: Tensor) -> tuple[Tensor, Tensor]:
        gates, hidden, cells, weight = context.saved_tensors
        admit, keep, candidate, emit = gates.chunk(4, dim=1)
        squashed = cells[1:].tanh()
        into_cell = emit * (1 - squashed**2)
        # The gates' gradients, but for a factor: the cell's for three, the output's for the last
        of_gates = candidate * admit * (1 - admit), cells[:-1] * keep * (1 - keep)
        of_rest = admit * (1 - candidate**2), squashed * emit * (1 - emit)
        slopes = torch.stack([*of_gates, *of_rest], dim=1)
        later_hidden = later_cell = torch.zeros_like(outer[0])
        for time in reversed(range(len(gates))):
            by_hidden = outer[time] + later_hidden
            by_cell = torch.addcmul(later_cell, by_hidden, into_cell[time])
            slopes[time, :3] *= by_cell
            slopes[time, 3] *= by_hidden
            later_hidden = torch.mv(weight.T, slopes[time].flatten())
            later_cell = by_cell * keep[time]
        slopes = slopes.flatten(1)
        return slopes, slopes.T @ hidden[:-1]
