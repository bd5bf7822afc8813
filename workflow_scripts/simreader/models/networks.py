"""What all networks share. Each is an embedding, a body that reads, and an output layer."""

import pkgutil
from collections.abc import Callable
from typing import ClassVar

import torch
from torch import Tensor, nn

from simreader.core.model_specs import NetworkSpec
from simreader.corpora.streams import Stream
from simreader.models.architectures import ARCHITECTURES
from simreader.models.dropout import Dropout

type State = tuple[Tensor, ...]


class Network(nn.Module):
    """Bodies go from embeddings to hidden states, both as (time, batch, size).

    The embedding and the output layer are applied by the caller, since they are nearly all of the
    work, and training and scoring each have a lean way to do it.
    """

    def __init__(self, shape: NetworkSpec, words: int) -> None:
        super().__init__()
        self.shape = shape
        self.embedding = nn.Embedding(words, shape.embedding_size or shape.size)
        self.output = nn.Linear(shape.size, words)
        self.dropout = Dropout(shape.dropout)
        self.lead_in: Stream | None = None
        self._before: State | None = None  # what it carries from the lead-in into each sentence
        nn.init.uniform_(self.embedding.weight, -0.1, 0.1)
        nn.init.uniform_(self.output.weight, -0.1, 0.1)
        nn.init.zeros_(self.output.bias)
        if shape.tied:
            self.output.weight = self.embedding.weight

    @property
    def device(self) -> torch.device:
        return self.output.weight.device

    def body_parameters(self) -> list[nn.Parameter]:
        ends = ("embedding.", "output.")
        return [weight for name, weight in self.named_parameters() if not name.startswith(ends)]

    def initial_state(self, batch: int) -> State:
        return ()

    def forward(self, embedded: Tensor, state: State) -> tuple[Tensor, State]:
        """Read one training window, going on from `state`."""
        raise NotImplementedError

    @torch.no_grad()
    def start_after(self, lead_in: Stream) -> None:
        """From now on, read each sentence as if it followed these tokens.

        They are read once, with the weights as they are now, and adaptation learns nothing of them.
        """
        self.eval()
        tokens = torch.as_tensor(lead_in, dtype=torch.long, device=self.device)
        self.lead_in, self._before = lead_in, self._left_by(self.embedding(tokens[:, None]))

    def _left_by(self, embedded: Tensor) -> State:
        """Return what is left of a text that has been read, with the batch as dimension 1."""
        return self.forward(embedded, self.initial_state(1))[1]

    def _start(self, batch: int) -> State:
        if self._before is None:
            return self.initial_state(batch)
        return tuple(part.expand(-1, batch, -1).contiguous() for part in self._before)

    def read(self, embedded: Tensor) -> Tensor:
        """Read whole sentences of any length from their start."""
        return self.forward(embedded, self._start(embedded.shape[1]))[0]


class Recurrent(Network):
    """A stack of one of PyTorch's recurrent layers."""

    layer: ClassVar[Callable[..., nn.RNNBase]]
    state_parts: ClassVar[int] = 1

    def __init__(self, shape: NetworkSpec, words: int) -> None:
        super().__init__(shape, words)
        sizes = (self.embedding.embedding_dim, shape.size, shape.layers)
        self.rnn = type(self).layer(*sizes, dropout=shape.dropout if shape.layers > 1 else 0.0)

    def initial_state(self, batch: int) -> State:
        size = (self.shape.layers, batch, self.shape.size)
        return tuple(self.output.weight.new_zeros(size) for _ in range(self.state_parts))

    def forward(self, embedded: Tensor, state: State) -> tuple[Tensor, State]:
        if self.training and self.rnn.dropout and not embedded.is_cpu:
            hidden, state = layer_by_layer(self.rnn, self.dropout(embedded), state)
            return self.dropout(hidden), state
        hidden, after = self.rnn(self.dropout(embedded), state if len(state) == 2 else state[0])
        return self.dropout(hidden), after if isinstance(after, tuple) else (after,)


def layer_by_layer(rnn: nn.RNNBase, hidden: Tensor, state: State) -> tuple[Tensor, State]:
    """cuDNN's own dropout has a state that no checkpoint holds, and that all models share."""
    kernel, afters = getattr(torch, rnn.mode.lower()), []
    for number, weights in enumerate(rnn.all_weights):
        hidden = nn.functional.dropout(hidden, rnn.dropout) if number else hidden
        own = tuple(part[number : number + 1] for part in state)
        # With biases, one layer, no dropout, in training, one direction, and time first
        settings = True, 1, 0.0, True, False, False
        hidden, *after = kernel(hidden, own if len(own) == 2 else own[0], weights, *settings)
        afters.append(after)
    return hidden, tuple(map(torch.cat, zip(*afters, strict=True)))


def build_network(shape: NetworkSpec, words: int) -> Network:
    network = f"simreader.models.architectures.{ARCHITECTURES[shape.type].network}"
    return pkgutil.resolve_name(network)(shape, words)
