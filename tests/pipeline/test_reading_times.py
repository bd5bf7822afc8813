"""How a reading-time experiment scores a text, and joins those scores to people's times."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.demo.items import generate_rows
from simreader.experiments.reading_times.passages import read_words
from simreader.experiments.reading_times.times import read_times
from simreader.runner.preflight import preflight
from support.helpers import BY_CHANCE, NULL_SEEDS, adaptive_study, plan_of, run_study
from support.reading_studies import TEXT, own_times
from support.study_tables import table


def study_of_files(model, times=None, text=TEXT, **settings):
    """Write a text and its times, and return a study in which the model adapts to that text."""
    if times is None:
        times = own_times()
    Path("text.tsv").write_text(text)
    times.to_csv("times.csv", index=False)
    settings = {"context": "sentence", "spillover": 0} | settings
    return adaptive_study(
        model, type="reading_times", text="text.tsv", times="times.csv", rate=2, **settings
    )


def run_to_effects(study):
    return run_study(study, "download", "text", "import", "score", "effects")


def read_published_times(model, **settings):
    plan = run_study(adaptive_study(model, type="reading_times", **settings), "download")
    materials = plan.of_step("effects")[0].spec.materials
    times, _ = read_times(materials, read_words(materials.text))
    return times


def test_each_story_starts_from_the_trained_weights(tiny_model):
    run_to_effects(study_of_files(tiny_model))
    model = api.load_model(tiny_model)
    sentences = [line.split("\t")[3] for line in TEXT.splitlines()[1:]]
    words = table("words")
    np.testing.assert_allclose(words.surprisal, api.score(model, sentences).surprisal, atol=1e-4)
    by_story = [api.adapt(model, story, 2).surprisal for story in (sentences[:2], sentences[2:])]
    np.testing.assert_allclose(words.adaptive, pd.concat(by_story), atol=1e-4)
    assert not np.allclose(words.adaptive, api.adapt(model, sentences, 2).surprisal, atol=1e-3)


def test_each_reader_can_be_followed_in_their_own_order(tiny_model):
    run_to_effects(study_of_files(tiny_model, order="reader"))
    words = table("words").query("item == '2'")
    is_unchanged = np.isclose(words.adaptive, words.surprisal, atol=1e-4)
    assert set(words.reader[~is_unchanged]) == {"a"}  # Reader b read this item first.


@pytest.mark.parametrize("average", ["tokens", "sentences"])
def test_perplexity_counts_the_closing_eos(tiny_model, average):
    text = "item\tsentence\n1\tthe king .\n2\tthe zzqx sold the lamp .\n"
    times = own_times().query("position < 3")
    run_to_effects(study_of_files(tiny_model, times, text, average=average))
    closed_sentences = ["the king . <eos>", "the zzqx sold the lamp . <eos>"]
    scores = api.score(api.load_model(tiny_model), closed_sentences, pretokenized=True)
    if average == "tokens":
        mean_surprisal = scores.surprisal.mean()
    else:
        mean_surprisal = scores.groupby("sentence").surprisal.mean().mean()
    row = table("perplexity").iloc[0]
    assert row.perplexity == pytest.approx(2**mean_surprisal, rel=1e-5)
    assert row.share_unknown == pytest.approx(1 / 9, rel=1e-5)
    if average == "tokens":
        mean_of_known = scores.surprisal[scores.unknown == 0].mean()
        assert row.perplexity_known_to_all == pytest.approx(2**mean_of_known, rel=1e-5)


@pytest.mark.parametrize(
    ("settings", "times"),
    [
        ({}, [102, 103, 104, 105, 109, 110, 111, 202, 203, 204, 205]),
        ({"spillover": 2}, [103, 104, 105, 111, 203, 204, 205]),
        ({"exclude": {"edges": False, "unknown": False, "shorter_than": 107, "longer_than": 201}}, [107, 108, 109, 110, 111, 112, 201]),
        ({"rows": "development"}, [102, 103, 104, 105]),
        ({"rows": "test"}, [109, 110, 111, 202, 203, 204, 205]),
    ],
)  # fmt: skip
def test_which_times_are_fitted(tiny_model, settings, times):
    run_to_effects(study_of_files(tiny_model, own_times("a"), **settings))
    assert list(table("effects").rt) == times


def test_predictors_are_z_scores_of_the_word_or_an_earlier_one(tiny_model):
    study = study_of_files(tiny_model, own_times("a"), spillover=1, frequency="en", log_times=True)
    run_to_effects(study)
    effects = table("effects")
    words = table("words").set_index(["item", "zone"])
    for column, predictor, lag in [
        ("surprisal", "surprisal", 0),
        ("adaptive_1", "adaptive", 1),
        ("frequency_1", "frequency", 1),
    ]:
        places = list(zip(effects["item"], effects.zone - lag, strict=True))
        raw = words[predictor].loc[places]
        np.testing.assert_allclose(effects[column], (raw - raw.mean()) / raw.std(), atol=1e-6)
    np.testing.assert_allclose(np.exp(effects.log_rt), effects.rt)
    frequency = words.groupby("word").frequency.first()
    assert frequency["zzqx"] == 0 < frequency["king"] < frequency["The"]


def test_times_are_joined_by_region_and_condition(tiny_model):
    text = (
        "item\tcondition\tsentence\n"
        "1\ta\tThe king|sold the lamp|today.\n"
        "1\tb\tThe queen|sold it|today.\n"
    )
    times = pd.DataFrame(
        {
            "Participant": ["p", "q"],
            "item": 1,
            "condition": ["B", "a"],
            "region": 2,
            "RT": [500, 700],
        }
    )
    run_to_effects(study_of_files(tiny_model, times, text, exclude={"unknown": False}))
    assert table("effects")[["reader", "word", "rt"]].to_numpy().tolist() == [
        ["q", "sold the lamp", 700],
        ["p", "sold it", 500],
    ]


def test_region_numbers_are_not_taken_for_word_positions(tiny_model):
    text = "item\tsentence\n1\tThe king | sold | the lamp.\n"
    times = pd.DataFrame({"item": 1, "position": [1, 2, 3], "rt": 300})
    with pytest.raises(SimreaderError, match="If these are regions"):
        run_to_effects(study_of_files(tiny_model, times, text))
    times = times.rename(columns={"position": "region"})
    times["word"] = ["The_king", "sold", "the_lamp."]
    run_to_effects(study_of_files(tiny_model, times, text, exclude={"edges": False}))
    assert len(table("effects")) == 3


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda times: pd.concat([times, times[4:5]]), "row 38: reader a has a second time for position 5 of item 1"),
        (lambda times: times.rename(columns={"reader": "who"}), "row 20: there is a second time.*reader"),
        (lambda times: times.assign(position=times.position + 40), "row 2: the text has no position 41 of item 1"),
        (lambda times: times[:2].assign(word=["king", "sold"]), "row 2: the word is 'king', but the text has 'The'"),
        (lambda times: times.assign(rt="fast"), "row 2: `rt` is 'fast'"),
        (lambda times: times.drop(columns="rt"), "no header row has the column `rt`"),
    ],
)  # fmt: skip
def test_a_faulty_join_is_refused_before_training(tiny_model, spoil, message):
    with pytest.raises(SimreaderError, match=f"times.csv.*{message}"):
        preflight(plan_of(study_of_files(tiny_model, spoil(own_times()))), ["score"])


@pytest.mark.parametrize("seed", NULL_SEEDS)
def test_the_planted_effect_of_adaptive_surprisal_is_found_and_no_other(story_model, seed):
    study = adaptive_study(
        story_model,
        type="reading_times",
        text="demo-stories",
        times="demo-times",
        rate=2,
        spillover=0,
        frequency=False,
        random_slopes=False,
        fit={"test": ["surprisal", "adaptive"]},
    )
    run_study(study)
    perplexity = table("perplexity").pivot(index="texts", columns="reading", values="perplexity")
    assert (perplexity["adaptive"] < perplexity["non-adaptive"]).tolist() == [True, True, True]
    fit = table("fit").set_index("term")
    assert fit.estimate["adaptive"] > 0
    assert fit.chisq_p["adaptive"] < 1e-6
    assert fit.p["position"] > BY_CHANCE
    # Leaving adaptive surprisal out gives the other fit.
    delta_loglik = fit.log_likelihood.iloc[0] - table("fit-without-adaptive").log_likelihood[0]
    assert fit.chisq["adaptive"] == pytest.approx(2 * delta_loglik, abs=1e-3)

    shuffled_times = pd.DataFrame(generate_rows("demo-times"))
    shuffled_times["rt"] = np.random.default_rng(seed).permutation(shuffled_times.rt)
    shuffled_times.to_csv("null.csv", index=False)
    study["experiments"]["it"]["times"] = "null.csv"
    run_study(study)
    assert table("fit").chisq_p.min() > BY_CHANCE


@pytest.mark.parametrize(("alignment", "count", "zone"), [(2021, 10256, 344), (2025, 10246, 345)])
def test_all_of_natural_stories_is_scored_and_meets_its_times(
    mirror, tiny_model, alignment, count, zone
):
    study = adaptive_study(
        tiny_model,
        type="reading_times",
        text="naturalstories",
        times="naturalstories-means",
        alignment=alignment,
        exclude={"edges": False, "unknown": False},
        rate=0,
        spillover=0,
    )
    run_to_effects(study)
    words = table("words")
    assert len(words) == 10256
    assert words.sentence.nunique() == 485
    assert np.isfinite(words[["surprisal", "adaptive"]]).all(axis=None)
    stories_by_genre = words.groupby("genre").story.nunique().to_dict()
    assert stories_by_genre == {"fairy tales": 7, "documentaries": 3}
    effects = table("effects")
    assert len(effects) == count
    assert effects.set_index(["item", "zone"]).rt["9", zone] == pytest.approx(426.0921)


def test_the_two_sources_of_natural_stories_agree_once_aligned(mirror, shared, tiny_model):
    sample = str(shared / "data/naturalstories-readers/processed_RTs.sample.tsv")
    readers_2025 = read_published_times(tiny_model, text="naturalstories", times=sample)
    assert len(readers_2025) == 86978
    assert readers_2025.reader.nunique() == 88
    readers_2021 = read_published_times(
        tiny_model, text="naturalstories", times=sample, alignment=2021
    )

    def correlation_with_means(readers, alignment):
        means = read_published_times(
            tiny_model, text="naturalstories", times="naturalstories-means", alignment=alignment
        )
        means_of_readers = readers.groupby(["item", "zone"]).rt.mean()
        return means_of_readers.corr(means.set_index(["item", "zone"]).rt)

    misaligned = correlation_with_means(readers_2025, 2021)
    assert correlation_with_means(readers_2025, 2025) > misaligned + 0.1
    assert correlation_with_means(readers_2021, 2021) > misaligned + 0.1


def test_the_ucl_corpus_is_read_with_its_groups_and_measures(mirror, tiny_model):
    ucl = {"text": "ucl-sentences", "times": "ucl-eyetracking"}
    times = read_published_times(tiny_model, **ucl)
    assert len(times) == 81109
    assert round((times.rt == 0).mean(), 2) == 0.35
    readers_by_background = times.groupby("background").reader.nunique().to_dict()
    assert readers_by_background == {"native": 37, "second language": 6}
    first_fixations = read_published_times(tiny_model, measure="RTfirstfix", **ucl)
    assert first_fixations.rt[2] == 216
