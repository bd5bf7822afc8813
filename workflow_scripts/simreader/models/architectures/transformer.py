"""A causal, post-norm Transformer with sinusoidal positions."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from simreader.core.model_specs import NetworkSpec
from simreader.models.architectures.small_products import numpy_is_quicker, numpy_product
from simreader.models.dropout import Dropout
from simreader.models.networks import Network, State

_WINDOWS_AT_ONCE = 256


class Block(nn.Module):
    """A causal, post-norm Transformer layer, on (batch, time, size)."""

    def __init__(self, size: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        # Stored weights go by these attributes' names.
        self.attend = nn.Linear(size, 3 * size)  # to queries, keys and values
        self.merge = nn.Linear(size, size)  # from the heads' outputs
        self.widen = nn.Linear(size, 2 * size)  # into the feed-forward layer
        self.narrow = nn.Linear(2 * size, size)  # out of it
        self.attention_norm = nn.LayerNorm(size)
        self.final_norm = nn.LayerNorm(size)
        self.dropout = Dropout(dropout)
        # PyTorch's own attention layer starts in the same way.
        nn.init.xavier_uniform_(self.attend.weight)
        nn.init.zeros_(self.attend.bias)
        nn.init.zeros_(self.merge.bias)

    def forward(self, hidden: Tensor) -> Tensor:
        """Apply self-attention and then the feed-forward layer, each with a residual and a norm."""
        projected = self.attend(hidden).unflatten(2, (3, self.heads, -1))
        query, key, value = projected.permute(2, 0, 3, 1, 4)  # as (batch, head, time, width)
        attended = self._attention(query, key, value).transpose(1, 2).flatten(2)
        hidden = self.attention_norm(hidden + self.dropout(self.merge(attended)))
        widened = self.dropout(self.widen(hidden).relu())
        return self.final_norm(hidden + self.dropout(self.narrow(widened)))

    def _attention(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        has_dropout = self.training and self.dropout.p != 0
        is_learning_on_gpu = query.requires_grad and not query.is_cpu
        # PyTorch's fused kernel has no dropout on a CPU, and on a GPU its gradient takes atomics.
        if not has_dropout and not is_learning_on_gpu:
            return functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        length, width = query.shape[-2:]
        causal_mask = query.new_full((length, length), -math.inf).triu_(1)
        if numpy_is_quicker(query):
            scores = torch.add(causal_mask, numpy_product(query, key.mT), alpha=width**-0.5)
            return numpy_product(self.dropout(scores.softmax(3)), value)
        scores = torch.baddbmm(
            causal_mask, query.flatten(0, 1), key.flatten(0, 1).mT, alpha=width**-0.5
        )
        attention = self.dropout(scores.softmax(2))
        return torch.bmm(attention, value.flatten(0, 1)).view_as(query)


class Transformer(Network):
    """A stack of blocks, which sees a window of tokens and carries no state."""

    positions: Tensor

    def __init__(self, shape: NetworkSpec, vocabulary_size: int) -> None:
        super().__init__(shape, vocabulary_size)
        assert shape.heads and shape.window
        self.window = shape.window
        blocks = [Block(shape.size, shape.heads, shape.dropout) for _ in range(shape.layers)]
        self.blocks = nn.Sequential(*blocks)
        self.register_buffer("positions", _sinusoids(shape.window, shape.size), persistent=False)

    def forward(self, embedded: Tensor, state: State) -> tuple[Tensor, State]:
        """Read one window from its start. The state is empty, before and after."""
        scaled = embedded.transpose(0, 1) * math.sqrt(self.shape.size)
        hidden = self.dropout(scaled + self.positions[: len(embedded)])
        return self.blocks(hidden).transpose(0, 1), ()

    def read(self, embedded: Tensor) -> Tensor:
        """Read whole sentences of any length, after the lead-in if there is one."""
        lead_in = self.state_before_sentence(embedded.shape[1])
        in_context = torch.cat([*lead_in, embedded])
        return self._read_in_windows(in_context)[-len(embedded) :]

    def _state_after(self, embedded: Tensor) -> State:
        """Keep the last window of embeddings themselves, in the place of a state."""
        return (embedded[-self.window :],)

    def _read_in_windows(self, embedded: Tensor) -> Tensor:
        """Read the first window whole, and each later token at the end of a window of its own."""
        first_window, _ = self.forward(embedded[: self.window], ())
        if len(embedded) <= self.window:
            return first_window
        batch_size = embedded.shape[1]
        # These are (time within the window, window, batch, size).
        windows = embedded[1:].unfold(0, self.window, 1).permute(3, 0, 1, 2)
        outputs = [first_window]
        for group in windows.split(max(1, _WINDOWS_AT_ONCE // batch_size), dim=1):
            hidden, _ = self.forward(group.flatten(1, 2), ())
            # The copy lets the rest of each window be freed.
            outputs.append(hidden[-1].unflatten(0, (-1, batch_size)).clone())
        return torch.cat(outputs)


def _sinusoids(length: int, size: int) -> Tensor:
    """Return the encodings of positions of Vaswani et al. (2017), as (length, size)."""
    frequencies = 10000.0 ** (-torch.arange(0, size, 2) / size)
    angles = torch.arange(length)[:, None] * frequencies
    return torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)[:, :size]
