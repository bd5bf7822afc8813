"""Masked models in studies: in contrasts and suites, and nowhere else."""

import json
from pathlib import Path

import pytest

from simreader.core import SimreaderError
from support.helpers import ITEMS, plan_of, run_study
from support.pretrained_models import (
    direct_pseudo_surprisal,
    save_masked_model,
    save_random_model,
    tokenizer_of,
    wordpiece_tokenizer,
)
from support.study_tables import table

MASKED = {"huggingface": "model", "masked": True}
PSEUDO = {"measure": "pseudo_surprisal"}
CONTRAST = {"type": "contrast", "stimuli": "items.tsv", "effect": "control - cognate"}


def study_of(experiment, **models):
    Path("items.tsv").write_text(ITEMS)
    experiments = {"it": {"models": "bert", **experiment}}
    return {"name": "study", "models": {"bert": MASKED} | models, "experiments": experiments}


def test_a_contrast_measures_pseudo_surprisal_and_never_calls_it_surprisal():
    tokenizer = wordpiece_tokenizer([ITEMS.replace("\t", " ").replace("\n", " ")])
    model = save_masked_model(tokenizer)
    run_study(study_of(CONTRAST))
    piano, chair = (
        sum(direct_pseudo_surprisal(model, tokenizer, f"The king bought the {word}.")[-6:-1])
        for word in ("piano", "chair")
    )
    assert table("effects").effect[0] == pytest.approx(chair - piano, abs=1e-3)
    for name in ("surprisals", "words"):
        assert "pseudo_surprisal" in table(name)
        assert "surprisal" not in table(name)
    page = Path("results/study/report.html").read_text()
    assert "It gave pseudo-surprisal" in page
    assert "Kauf and Ivanova" in page


def test_minimal_pairs_are_judged_by_pseudo_surprisal():
    tokenizer = wordpiece_tokenizer()
    model = save_masked_model(tokenizer)
    texts = ["The baker is sad.", "The lantern is mended.", "The lamp"]
    pairs = [(good, bad) for good in texts for bad in texts if good != bad]
    lines = [json.dumps({"sentence_good": good, "sentence_bad": bad}) for good, bad in pairs]
    Path("pairs.jsonl").write_text("\n".join(lines))
    study = study_of({"type": "suites", "suites": "pairs.jsonl"} | PSEUDO)
    run_study(study, "download", "score", "effects")
    bits = {text: sum(direct_pseudo_surprisal(model, tokenizer, text)) for text in texts}
    assert list(table("effects").correct) == [bits[good] < bits[bad] for good, bad in pairs]


@pytest.mark.parametrize(
    ("experiment", "message"),
    [
        (CONTRAST | {"measure": "surprisal"}, "Its only measure is `pseudo_surprisal`"),
        (CONTRAST | {"models": ["bert", "gpt2"]}, "an experiment apart from 'gpt2'"),
        (CONTRAST | PSEUDO | {"models": "gpt2"}, "only masked models give it"),
        (CONTRAST | PSEUDO | {"lead_in": "items.tsv"}, "a masked model takes none"),
        ({"type": "reading_times", "times": "items.tsv"}, "Only contrasts and suites"),
        (
            {"type": "trial_order", "stimuli": "items.tsv", "conditions": ["control", "cognate"]},
            "Only contrasts and suites",
        ),
    ],
)
def test_an_experiment_that_does_not_suit_its_models_is_refused(experiment, message):
    with pytest.raises(SimreaderError, match=message):
        plan_of(study_of(experiment, gpt2={"huggingface": "a/gpt2"}))


@pytest.mark.parametrize("version", [{"memory": 2}, {"adapt": "items.tsv", "rate": 1}])
def test_a_masked_model_has_no_other_versions(version):
    with pytest.raises(SimreaderError, match="masked model"):
        plan_of(study_of(CONTRAST | PSEUDO, other={"like": "bert"} | version))


def test_a_model_must_be_of_the_sort_that_the_study_says():
    save_masked_model(wordpiece_tokenizer())
    with pytest.raises(SimreaderError, match="give it `masked: true`"):
        run_study({"name": "study", "models": {"bert": {"huggingface": "model"}}}, "download")
    save_random_model(tokenizer_of(bos_token="<s>"))
    with pytest.raises(SimreaderError, match="Remove its `masked: true`"):
        run_study({"name": "study", "models": {"bert": MASKED}}, "download")
