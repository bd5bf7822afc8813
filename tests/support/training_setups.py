"""Schedules, windows and studies for the tests of training."""

from dataclasses import replace

import pytest
import torch

from simreader.core.model_specs import Schedule
from simreader.training import step_options
from simreader.training.batches import Window
from support.helpers import tiny_study

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]
CPU = torch.device("cpu")
SCHEDULE = Schedule(learning_rate=1, bptt=6, batch_size=4, epochs=1, clip=0.25, patience=3, decay=4)
EVERY_SPEED_UP = {"cuda_graphs": True, "mixed_precision": True, "fused_loss": True}


def adamw_schedule(schedule, **options):
    return replace(schedule, optimiser="adamw", options=tuple(sorted(options.items())))


def skewed_windows(count, bptt, batch_size, vocabulary_size):
    """Return windows of random text, in which words repeat."""
    text = (torch.rand(count, bptt + 1, batch_size) ** 4 * vocabulary_size).long()
    return [Window(inputs=rows[:-1], targets=rows[1:]) for rows in text]


def one_model_study(**compute):
    study = tiny_study(experiments={}, compute={"device": "cpu", **compute})
    study["models"]["grid"]["architecture"] = "lstm"
    return study


def offer_step_options(monkeypatch, *offered):
    """Let training choose among these options, whatever the device."""
    monkeypatch.setattr(step_options, "allowed_step_options", lambda *_, **__: list(offered))
