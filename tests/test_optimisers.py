"""Tied weights and each optimiser, against PyTorch's own."""

import copy
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from helpers import SHAPES, random_model, run_study, tiny_study
from plain import plain_step
from simreader import api
from simreader.core.errors import SimreaderError
from simreader.core.model_specs import Schedule
from simreader.core.specs import Compute
from simreader.models.record import read_record
from simreader.training.batches import Window
from simreader.training.optimiser import build_optimiser


@pytest.mark.parametrize("kind", SHAPES)
@pytest.mark.parametrize("size", [(6, 20), (1, 2)], ids=["tiles", "thin"])
def test_sgd_on_tied_weights_equals_the_plain_step(kind, size):
    ours = random_model(replace(SHAPES[kind], tied=True, dropout=0.0), size=1100).network.train()
    plain, states = copy.deepcopy(ours), [ours.initial_state(size[1])] * 2
    optimiser = build_optimiser(ours, Schedule(0.5, *size, 1, 0.25, 3, 4), Compute())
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
