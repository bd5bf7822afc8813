"""The networks. Each is an embedding, a body that reads, and an output layer."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from simreader.models.dropout import Dropout
from simreader.models.single_lstm import read_one
from simreader.study.specs import Shape

type State = tuple[Tensor, ...]

_WINDOWS_AT_ONCE = 256
_LARGE_LSTM = 256  # below this size, a loop in Python costs more than it saves


class Network(nn.Module):
    """Bodies go from embeddings to hidden states, both as (time, batch, size).

    The embedding and the output layer are applied by the caller, since they are nearly all of the
    work, and training and scoring each have a lean way to do it.
    """

    def __init__(self, shape: Shape, words: int) -> None:
        super().__init__()
        self.shape = shape
        self.embedding = nn.Embedding(words, shape.embedding_size or shape.size)
        self.output = nn.Linear(shape.size, words)
        self.dropout = Dropout(shape.dropout)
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

    def read(self, embedded: Tensor) -> Tensor:
        """Read whole sentences of any length from their start."""
        return self.forward(embedded, self.initial_state(embedded.shape[1]))[0]


class Recurrent(Network):
    def __init__(self, shape: Shape, words: int) -> None:
        super().__init__(shape, words)
        sizes = (self.embedding.embedding_dim, shape.size, shape.layers)
        dropout = shape.dropout if shape.layers > 1 else 0.0
        self.rnn: nn.RNNBase
        if shape.type in ("lstm", "gru"):
            self.rnn = (nn.LSTM if shape.type == "lstm" else nn.GRU)(*sizes, dropout=dropout)
        else:
            activation = "relu" if shape.type == "srn_relu" else "tanh"
            self.rnn = nn.RNN(*sizes, nonlinearity=activation, dropout=dropout)

    def initial_state(self, batch: int) -> State:
        size = (self.shape.layers, batch, self.shape.size)
        parts = 2 if self.shape.type == "lstm" else 1
        return tuple(self.output.weight.new_zeros(size) for _ in range(parts))

    def forward(self, embedded: Tensor, state: State) -> tuple[Tensor, State]:
        hidden, after = self.rnn(self.dropout(embedded), state if len(state) == 2 else state[0])
        return self.dropout(hidden), after if isinstance(after, tuple) else (after,)

    def read(self, embedded: Tensor) -> Tensor:
        is_adapting = embedded.shape[1] == 1 and embedded.requires_grad and self.dropout.p == 0
        is_large = self.shape.size >= _LARGE_LSTM and embedded.is_cpu
        if isinstance(self.rnn, nn.LSTM) and is_adapting and is_large:
            return read_one(self.rnn, embedded[:, 0])[:, None]
        return super().read(embedded)


class Block(nn.Module):
    """A causal, post-norm Transformer layer, on (batch, time, size)."""

    def __init__(self, size: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.attend = nn.Linear(size, 3 * size)
        self.merge = nn.Linear(size, size)
        self.widen = nn.Linear(size, 2 * size)
        self.narrow = nn.Linear(2 * size, size)
        self.attention_norm = nn.LayerNorm(size)
        self.final_norm = nn.LayerNorm(size)
        self.dropout = Dropout(dropout)
        # As in PyTorch's own attention layer
        nn.init.xavier_uniform_(self.attend.weight)
        nn.init.zeros_(self.attend.bias)
        nn.init.zeros_(self.merge.bias)

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = self.attend(x).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = self._attention(query, key, value).transpose(1, 2).flatten(2)
        x = self.attention_norm(x + self.dropout(self.merge(attended)))
        widened = self.dropout(self.widen(x).relu())
        return self.final_norm(x + self.dropout(self.narrow(widened)))

    def _attention(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        rate = self.dropout.p if self.training else 0.0
        if query.is_cuda or rate == 0:
            return functional.scaled_dot_product_attention(
                query, key, value, dropout_p=rate, is_causal=True
            )
        # PyTorch's fused CPU kernel has no dropout, and its fallback uses the slow kind.
        length, width = query.shape[-2:]
        future = query.new_full((length, length), -math.inf).triu_(1)
        scores = torch.baddbmm(future, query.flatten(0, 1), key.flatten(0, 1).mT, alpha=width**-0.5)
        return torch.bmm(self.dropout(scores.softmax(2)), value.flatten(0, 1)).view_as(query)


class Transformer(Network):
    positions: Tensor

    def __init__(self, shape: Shape, words: int) -> None:
        super().__init__(shape, words)
        assert shape.heads and shape.window
        self.window = shape.window
        self.blocks = nn.Sequential(
            *(Block(shape.size, shape.heads, shape.dropout) for _ in range(shape.layers))
        )
        self.register_buffer("positions", _sinusoids(shape.window, shape.size), persistent=False)

    def forward(self, embedded: Tensor, state: State) -> tuple[Tensor, State]:
        x = embedded.transpose(0, 1) * math.sqrt(self.shape.size) + self.positions[: len(embedded)]
        return self.blocks(self.dropout(x)).transpose(0, 1), ()

    def read(self, embedded: Tensor) -> Tensor:
        """Past the training window, each token is read at the end of a window of its own."""
        start = super().read(embedded[: self.window])
        if len(embedded) <= self.window:
            return start
        windows = embedded[1:].unfold(0, self.window, 1).permute(3, 0, 1, 2)
        batch = embedded.shape[1]
        ends = [
            self.forward(some.flatten(1, 2), ())[0][-1].unflatten(0, (-1, batch)).clone()
            for some in windows.split(max(1, _WINDOWS_AT_ONCE // batch), dim=1)
        ]
        return torch.cat([start, *ends])


def _sinusoids(length: int, size: int) -> Tensor:
    angles = torch.arange(length)[:, None] * 10000.0 ** (-torch.arange(0, size, 2) / size)
    return torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)[:, :size]


def build_network(shape: Shape, words: int) -> Network:
    return (Transformer if shape.type == "transformer" else Recurrent)(shape, words)
