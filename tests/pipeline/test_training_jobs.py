"""Training within a study: searches, divergence, tied weights, AdamW and mixed precision."""

import math
from contextlib import chdir
from pathlib import Path

import pytest

from simreader import api
from simreader.core import SimreaderError, read_json
from simreader.core.tables import read_table
from simreader.corpora.streams import as_sentences, load_streams
from simreader.models.predict import perplexity, predict
from simreader.models.record import ModelRecord
from simreader.models.store import load_model
from support.helpers import SHAPES, plan_of, run_study, tiny_study
from support.training_setups import DEVICES, EVERY_SPEED_UP


def gru_study(**settings):
    study = tiny_study(experiments={})
    architecture = {"type": "gru", "layers": 1, "epochs": 3, "batch_size": 8, "bptt": 12}
    study["architectures"] = {"it": architecture | settings}
    study["models"]["grid"] |= {"architecture": "it", "size": 16}
    return study


def test_reported_perplexities_are_those_of_the_stored_model(tiny_model):
    (corpus,) = tiny_model.parents[1].glob("corpora/*")
    sentences = as_sentences(load_streams(corpus)["test.nl"])
    predictions = predict(load_model(tiny_model).network, sentences, eos=0)
    measured = perplexity([prediction.surprisal for prediction in predictions])
    evaluation = ModelRecord.load(tiny_model).evaluation
    reported = {(result.part, result.language): result.perplexity for result in evaluation}
    assert measured == pytest.approx(reported["test", "nl"])


@pytest.mark.parametrize("mix", [{"en": 1}, {"en": 0.5, "nl": 0.5}])
def test_a_languages_validation_perplexity_is_that_of_its_own_text(mix):
    study = gru_study(epochs=2)
    study["corpora"]["both"]["mix"] = mix
    (job,) = run_study(study).of_step("train")
    sentences = as_sentences(load_streams(Path(job.spec.corpus))["valid.en"])
    predictions = predict(load_model(Path(job.folder)).network, sentences, eos=0)
    evaluation = ModelRecord.load(Path(job.folder)).evaluation
    reported = {(result.part, result.language): result.perplexity for result in evaluation}
    expected = perplexity([prediction.surprisal for prediction in predictions])
    assert reported["valid", "en"] == pytest.approx(expected)


def test_the_search_picks_the_rate_with_the_best_perplexity():
    study = tiny_study(experiments={})
    study["architectures"]["srn"]["rate_search"] = {
        "corpus": "both",
        "size": 8,
        "rates": [1e30, 1, 0.001],
        "epochs": 1,
    }
    run_study(study)
    search = read_json(next(Path().glob("results/searches/*/search.json")))
    assert search["picked"] == 1
    assert search["trials"][2] == {"learning_rate": 1e30, "perplexity": None}
    assert ModelRecord.load(next(Path().glob("results/models/srn-*"))).schedule.learning_rate == 1


@pytest.mark.parametrize("rate", [1e4, 1e38])
def test_a_diverged_model_is_named_and_enters_nothing(rate, caplog):
    study = tiny_study()
    study["architectures"]["srn"]["learning_rate"] = rate
    run_study(study)
    (folder,) = Path().glob("results/models/srn-*")
    assert f"{folder.name} diverged" in caplog.text
    assert f"rate {rate:g}" in caplog.text
    tables = Path("results/tiny/tables")
    assert list(read_table(tables / "models.tsv").status) == ["trained", "diverged"]
    assert set(read_table(tables / "cognates.effects.tsv").architecture) == {"lstm"}
    assert list(read_table(tables / "cognates.dropped.tsv").what) == [f"model {folder.name}"]
    for path in (tables / "cognates.fit.tsv", Path("results/tiny/figures/cognates.tsv")):
        assert "Diverged models left out: 1" in read_table(path).data[0]
    with pytest.raises(SimreaderError, match="diverged"):
        load_model(folder)


def test_a_tied_model_is_stored_once_learns_and_is_described():
    (job,) = run_study(gru_study(tied=True, learning_rate=2)).of_step("train")
    network = api.load_model(job.folder).network
    assert network.output.weight is network.embedding.weight
    assert ModelRecord.load(Path(job.folder)).valid_perplexity < 12
    assert "GRU “it” had 1 layer and tied weights" in Path("results/tiny/report.html").read_text()


def test_a_tied_stage_cannot_follow_an_untied_one():
    study = gru_study(epochs=1, learning_rate=1)
    study["architectures"]["tied"] = study["architectures"]["it"] | {"tied": True}
    study["models"]["later"] = study["models"]["grid"] | {"architecture": "tied", "after": "grid"}
    with pytest.raises(SimreaderError, match="`tied` weights cannot come `after`"):
        run_study(study)


def test_adamw_learns_and_its_curve_and_methods_say_what_it_did():
    run_study(gru_study(optimiser="AdamW", learning_rate=0.02, warmup=0))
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
        plan_of(gru_study(**settings))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("architecture", SHAPES)
def test_mixed_precision_keeps_validation_perplexity_within_one_percent(
    device, architecture, monkeypatch
):
    def valid_perplexity(folder, **compute):
        study = tiny_study(experiments={}, compute={"device": device, **compute})
        study["architectures"] = {
            "it": {
                "type": architecture,
                "learning_rate": 1,
                "layers": 1,
                "bptt": 8,
                "batch_size": 8,
                "epochs": 2,
                "dropout": 0,
            }
        }
        study["models"]["grid"]["architecture"] = "it"
        Path(folder).mkdir()
        with chdir(folder):
            run_study(study, "download", "text", "corpus", "train")
            return ModelRecord.load(next(Path().glob("results/models/*"))).valid_perplexity

    monkeypatch.setattr("simreader.training.step_options.has_bfloat16", lambda device: True)
    full = valid_perplexity("full", mixed_precision=False)
    mixed = valid_perplexity("mixed", **EVERY_SPEED_UP)
    assert mixed != full
    assert mixed == pytest.approx(full, rel=0.01)
