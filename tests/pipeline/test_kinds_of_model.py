"""Trained, imported, n-gram and lossy-context models in studies, and the records that they leave."""

import json
from pathlib import Path

import pytest
import torch

from simreader import api
from simreader.core import SimreaderError, read_json
from simreader.core.model_specs import RECORD
from simreader.core.tables import read_table
from simreader.models.record import ModelRecord
from simreader.models.store import load_model
from support.foreign_models import WORDS, RNNModel
from support.helpers import ITEMS, adaptive_study, plan_of, run_study, simreader, tiny_study


def assert_records_survive_a_round_trip():
    paths = list(Path("results").glob(f"*/*/{RECORD}"))
    assert paths
    for path in paths:
        assert json.dumps(ModelRecord.load(path.parent).to_json()) == json.dumps(read_json(path))


def test_a_trained_model_says_how_it_was_made(tiny_model):
    files = {path.name for path in tiny_model.glob("[!.]*")}
    assert files == {"model.json", "weights.safetensors", "vocabulary.json", "curve.tsv"}
    record = json.loads((tiny_model / "model.json").read_text())
    assert (record["format"], record["status"], record["device"]) == (1, "trained", "cpu")
    assert record["notes"] == ["Generated data from a toy grammar"]
    assert record["software"]["torch"] == torch.__version__
    assert set(record["evaluation"]) == {"valid.en", "valid.nl", "test.en", "test.nl"}
    assert load_model(tiny_model).vocabulary.counts["nl"][0] == 240


def test_the_api_on_odd_input(tiny_model):
    model = api.load_model(tiny_model)
    assert api.score(model, []).shape == (0, 7)
    assert list(api.score(model, ["", "the king"]).sentence) == [2, 2]
    assert list(api.score(model, "The king.", pretokenized=True).unknown) == [0, 1]
    with pytest.raises(SimreaderError, match="0 or more"):
        api.adapt(model, "the king", rate=-1)
    with pytest.raises(SimreaderError, match="Sentence 2: a sentence can have 10,000 characters"):
        api.score(model, ["the", "the " * 3000])


def test_imported_and_stored_models_in_a_study(tiny_model):
    torch.save(RNNModel().state_dict(), "weights")
    Path("vocab").write_text("\n".join(WORDS))
    Path("items.tsv").write_text(ITEMS)
    models = {
        "imported": {"weights": "weights", "vocabulary": "vocab"},
        "stored": {"folder": str(tiny_model)},
    }
    contrast = {
        "type": "contrast",
        "models": list(models),
        "stimuli": "items.tsv",
        "effect": "control - cognate",
        "unknown": "keep",
    }
    run_study({"name": "both", "models": models, "experiments": {"cognates": contrast}})
    effects = read_table(Path("results/both/tables/cognates.effects.tsv"))
    assert effects.groupby("label")["size"].first().to_dict() == {"imported": 6, "stored": 8}
    assert "Generated data" in effects.data[0]
    assert_records_survive_a_round_trip()


def test_a_study_counts_and_scores_ngram_models():
    study = tiny_study(models={"grid": {"corpus": "both", "ngram": [1, 3]}})
    run_study(study)
    models = read_table(Path("results/tiny/tables/models.tsv")).set_index("architecture")
    assert models.valid_perplexity["3-gram"] < 0.7 * models.valid_perplexity["1-gram"]
    unigram = api.load_model(Path("results/models", models.model["1-gram"]))
    scores = api.score(unigram, ["the king", "king the"])
    assert scores.groupby("word").surprisal.nunique().eq(1).all()
    assert read_table(Path("results/tiny/tables/cognates.effects.tsv")).effect.notna().all()
    assert_records_survive_a_round_trip()
    study["models"]["grid"]["seed"] = [1, 2]
    study["corpora"]["both"]["resample"] = False
    with pytest.raises(SimreaderError, match="all seeds count the same"):
        plan_of(study)


def study_with_less_memory(model, **experiment):
    study = adaptive_study(model, **experiment)
    study["models"]["short"] = {"like": "one", "memory": [1, 3]}
    study["experiments"]["it"]["models"] = ["one", "short"]
    return study


def test_a_study_keeps_models_with_less_memory_apart_from_the_whole_one(tiny_model):
    contrast = {"type": "contrast", "stimuli": "demo-cognates", "effect": "control - cognate"}
    run_study(study_with_less_memory(tiny_model, **contrast))
    rows = read_table(Path("results/study/tables/it.surprisals.tsv"))
    means = rows.groupby("architecture", sort=False).surprisal.mean()
    assert list(means.index) == ["lstm", "lstm (last word)", "lstm (last 3 words)"]
    assert means.round(4).nunique() == 3
    models = read_table(Path("results/study/tables/models.tsv"))
    assert list(models.valid_perplexity.notna()) == [True, False, False]
    assert "cut to the last 1 or 3 words" in Path("results/study/report.html").read_text()
    assert_records_survive_a_round_trip()
    Path("text.txt").write_text("The king bought the lamp.\n")
    folder = next(Path("results/models").glob("*last-word*"))
    refusal = simreader("score", folder, "text.txt", "--adapt", 1, check=False)
    assert "cannot adapt" in refusal.stdout


def test_models_with_less_memory_cannot_adapt(tiny_model):
    study = study_with_less_memory(
        tiny_model, type="reading_times", text="demo-stories", times="demo-times", adapt=True
    )
    with pytest.raises(SimreaderError, match=r"'short' .* cannot adapt"):
        plan_of(study)
