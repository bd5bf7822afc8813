"""Guards on what users have stored.

If a hash here changes, their models would be trained again: give the new spec field a default that
means the old behaviour. If a number changes, raise that step's version in `core/hashing.py`.
"""

from dataclasses import replace
from pathlib import Path

import pytest

from simreader.core import hashing
from simreader.core.files import sha256
from simreader.core.model_specs import Schedule
from simreader.core.tables import read_table
from support.helpers import changed_steps, plan_of, run_study, tiny_study

NAMES = [
    "en-48000-31278385",
    "nl-48000-de75aaa8",
    "en100-a3c09461",
    "en50-nl50-ddd7a432",
    "nl75-en25-0c2e373d",
    "lstm-64-en100-seed2-5a60c285",
    "lstm-64-en50-nl50-seed2-8707088e",
    "lstm-64-nl75-en25-seed2-d095f0cf",
]


def test_a_study_that_spells_out_the_earlier_defaults_keeps_its_models():
    """These are the names that b2ce311 gave, without `take`, `min_count` and the rest."""
    earlier = {
        "sentences": 48000,
        "vocabulary": 6000,
        "lowercase": True,
        "take": "first",
        "min_count": 1,
    }
    dutch = ["nlwiki-wikineural", "nlwiki-lassy", "nlwiki-lassy-old", "nlwiki-alpino"]
    corpora = {
        "english": {"mix": {"en": 1}},
        "balanced": {"mix": {"nl": 0.5, "en": 0.5}},
        "unbalanced": {"mix": {"nl": 0.75, "en": 0.25}, "order": ["nl", "en"]},
    }
    study = tiny_study(
        texts={
            "en": {"language": "en", "sources": "enwiki-sample", **earlier},
            "nl": {"language": "nl", "sources": dutch, **earlier},
        },
        corpora={
            name: corpus | {"resample": False, "fraction": 1} for name, corpus in corpora.items()
        },
        architectures={"lstm": {"type": "lstm", "learning_rate": 20, "epochs": 3, "keep": "best"}},
        models={"grid": {"corpus": list(corpora), "architecture": "lstm", "size": 64, "seed": 2}},
    )
    assert [job.name for job in plan_of(study).of_step("text", "corpus", "train")] == NAMES


def test_a_new_setting_keeps_hashes_while_it_has_its_default():
    class Later(Schedule):
        momentum: float = 0.0

    old = Schedule(
        learning_rate=20, bptt=35, batch_size=64, epochs=10, clip=0.25, patience=3, decay=4
    )
    new = Later(**vars(old))
    assert hashing.digest(new) == hashing.digest(old)
    assert hashing.digest(replace(new, momentum=0.9)) != hashing.digest(old)


def test_a_method_version_reruns_its_stage_and_the_later_ones(monkeypatch):
    before = plan_of(tiny_study())
    monkeypatch.setitem(hashing.METHOD_VERSIONS, "train", 99)
    changed = changed_steps(before, plan_of(tiny_study()))
    assert changed == {
        "train",
        "summary",
        "audit",
        "score",
        "effects",
        "fit",
        "estimates",
        "figure",
        "report",
    }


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
    tokens = next(Path().glob("results/corpora/*/tokens.safetensors"))
    assert sha256(tokens)[:16] == "37a8575377fb8f24"
    perplexities = read_table(Path("results/tiny/tables/models.tsv")).valid_perplexity
    assert list(perplexities) == pytest.approx([41.731, 43.346, 30.475], rel=2e-3)
    estimates = read_table(Path("results/tiny/tables/cognates.fit.tsv")).estimate
    assert list(estimates) == pytest.approx([0.5757, -0.3237, -0.3135], abs=5e-3)
