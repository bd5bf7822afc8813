"""Snapshots leave training alone, survive an interruption, and show a contrast's effect."""

from pathlib import Path

import pytest

from simreader import api
from simreader.core.files import sha256
from simreader.models.snapshots import replay_snapshots
from simreader.training import loop
from support.contrast_studies import IN_TURN, study_of, tiny_table
from support.helpers import ROOT, run_study


def test_snapshots_leave_training_alone_and_the_best_one_gives_the_models_effect():
    run_study(study_of(IN_TURN), "text", "corpus", "train")
    run_study(study_of(IN_TURN, {"snapshots": 3}, snapshots=True))
    first_weights, second_weights = Path().glob("results/models/*/weights.safetensors")
    assert sha256(first_weights) == sha256(second_weights)

    snapshots = tiny_table("cognates.snapshots.effects")
    curve = tiny_table("models.curves")
    moments = snapshots[["epoch", "phase", "tokens"]].drop_duplicates()
    assert list(moments.phase) == [1, 1, 2, 2] * 2
    assert list(moments.groupby("epoch").tokens.max()) == list(curve.tokens)
    best = snapshots[snapshots.tokens == curve.tokens[curve.valid_perplexity.idxmin()]]
    assert list(best.effect) == list(tiny_table("cognates.effects").effect)
    assert snapshots.groupby("tokens").effect.mean().nunique() == 8


def test_a_resumed_run_has_the_snapshots_of_an_unbroken_one(monkeypatch):
    study = study_of(IN_TURN, {"snapshots": 3}) | {"compute": {"checkpoint_minutes": 1e-9}}
    save_snapshot = loop.save_snapshot
    attempts = []

    def fail_at_sixth_snapshot(*arguments):
        attempts.append(arguments)
        if len(attempts) == 6:
            raise OSError
        save_snapshot(*arguments)

    def train_and_hash_snapshots():
        run_study(study, "text", "corpus", "train")
        paths = Path().glob("results/models/*/snapshot-*")
        return {path.name: sha256(path) for path in paths}

    unbroken = train_and_hash_snapshots()
    Path("results").rename("unbroken")
    monkeypatch.setattr(loop, "save_snapshot", fail_at_sixth_snapshot)
    with pytest.raises(OSError):
        train_and_hash_snapshots()
    assert train_and_hash_snapshots() == unbroken
    assert len(unbroken) == 8
    assert len(attempts) == 9


def test_a_stored_model_with_separate_entries_and_snapshots_opens():
    model = api.load_model(ROOT / "tests/fixtures/format-1/separate", "cpu", "en")
    moments = []
    surprisals = []
    for snapshot in replay_snapshots(model):
        moments.append((snapshot.tokens, snapshot.epoch, snapshot.phase))
        surprisals.append(api.score(model, "the king sold the piano").surprisal.sum())
    assert moments == [(2976, 1, 1), (5904, 1, 2)]
    assert surprisals == pytest.approx([45.9882, 22.8635], abs=1e-3)
