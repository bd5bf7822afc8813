"""Verifies the step with some options on a device: that it is right and repeats, and its speed."""

import copy
import math
import time
from collections.abc import Iterator
from dataclasses import replace

import torch
from torch import Tensor

from simreader.core import Frozen
from simreader.models.dropout import Dropout
from simreader.models.networks import Network, State, build_network
from simreader.training.batches import Window
from simreader.training.checkpoint import get_random_states, set_random_states
from simreader.training.interleave import ExecutionStream, interleave
from simreader.training.optimisers.base import Optimiser, build_optimiser
from simreader.training.plain_step import plain_step
from simreader.training.step_options import StepCase, StepOptions, uses_sparse_update

# How far a step may miss the plain one, as a share of that step
_FLOAT32_TOLERANCE = 0.002
_MIXED_PRECISION_TOLERANCE = 0.1

_STEPS = 6  # of which a graph replays the last ones
_SECONDS_OF_TIMING = 0.3
_DROPOUT_DRAWS = 2**18
_DROPOUT_TOLERANCE = 0.007  # in the share that is dropped, which is at least 7 standard errors


class Verification(Frozen):
    """The result of verifying the step with one set of options."""

    fault: str = ""  # why they must not be used
    is_conclusive: bool = True  # it is about the step itself, and not about this attempt
    error: float = 0.0  # by which the step misses the plain one, as a share of that
    repeats: bool = False  # to the last bit, when resumed and beside another model
    seconds: float = 0.0  # a step


def verify_step(case: StepCase, options: StepOptions, device: torch.device) -> Verification:
    """Compare the step with the textbook one, time it, and see whether it repeats exactly."""
    tolerance = _MIXED_PRECISION_TOLERANCE if options.mixed_precision else _FLOAT32_TOLERANCE
    with ExecutionStream(device).entered():
        without_dropout = replace(case, shape=replace(case.shape, dropout=0.0))
        error = _largest_error(without_dropout, options, device)
        if error > tolerance:
            return Verification(fault=f"it misses the plain step by {error:.1%}")
        if case.shape.dropout:
            if not _drops_at_its_rate(case, device):
                return Verification(fault="its dropout does not drop and scale as it should")
            error = max(error, _largest_error(case, options, device))
            if error > tolerance:
                return Verification(fault=f"with dropout, it misses the plain step by {error:.1%}")
        seconds = step_seconds(case, options, device)
    distance = _distance_when_resumed(case, options, device)
    if distance > tolerance:
        return Verification(fault=f"a resumed run misses an unbroken one by {distance:.1%}")
    return Verification(error=error, repeats=distance == 0, seconds=seconds)


def step_seconds(case: StepCase, options: StepOptions, device: torch.device) -> float:
    """Return how long one step takes. Call this on a stream from `interleave.py`."""
    network, state, windows = _random_start(case, device, seed=1)
    optimiser = build_optimiser(network, case.schedule, options)

    def mean_seconds(steps: int) -> float:
        start = time.perf_counter()
        for index in range(steps):
            window = windows[index % len(windows)]
            surprisal, _ = optimiser.step(window, state, rate=0.001, steps_done=0)
        surprisal.sum().item()  # waits for a GPU
        return (time.perf_counter() - start) / steps

    mean_seconds(_STEPS if device.type == "cuda" else 1)  # warms up, and records any graph
    first_estimate = mean_seconds(1)
    return mean_seconds(math.ceil(_SECONDS_OF_TIMING / first_estimate))


def _random_start(
    case: StepCase, device: torch.device, seed: int
) -> tuple[Network, State, list[Window]]:
    """Return a new network, its first state, and windows of random text."""
    torch.manual_seed(seed)
    with device:
        network = build_network(case.shape, case.words)
        uniform = torch.rand(2 * _STEPS, case.schedule.bptt + 1, case.schedule.batch_size)
        # The text follows Zipf's law, so that words repeat within a window.
        text = (case.words**uniform - 1).long()
    windows = [Window(inputs=rows[:-1], targets=rows[1:]) for rows in text]
    return network, network.initial_state(case.schedule.batch_size), windows


def _largest_error(case: StepCase, options: StepOptions, device: torch.device) -> float:
    """Return the worst relative error in the surprisals or in any part's movement, over some steps.

    Each step starts from the same weights as the plain one, so that errors do not add up, and from
    the same random state, so that both drop the same units.
    """
    network, state, windows = _random_start(case, device, seed=1)
    # On a GPU, which units are dropped can depend on the type of the numbers.
    mixed_body = options.mixed_precision and case.shape.dropout > 0
    reference = copy.deepcopy(network).to(device)
    clip = case.schedule.clip
    # The options differ in how they get the gradient, and SGD shows that as it is.
    sgd = build_optimiser(network, replace(case.schedule, optimiser="sgd"), options)
    errors = []
    for steps_done, window in enumerate(windows[:_STEPS]):
        reference.load_state_dict(network.state_dict())
        start_parts = _weights_by_part(reference)
        rate = 0.5 / clip / (1 + steps_done)
        random_states = get_random_states(device)
        expected_surprisal = plain_step(
            reference, window, state, rate=rate, clip=clip, mixed_body=mixed_body
        )
        set_random_states(random_states, device)
        if uses_sparse_update(case.shape, case.schedule):
            surprisal, state = sgd.step(window, state, rate, steps_done)
        else:  # the case's own optimiser takes the base class's step, so that is what is checked
            surprisal, state = Optimiser.step(sgd, window, state, rate, steps_done)
        errors.append((surprisal - expected_surprisal).norm() / expected_surprisal.norm())
        parts = zip(
            _weights_by_part(network), _weights_by_part(reference), start_parts, strict=True
        )
        for actual, expected, start in parts:
            errors.append((actual - expected).norm() / (expected - start).norm())
    return torch.stack(errors).nan_to_num(math.inf).max().item()


@torch.no_grad()
def _weights_by_part(network: Network) -> list[Tensor]:
    """Return copies of the body as one vector, the embedding, and the output's weight and bias."""
    return [
        torch.cat([parameter.flatten() for parameter in network.body_parameters()]),
        network.embedding.weight.clone(),
        network.output.weight.clone(),
        network.output.bias.clone(),
    ]


def _drops_at_its_rate(case: StepCase, device: torch.device) -> bool:
    """Say whether the network's dropout is right. The plain step has the same, so cannot tell."""
    rate = case.shape.dropout
    torch.manual_seed(1)
    factors = Dropout(rate)(torch.ones(_DROPOUT_DRAWS, device=device))
    kept = factors[factors != 0]
    has_right_share = abs(1 - len(kept) / _DROPOUT_DRAWS - rate) < _DROPOUT_TOLERANCE
    return has_right_share and torch.allclose(kept * (1 - rate), torch.ones_like(kept), rtol=0.01)


def _distance_when_resumed(case: StepCase, options: StepOptions, device: torch.device) -> float:
    """Return how far a model that is resumed, beside another, ends from where it does alone.

    The distance is a share of how far the model moves, and is 0 if it repeats to the last bit.
    """

    def train(seed: int, resume_halfway: bool, movements: list[Tensor]) -> Iterator[None]:
        network, state, windows = _random_start(case, device, seed)
        start_parts = _weights_by_part(network)
        optimiser = build_optimiser(network, case.schedule, options, len(windows))
        for steps_done, window in enumerate(windows):
            if resume_halfway and steps_done == _STEPS:
                optimiser = _as_if_resumed(optimiser, options, device)
            _, state = optimiser.step(window, state, rate=0.01, steps_done=steps_done)
            yield
        for end, start in zip(_weights_by_part(network), start_parts, strict=True):
            movements.append(end.cpu().double() - start.cpu())

    alone: list[Tensor] = []
    resumed: list[Tensor] = []
    interleave([train(seed=1, resume_halfway=False, movements=alone)], device)
    neighbour = train(seed=2, resume_halfway=False, movements=[])
    interleave([neighbour, train(seed=1, resume_halfway=True, movements=resumed)], device)
    distances = [
        (actual - expected).norm() / expected.norm()
        for actual, expected in zip(resumed, alone, strict=True)
    ]
    return torch.stack(distances).nan_to_num(math.inf).max().item()


def _as_if_resumed(optimiser: Optimiser, options: StepOptions, device: torch.device) -> Optimiser:
    """Return a new optimiser that has only what a checkpoint holds of this one."""
    random_states = get_random_states(device)
    torch.manual_seed(0)
    resumed = build_optimiser(optimiser.network, optimiser.schedule, options, optimiser.total_steps)
    resumed.buffers.update(optimiser.buffers)
    set_random_states(random_states, device)
    return resumed
