"""Snapshots from training, and a contrast's effect in them."""

import math
from pathlib import Path

import numpy as np
import pytest
import torch

from simreader import api
from simreader.core.files import sha256
from simreader.models.snapshots import replay_snapshots
from simreader.training import loop
from simreader.training.batches import Epoch
from support.contrast_studies import IN_TURN, study_of, tiny_table
from support.helpers import ROOT, run_study


def test_stops_fall_at_even_steps_and_at_each_phases_end():
    random = np.random.default_rng(0)
    for _ in range(50):
        phases = [np.ones(random.integers(4, 300), np.int32) for _ in range(random.integers(1, 4))]
        epoch, count = Epoch(phases, 4, 5, torch.device("cpu")), int(random.integers(1, 9))
        windows, stops = list(epoch.windows()), epoch.snapshot_points(count)
        read = np.cumsum([window.targets.numel() for window in windows])
        phase = np.cumsum([window.starts_phase for window in windows]) - 1
        assert stops == {done: (read[done - 1], phase[done - 1]) for done in stops}
        assert {n for n, window in enumerate(windows) if n and window.starts_phase} < set(stops)
        assert np.diff([0, *stops]).max() <= math.ceil(len(epoch) / count)
        assert stops[len(epoch)][0] == epoch.tokens


def test_snapshots_leave_training_alone_and_the_best_one_gives_the_models_effect():
    run_study(study_of(IN_TURN), "text", "corpus", "train")
    run_study(study_of(IN_TURN, {"snapshots": 3}, snapshots=True))
    first, second = map(sha256, Path().glob("results/models/*/weights.safetensors"))
    assert first == second
    snapshots, curve = tiny_table("cognates.snapshots.effects"), tiny_table("models.curves")
    moments = snapshots[["epoch", "phase", "tokens"]].drop_duplicates()
    assert list(moments.phase) == [1, 1, 2, 2] * 2
    assert list(moments.groupby("epoch").tokens.max()) == list(curve.tokens)
    best = snapshots[snapshots.tokens == curve.tokens[curve.valid_perplexity.idxmin()]]
    assert list(best.effect) == list(tiny_table("cognates.effects").effect)
    assert snapshots.groupby("tokens").effect.mean().nunique() == 8


def test_a_resumed_run_has_the_snapshots_of_an_unbroken_one(monkeypatch):
    study = study_of(IN_TURN, {"snapshots": 3}) | {"compute": {"checkpoint_minutes": 1e-9}}
    save, saved = loop.save_snapshot, []

    def failing(*arguments):
        saved.append(arguments)
        if len(saved) == 6:
            raise OSError
        save(*arguments)

    def snapshots():
        run_study(study, "text", "corpus", "train")
        paths = Path().glob("results/models/*/snapshot-*")
        return {path.name: sha256(path) for path in paths}

    unbroken = snapshots()
    Path("results").rename("unbroken")
    monkeypatch.setattr(loop, "save_snapshot", failing)
    with pytest.raises(OSError):
        snapshots()
    assert snapshots() == unbroken
    assert (len(unbroken), len(saved)) == (8, 9)


def test_a_stored_model_with_separate_entries_and_snapshots_opens():
    folder = ROOT / "tests/fixtures/format-1/separate"
    model, found = api.load_model(folder, "cpu", "en"), []
    for snapshot in replay_snapshots(model):
        bits = api.score(model, "the king sold the piano").surprisal.sum()
        found.append((*vars(snapshot).values(), pytest.approx(bits, abs=1e-3)))
    assert found == [(2976, 1, 1, 45.9882), (5904, 1, 2, 22.8635)]
