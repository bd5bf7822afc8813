"""Priming experiments on a model that has learnt a grammar in which structures repeat."""

from pathlib import Path
from random import Random

import pandas as pd
import pytest

from simreader.core.errors import SimreaderError
from simreader.demo import story_grammar
from simreader.demo.items import generate_rows
from simreader.experiments.priming.pools import read_pools
from support.helpers import NULL_SEEDS, adaptive_study, run_study
from support.study_tables import figure_table, table

UP_TO_EFFECTS = ("text", "import", "score", "effects")


def priming_study(model, stimuli="demo-datives", **settings):
    small = {"primes": 30, "filler_sentences": 20, "samples": 5, "rates": [0.2]}
    return adaptive_study(
        model, type="priming", stimuli=stimuli, fillers="native", **(small | settings)
    )


def demo_datives():
    """Return the demo's items, in which each item has two rows in a row."""
    return pd.DataFrame(generate_rows("demo-datives"))


def test_planted_priming_is_found_and_rate_200_gives_a_figure(story_model):
    run_study(priming_study(story_model, rates=[0.2, 200]))
    effects = table("effects")
    assert (effects.query("rate == 0").change == 0).all()
    assert effects.query("rate == 200").change.min() > 3

    at_gentle_rate = effects.query("rate == 0.2")
    (overall,) = table("fit-priming").query("rate == 0.2").itertuples()
    by_structure = table("fit-structures").query("rate == 0.2")
    assert overall.ci_low > 0
    assert (by_structure.ci_low > 0).tolist() == [True, True]
    assert overall.estimate == pytest.approx(at_gentle_rate.priming.mean(), rel=0.02)
    change_by_test = at_gentle_rate.groupby("test").change.mean()
    assert change_by_test["shared words"] < change_by_test["neither"]
    assert Path("results/study/figures/it.png").stat().st_size > 10_000

    drawn = figure_table().query("rate == 0.2")
    points = table("estimates").query("role == 'detail' and rate == 0.2")
    assert list(drawn.ci_low) == list(points.ci_low) == list(table("fit").query("rate < 1").ci_low)


def test_the_figure_keeps_its_intervals_when_the_study_changes_the_fit(story_model):
    small = {"primes": 5, "filler_sentences": 0, "samples": 2}
    run_study(priming_study(story_model, **small), *UP_TO_EFFECTS, "fit", "estimates", "figure")
    usual = figure_table()
    changed = priming_study(story_model, fit={"by": "sample"}, **small)
    run_study(changed, *UP_TO_EFFECTS, "fit", "estimates", "figure")
    assert usual.ci_low.notna().sum() == 6
    pd.testing.assert_frame_equal(figure_table(), usual)


@pytest.mark.parametrize("seed", NULL_SEEDS)
def test_no_priming_is_found_between_structures_that_do_not_differ(story_model, seed):
    """Each item has one sentence under both names, so the null is exact and not only expected."""
    random = Random(seed)
    rows = demo_datives()
    sentences = []
    for _ in range(len(rows) // 2):
        sentence = story_grammar.draw_sentence(random, story_grammar.DOUBLE_OBJECT)
        sentences += [sentence, sentence]
    rows.assign(sentence=sentences).to_csv("null.csv", index=False)
    run_study(priming_study(story_model, "null.csv", seed=seed), *UP_TO_EFFECTS)
    effects = table("effects").query("rate > 0 and test == 'shared syntax'")
    assert list(effects.priming) == pytest.approx([0] * 10, abs=1e-6)
    assert effects.change.abs().min() > 1e-3


def test_weights_that_are_no_numbers_still_give_tables_and_a_figure(story_model):
    run_study(priming_study(story_model, rates=[1e38], samples=2, primes=5))
    # There are two structures, two samples, two rates and three tests.
    assert len(table("effects")) == 2 * 2 * 2 * 3
    assert Path("results/study/figures/it.pdf").exists()


def test_only_items_whose_words_are_all_known_are_sampled(story_model):
    rows = demo_datives()
    rows.loc[20:, "sentence"] = rows.sentence.str.replace(" to ", " zzqx ")
    rows.to_csv("items.csv", index=False)
    with pytest.raises(SimreaderError, match="all words of 10 items in the pool `prime`"):
        run_study(priming_study(story_model, "items.csv"))


def test_the_published_pools(mirror, tiny_model):
    plan = run_study(priming_study(tiny_model, "vanschijndel-datives"), "download")
    spec = plan.of_step("effects")[0].spec
    pools = read_pools(spec.stimuli, spec.structures)
    assert [len(pool) for pool in pools.values()] == [36288, 34272]
    assert pools["test"].iloc[0].tolist() == [
        "A boy took a biker a phone .",
        "A boy took a phone to a biker .",
    ]


def test_targets_get_priming_of_their_own_and_change_nothing_else(story_model):
    """Targets with their structures' names swapped must be primed the wrong way."""
    run_study(priming_study(story_model))
    without_targets = table("effects")
    targets = demo_datives().query("pool == 'test'")
    other_name = {"double_object": "prepositional", "prepositional": "double_object"}
    targets.assign(condition=targets.condition.map(other_name)).to_csv("swapped.csv", index=False)

    run_study(priming_study(story_model, targets="swapped.csv"))
    other_tests = table("effects").query("~test.str.startswith('target')")
    pd.testing.assert_frame_equal(other_tests.reset_index(drop=True), without_targets)
    priming, priming_of_targets = figure_table("transfer").priming
    assert priming > 0.05
    assert priming_of_targets == pytest.approx(-priming, rel=0.2)


def test_more_samples_of_the_same_items_are_no_evidence_on_items(story_model):
    """The pool has as many items as there are primes, so its own spread sets the least error."""
    demo_datives().groupby("pool").head(20).to_csv("few.csv", index=False)
    run_study(priming_study(story_model, "few.csv", primes=10, samples=8), *UP_TO_EFFECTS, "fit")
    by_item = table("priming").groupby("item").priming.mean()
    fit = table("fit-priming").iloc[0]
    assert fit.estimate == pytest.approx(by_item.mean())
    assert fit.se >= by_item.sem() * 0.999
    assert fit.df < 16
