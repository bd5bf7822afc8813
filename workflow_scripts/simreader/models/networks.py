"""What all networks share. Each is an embedding, a body that reads, and an output layer."""

import pkgutil

import torch
from torch import Tensor, nn

from simreader.core.model_specs import NetworkSpec
from simreader.corpora.streams import Stream
from simreader.models.architectures import ARCHITECTURES
from simreader.models.dropout import Dropout

# What a network carries from one window to the next. The batch is dimension 1 of each part.
type State = tuple[Tensor, ...]


class Network(nn.Module):
    """The base of every architecture. A subclass adds the body, and gives `forward`.

    A body goes from embeddings to hidden states, both as (time, batch, size). The embedding and
    the output layer are applied by the caller, since they are nearly all of the work, and training
    and scoring each have a quick way to do it.
    """

    def __init__(self, shape: NetworkSpec, vocabulary_size: int) -> None:
        super().__init__()
        self.shape = shape
        self.embedding = nn.Embedding(vocabulary_size, shape.embedding_size or shape.size)
        self.output = nn.Linear(shape.size, vocabulary_size)
        self.dropout = Dropout(shape.dropout)
        self.lead_in: Stream | None = None
        self._lead_in_state: State | None = None
        nn.init.uniform_(self.embedding.weight, -0.1, 0.1)
        nn.init.uniform_(self.output.weight, -0.1, 0.1)
        nn.init.zeros_(self.output.bias)
        if shape.tied:
            self.output.weight = self.embedding.weight

    @property
    def device(self) -> torch.device:
        """Return the device that holds the weights."""
        return self.output.weight.device

    def body_parameters(self) -> list[nn.Parameter]:
        """Return all parameters but those of the embedding and the output layer."""
        ends = {*self.embedding.parameters(), *self.output.parameters()}
        return [parameter for parameter in self.parameters() if parameter not in ends]

    def initial_state(self, batch_size: int) -> State:
        """Return the state before any token. It is empty unless the network is recurrent."""
        return ()

    def forward(self, embedded: Tensor, state: State) -> tuple[Tensor, State]:
        """Read one training window from `state`, and return its hidden states and the new state."""
        raise NotImplementedError

    def read(self, embedded: Tensor) -> Tensor:
        """Read whole sentences of any length from their start, and return their hidden states."""
        hidden, _ = self.forward(embedded, self.state_before_sentence(embedded.shape[1]))
        return hidden

    @torch.no_grad()
    def start_after(self, lead_in: Stream) -> None:
        """Read each sentence from now on as if it followed these tokens.

        They are read once, with the weights as they are now, and adaptation learns nothing of them.
        """
        self.eval()
        tokens = torch.as_tensor(lead_in, dtype=torch.long, device=self.device)
        self._lead_in_state = self._state_after(self.embedding(tokens[:, None]))
        self.lead_in = lead_in

    def _state_after(self, embedded: Tensor) -> State:
        """Read one text, and return what the network keeps of it."""
        _, state = self.forward(embedded, self.initial_state(1))
        return state

    def state_before_sentence(self, batch_size: int) -> State:
        """Return the state from which each sentence is read, which follows any lead-in."""
        if self._lead_in_state is None:
            return self.initial_state(batch_size)
        return tuple(part.expand(-1, batch_size, -1).contiguous() for part in self._lead_in_state)


def build_network(shape: NetworkSpec, vocabulary_size: int) -> Network:
    """Build a network of the architecture that the shape names, with random weights."""
    row = ARCHITECTURES[shape.type]
    network_class = pkgutil.resolve_name(f"simreader.models.architectures.{row.network}")
    return network_class(shape, vocabulary_size)
