"""The LSTM, with a recurrence of our own for adapting large ones on a CPU.

PyTorch's kernel is made for batches, and is slow on a single sentence.
Here a time step is one product of a matrix and a vector, and all else is done once a sentence.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from simreader.models.architectures.recurrent import Recurrent
from simreader.models.networks import State

LARGE_SIZE = 256  # below this size, a loop in Python costs more than it saves


class Lstm(Recurrent):
    """Long short-term memory, whose state is the hidden units and the cells."""

    layer = nn.LSTM
    state_parts = 2

    def read(self, embedded: Tensor) -> Tensor:
        """Read whole sentences, by our own recurrence where that is quicker."""
        is_adapting = embedded.shape[1] == 1 and embedded.requires_grad and self.dropout.p == 0
        is_large_on_cpu = self.shape.size >= LARGE_SIZE and embedded.is_cpu
        if is_adapting and is_large_on_cpu:
            state = self.state_before_sentence(1)
            layers = read_one_sentence(self.rnn.all_weights, embedded[:, 0], state)
            return layers[-1].outputs[:, None]
        return super().read(embedded)


class LayerReading(NamedTuple):
    """What a layer computed for a sentence. All but the cells have a row for each token."""

    inputs: Tensor
    gate_inputs: Tensor  # the part of the gates that comes from the inputs and the biases
    outputs: Tensor
    previous_outputs: Tensor
    last_cells: Tensor


def read_one_sentence(
    weights: Sequence[Sequence[Tensor]], embedded: Tensor, state: State
) -> list[LayerReading]:
    """Read (time, size) embeddings without dropout. `weights` are as in PyTorch's `all_weights`."""
    layers = []
    inputs = embedded
    for layer_weights, first_hidden, first_cells in zip(weights, *state, strict=True):
        input_weight, recurrent_weight, input_bias, recurrent_bias = layer_weights
        # With few tokens, BLAS is quickest with the gates along the long side.
        gate_inputs = (input_weight @ inputs.T).T + (input_bias + recurrent_bias)
        outputs, last_cells = _Recurrence.apply(
            gate_inputs, recurrent_weight, first_hidden[0], first_cells[0]
        )
        layers.append(
            LayerReading(
                inputs=inputs,
                gate_inputs=gate_inputs,
                outputs=outputs,
                previous_outputs=torch.cat([first_hidden, outputs[:-1]]),
                last_cells=last_cells,
            )
        )
        inputs = outputs
    return layers


class _Recurrence(torch.autograd.Function):
    """The part of an LSTM layer that must go step by step, with its gradient written out."""

    @staticmethod
    def forward(
        context: Any, gate_inputs: Tensor, weight: Tensor, first_hidden: Tensor, first_cells: Tensor
    ) -> tuple[Tensor, Tensor]:
        # Each row of `gates` is turned in place into the four gates' values at that time.
        gates = gate_inputs.clone(memory_format=torch.contiguous_format)
        # Row 0 of these is the state before the first token.
        hidden, cells = gate_inputs.new_zeros(2, len(gate_inputs) + 1, weight.shape[1])
        hidden[0] = first_hidden
        cells[0] = first_cells
        for time, row in enumerate(gates):
            row.addmv_(weight, hidden[time])
            input_gate, forget_gate, candidate, output_gate = row.chunk(4)
            torch.mul(forget_gate.sigmoid_(), cells[time], out=cells[time + 1])
            cells[time + 1].addcmul_(input_gate.sigmoid_(), candidate.tanh_())
            torch.mul(output_gate.sigmoid_(), cells[time + 1].tanh(), out=hidden[time + 1])
        context.save_for_backward(gates, hidden, cells, weight)
        last_cells = cells[-1].clone()
        context.mark_non_differentiable(last_cells)
        return hidden[1:].clone(), last_cells

    @staticmethod
    def backward(context: Any, output_gradient: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        gates, hidden, cells, weight = context.saved_tensors
        input_gate, forget_gate, candidate, output_gate = gates.chunk(4, dim=1)
        tanh_cells = cells[1:].tanh()
        hidden_by_cell = output_gate * (1 - tanh_cells**2)
        # Each gate's gradient still lacks a factor, which the loop below finds. For the first
        # three it is the cell's gradient, and for the output gate it is the hidden units'.
        gate_gradients = torch.stack(
            [
                candidate * input_gate * (1 - input_gate),
                cells[:-1] * forget_gate * (1 - forget_gate),
                input_gate * (1 - candidate**2),
                tanh_cells * output_gate * (1 - output_gate),
            ],
            dim=1,
        )
        from_next_hidden = from_next_cell = torch.zeros_like(output_gradient[0])
        for time in reversed(range(len(gates))):
            hidden_gradient = output_gradient[time] + from_next_hidden
            cell_gradient = torch.addcmul(from_next_cell, hidden_gradient, hidden_by_cell[time])
            gate_gradients[time, :3] *= cell_gradient
            gate_gradients[time, 3] *= hidden_gradient
            from_next_hidden = torch.mv(weight.T, gate_gradients[time].flatten())
            from_next_cell = cell_gradient * forget_gate[time]
        gate_gradients = gate_gradients.flatten(1)
        weight_gradient = gate_gradients.T @ hidden[:-1] if weight.requires_grad else None
        return gate_gradients, weight_gradient, None, None
