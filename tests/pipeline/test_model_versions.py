"""Groups that have adapted to a file, and Hugging Face models with several revisions."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from simreader import api
from simreader.core import SimreaderError
from simreader.models.record import ModelRecord
from support.helpers import ITEMS, changed_steps, plan_of, run_study
from support.pretrained_models import direct_surprisal, save_random_model, tokenizer_of
from support.study_tables import table

PRIMES = ["The king bought the piano.", "The queen sold the piano."]
CONTRAST = {"type": "contrast", "stimuli": "items.tsv", "effect": "control - cognate"}
UP_TO_EFFECTS = ("download", "import", "score", "effects")


def study_of(models, **experiment):
    Path("items.tsv").write_text(ITEMS)
    experiments = {"it": {"models": list(models), **(experiment or CONTRAST)}}
    return {"name": "study", "models": models, "experiments": experiments}


def primed_study(original, **settings):
    Path("primes.txt").write_text("\n\n".join(PRIMES))
    primed = {"like": "plain", "adapt": "primes.txt", "rate": 0.5} | settings
    return study_of({"plain": original, "primed": primed})


def first_effect(model):
    scores = api.score(model, ["The king bought the piano .", "The king bought the chair ."])
    piano, chair = scores.query("position == 5").surprisal
    return chair - piano


@pytest.mark.parametrize("is_pretrained", [False, True])
def test_an_adapted_group_has_learnt_the_primes_and_nothing_else(tiny_model, is_pretrained):
    if is_pretrained:
        save_random_model(tokenizer_of(bos_token="<s>"))
        original, model = {"huggingface": "model"}, api.load_huggingface("model", device="cpu")
    else:
        original, model = {"folder": str(tiny_model)}, api.load_model(tiny_model, device="cpu")
    study = primed_study(original)
    study["models"]["forgetful"] = {"like": "primed", "memory": 50}
    study["experiments"]["it"]["models"].append("forgetful")
    plan = run_study(study, *UP_TO_EFFECTS, "summary")

    effects = table("effects").groupby("group").first()
    expected = first_effect(api.adapted(model, PRIMES, rate=0.5))
    assert effects.effect["plain"] == pytest.approx(first_effect(model), abs=1e-3)
    assert effects.effect["primed"] == pytest.approx(expected, abs=1e-3)
    assert effects.effect["forgetful"] == pytest.approx(expected, abs=1e-3)
    assert expected > effects.effect["plain"] + 0.01
    assert effects.model_type.nunique() == 3

    record = ModelRecord.load(Path("results/models", effects.model["primed"]))
    assert [(stage.sentences, stage.rate) for stage in record.adapted] == [(2, 0.5)]
    assert record.valid_perplexity is None
    Path("primes.txt").write_text(PRIMES[0])
    assert {"import", "score"} <= changed_steps(plan, plan_of(study))


def test_an_adapted_network_keeps_apart_from_its_original_in_another_study(tiny_model):
    plan = run_study(primed_study({"folder": str(tiny_model)}), "import")
    (adapted,) = (job.folder for job in plan.of_step("import") if "adapted" in job.name)
    shutil.copytree(adapted, "kept-model")
    models = {"plain": {"folder": str(tiny_model)}, "primed": {"folder": "kept-model"}}
    run_study(study_of(models), *UP_TO_EFFECTS)
    assert table("effects").model_type.nunique() == 2


def test_a_file_without_sentences_is_refused(tiny_model):
    study = primed_study({"folder": str(tiny_model)})
    Path("primes.txt").write_text("\n")
    with pytest.raises(SimreaderError, match=r"primes\.txt"):
        run_study(study, "import")


@pytest.fixture
def hub(monkeypatch):
    """Put three revisions of `lab/small` in an offline cache, and return their models."""
    constants = pytest.importorskip("huggingface_hub.constants")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(Path("hub").resolve()))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    repository = Path("hub/models--lab--small")
    (repository / "refs").mkdir(parents=True)
    tokenizer = tokenizer_of(bos_token="<s>")
    models = {}
    for number, revision in enumerate(["early", "middle", "late"], 1):
        commit = str(number) * 40
        models[revision] = save_random_model(tokenizer, initializer_range=0.2 * number)
        shutil.copytree("model", repository / "snapshots" / commit)
        (repository / "refs" / revision).write_text(commit)
    return tokenizer, models


def with_revisions(**settings):
    revisions = {"revision": ["early", "middle", "late"], "tokens": [0, 1e6, 3e9]}
    return {"small": {"huggingface": "lab/small", "space_correction": False} | revisions | settings}


@torch.no_grad()
def test_revisions_are_a_contrasts_snapshots(hub):
    tokenizer, models = hub
    run_study(study_of(with_revisions(), **CONTRAST, snapshots=True), *UP_TO_EFFECTS)
    expected = [
        direct_surprisal(model, tokenizer, "<s>", "The king bought the chair")
        - direct_surprisal(model, tokenizer, "<s>", "The king bought the piano")
        for model in models.values()
    ]
    curve = table("snapshots.effects").groupby("tokens").effect.first()
    assert list(curve.index) == [0, 10**6, 3 * 10**9]
    assert list(curve) == pytest.approx(expected, abs=1e-3)
    assert table("effects").effect[0] == pytest.approx(expected[-1], abs=1e-3)


def test_revisions_are_the_snapshots_of_a_comparison_of_reading_times(hub):
    random = np.random.default_rng(0)
    words = "the king sold a lamp and the old queen found it there".split()
    rows = [
        {"item": item, "position": position, "word": word, "rt": random.integers(200, 500)}
        for item in range(1, 21)
        for position, word in enumerate(random.permutation(words), 1)
    ]
    pd.DataFrame(rows).to_csv("times.csv", index=False)
    experiment = {"type": "reading_times", "times": "times.csv", "compare": {"snapshots": True}}
    run_study(study_of(with_revisions(), **experiment), *UP_TO_EFFECTS)
    assert set(table("exposure.effects").tokens) == {0, 10**6, 3 * 10**9}


def test_pythias_steps_give_the_tokens():
    pythia = {"huggingface": "EleutherAI/pythia-70m", "revision": ["step0", "step143000"]}
    (job,) = plan_of(study_of({"pythia": pythia})).of_step("import")
    assert job.spec.tokens == (0, 299_892_736_000)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tokens": None}, "3 revisions need as many numbers in `tokens`"),
        ({"tokens": [1, 3, 2]}, "from the earliest"),
        ({"revision": "late"}, "needs several revisions"),
        ({"huggingface": "folder", "revision": "late", "tokens": None}, "has no revisions"),
        ({"space_correction": "full"}, r"space_correction.*minicons"),
    ],
)
def test_settings_that_cannot_be_meant_are_refused(settings, message):
    Path("folder").mkdir()
    with pytest.raises(SimreaderError, match=message):
        plan_of(study_of(with_revisions(**settings)))
