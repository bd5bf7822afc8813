from pathlib import Path
from random import Random
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from simreader.core.errors import SimreaderError
from simreader.core.specs import InputFile
from simreader.core.tables import read_table
from simreader.demo import items as toy_items
from simreader.demo import story_grammar as toy_stories
from simreader.experiments.priming.fillers import raw_fillers
from simreader.experiments.priming.pools import read_pools
from support.helpers import NULL_SEEDS, adaptive_study, run_study


def table(name):
    return read_table(Path(f"results/study/tables/it.{name}.tsv"))


def study_of(model, stimuli="demo-datives", **settings):
    sizes = {"primes": 30, "filler_sentences": 20, "samples": 5, "rates": [0.2]}
    return adaptive_study(
        model, type="priming", stimuli=stimuli, fillers="native", **sizes | settings
    )


def test_planted_priming_is_found_and_rate_200_gives_a_figure(story_model):
    run_study(study_of(story_model, rates=[0.2, 200]))
    effects = table("effects")
    assert (effects.query("rate == 0").change == 0).all()
    assert effects.query("rate == 200").change.min() > 3
    (both,) = table("fit-priming").query("rate == 0.2").itertuples()
    apart = table("fit-structures").query("rate == 0.2")
    assert both.ci_low > 0 and (apart.ci_low > 0).tolist() == [True, True]
    assert both.estimate == pytest.approx(effects.query("rate == 0.2").priming.mean(), rel=0.02)
    gentle = effects.query("rate == 0.2").groupby("test").change.mean()
    assert gentle["shared words"] < gentle["neither"]
    assert Path("results/study/figures/it.png").stat().st_size > 10_000


@pytest.mark.parametrize("seed", NULL_SEEDS)
def test_no_priming_is_found_between_structures_that_do_not_differ(story_model, seed):
    """Each item has one sentence under both names, so the null is exact and not only expected."""
    chance = Random(seed)
    rows = pd.DataFrame(toy_items.generate_rows("demo-datives"))
    drawn = [toy_stories.draw_sentence(chance, toy_stories.DOUBLE_OBJECT) for _ in rows.index[::2]]
    rows.assign(sentence=[each for each in drawn for _ in range(2)]).to_csv("null.csv", index=False)
    run_study(study_of(story_model, "null.csv", seed=seed), "text", "import", "score", "effects")
    effects = table("effects").query("rate > 0 and test == 'shared syntax'")
    assert list(effects.priming) == pytest.approx([0] * 10, abs=1e-6)
    assert effects.change.abs().min() > 1e-3


def test_weights_that_are_no_numbers_still_give_tables_and_a_figure(story_model):
    run_study(study_of(story_model, rates=[1e38], samples=2, primes=5))
    assert len(table("effects")) == 2 * 2 * 2 * 3
    assert Path("results/study/figures/it.pdf").exists()


def test_only_items_whose_words_are_all_known_are_sampled(story_model):
    rows = pd.DataFrame(toy_items.generate_rows("demo-datives"))
    rows.loc[20:, "sentence"] = rows.sentence.str.replace(" to ", " zzqx ")
    rows.to_csv("items.csv", index=False)
    with pytest.raises(SimreaderError, match="all words of 10 items in the pool `prime`"):
        run_study(study_of(story_model, "items.csv"))


def test_the_published_pools(mirror, tiny_model):
    spec = (
        run_study(study_of(tiny_model, "vanschijndel-datives"), "download")
        .of_step("effects")[0]
        .spec
    )
    pools = read_pools(spec.stimuli, spec.structures)
    assert [len(pool) for pool in pools.values()] == [36288, 34272]
    assert pools["test"].iloc[0].tolist() == [
        "A boy took a biker a phone .",
        "A boy took a phone to a biker .",
    ]


def test_targets_get_priming_of_their_own_and_change_nothing_else(story_model):
    """Targets with their structures' names swapped must be primed the wrong way."""
    run_study(study_of(story_model))
    alone = table("effects")
    rows = pd.DataFrame(toy_items.generate_rows("demo-datives")).query("pool == 'test'")
    names = ["double_object", "prepositional"]
    rows["condition"] = rows.condition.map(dict(zip(names, names[::-1], strict=True)))
    rows.to_csv("swapped.csv", index=False)
    run_study(study_of(story_model, targets="swapped.csv"))
    rest = table("effects").query("~test.str.startswith('target')")
    pd.testing.assert_frame_equal(rest.reset_index(drop=True), alone)
    own, swapped = read_table(Path("results/study/figures/it.transfer.tsv")).priming
    assert own > 0.05
    assert swapped == pytest.approx(-own, rel=0.2)


def test_more_samples_of_the_same_items_are_no_evidence_on_items(story_model):
    """The pool has as many items as there are primes, so its own spread sets the least error."""
    rows = pd.DataFrame(toy_items.generate_rows("demo-datives"))
    rows.groupby("pool").head(20).to_csv("few.csv", index=False)
    run_study(study_of(story_model, "few.csv", primes=10, samples=8), "text", "import", "score", "effects", "fit")  # fmt: skip
    by_item, fit = table("priming").groupby("item").priming.mean(), table("fit-priming").iloc[0]
    assert fit.estimate == pytest.approx(by_item.mean())
    assert fit.se >= by_item.sem() * 0.999 and fit.df < 16


def test_a_model_of_raw_text_gets_its_fillers_as_they_were_written():
    lines = ["It isn't Anne's (yet), is it?", "We do n't know ( yet ) , Anne 's son said .", "The <unk> left ."]  # fmt: skip
    Path("fillers.txt").write_text("\n".join(lines))
    spec = SimpleNamespace(raw_fillers=[InputFile("", "fillers.txt")], seed=1, sizes=(1, 2))
    assert sorted(raw_fillers(spec)(np.random.RandomState(0))) == [
        "It isn't Anne's (yet), is it?",
        "We don't know (yet), Anne's son said.",
    ]
