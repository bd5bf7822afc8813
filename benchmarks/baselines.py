"""Language models and their loops, written the usual way with PyTorch's own layers."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from simreader.core.model_specs import NetworkSpec

type State = Tensor | tuple[Tensor, ...] | None


class UsualModel(nn.Module):
    def __init__(self, shape: NetworkSpec, words: int) -> None:
        super().__init__()
        self.shape = shape
        self.encoder, self.decoder = nn.Embedding(words, shape.size), nn.Linear(shape.size, words)
        self.drop = nn.Dropout(shape.dropout)
        self.body: nn.Module
        if shape.heads:
            layer = nn.TransformerEncoderLayer(
                shape.size, shape.heads, 2 * shape.size, shape.dropout
            )
            self.body = nn.TransformerEncoder(layer, shape.layers, enable_nested_tensor=False)
        else:
            kind = nn.LSTM if shape.type == "lstm" else nn.RNN
            between = shape.dropout if shape.layers > 1 else 0
            self.body = kind(shape.size, shape.size, shape.layers, dropout=between)

    def forward(self, tokens: Tensor, state: State = None) -> tuple[Tensor, State]:
        embedded = self.drop(self.encoder(tokens))
        if not self.shape.heads:
            hidden, state = self.body(embedded, state)
            return self.decoder(self.drop(hidden)), state
        mask = nn.Transformer.generate_square_subsequent_mask(len(tokens), tokens.device)
        return self.decoder(self.body(embedded, mask, is_causal=True)), None


def usual_training(model: UsualModel, window: Tensor, compiled: bool = False) -> Callable[[], None]:
    def loss_of(state: State) -> tuple[Tensor, State]:
        logits, state = model(window[:-1], state)
        return functional.cross_entropy(logits.flatten(0, 1), window[1:].flatten()), state

    forward = torch.compile(loss_of) if compiled else loss_of
    with torch.no_grad():
        state = model(window[:1])[1]

    def step() -> None:
        nonlocal state
        model.zero_grad()
        loss, after = forward(state)
        _update(model, loss)
        state = (
            after.detach()
            if isinstance(after, Tensor)
            else after and tuple(s.detach() for s in after)
        )
        loss.item()

    return step


def _update(model: UsualModel, loss: Tensor) -> None:
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 0.25)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(parameter.grad, alpha=-1.0)  # type: ignore[arg-type]


def usual_reading(model: UsualModel, sentences: list[Tensor], adapting: bool) -> list[object]:
    """Surprisal and entropy, one sentence at a time."""
    scores: list[object] = []
    for tokens in sentences:
        with torch.set_grad_enabled(adapting):
            logs = model(tokens[:-1, None])[0][:, 0].log_softmax(1)
            losses = functional.nll_loss(logs, tokens[1:], reduction="none")
        entropy = -(logs.detach().exp() * logs.detach()).sum(1)
        scores.append(((losses / math.log(2)).tolist(), (entropy / math.log(2)).tolist()))
        if adapting:
            model.zero_grad()
            _update(model, losses.mean())
    return scores
