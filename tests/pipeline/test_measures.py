"""Entropy and entropy reduction wherever a study can use surprisal, against `simreader.api`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.core.tables import read_table
from simreader.demo import items as toy_items
from simreader.runner.preflight import preflight
from support.helpers import ITEMS, adaptive_study, plan_of, run_study

each_measure = pytest.mark.parametrize("measure", ["entropy", "entropy_reduction"])
UP_TO_EFFECTS = ("text", "import", "score", "effects")


def table(name):
    return read_table(Path(f"results/study/tables/it.{name}.tsv"))


def says(measure, *figures):
    captions = (Path(f"results/study/figures/{name}.txt").read_text().lower() for name in figures)
    return all(measure.replace("_", " ") in each and "surpris" not in each for each in captions)


def bare(sentences):
    return sentences.str.replace(r"[\[\]]", "", regex=True)


@each_measure
def test_a_contrast(tiny_model, measure):
    Path("items.tsv").write_text(ITEMS.replace("the [", "[the ").replace("].", "]"))
    settings = {"stimuli": "items.tsv", "effect": "control - cognate", "measure": measure}
    run_study(adaptive_study(tiny_model, type="contrast", **settings))
    words = api.score(api.load_model(tiny_model), bare(pd.read_table("items.tsv").sentence))
    sums = words[words.position > 3].groupby("sentence")[measure].sum().to_numpy()
    np.testing.assert_allclose(table("surprisals")[measure], sums, atol=1e-4)
    np.testing.assert_allclose(table("effects").effect, sums[1::2] - sums[::2], atol=1e-4)
    assert says(measure, "it")
    assert (
        f"in the {measure.replace('_', ' ')} of the marked"
        in Path("results/study/report.html").read_text()
    )


@each_measure
def test_trial_order(story_model, measure):
    rows = pd.DataFrame(toy_items.generate_rows("demo-relatives"))[:24].iloc[
        [0, 3, 4, 7, 9, 10, 12, 15]
    ]
    rows.assign(list="A").to_csv("lists.csv", index=False)
    settings = {"stimuli": "lists.csv", "rate": 2, "measure": measure}
    run_study(adaptive_study(story_model, type="trial_order", **settings), *UP_TO_EFFECTS, "figure")
    words = api.adapt(api.load_model(story_model), bare(rows.sentence), 2)
    means = words.groupby("sentence")[measure].agg(lambda each: each[-3:].mean())
    effects = table("effects").sort_values("trial")
    np.testing.assert_allclose(effects[measure], means, atol=1e-4)
    trend = np.polyval(np.polyfit(effects.trial, means, 1), effects.trial)
    np.testing.assert_allclose(effects.residual, means - trend, atol=1e-4)
    assert says(measure, "it")


@each_measure
def test_priming(story_model, measure):
    rows = pd.DataFrame(toy_items.generate_rows("demo-datives")).groupby("pool").head(8)
    rows.to_csv("items.csv", index=False)
    settings = {
        "stimuli": "items.csv",
        "targets": "items.csv",
        "fillers": "native",
        "measure": measure,
    }
    settings |= {"primes": 4, "filler_sentences": 2, "samples": 2, "rates": [0.2, 1e38]}
    run_study(
        adaptive_study(story_model, type="priming", **settings), *UP_TO_EFFECTS, "fit", "figure"
    )
    tests = rows.query("pool == 'test' and condition == 'prepositional'").sentence
    plain = api.score(api.load_model(story_model), tests)[measure].mean()
    effects = table("effects").query(
        "prime == 'prepositional' and test == 'shared syntax' and rate < 1"
    )
    np.testing.assert_allclose(effects[measure] - effects.change, plain, atol=1e-4)
    assert (effects.change != 0).tolist() == [False, True] * 2
    assert says(measure, "it", "it.transfer")


@each_measure
def test_suites(story_model, measure):
    sentences = list(pd.DataFrame(toy_items.generate_rows("demo-stories")).sentence[:40])
    pairs = (
        {"sentence_good": a, "sentence_bad": b}
        for a, b in zip(sentences[::2], sentences[1::2], strict=True)
    )
    Path("pairs.jsonl").write_text("\n".join(map(json.dumps, pairs)))
    run_study(
        adaptive_study(story_model, type="suites", suites="pairs.jsonl", measure=measure),
        *UP_TO_EFFECTS,
        "fit",
        "figure",
    )
    sums = (
        api.score(api.load_model(story_model), sentences)
        .groupby("sentence")[measure]
        .sum()
        .to_numpy()
    )
    assert list(table("effects").correct) == list(sums[::2] < sums[1::2])
    assert says(measure, "it")


def reading(model, times, **settings):
    times.to_csv("times.csv", index=False)
    settings |= {"text": "demo-stories", "times": "times.csv", "rate": 2, "random_slopes": False}
    settings |= {"context": "sentence"}
    return adaptive_study(model, type="reading_times", **settings)


@each_measure
def test_an_effect_on_reading_times_that_is_planted_in_a_measure_is_found_there(
    story_model, measure
):
    text = pd.DataFrame(toy_items.generate_rows("demo-stories"))
    words = api.score(api.load_model(story_model), text.sentence)
    words["item"] = text["item"].to_numpy()[words.sentence - 1]
    noise = np.random.default_rng(0).normal(0, 5, len(words))
    words = words.assign(
        position=words.groupby("item").cumcount() + 1, rt=300 + 20 * words[measure] + noise
    )
    fit = {"formula": f"rt ~ surprisal + {measure} + {measure}_1"}
    study = reading(
        story_model,
        words[["item", "position", "rt"]],
        spillover=1,
        predictors=["surprisal", measure],
        fits={"mine": fit},
    )
    run_study(study, *UP_TO_EFFECTS, "fit")
    np.testing.assert_allclose(table("words")[measure], words[measure], atol=1e-4)
    first = api.adapt(api.load_model(story_model), text.sentence[text.story == 1], 2)[measure]
    np.testing.assert_allclose(
        table("words")[f"adaptive_{measure}"][: len(first)], first, atol=1e-3
    )
    spread = table("effects").merge(table("words"), on=["item", "zone"])[f"{measure}_y"].std()
    estimates = table("fit-mine").set_index("term").estimate
    assert list(estimates[1:]) == pytest.approx([0, 20 * spread, 0], abs=1.5)
    assert f"adaptive_{measure}_1" in set(table("fit").term)
    assert table("comparison").predictor[0] == measure


def test_a_formula_brings_a_measure_unless_the_times_have_that_column(story_model):
    times, fit = pd.DataFrame(toy_items.generate_rows("demo-times")), {"formula": "rt ~ entropy"}
    run_study(reading(story_model, times, fit=fit), *UP_TO_EFFECTS)
    assert table("effects").entropy.std() == pytest.approx(1)
    run_study(reading(story_model, times.assign(entropy=7), fit=fit), *UP_TO_EFFECTS)
    assert set(table("effects").entropy) == {7}
    with pytest.raises(SimreaderError, match=r"times.csv has a column `entropy`, and `predictors`"):
        preflight(
            plan_of(reading(story_model, times.assign(entropy=7), predictors="entropy")), ["score"]
        )
