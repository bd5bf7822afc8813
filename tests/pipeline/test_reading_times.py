from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.core.tables import read_table
from simreader.demo import items as toy_items
from simreader.experiments.reading_times.passages import read_words
from simreader.experiments.reading_times.times import read_times
from simreader.runner.preflight import preflight
from simreader.stats.lme4 import fit_model
from support.helpers import BY_CHANCE, NULL_SEEDS, adaptive_study, plan_of, run_study
from support.reading_studies import TEXT, own_times


def table(name):
    return read_table(Path(f"results/study/tables/it.{name}.tsv"))


def own_study(model, times=None, text=TEXT, **settings):
    Path("text.tsv").write_text(text)
    (own_times() if times is None else times).to_csv("times.csv", index=False)
    settings = {"context": "sentence", "spillover": 0} | settings
    return adaptive_study(
        model, type="reading_times", text="text.tsv", times="times.csv", rate=2, **settings
    )


def gather(study):
    return run_study(study, "download", "text", "import", "score", "effects")


def test_each_story_starts_from_the_trained_weights(tiny_model):
    gather(own_study(tiny_model))
    model, sentences = (
        api.load_model(tiny_model),
        [line.split("\t")[3] for line in TEXT.splitlines()[1:]],
    )
    words = table("words")
    np.testing.assert_allclose(words.surprisal, api.score(model, sentences).surprisal, atol=1e-4)
    by_story = [api.adapt(model, story, 2).surprisal for story in (sentences[:2], sentences[2:])]
    np.testing.assert_allclose(words.adaptive, pd.concat(by_story), atol=1e-4)
    assert not np.allclose(words.adaptive, api.adapt(model, sentences, 2).surprisal, atol=1e-3)


def test_each_reader_can_be_followed_in_their_own_order(tiny_model):
    gather(own_study(tiny_model, order="reader"))
    words = table("words").query("item == '2'")
    unchanged = np.isclose(words.adaptive, words.surprisal, atol=1e-4)
    assert set(words.reader[~unchanged]) == {"a"}  # b read this item first


@pytest.mark.parametrize("average", ["tokens", "sentences"])
def test_perplexity_counts_the_closing_eos(tiny_model, average):
    text = "item\tsentence\n1\tthe king .\n2\tthe zzqx sold the lamp .\n"
    gather(own_study(tiny_model, own_times().query("position < 3"), text, average=average))
    closed = ["the king . <eos>", "the zzqx sold the lamp . <eos>"]
    bits = api.score(api.load_model(tiny_model), closed, pretokenized=True)
    units = bits.surprisal if average == "tokens" else bits.groupby("sentence").surprisal.mean()
    row = table("perplexity").iloc[0]
    assert (row.perplexity, row.share_unknown) == pytest.approx(
        (2 ** units.mean(), 1 / 9), rel=1e-5
    )
    if average == "tokens":
        assert row.perplexity_known_to_all == pytest.approx(
            2 ** units[bits.unknown == 0].mean(), rel=1e-5
        )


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
    gather(own_study(tiny_model, own_times("a"), **settings))
    assert list(table("effects").rt) == times


def test_predictors(tiny_model):
    study = own_study(tiny_model, own_times("a"), spillover=1, frequency="en", log_times=True)
    gather(study)
    effects, words = table("effects"), table("words").set_index(["item", "zone"])
    for name, lag in [("surprisal", 0), ("adaptive", 1), ("frequency", 1)]:
        raw = words[name].loc[list(zip(effects["item"], effects.zone - lag, strict=True))]
        np.testing.assert_allclose(
            effects[f"{name}_1" if lag else name], (raw - raw.mean()) / raw.std(), atol=1e-6
        )
    np.testing.assert_allclose(np.exp(effects.log_rt), effects.rt)
    frequency = words.groupby("word").frequency.first()
    assert frequency["zzqx"] == 0 < frequency["king"] < frequency["The"]


def test_regions_and_conditions(tiny_model):
    text = "item\tcondition\tsentence\n1\ta\tThe king|sold the lamp|today.\n1\tb\tThe queen|sold it|today.\n"
    times = pd.DataFrame(
        {
            "Participant": ["p", "q"],
            "item": 1,
            "condition": ["B", "a"],
            "region": 2,
            "RT": [500, 700],
        }
    )
    gather(own_study(tiny_model, times, text, exclude={"unknown": False}))
    assert table("effects")[["reader", "word", "rt"]].to_numpy().tolist() == [
        ["q", "sold the lamp", 700],
        ["p", "sold it", 500],
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: pd.concat([t, t[4:5]]), "row 38: reader a has a second time for position 5 of item 1"),
        (lambda t: t.rename(columns={"reader": "who"}), "row 20: there is a second time.*reader"),
        (lambda t: t.assign(position=t.position - 1), "row 2: the text has no position 0 of item 1"),
        (lambda t: t[:2].assign(word=["king", "sold"]), "row 2: the word is 'king', but the text has 'The'"),
        (lambda t: t.assign(rt="fast"), "row 2: `rt` is 'fast'"),
        (lambda t: t.drop(columns="rt"), "no header row has the column `rt`"),
    ],
)  # fmt: skip
def test_a_faulty_join_is_refused_before_training(tiny_model, change, message):
    with pytest.raises(SimreaderError, match=f"times.csv.*{message}"):
        preflight(plan_of(own_study(tiny_model, change(own_times()))), ["score"])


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
    assert (perplexity["adaptive"] < perplexity["non-adaptive"]).tolist() == [True] * 3
    fit = table("fit").set_index("term")
    assert fit.estimate["adaptive"] > 0
    assert fit.chisq_p["adaptive"] < 1e-6
    assert fit.p["position"] > BY_CHANCE
    # Leaving adaptive surprisal out gives the other fit.
    gain = fit.log_likelihood.iloc[0] - table("fit-without-adaptive").log_likelihood[0]
    assert fit.chisq["adaptive"] == pytest.approx(2 * gain, abs=1e-3)

    times = pd.DataFrame(toy_items.generate_rows("demo-times"))
    times.assign(rt=np.random.default_rng(seed).permutation(times.rt)).to_csv(
        "null.csv", index=False
    )
    study["experiments"]["it"]["times"] = "null.csv"
    run_study(study)
    assert table("fit").chisq_p.min() > BY_CHANCE


def test_likelihood_ratios_of_factors_and_reml_fits():
    chance = np.random.default_rng(0)
    data = pd.DataFrame(
        {
            "y": chance.normal(size=90),
            "a": list("pqr") * 30,
            "g": list("abcdefghi") * 10,
            "x": chance.normal(size=90),
        }
    )
    terms = fit_model("y ~ a + x + (1 | g)", data, reml=True, tests=["a"]).terms
    full, reduced = (
        fit_model(f"y ~ {f} + (1 | g)", data, reml=False).log_likelihood for f in ("a + x", "x")
    )
    assert terms.chisq.tolist() == pytest.approx(
        [np.nan, *[2 * (full - reduced)] * 2, np.nan], nan_ok=True, abs=1e-4
    )
    assert terms.chisq_df[1] == 2


@pytest.mark.parametrize(("alignment", "count", "zone"), [(2021, 10256, 344), (2025, 10246, 345)])
def test_all_of_natural_stories_is_scored_and_meets_its_times(
    mirror, tiny_model, alignment, count, zone
):
    everything = {"edges": False, "unknown": False}
    gather(
        adaptive_study(
            tiny_model,
            type="reading_times",
            text="naturalstories",
            times="naturalstories-means",
            alignment=alignment,
            exclude=everything,
            rate=0,
            spillover=0,
        )
    )
    words, effects = table("words"), table("effects")
    assert (len(words), words.sentence.nunique(), len(effects)) == (10256, 485, count)
    assert np.isfinite(words[["surprisal", "adaptive"]]).all(axis=None)
    assert words.groupby("genre").story.nunique().to_dict() == {
        "fairy tales": 7,
        "documentaries": 3,
    }
    assert effects.set_index(["item", "zone"]).rt["9", zone] == pytest.approx(426.0921)


def times_of(model, **settings):
    plan = run_study(adaptive_study(model, type="reading_times", **settings), "download")
    materials = plan.of_step("effects")[0].spec.materials
    return read_times(materials, read_words(materials.text))[0]


def test_the_two_sources_of_natural_stories_agree_once_aligned(mirror, shared, tiny_model):
    sample = str(shared / "data/naturalstories-readers/processed_RTs.sample.tsv")
    readers = times_of(tiny_model, text="naturalstories", times=sample)
    assert (len(readers), readers.reader.nunique()) == (86978, 88)

    def agreement(readers, alignment):
        means = times_of(
            tiny_model, text="naturalstories", times="naturalstories-means", alignment=alignment
        )
        return (
            readers.groupby(["item", "zone"]).rt.mean().corr(means.set_index(["item", "zone"]).rt)
        )

    earlier = times_of(tiny_model, text="naturalstories", times=sample, alignment=2021)
    assert min(agreement(readers, 2025), agreement(earlier, 2021)) > agreement(readers, 2021) + 0.1


def test_ucl(mirror, tiny_model):
    times = times_of(tiny_model, text="ucl-sentences", times="ucl-eyetracking")
    assert (len(times), round((times.rt == 0).mean(), 2)) == (81109, 0.35)
    assert times.groupby("background").reader.nunique().to_dict() == {
        "native": 37,
        "second language": 6,
    }
    assert (
        times_of(
            tiny_model, text="ucl-sentences", times="ucl-eyetracking", measure="RTfirstfix"
        ).rt[2]
        == 216
    )


def test_region_numbers_are_not_taken_for_word_positions(tiny_model):
    text = "item\tsentence\n1\tThe king | sold | the lamp.\n"
    times = pd.DataFrame({"item": 1, "position": [1, 2, 3], "rt": 300})
    with pytest.raises(SimreaderError, match="If these are regions"):
        gather(own_study(tiny_model, times, text))
    times = times.rename(columns={"position": "region"}).assign(
        word=["The_king", "sold", "the_lamp."]
    )
    gather(own_study(tiny_model, times, text, exclude={"edges": False}))
    assert len(table("effects")) == 3
