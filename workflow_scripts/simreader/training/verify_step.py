"""Proves one form of the step on this device: that it is right, that it repeats, and its speed."""

import copy
import math
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor, nn

from simreader.core import Frozen
from simreader.core.model_specs import NetworkSpec, Schedule
from simreader.models.networks import Network, State, build_network
from simreader.models.predict import LOG2_E
from simreader.training.batches import Window
from simreader.training.checkpoint import random_states, set_random_states
from simreader.training.interleave import Lane, take_turns
from simreader.training.optimiser import Optimiser, build_optimiser
from simreader.training.step_options import Form, is_lean

# How far a step may miss the plain one, as a share of that step. By `mixed_precision`.
TOLERANCE = {False: 0.002, True: 0.1}
_STEPS = 6  # of which a graph replays the last ones
_SECONDS_OF_TIMING = 0.3


class Case(Frozen):
    """All that decides which form is best on a device."""

    shape: NetworkSpec
    schedule: Schedule
    words: int


class Proof(Frozen):
    fault: str = ""  # why the form must not be used
    error: float = 0.0
    repeats: bool = False  # to the last bit, when resumed and beside another model
    seconds: float = 0.0  # a step


def prove(case: Case, form: Form, device: torch.device) -> Proof:
    with Lane(device).entered():
        error = _error(case, form, device)
        if not error <= TOLERANCE[form.mixed_precision]:
            return Proof(f"it misses the plain step by {error:.1%}")
        seconds = step_seconds(case, form, device)
    return Proof("", error, _repeats(case, form, device), seconds)


def _start(case: Case, device: torch.device, seed: int) -> tuple[Network, State, list[Window]]:
    """A new network, and a text that follows Zipf's law, so that words repeat within a window."""
    torch.manual_seed(seed)
    with device:
        network = build_network(case.shape, case.words)
        size = 2 * _STEPS, case.schedule.bptt + 1, case.schedule.batch_size
        text = (case.words ** torch.rand(size) - 1).long()
    windows = [Window(rows[:-1], rows[1:]) for rows in text]
    return network, network.initial_state(case.schedule.batch_size), windows


def _error(case: Case, form: Form, device: torch.device) -> float:
    """The worst of the surprisal and of each part's movement. Each step starts from the same."""
    still = replace(case, shape=replace(case.shape, dropout=0.0))
    ours, state, windows = _start(still, device, 1)
    plain, errors = copy.deepcopy(ours).to(device), []
    # The forms differ in how they get the gradient, and SGD shows that as it is.
    sgd = build_optimiser(ours, replace(case.schedule, optimiser="sgd"), form)
    step = sgd.step if is_lean(case.shape, case.schedule) else partial(Optimiser.step, sgd)
    for number, window in enumerate(windows[:_STEPS]):
        plain.load_state_dict(ours.state_dict())
        rate, before = 0.5 / case.schedule.clip / (1 + number), _parts(plain)
        bits = _plain_step(plain, window, state, rate, case.schedule.clip)
        surprisal, state = step(window, state, rate, number)
        errors.append((surprisal - bits).norm() / bits.norm())
        for got, wanted, start in zip(_parts(ours), _parts(plain), before, strict=True):
            errors.append((got - wanted).norm() / (wanted - start).norm())
    return torch.stack(errors).nan_to_num(math.inf).max().item()


@torch.no_grad()
def _parts(network: Network) -> list[Tensor]:
    ends = network.embedding.weight, network.output.weight, network.output.bias
    body = torch.cat([each.flatten() for each in network.body_parameters()])
    return [body, *(each.clone() for each in ends)]


def _plain_step(network: Network, window: Window, state: State, rate: float, clip: float) -> Tensor:
    network.zero_grad()
    logits = network.output(network(network.embedding(window.inputs), state)[0]).flatten(0, 1)
    nats = nn.functional.cross_entropy(logits, window.targets.flatten(), reduction="none")
    nats.mean().backward()
    gradients = [each.grad for each in network.parameters() if each.grad is not None]
    norm = torch.stack([each.norm(dtype=torch.float64) for each in gradients]).norm()
    for weight, gradient in zip(network.parameters(), gradients, strict=True):
        weight.detach().sub_(gradient, alpha=rate * min(1.0, clip / (norm.item() + 1e-6)))
    return nats.detach() * LOG2_E


def _repeats(case: Case, form: Form, device: torch.device) -> bool:
    ends: dict[tuple[int, bool], list[Tensor]] = {}

    def run(seed: int, is_resumed: bool) -> Iterator[None]:
        network, state, windows = _start(case, device, seed)
        optimiser = build_optimiser(network, case.schedule, form, len(windows))
        for done, window in enumerate(windows):
            if is_resumed and done == _STEPS:  # with only what a checkpoint holds
                saved, memory = random_states(device), optimiser.memory
                torch.manual_seed(0)
                optimiser = build_optimiser(network, case.schedule, form, len(windows))
                optimiser.memory.update(memory)
                set_random_states(saved, device)
            _, state = optimiser.step(window, state, 0.01, done)
            yield
        ends[seed, is_resumed] = [part.cpu() for part in _parts(network)]

    take_turns([run(1, False)], device)
    take_turns([run(2, False), run(1, True)], device)
    return all(map(torch.equal, ends[1, False], ends[1, True]))


def step_seconds(case: Case, form: Form, device: torch.device) -> float:
    """To be called within a lane."""
    network, state, windows = _start(case, device, 1)
    step = build_optimiser(network, case.schedule, form).step

    def timed(steps: int) -> float:
        start = time.perf_counter()
        for number in range(steps):
            surprisal, _ = step(windows[number % len(windows)], state, 0.001, 0)
        surprisal.sum().item()  # waits for a GPU
        return (time.perf_counter() - start) / steps

    timed(_STEPS if device.type == "cuda" else 1)
    return timed(math.ceil(_SECONDS_OF_TIMING / timed(1)))
