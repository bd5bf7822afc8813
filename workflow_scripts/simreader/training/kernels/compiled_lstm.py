"""The training step of an LSTM whose recurrence `recurrence.c` computes."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from simreader.models.architectures.lstm import Lstm
from simreader.models.networks import Network, State
from simreader.training.kernels import c_library
from simreader.training.kernels.compiled import as_panels
from simreader.training.kernels.sgd_step import SgdStep

_LARGEST_SIZE_IN_FLOAT32 = 128  # beyond which PyTorch's own kernel is as quick


def suits_compiled_lstm(network: Network, mixed_precision: bool) -> bool:
    """Say whether a network has the architecture and a size that `recurrence.c` is for."""
    if not isinstance(network, Lstm):
        return False
    return mixed_precision or network.shape.size <= _LARGEST_SIZE_IN_FLOAT32


class CompiledLstmStep(SgdStep):
    """A step that reads as `Recurrent.forward` does, and drops the same units.

    In mixed precision the products' factors are bfloat16, and the state and cells stay float32.
    """

    _network: Lstm

    def _read(self, embedded: Tensor, state: State | None) -> tuple[Tensor, State, list[Tensor]]:
        assert state is not None
        network = self._network
        rnn = network.rnn
        dtype = torch.bfloat16 if self._mixed_precision else torch.float32
        hidden = network.dropout(embedded)
        last_hidden = []
        last_cells = []
        for layer, weights in enumerate(rnn.all_weights):
            if layer > 0:
                hidden = functional.dropout(hidden, rnn.dropout, network.training)
            hidden, cells = _read_layer(hidden, weights, (state[0][layer], state[1][layer]), dtype)
            last_hidden.append(hidden[-1])
            last_cells.append(cells)
        state = (torch.stack(last_hidden), torch.stack(last_cells))
        return network.dropout(hidden), state, [*self._body]


def _read_layer(
    inputs: Tensor, weights: Sequence[Tensor], state: State, dtype: torch.dtype
) -> tuple[Tensor, Tensor]:
    """Return one layer's outputs and its last cells."""
    input_weight, recurrent_weight, input_bias, recurrent_bias = weights
    bias = input_bias + recurrent_bias
    size = recurrent_weight.shape[1]
    # The C code needs whole registers of units. Those that are added have no weights, and stay 0.
    added_units = -size % c_library.lanes()
    if added_units:
        input_weight = _with_more_units(input_weight, added_units)
        bias = _with_more_units(bias[:, None], added_units)[:, 0]
        recurrent_weight = _with_more_units(recurrent_weight, added_units)
        recurrent_weight = functional.pad(recurrent_weight, (0, added_units))
        state = tuple(functional.pad(part, (0, added_units)) for part in state)
    gate_inputs = inputs.flatten(0, 1).to(dtype) @ input_weight.to(dtype).T + bias
    hidden, cells = _Recurrence.apply(gate_inputs, recurrent_weight, *state, dtype)
    return hidden[..., :size], cells[:, :size]


def _with_more_units(weight: Tensor, count: int) -> Tensor:
    """Add this many rows of zeros after those of each of the four gates."""
    return functional.pad(weight.unflatten(0, (4, -1)), (0, 0, 0, count)).flatten(0, 1)


class _Recurrence(torch.autograd.Function):
    """One layer's recurrence. It overwrites `gates`, which nothing else may need."""

    @staticmethod
    def forward(
        context: Any,
        gates: Tensor,
        weight: Tensor,
        first_hidden: Tensor,
        first_cells: Tensor,
        dtype: torch.dtype,
    ) -> tuple[Tensor, Tensor]:
        batch_size, size = first_hidden.shape
        length = len(gates) // batch_size
        hidden = torch.empty(length + 1, batch_size, size)
        cells = torch.empty_like(hidden)
        hidden[0] = first_hidden
        cells[0] = first_cells
        c_library.call(
            "read_window",
            counts=[length, batch_size, size, dtype == torch.bfloat16],
            arrays=[as_panels(weight.T, dtype), gates, hidden, cells],
        )
        context.dtype = dtype
        context.save_for_backward(gates, weight, hidden, cells)
        last_cells = cells[-1]
        context.mark_non_differentiable(last_cells)
        return hidden[1:], last_cells

    @staticmethod
    def backward(context: Any, output_gradient: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        gates, weight, hidden, cells = context.saved_tensors
        dtype = context.dtype
        hidden_gradient = output_gradient.clone(memory_format=torch.contiguous_format)
        cell_gradient = torch.zeros_like(cells[0])
        c_library.call(
            "go_back",
            counts=[*hidden_gradient.shape, dtype == torch.bfloat16],
            arrays=[as_panels(weight, dtype), gates, cells, hidden_gradient, cell_gradient],
        )
        weight_gradient = gates.to(dtype).T @ hidden[:-1].flatten(0, 1).to(dtype)
        return gates, weight_gradient.float(), None, None, None
