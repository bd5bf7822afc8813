"""Each model's rate of adaptation is chosen on a text that is apart from the test."""

import copy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from simreader.core.errors import SimreaderError
from simreader.core.tables import read_table
from simreader.corpora.streams import as_sentences, load_streams
from simreader.corpora.vocabulary import Vocabulary
from simreader.models.store import load_model
from simreader.runner.preflight import preflight
from support.helpers import ITEMS, adaptive_study, plan_of, run_study
from support.plain import plain_step
from support.reading_studies import TEXT, own_times

RELATIVES = {
    "type": "trial_order",
    "stimuli": "items.tsv",
    "orders": 1,
    "unknown": "keep",
    "region": 1,
}
STORIES = {"type": "reading_times", "text": "text.tsv", "times": "times.csv"}
QUICK_FIT = {"formula": "residual ~ ambiguity"}
UP_TO_EFFECTS = ("text", "corpus", "train", "import", "score", "effects")


def study_with_rates(model, rates, kind=RELATIVES, **settings):
    """Write the materials of both kinds, and return a study that chooses among these rates."""
    settings = {"rate": rates, "rate_text": "native", "rate_sentences": 40} | settings
    items = ITEMS.replace("cognate", "ambiguous").replace("control", "unambiguous")
    Path("items.tsv").write_text(items)
    Path("text.tsv").write_text(TEXT)
    own_times().to_csv("times.csv", index=False)
    return adaptive_study(model, **kind | settings)


def table(name):
    return read_table(Path(f"results/study/tables/{name}.tsv"))


def plain_perplexity(model, sentences, rate):
    """Adapt by the textbook step, which shares no code with the real one."""
    network = copy.deepcopy(model.network).eval()
    bits = []
    for words in sentences:
        tokens = torch.tensor([0, *model.vocabulary.encode(words), 0])[:, None]
        mean, _ = plain_step(network, tokens[:-1], tokens[1:], network.initial_state(1), rate, 0.25)
        bits += [mean] * (len(words) + 1)
    return 2 ** np.mean(bits)


def test_the_choice_is_that_of_plain_steps_on_the_validation_part(tiny_model, caplog):
    plan = run_study(
        study_with_rates(tiny_model, [300, 0.01, 1], fit=QUICK_FIT, fits={"slopes": QUICK_FIT})
    )
    preflight(plan, ["effects"])
    text = Path(plan.of_step("score")[0].spec.text)
    words = Vocabulary.load(text).words
    sentences = []
    for tokens in as_sentences(load_streams(text)["valid"])[:40]:
        sentences.append([words[token] for token in tokens])
    model = load_model(tiny_model)
    expected = {rate: plain_perplexity(model, sentences, rate) for rate in (0, 0.01, 1, 300)}

    sweep = table("it.rates").set_index("rate")
    assert list(sweep.perplexity[:3]) == pytest.approx(list(expected.values())[:3], rel=1e-3)
    assert list(sweep.index[sweep.chosen]) == [min(expected, key=expected.get)] == [1]
    assert sweep.ratio[1] == pytest.approx(expected[1] / expected[0], rel=1e-3)
    assert sweep.warning.isna().all()
    assert "in the list" not in caplog.text
    page = Path("results/study/report.html").read_text()
    assert "on 40 sentences of the validation part of “native” was chosen: 1 for “one”." in page
    assert "open triangle" in Path("results/study/figures/it.rates.txt").read_text()


@pytest.mark.parametrize(
    ("kind", "summary", "column"),
    [(RELATIVES, "penalties", "penalty"), (STORIES, "perplexity", "perplexity")],
)
def test_each_model_reads_the_test_at_its_own_rate(tiny_model, story_model, kind, summary, column):
    """One model has never met this grammar, and gains by large steps. The other knows it."""
    study = study_with_rates(tiny_model, [0.01, 2], kind, models=["one", "expert"])
    study["models"]["expert"] = {"folder": str(story_model)}
    rates = {"one": 2, "expert": 0.01}
    for name, rate in rates.items():
        study["experiments"][name] = kind | {"models": name, "rate": rate}
    run_study(study, *UP_TO_EFFECTS)
    for name, rate in rates.items():
        at_chosen_rate = table(f"it.{summary}").query("label == @name").reset_index(drop=True)
        at_given_rate = table(f"{name}.{summary}")
        assert set(at_chosen_rate.adaptation_rate.dropna()) == {rate}
        pd.testing.assert_series_equal(at_chosen_rate[column], at_given_rate[column])


@pytest.mark.parametrize(
    ("rates", "chosen", "warning"),
    [
        ([0.001, 0.01], 0.01, "the highest in the list"),
        ([1, 300], 1, "the lowest in the list"),
        ([1e38, 1e3], 1e3, "beats fixed weights"),
        ([0, 1e3], 0, "beats fixed weights"),
    ],
)
def test_a_choice_at_the_edge_is_warned_of(tiny_model, rates, chosen, warning, caplog):
    run_study(study_with_rates(tiny_model, rates), *UP_TO_EFFECTS)
    row = table("it.rates").query("chosen").iloc[0]
    assert row.rate == chosen
    assert warning in row.warning
    assert warning in caplog.text


@pytest.mark.parametrize("kind", [RELATIVES, STORIES | {"adapt": True}])
def test_by_default_each_model_chooses_on_its_own_text(tiny_model, kind):
    study = study_with_rates(tiny_model, [], kind)
    study["experiments"]["it"] = kind | {"models": "one", "rate_sentences": 10}
    study["corpora"] = {name: {"mix": {name: 1}} for name in ("en", "nl")}
    study["models"]["one"] = {"corpus": ["en", "nl"], "architecture": "lstm", "size": 8, "seed": 1}
    run_study(study, *UP_TO_EFFECTS)
    chosen = table("it.rates").query("chosen")
    assert list(chosen.text) == list(chosen.corpus) == ["en", "nl"]
    assert (chosen.ratio < 1.001).all()


def test_a_diverged_model_gets_no_rate(tiny_model):
    study = study_with_rates(tiny_model, [0.1, 1], models=["lost", "one"])
    study["architectures"]["srn"]["learning_rate"] = 1e38
    study["models"]["lost"] = {"corpus": "both", "architecture": "srn", "size": 8, "seed": 1}
    run_study(study, *UP_TO_EFFECTS)
    assert set(table("it.rates").label) == set(table("it.penalties").label) == {"one"}


def test_the_test_has_no_part_in_the_choice(tiny_model):
    study = study_with_rates(tiny_model, [0.1, 1])
    study["experiments"]["other"] = study["experiments"]["it"] | {"stimuli": "relatives-en-2"}
    jobs = plan_of(study).of_step("score")
    assert [job.name.split("-")[0] for job in jobs] == ["rates", "trials", "trials"]
    sweep, first_test, second_test = jobs
    assert sweep.id in first_test.needs
    assert sweep.id in second_test.needs


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rate_text": {}}, "rate_text: the group 'one' was not trained in this study.*or give one `rate`"),
        ({"rate": 2}, "rate_text: there is nothing to choose"),
        ({"rate": [1, -1]}, r"rate\[2\]: should be greater than or equal to 0"),
        ({"rate_text": "natvie"}, "rate_text: there is no text 'natvie'"),
        ({"rate_text": {"two": "native"}}, "rate_text.two: there is no group"),
        ({"rate_text": {"one": "en"}, "models": ["one", "both"]}, "rate_text: the group 'both' reads several texts"),
        ({"models": "dutch"}, "rate_text: 'native' is in 'en', which a model of 'dutch' never read"),
        ({"adapt": False}, "rate: there is nothing to choose with `adapt: false`"),
    ],
)  # fmt: skip
def test_faulty_settings_are_named(tiny_model, settings, message):
    study = study_with_rates(tiny_model, [0.1, 1], STORIES, **settings)
    study["corpora"]["nl"] = {"mix": {"nl": 1}}
    study["models"]["dutch"] = {"corpus": "nl", "architecture": "lstm", "size": 8, "seed": 1}
    study["models"]["both"] = {"corpus": "both", "architecture": "lstm", "size": 8}
    with pytest.raises(SimreaderError, match=rf"config.yaml, line \d+, experiments.it.{message}"):
        plan_of(study)
