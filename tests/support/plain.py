"""Textbook versions of what the package does in tuned ways. They are the tests' oracles."""

import math

import torch
from torch.nn import functional


def plain_step(network, inputs, targets, state, rate, clip):
    """Take a step of clipped SGD, and return the mean surprisal before it and the new state."""
    network.zero_grad()
    hidden, state = network(network.embedding(inputs), state)
    loss = functional.cross_entropy(network.output(hidden).flatten(0, 1), targets.flatten())
    loss.backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), clip)
    with torch.no_grad():
        for parameter in network.parameters():
            parameter -= rate * parameter.grad
    return loss.item() / math.log(2), tuple(part.detach() for part in state)


@torch.no_grad()
def plain_scores(network, sentence, eos):
    """Return surprisal and entropy in bits, from a pass of its own over each token's context."""
    tokens = [eos, *sentence.tolist(), eos]
    surprisal = []
    entropy = []
    for position in range(1, len(tokens)):
        context = tokens[:position]
        if network.shape.window:
            context = context[-network.shape.window :]
        embedded = network.embedding(torch.tensor(context)[:, None])
        hidden, _ = network(embedded, network.initial_state(1))
        bits = -network.output(hidden[-1, 0]).double().log_softmax(0) / math.log(2)
        surprisal.append(bits[tokens[position]].item())
        entropy.append((2**-bits * bits).sum().item())
    return surprisal, entropy
