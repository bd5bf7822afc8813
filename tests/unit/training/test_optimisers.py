"""Tied weights and each optimiser, against PyTorch's own."""

import copy
from dataclasses import replace

import pytest
import torch
from torch.optim import lr_scheduler

from simreader.models.networks import build_network
from simreader.training.optimisers.base import build_optimiser
from simreader.training.step_options import StepOptions
from support.helpers import SHAPES
from support.plain import plain_step
from support.training_setups import SCHEDULE, adamw_schedule, skewed_windows

VOCABULARY_SIZE = 1100


def new_network(architecture, tied):
    torch.manual_seed(0)
    return build_network(replace(SHAPES[architecture], tied=tied, dropout=0.0), VOCABULARY_SIZE)


@pytest.mark.parametrize("architecture", SHAPES)
@pytest.mark.parametrize(("bptt", "batch_size"), [(6, 20), (1, 2)], ids=["tiles", "thin"])
def test_sgd_on_tied_weights_equals_the_plain_step(architecture, bptt, batch_size):
    network = new_network(architecture, tied=True)
    reference = copy.deepcopy(network)
    state = reference_state = network.initial_state(batch_size)
    schedule = replace(SCHEDULE, bptt=bptt, batch_size=batch_size)
    optimiser = build_optimiser(network, schedule, StepOptions())
    for window in skewed_windows(10, bptt, batch_size, VOCABULARY_SIZE):
        bits, state = optimiser.step(window, state, rate=0.5, steps_done=0)
        expected, reference_state = plain_step(
            reference, window.inputs, window.targets, reference_state, rate=0.5, clip=0.25
        )
        assert bits.mean().item() == pytest.approx(expected, rel=1e-4)
    torch.testing.assert_close(network.state_dict(), reference.state_dict(), atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize("architecture", SHAPES)
@pytest.mark.parametrize("tied", [False, True])
def test_adamw_equals_pytorchs_with_its_own_schedulers(architecture, tied):
    network = new_network(architecture, tied)
    reference = copy.deepcopy(network)
    state = reference_state = network.initial_state(20)
    schedule = adamw_schedule(
        replace(SCHEDULE, batch_size=20), beta1=0.8, beta2=0.95, warmup=0.2, weight_decay=0.5
    )
    optimiser = build_optimiser(network, schedule, StepOptions(), total_steps=20)

    groups = [
        {"params": [weight], "weight_decay": 0.5 if weight.dim() > 1 else 0}
        for weight in reference.parameters()
    ]
    adamw = torch.optim.AdamW(groups, lr=0.01, betas=(0.8, 0.95))
    warmup = lr_scheduler.LinearLR(adamw, start_factor=1 / 4, total_iters=3)
    cosine = lr_scheduler.CosineAnnealingLR(adamw, T_max=16)
    scheduler = lr_scheduler.SequentialLR(adamw, [warmup, cosine], milestones=[4])

    windows = skewed_windows(20, bptt=6, batch_size=20, vocabulary_size=VOCABULARY_SIZE)
    for steps_done, window in enumerate(windows):
        rate = optimiser.scheduled_rate(0.01, steps_done)
        assert rate == pytest.approx(scheduler.get_last_lr()[0])
        bits, state = optimiser.step(window, state, rate, steps_done)
        # At a rate of 0, the plain step only leaves the clipped gradients.
        expected, reference_state = plain_step(
            reference, window.inputs, window.targets, reference_state, rate=0, clip=0.25
        )
        adamw.step()
        scheduler.step()
        assert bits.mean().item() == pytest.approx(expected, rel=1e-4)
    for name, weight in network.named_parameters():
        # A key's bias changes no attention, so its gradient is rounding, which Adam magnifies.
        if not name.endswith("attend.bias"):
            torch.testing.assert_close(weight, reference.get_parameter(name), atol=2e-4, rtol=1e-4)
