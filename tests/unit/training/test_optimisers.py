"""Tied weights and each optimiser, against PyTorch's own."""

import copy
import math
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.core.model_specs import Schedule
from simreader.core.tables import read_table
from simreader.models.networks import build_network
from simreader.models.record import read_record
from simreader.training.batches import Window
from simreader.training.optimiser import build_optimiser
from simreader.training.step_options import Form
from support.helpers import SHAPES, plan_of, run_study, tiny_study
from support.plain import plain_step


def network(kind, tied):
    torch.manual_seed(0)
    return build_network(replace(SHAPES[kind], tied=tied, dropout=0.0), 1100)


@pytest.mark.parametrize("kind", SHAPES)
@pytest.mark.parametrize("size", [(6, 20), (1, 2)], ids=["tiles", "thin"])
def test_sgd_on_tied_weights_equals_the_plain_step(kind, size):
    ours = network(kind, tied=True)
    plain, states = copy.deepcopy(ours), [ours.initial_state(size[1])] * 2
    optimiser = build_optimiser(ours, Schedule(0.5, *size, 1, 0.25, 3, 4), Form())
    for window in (torch.rand(10, size[0] + 1, size[1]) ** 4 * 1100).long():
        bits, states[0] = optimiser.step(Window(window[:-1], window[1:]), states[0], 0.5, 0)
        expected, states[1] = plain_step(plain, window[:-1], window[1:], states[1], 0.5, 0.25)
        assert bits.mean().item() == pytest.approx(expected, rel=1e-4)
    torch.testing.assert_close(ours.state_dict(), plain.state_dict(), atol=2e-5, rtol=1e-4)


def study_of(**settings):
    study = tiny_study(experiments={})
    study["architectures"] = {
        "it": {"type": "gru", "layers": 1, "epochs": 3, "batch_size": 8, "bptt": 12} | settings
    }
    study["models"]["grid"] |= {"architecture": "it", "size": 16}
    return study


def test_a_tied_model_is_stored_once_learns_and_is_described():
    (job,) = run_study(study_of(tied=True, learning_rate=2)).of_step("train")
    network = api.load_model(job.folder).network
    assert network.output.weight is network.embedding.weight
    assert read_record(Path(job.folder))["valid_perplexity"] < 12
    assert "GRU “it” had 1 layer and tied weights" in Path("results/tiny/report.html").read_text()


def test_a_tied_stage_cannot_follow_an_untied_one():
    study = study_of(epochs=1, learning_rate=1)
    study["architectures"]["tied"] = study["architectures"]["it"] | {"tied": True}
    study["models"]["later"] = study["models"]["grid"] | {"architecture": "tied", "after": "grid"}
    with pytest.raises(SimreaderError, match="`tied` weights cannot come `after`"):
        run_study(study)


@pytest.mark.parametrize("kind", SHAPES)
@pytest.mark.parametrize("tied", [False, True])
def test_adamw_equals_pytorchs_with_its_own_schedulers(kind, tied):
    ours = network(kind, tied)
    theirs, states = copy.deepcopy(ours), [ours.initial_state(20)] * 2
    options = (("beta1", 0.8), ("beta2", 0.95), ("warmup", 0.2), ("weight_decay", 0.5))
    optimiser = build_optimiser(
        ours, Schedule(0.01, 6, 20, 1, 0.25, 3, 4, "adamw", options), Form(), 20
    )
    groups = [
        {"params": [each], "weight_decay": 0.5 * (each.dim() > 1)} for each in theirs.parameters()
    ]
    adamw, schedulers = torch.optim.AdamW(groups, 0.01, (0.8, 0.95)), torch.optim.lr_scheduler
    parts = [
        schedulers.LinearLR(adamw, 1 / 4, total_iters=3),
        schedulers.CosineAnnealingLR(adamw, 16),
    ]
    scheduler = schedulers.SequentialLR(adamw, parts, [4])
    for done, window in enumerate((torch.rand(20, 7, 20) ** 4 * 1100).long()):
        rate = optimiser.rate(0.01, done)
        assert rate == pytest.approx(scheduler.get_last_lr()[0])
        bits, states[0] = optimiser.step(Window(window[:-1], window[1:]), states[0], rate, done)
        expected, states[1] = plain_step(theirs, window[:-1], window[1:], states[1], 0, 0.25)
        adamw.step()
        scheduler.step()
        assert bits.mean().item() == pytest.approx(expected, rel=1e-4)
    for (name, weight), other in zip(ours.named_parameters(), theirs.parameters(), strict=True):
        # A key's bias changes no attention, so its gradient is rounding, which Adam magnifies.
        if not name.endswith("attend.bias"):
            torch.testing.assert_close(weight, other, atol=2e-4, rtol=1e-4)


def test_adamw_learns_and_its_curve_and_methods_say_what_it_did():
    run_study(study_of(optimiser="AdamW", learning_rate=0.02, warmup=0))
    curve = read_table(Path("results/tiny/tables/models.curves.tsv"))
    falling = [0.01 * (1 + math.cos(math.pi * epoch / 3)) for epoch in (1, 2, 3)]
    assert list(curve.learning_rate) == pytest.approx(falling, abs=2e-4)
    assert curve.valid_perplexity.min() < 8
    page = Path("results/tiny/report.html").read_text()
    assert "by AdamW (β 0.9 and 0.999, weight decay 0.01)" in page
    assert "SGD" not in page


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"warmup": 0.1}, "warmup: neither gru nor sgd has this setting"),
        ({"optimiser": "adamw", "patience": 1}, "patience: adamw has a schedule of its own"),
        ({"optimiser": "adamw", "warmup": 100}, "warmup: should be less than 1"),
        ({"optimiser": "adam"}, "optimiser: should be 'sgd' or 'adamw'"),
    ],
)
def test_settings_that_would_do_nothing_are_refused(settings, message):
    with pytest.raises(SimreaderError, match=message):
        plan_of(study_of(**settings))
