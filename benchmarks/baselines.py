"""Language models and their loops, written the usual way with PyTorch's own layers.

This file needs only torch, so that `peer.py` can run it under another build of PyTorch.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

State = Tensor | tuple[Tensor, ...] | None


class UsualModel(nn.Module):
    """An SRN, LSTM or Transformer that returns all of its logits."""

    def __init__(self, shape: Any, vocabulary_size: int, is_mixed: bool = False) -> None:
        """Build a model whose shape has the fields of a `NetworkSpec`."""
        super().__init__()
        self.is_mixed = is_mixed
        self.shape = shape
        self.encoder = nn.Embedding(vocabulary_size, shape.size)
        self.decoder = nn.Linear(shape.size, vocabulary_size)
        self.drop = nn.Dropout(shape.dropout)
        self.body: nn.Module
        if shape.heads:
            layer = nn.TransformerEncoderLayer(
                shape.size, shape.heads, dim_feedforward=2 * shape.size, dropout=shape.dropout
            )
            self.body = nn.TransformerEncoder(layer, shape.layers, enable_nested_tensor=False)
        else:
            rnn_class = nn.LSTM if shape.type == "lstm" else nn.RNN
            between_layers = shape.dropout if shape.layers > 1 else 0
            self.body = rnn_class(shape.size, shape.size, shape.layers, dropout=between_layers)

    def forward(self, tokens: Tensor, state: State = None) -> tuple[Tensor, State]:
        """Return the logits after (time, batch) tokens, and a recurrent network's new state."""
        embedded = self.drop(self.encoder(tokens))
        with torch.autocast(tokens.device.type, torch.bfloat16, enabled=self.is_mixed):
            if self.shape.heads:
                mask = nn.Transformer.generate_square_subsequent_mask(len(tokens), tokens.device)
                return self.decoder(self.body(embedded, mask, is_causal=True)), None
            hidden, state = self.body(embedded, state)
            return self.decoder(self.drop(hidden)), state


def usual_training(model: UsualModel, window: Tensor, compiled: bool = False) -> Callable[[], None]:
    """Return a function that takes one training step on this window."""

    def compute_loss(state: State) -> tuple[Tensor, State]:
        logits, state = model(window[:-1], state)
        return functional.cross_entropy(logits.flatten(0, 1).float(), window[1:].flatten()), state

    forward = torch.compile(compute_loss) if compiled else compute_loss
    with torch.no_grad():
        _, state = model(window[:1])

    def step() -> None:
        nonlocal state
        model.zero_grad()
        loss, new_state = forward(state)
        _update(model, loss)
        state = _detach(new_state)
        loss.item()

    return step


def usual_reading(model: UsualModel, sentences: list[Tensor], adapting: bool) -> list[object]:
    """Return the surprisals and entropies of sentences, which are read one at a time."""
    scores: list[object] = []
    for tokens in sentences:
        with torch.set_grad_enabled(adapting):
            logits, _ = model(tokens[:-1, None])
            log_probs = logits[:, 0].log_softmax(1)
            losses = functional.nll_loss(log_probs, tokens[1:], reduction="none")
        entropy = -(log_probs.detach().exp() * log_probs.detach()).sum(1)
        scores.append(((losses / math.log(2)).tolist(), (entropy / math.log(2)).tolist()))
        if adapting:
            model.zero_grad()
            _update(model, losses.mean())
    return scores


def _update(model: UsualModel, loss: Tensor) -> None:
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 0.25)
    with torch.no_grad():
        for parameter in model.parameters():
            assert parameter.grad is not None
            parameter.add_(parameter.grad, alpha=-1.0)


def _detach(state: State) -> State:
    if state is None:
        return None
    if isinstance(state, Tensor):
        return state.detach()
    return tuple(part.detach() for part in state)
