"""The textbook training step, with which each form of the tuned one is compared on a device."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from simreader.models.architectures.recurrent import Recurrent
from simreader.models.networks import Network, State
from simreader.models.predict import LOG2_E
from simreader.training.batches import Window
from simreader.training.kernels.sgd_step import body_precision


def plain_step(
    network: Network,
    window: Window,
    state: State,
    *,
    rate: float,
    clip: float,
    mixed_body: bool = False,
) -> Tensor:
    """Take a step of clipped SGD, and return the surprisals from before it.

    With `mixed_body`, the body has the precision that it has in a step with mixed precision.
    """
    network.zero_grad()
    embedded = network.embedding(window.inputs)
    with body_precision(network, mixed_body):
        if isinstance(network, Recurrent):
            hidden = network.dropout(_run_cells(network.rnn, network.dropout(embedded), state))
        else:
            hidden, _ = network(embedded, state)
    logits = network.output(hidden.float()).flatten(0, 1)
    nats = functional.cross_entropy(logits, window.targets.flatten(), reduction="none")
    nats.mean().backward()
    gradients = [weight.grad for weight in network.parameters() if weight.grad is not None]
    norm = torch.stack([gradient.norm(dtype=torch.float64) for gradient in gradients]).norm()
    step_size = rate * min(1.0, clip / (norm.item() + 1e-6))
    for weight, gradient in zip(network.parameters(), gradients, strict=True):
        weight.detach().sub_(gradient, alpha=step_size)
    return nats.detach() * LOG2_E


def _run_cells(rnn: nn.RNNBase, hidden: Tensor, state: State) -> Tensor:
    """Run recurrent layers a token at a time, by code that no tuned step shares."""
    cell = getattr(torch, f"{rnn.mode.lower()}_cell")
    for layer, weights in enumerate(rnn.all_weights):
        if layer > 0:
            hidden = functional.dropout(hidden, rnn.dropout)
        layer_state = tuple(part[layer] for part in state)
        outputs = []
        for inputs in hidden:
            if len(layer_state) == 2:  # an LSTM's hidden units and cells
                layer_state = cell(inputs, layer_state, *weights)
            else:
                layer_state = (cell(inputs, layer_state[0], *weights),)
            outputs.append(layer_state[0])
        hidden = torch.stack(outputs)
    return hidden
