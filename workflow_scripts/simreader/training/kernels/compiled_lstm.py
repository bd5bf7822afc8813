"""The training step of an LSTM whose recurrence `recurrence.c` computes."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from simreader.models.architectures.lstm import Lstm
from simreader.models.networks import Network, State
from simreader.training.kernels import compiled
from simreader.training.kernels.sgd_step import SgdStep

_FLOATS_IN_A_REGISTER = 8
_LARGEST_SIZE = 128  # beyond which PyTorch's own kernel is as quick


def suits_compiled_lstm(network: Network) -> bool:
    """Say whether a network has the architecture and a size that `recurrence.c` is for."""
    size = network.shape.size
    return isinstance(network, Lstm) and size % _FLOATS_IN_A_REGISTER == 0 and size <= _LARGEST_SIZE


class CompiledLstmStep(SgdStep):
    """A step that reads as `Recurrent.forward` does, and drops the same units."""

    _network: Lstm

    def _read(self, embedded: Tensor, state: State | None) -> tuple[Tensor, State, list[Tensor]]:
        assert state is not None
        network = self._network
        rnn = network.rnn
        hidden = network.dropout(embedded)
        last_hidden = []
        last_cells = []
        for layer, weights in enumerate(rnn.all_weights):
            input_weight, recurrent_weight, input_bias, recurrent_bias = weights
            if layer > 0:
                hidden = functional.dropout(hidden, rnn.dropout, network.training)
            gate_inputs = torch.addmm(
                input_bias + recurrent_bias, hidden.flatten(0, 1), input_weight.T
            )
            hidden, cells = _Recurrence.apply(
                gate_inputs, recurrent_weight, state[0][layer], state[1][layer]
            )
            last_hidden.append(hidden[-1])
            last_cells.append(cells)
        state = (torch.stack(last_hidden), torch.stack(last_cells))
        return network.dropout(hidden), state, [*self._body]


class _Recurrence(torch.autograd.Function):
    """One layer's recurrence. It overwrites `gates`, which nothing else may need."""

    @staticmethod
    def forward(
        context: Any, gates: Tensor, weight: Tensor, first_hidden: Tensor, first_cells: Tensor
    ) -> tuple[Tensor, Tensor]:
        batch_size, size = first_hidden.shape
        length = len(gates) // batch_size
        hidden = torch.empty(length + 1, batch_size, size)
        cells = torch.empty_like(hidden)
        hidden[0] = first_hidden
        cells[0] = first_cells
        compiled.call(
            "read_window",
            counts=[length, batch_size, size],
            arrays=[compiled.as_panels(weight.T), gates, hidden, cells],
        )
        context.save_for_backward(gates, weight, hidden, cells)
        last_cells = cells[-1]
        context.mark_non_differentiable(last_cells)
        return hidden[1:], last_cells

    @staticmethod
    def backward(context: Any, output_gradient: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        gates, weight, hidden, cells = context.saved_tensors
        hidden_gradient = output_gradient.clone(memory_format=torch.contiguous_format)
        cell_gradient = torch.zeros_like(cells[0])
        compiled.call(
            "go_back",
            counts=hidden_gradient.shape,
            arrays=[compiled.as_panels(weight), gates, cells, hidden_gradient, cell_gradient],
        )
        return gates, gates.T @ hidden[:-1].flatten(0, 1), None, None
