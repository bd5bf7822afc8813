"""Guards on what users have stored.

If a hash here changes, their models would be trained again: give the new spec field a default that
means the old behaviour. If a number changes, raise that stage's version in `core/keys.py`.
"""

from dataclasses import replace
from pathlib import Path

import pytest

from helpers import ROOT, changed_steps, plan_of, run_study, tiny_study
from simreader.core import keys
from simreader.core.files import sha256
from simreader.core.model_specs import Schedule
from simreader.core.tables import read_table
from simreader.runner.planning import plan_study


def test_golden_hashes():
    names = [
        job.name
        for job in plan_study(ROOT / "studies/cognates.yaml").of_step("text", "corpus", "train")
    ]
    assert names == [
        "en-48000-5443f575",
        "nl-48000-de75aaa8",
        "en100-ad67f39a",
        "en50-nl50-11754c64",
        "nl75-en25-86556593",
        "lstm-64-en100-seed1-f2dfdb03",
        "lstm-64-en50-nl50-seed1-4fdab1aa",
        "lstm-64-nl75-en25-seed1-a4ab88a6",
    ]


def test_a_new_setting_keeps_hashes_while_it_has_its_default():
    class Later(Schedule):
        momentum: float = 0.0

    old = Schedule(20, 35, 64, 10, 0.25, 3, 4)
    new = Later(**vars(old))
    assert keys.digest(new) == keys.digest(old) != keys.digest(replace(new, momentum=0.9))


def test_a_method_version_reruns_its_stage_and_the_later_ones(monkeypatch):
    before = plan_of(tiny_study())
    monkeypatch.setitem(keys.METHOD_VERSIONS, "train", 99)
    changed = changed_steps(before, plan_of(tiny_study()))
    assert changed == {"train", "summary", "audit", "score", "effects", "fit", "figure", "report"}


def test_golden_values():
    study = tiny_study()
    # Gentle rates, at which rounding does not grow from step to step.
    study["architectures"]["lstm"]["learning_rate"] = 1
    study["architectures"]["srn"]["learning_rate"] = 0.2
    study["architectures"]["transformer"] = {
        "type": "transformer",
        "layers": 1,
        "epochs": 1,
        "batch_size": 4,
        "learning_rate": 0.5,
    }
    study["models"]["grid"]["architecture"].append("transformer")
    run_study(study)
    assert (
        sha256(next(Path().glob("results/corpora/*/tokens.safetensors")))[:16] == "37a8575377fb8f24"
    )
    perplexities = read_table(Path("results/tiny/tables/models.tsv")).valid_perplexity
    assert list(perplexities) == pytest.approx([41.731, 43.346, 30.475], rel=2e-3)
    estimates = read_table(Path("results/tiny/tables/cognates.fit.tsv")).estimate
    assert list(estimates) == pytest.approx([0.5757, -0.3237, -0.3135], abs=5e-3)
