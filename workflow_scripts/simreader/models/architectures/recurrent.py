"""Networks that are a stack of one of PyTorch's recurrent layers."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from simreader.core.model_specs import NetworkSpec
from simreader.models.networks import Network, State


class Recurrent(Network):
    """A network that carries a state from one token to the next. A subclass names its `layer`."""

    layer: ClassVar[Callable[..., nn.RNNBase]]
    state_parts: ClassVar[int] = 1

    def __init__(self, shape: NetworkSpec, vocabulary_size: int) -> None:
        super().__init__(shape, vocabulary_size)
        self.rnn = type(self).layer(
            input_size=self.embedding.embedding_dim,
            hidden_size=shape.size,
            num_layers=shape.layers,
            dropout=shape.dropout if shape.layers > 1 else 0.0,  # PyTorch's is between layers
        )

    def initial_state(self, batch_size: int) -> State:
        """Return a state of zeros, with each part as (layers, batch, size)."""
        size = (self.shape.layers, batch_size, self.shape.size)
        return tuple(self.output.weight.new_zeros(size) for _ in range(self.state_parts))

    def forward(self, embedded: Tensor, state: State) -> tuple[Tensor, State]:
        """Read a window from `state`, and return the top layer's outputs and the new state."""
        embedded = self.dropout(embedded)
        if self.training and self.rnn.dropout and not embedded.is_cpu:
            hidden, state = run_layer_by_layer(self.rnn, embedded, state)
        else:
            hidden, torch_state = self.rnn(embedded, _as_torch_state(state))
            state = torch_state if isinstance(torch_state, tuple) else (torch_state,)
        return self.dropout(hidden), state


class Srn(Recurrent):
    """Elman's simple recurrent network, with tanh."""

    layer = nn.RNN


class ReluSrn(Recurrent):
    """The simple recurrent network with ReLU, which other tools train and simreader imports."""

    layer = partial(nn.RNN, nonlinearity="relu")


class Gru(Recurrent):
    """The gated recurrent unit (Cho et al., 2014)."""

    layer = nn.GRU


def run_layer_by_layer(rnn: nn.RNNBase, hidden: Tensor, state: State) -> tuple[Tensor, State]:
    """Do what the stack does in training, but with PyTorch's ordinary dropout between its layers.

    cuDNN's own dropout has a state that no checkpoint holds, and that all models share.
    """
    kernel = getattr(torch, rnn.mode.lower())
    new_states = []
    for layer, weights in enumerate(rnn.all_weights):
        if layer > 0:
            hidden = nn.functional.dropout(hidden, rnn.dropout)
        layer_state = tuple(part[layer : layer + 1] for part in state)
        hidden, *new_state = kernel(
            hidden,
            _as_torch_state(layer_state),
            weights,
            has_biases=True,
            num_layers=1,
            dropout=0.0,
            train=True,
            bidirectional=False,
            batch_first=False,
        )
        new_states.append(new_state)
    return hidden, tuple(torch.cat(parts) for parts in zip(*new_states, strict=True))


def _as_torch_state(state: State) -> Any:
    """Return a state as PyTorch takes it: a pair for an LSTM, and a bare tensor otherwise."""
    return state if len(state) == 2 else state[0]
