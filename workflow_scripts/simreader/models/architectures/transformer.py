"""A causal, post-norm Transformer with sinusoidal positions."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from simreader.core.model_specs import NetworkSpec
from simreader.models.dropout import Dropout
from simreader.models.networks import Network, State

_WINDOWS_AT_ONCE = 256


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
        if rate == 0 and (query.is_cpu or not query.requires_grad):
            return functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        # PyTorch's fused kernel has no dropout on a CPU, and on a GPU its gradient takes atomics.
        length, width = query.shape[-2:]
        future = query.new_full((length, length), -math.inf).triu_(1)
        scores = torch.baddbmm(future, query.flatten(0, 1), key.flatten(0, 1).mT, alpha=width**-0.5)
        return torch.bmm(self.dropout(scores.softmax(2)), value.flatten(0, 1)).view_as(query)


class Transformer(Network):
    positions: Tensor

    def __init__(self, shape: NetworkSpec, words: int) -> None:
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

    def _left_by(self, embedded: Tensor) -> State:
        return (embedded[-self.window :],)  # it has no state, so the words themselves are kept

    def read(self, embedded: Tensor) -> Tensor:
        in_context = torch.cat([*self._start(embedded.shape[1]), embedded])
        return self._read_in_windows(in_context)[-len(embedded) :]

    def _read_in_windows(self, embedded: Tensor) -> Tensor:
        """Past the training window, each token is read at the end of a window of its own."""
        start = self.forward(embedded[: self.window], ())[0]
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
