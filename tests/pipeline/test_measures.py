"""Entropy and entropy reduction wherever a study can use surprisal, against `simreader.api`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.core.tables import read_table
from simreader.demo.items import generate_rows
from simreader.runner.preflight import preflight
from support.helpers import ITEMS, adaptive_study, plan_of, run_study

for_both_measures = pytest.mark.parametrize("measure", ["entropy", "entropy_reduction"])
UP_TO_EFFECTS = ("text", "import", "score", "effects")


def table(name):
    return read_table(Path(f"results/study/tables/it.{name}.tsv"))


def demo_table(name):
    return pd.DataFrame(generate_rows(name))


def assert_caption_names_only(measure, figure):
    caption = Path(f"results/study/figures/{figure}.txt").read_text().lower()
    assert measure.replace("_", " ") in caption
    assert "surpris" not in caption


def without_brackets(sentences):
    return sentences.str.replace(r"[\[\]]", "", regex=True)


@for_both_measures
def test_a_contrast(tiny_model, measure):
    Path("items.tsv").write_text(ITEMS.replace("the [", "[the ").replace("].", "]"))
    settings = {"stimuli": "items.tsv", "effect": "control - cognate", "measure": measure}
    run_study(adaptive_study(tiny_model, type="contrast", **settings))

    sentences = without_brackets(pd.read_table("items.tsv").sentence)
    words = api.score(api.load_model(tiny_model), sentences)
    sums = words[words.position > 3].groupby("sentence")[measure].sum().to_numpy()
    np.testing.assert_allclose(table("surprisals")[measure], sums, atol=1e-4)
    np.testing.assert_allclose(table("effects").effect, sums[1::2] - sums[::2], atol=1e-4)
    assert_caption_names_only(measure, "it")
    report = Path("results/study/report.html").read_text()
    assert f"in the {measure.replace('_', ' ')} of the marked" in report


@for_both_measures
def test_trial_order(story_model, measure):
    trials = demo_table("demo-relatives").iloc[[0, 3, 4, 7, 9, 10, 12, 15]]
    trials.assign(list="A").to_csv("lists.csv", index=False)
    settings = {"stimuli": "lists.csv", "rate": 2, "measure": measure}
    study = adaptive_study(story_model, type="trial_order", **settings)
    run_study(study, *UP_TO_EFFECTS, "fit", "estimates", "figure")

    words = api.adapt(api.load_model(story_model), without_brackets(trials.sentence), 2)
    means = words.groupby("sentence")[measure].agg(lambda of_sentence: of_sentence[-3:].mean())
    effects = table("effects").sort_values("trial")
    np.testing.assert_allclose(effects[measure], means, atol=1e-4)
    trend = np.polyval(np.polyfit(effects.trial, means, 1), effects.trial)
    np.testing.assert_allclose(effects.residual, means - trend, atol=1e-4)
    assert_caption_names_only(measure, "it")


@for_both_measures
def test_priming(story_model, measure):
    items = demo_table("demo-datives").groupby("pool").head(8)
    items.to_csv("items.csv", index=False)
    study = adaptive_study(
        story_model,
        type="priming",
        stimuli="items.csv",
        targets="items.csv",
        fillers="native",
        measure=measure,
        primes=4,
        filler_sentences=2,
        samples=2,
        rates=[0.2, 1e38],
    )
    run_study(study, *UP_TO_EFFECTS, "fit", "estimates", "figure")

    tests = items.query("pool == 'test' and condition == 'prepositional'").sentence
    unprimed = api.score(api.load_model(story_model), tests)[measure].mean()
    effects = table("effects").query(
        "prime == 'prepositional' and test == 'shared syntax' and rate < 1"
    )
    np.testing.assert_allclose(effects[measure] - effects.change, unprimed, atol=1e-4)
    assert (effects.change != 0).tolist() == [False, True] * 2
    assert_caption_names_only(measure, "it")
    assert_caption_names_only(measure, "it.transfer")


@for_both_measures
def test_suites(story_model, measure):
    sentences = list(demo_table("demo-stories").sentence[:40])
    lines = [
        json.dumps({"sentence_good": good, "sentence_bad": bad})
        for good, bad in zip(sentences[::2], sentences[1::2], strict=True)
    ]
    Path("pairs.jsonl").write_text("\n".join(lines))
    study = adaptive_study(story_model, type="suites", suites="pairs.jsonl", measure=measure)
    run_study(study, *UP_TO_EFFECTS, "fit", "estimates", "figure")

    words = api.score(api.load_model(story_model), sentences)
    sums = words.groupby("sentence")[measure].sum().to_numpy()
    assert list(table("effects").correct) == list(sums[::2] < sums[1::2])
    assert_caption_names_only(measure, "it")


def reading_study(model, times, **settings):
    times.to_csv("times.csv", index=False)
    return adaptive_study(
        model,
        type="reading_times",
        text="demo-stories",
        times="times.csv",
        rate=2,
        random_slopes=False,
        context="sentence",
        **settings,
    )


@for_both_measures
def test_an_effect_on_reading_times_that_is_planted_in_a_measure_is_found_there(
    story_model, measure
):
    text = demo_table("demo-stories")
    words = api.score(api.load_model(story_model), text.sentence)
    words["item"] = text["item"].to_numpy()[words.sentence - 1]
    words["position"] = words.groupby("item").cumcount() + 1
    noise = np.random.default_rng(0).normal(0, 5, len(words))
    words["rt"] = 300 + 20 * words[measure] + noise
    study = reading_study(
        story_model,
        words[["item", "position", "rt"]],
        spillover=1,
        predictors=["surprisal", measure],
        fits={"mine": {"formula": f"rt ~ surprisal + {measure} + {measure}_1"}},
    )
    run_study(study, *UP_TO_EFFECTS, "fit")

    scored = table("words")
    np.testing.assert_allclose(scored[measure], words[measure], atol=1e-4)
    first_story = api.adapt(api.load_model(story_model), text.sentence[text.story == 1], 2)
    adaptive = scored[f"adaptive_{measure}"][: len(first_story)]
    np.testing.assert_allclose(adaptive, first_story[measure], atol=1e-3)

    # The fit's predictors are z-scored, so a coefficient is for one standard deviation.
    fitted_words = table("effects").merge(scored, on=["item", "zone"], suffixes=("_z", ""))
    planted = 20 * fitted_words[measure].std()
    estimates = table("fit-mine").set_index("term").estimate
    assert list(estimates[1:]) == pytest.approx([0, planted, 0], abs=1.5)
    assert f"adaptive_{measure}_1" in set(table("fit").term)
    assert table("comparison").predictor[0] == measure


def test_a_formula_brings_a_measure_unless_the_times_have_that_column(story_model):
    times = demo_table("demo-times")
    fit = {"formula": "rt ~ entropy"}
    run_study(reading_study(story_model, times, fit=fit), *UP_TO_EFFECTS)
    assert table("effects").entropy.std() == pytest.approx(1)

    times_with_entropy = times.assign(entropy=7)
    run_study(reading_study(story_model, times_with_entropy, fit=fit), *UP_TO_EFFECTS)
    assert set(table("effects").entropy) == {7}

    clashing = reading_study(story_model, times_with_entropy, predictors="entropy")
    with pytest.raises(SimreaderError, match=r"times.csv has a column `entropy`, and `predictors`"):
        preflight(plan_of(clashing), ["score"])
