"""Which options of the step are allowed, and the verification of each."""

from dataclasses import replace

import pytest
import torch

from simreader.core.specs import ComputeSpec
from simreader.models.dropout import Dropout
from simreader.training import select_step, step_options
from simreader.training.select_step import rank_step_options, usable_step_options
from simreader.training.step_options import (
    StepCase,
    StepOptions,
    allowed_step_options,
    any_mixed_precision,
)
from simreader.training.verify_step import Verification, verify_step
from support.helpers import SHAPES
from support.odd_forms import Odd
from support.training_setups import CPU, SCHEDULE, adamw_schedule, offer_step_options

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


@pytest.mark.parametrize("architecture", ["lstm", "transformer"])
@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize("fault", ["noise", "no scale", "no dropout", "not from the seed"])
def test_a_step_whose_dropout_is_wrong_is_rejected(architecture, mixed, fault, monkeypatch):
    unseeded = torch.Generator()

    def wrong_dropout(dropout, values):
        if dropout.p == 0 or fault == "no dropout":
            return values
        if fault == "noise":
            return values * (1 + torch.randn_like(values) * dropout.p)
        if fault == "no scale":
            return values * (torch.rand(values.shape) > dropout.p)
        is_kept = torch.rand(values.shape, generator=unseeded) > dropout.p
        return values * is_kept / (1 - dropout.p)

    monkeypatch.setattr(Dropout, "forward", wrong_dropout)
    case = StepCase(shape=SHAPES[architecture], schedule=SCHEDULE, words=300)
    assert "dropout" in verify_step(case, StepOptions(mixed_precision=mixed), CPU).fault


def test_a_step_that_goes_elsewhere_when_it_is_resumed_is_rejected(monkeypatch):
    monkeypatch.setattr("simreader.training.verify_step._SECONDS_OF_TIMING", 0.001)
    monkeypatch.setattr("simreader.training.verify_step.set_random_states", lambda *_: None)
    monkeypatch.setattr("simreader.training.verify_step._largest_error", lambda *_: 0.0)
    assert "a resumed run misses" in verify_step(case_of(), StepOptions(), CPU).fault


def case_of(words=300):
    return StepCase(shape=SHAPES["lstm"], schedule=SCHEDULE, words=words)


@pytest.mark.parametrize(
    ("given", "has_bfloat16", "expected"),
    [
        ({}, True, "bfloat16; bfloat16, graph; bfloat16, fused loss; bfloat16, fused loss, graph"),
        ({}, False, "float32; float32, graph"),
        ({"mixed_precision": True, "cuda_graphs": False}, False, "bfloat16; bfloat16, fused loss"),
        ({"mixed_precision": False, "fused_loss": True, "cuda_graphs": True}, True, "float32, graph"),
    ],
)  # fmt: skip
def test_settings_that_a_user_gave_win(given, has_bfloat16, expected, monkeypatch):
    monkeypatch.setattr(step_options, "has_bfloat16", lambda device: has_bfloat16)
    allowed = allowed_step_options(case_of(), ComputeSpec(**given), torch.device("cuda"))
    assert "; ".join(options.name for options in allowed) == expected
    for options in allowed:
        assert any_mixed_precision(["float32", options.name]) == options.mixed_precision


@pytest.mark.parametrize(
    ("has_bfloat16", "asked", "words", "expected"),
    [
        (True, None, 1000, ["bfloat16", "float32"]),  # the second is for a checkpoint that has it
        (True, None, 999, ["float32"]),
        (True, True, 999, ["bfloat16"]),
        (True, False, 1000, ["float32"]),
        (False, None, 1000, ["float32"]),
        (False, True, 1000, ["float32"]),
    ],
)
def test_a_cpus_precision_follows_a_fixed_rule(has_bfloat16, asked, words, expected, monkeypatch):
    monkeypatch.setattr(step_options, "has_bfloat16", lambda device: has_bfloat16)
    usable = usable_step_options(case_of(words), ComputeSpec(mixed_precision=asked), CPU)
    assert [options.name for options in usable] == expected


def test_speed_has_no_say_in_the_choice():
    plain = StepOptions()
    graphed = StepOptions(cuda_graphs=True)
    for seconds in (0.1, 10):
        results = {
            plain: Verification(repeats=True, seconds=1),
            graphed: Verification(repeats=True, seconds=seconds),
        }
        assert rank_step_options(results) == [graphed, plain]


def test_only_answers_about_the_step_itself_are_kept(monkeypatch):
    sound, wrong, unlucky = (Odd(oddity=oddity) for oddity in ("sound", "wrong", "unlucky"))
    answers = {
        sound: Verification(repeats=True),
        wrong: Verification(fault="it misses"),
        unlucky: Verification(fault="it ran out of memory", is_conclusive=False),
    }
    verified = []

    def verify(tasks, device):
        verified.extend(options for _, options in tasks)
        return [answers[options] for _, options in tasks]

    offer_step_options(monkeypatch, *answers)
    monkeypatch.setattr(select_step, "verify_in_subprocess", verify)
    assert usable_step_options(case_of(), ComputeSpec(), CPU) == [sound]
    answers[unlucky] = Verification(repeats=True)
    for _ in range(2):
        assert usable_step_options(case_of(), ComputeSpec(), CPU) == [unlucky, sound]
    assert verified == [sound, wrong, unlucky, unlucky]
