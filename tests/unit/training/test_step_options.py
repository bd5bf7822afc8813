"""Which options of the step are allowed, and the verification of each."""

from dataclasses import replace

import pytest
import torch

from simreader.core.specs import ComputeSpec
from simreader.training import step_options
from simreader.training.step_options import StepOptions, allowed_step_options, any_mixed_precision
from simreader.training.verify_step import StepCase, verify_step
from support.helpers import SHAPES
from support.odd_forms import Odd
from support.training_setups import CPU, SCHEDULE, adamw_schedule

ADAMW = adamw_schedule(SCHEDULE, beta1=0.9, beta2=0.99, warmup=0.1, weight_decay=0.01)


@pytest.mark.parametrize("architecture", SHAPES)
@pytest.mark.parametrize(
    "options",
    [StepOptions(), StepOptions(mixed_precision=True, cuda_graphs=True)],
    ids=lambda options: options.name,
)
@pytest.mark.parametrize(
    ("schedule", "tied"), [(SCHEDULE, False), (ADAMW, True)], ids=["sgd", "tied adamw"]
)
def test_sound_options_pass_and_repeat(architecture, options, schedule, tied, monkeypatch):
    monkeypatch.setattr("simreader.training.verify_step._SECONDS_OF_TIMING", 0.001)
    case = StepCase(shape=replace(SHAPES[architecture], tied=tied), schedule=schedule, words=300)
    result = verify_step(case, options, CPU)
    assert (result.fault, result.repeats) == ("", True)
    if options.mixed_precision:
        assert result.error > 1e-3
    else:
        assert result.error < 1e-4


def test_options_that_give_no_number_are_rejected():
    case = StepCase(shape=SHAPES["srn"], schedule=SCHEDULE, words=300)
    assert "misses" in verify_step(case, Odd(oddity="nan"), CPU).fault


@pytest.mark.parametrize(
    ("given", "has_bfloat16", "expected"),
    [
        ({}, True, "float32; float32, graph; bfloat16; bfloat16, graph; bfloat16, fused loss; bfloat16, fused loss, graph"),
        ({}, False, "float32; float32, graph"),
        ({"mixed_precision": True, "cuda_graphs": False}, False, "bfloat16; bfloat16, fused loss"),
        ({"mixed_precision": False, "fused_loss": True, "cuda_graphs": True}, True, "float32, graph"),
    ],
)  # fmt: skip
def test_settings_that_a_user_gave_win(given, has_bfloat16, expected, monkeypatch):
    monkeypatch.setattr(step_options, "has_bfloat16", lambda device: has_bfloat16)
    allowed = allowed_step_options(
        torch.device("cuda"), SHAPES["lstm"], SCHEDULE, ComputeSpec(**given)
    )
    assert "; ".join(options.name for options in allowed) == expected
    for options in allowed:
        assert any_mixed_precision(["float32", options.name]) == options.mixed_precision


@pytest.mark.parametrize("has_bfloat16", [False, True])
@pytest.mark.parametrize("asked", [None, True])
def test_a_cpu_takes_bfloat16_only_if_asked_and_able(has_bfloat16, asked, monkeypatch):
    monkeypatch.setattr(step_options, "has_bfloat16", lambda device: has_bfloat16)
    (options,) = allowed_step_options(
        CPU, SHAPES["lstm"], SCHEDULE, ComputeSpec(mixed_precision=asked)
    )
    assert options == StepOptions(mixed_precision=bool(has_bfloat16 and asked))
