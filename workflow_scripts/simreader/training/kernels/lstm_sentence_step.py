"""The step by which a large LSTM learns from one sentence on a CPU."""

import torch
from torch import Tensor

from simreader.models.architectures.lstm import LARGE_SIZE, LayerReading, Lstm, read_one_sentence
from simreader.models.networks import Network, State
from simreader.training.kernels.output_layer import OutputKernel
from simreader.training.kernels.sgd_step import SgdStep


def step_for_sentences(network: Network, clip: float, output: OutputKernel) -> SgdStep:
    """Build the quickest step for one sentence at a time, for a network without dropout."""
    is_large_on_cpu = network.shape.size >= LARGE_SIZE and network.device.type == "cpu"
    if isinstance(network, Lstm) and is_large_on_cpu:
        return LstmSentenceStep(network, clip, output)
    return SgdStep(network, clip, output)


class LstmSentenceStep(SgdStep):
    """A step that never forms the gradients of the LSTM's matrices.

    Each of them is the gates' gradient times the matrix's inputs, and both of those have only one
    row for each token. So the norm and the update are found as in `ThinOutputLayer`.
    """

    _network: Lstm
    _layers: list[LayerReading]  # of the sentence under way

    def _read(self, embedded: Tensor, state: State | None) -> tuple[Tensor, State, list[Tensor]]:
        if state is None:
            state = self._network.state_before_sentence(1)
        weights = [[weight.detach() for weight in layer] for layer in self._network.rnn.all_weights]
        self._layers = read_one_sentence(weights, embedded[:, 0], state)
        last_hidden = torch.stack([layer.outputs[-1:] for layer in self._layers])
        last_cells = torch.stack([layer.last_cells[None] for layer in self._layers])
        gate_inputs = [layer.gate_inputs for layer in self._layers]
        return self._layers[-1].outputs[:, None], (last_hidden, last_cells), gate_inputs

    def _body_squares(self, gradients: list[Tensor]) -> list[Tensor]:
        squares = []
        for layer, gate_gradient in zip(self._layers, gradients, strict=True):
            inputs = torch.cat([layer.inputs, layer.previous_outputs], 1)
            # Each of the two biases is a weight on an input that is always 1.
            input_gram = (inputs @ inputs.T).add_(2)
            squares.append((gate_gradient @ gate_gradient.T).mul_(input_gram).sum().clamp_(min=0))
        return squares

    def _descend_body(self, gradients: list[Tensor], step_size: Tensor) -> None:
        all_weights = self._network.rnn.all_weights
        for weights, layer, gradient in zip(all_weights, self._layers, gradients, strict=True):
            input_weight, recurrent_weight, input_bias, recurrent_bias = weights
            descent = gradient * -step_size
            input_weight.addmm_(descent.T, layer.inputs)
            recurrent_weight.addmm_(descent.T, layer.previous_outputs)
            input_bias.add_(descent.sum(0))
            recurrent_bias.add_(descent.sum(0))
