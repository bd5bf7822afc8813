from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.core.tables import read_table
from simreader.demo import items as toy_items
from simreader.demo import story_grammar as toy_stories
from simreader.experiments.trial_order.lists import confounded_lists, read_lists, region_of
from support.helpers import BY_CHANCE, NULL_SEEDS, adaptive_study, changed_steps, plan_of, run_study


def table(name):
    return read_table(Path(f"results/study/tables/it.{name}.tsv"))


def lists_of(model, stimuli, **settings):
    plan = run_study(
        adaptive_study(model, type="trial_order", stimuli=stimuli, rate=2, **settings), "download"
    )
    return read_lists(plan.of_step("effects")[0].spec.lists)


@pytest.mark.parametrize("seed", range(3))
def test_sixteen_counterbalanced_lists(tiny_model, seed):
    trials = lists_of(tiny_model, "relatives-en-2", seed=seed)
    lists = [rows for _, rows in trials.groupby("list", sort=False)]
    assert len({tuple(rows.sentence) for rows in lists}) == 16
    for rows in lists:
        assert rows["item"].is_unique
        assert rows.condition.value_counts().to_dict() == {
            "filler": 80,
            "ambiguous": 20,
            "unambiguous": 20,
        }
    assert list(lists[0].sentence) == list(lists[1].sentence)[::-1]
    assert list(lists[0]["item"]) == list(lists[2]["item"])
    critical = trials[trials.order > 0]
    assert set(critical.groupby(["item", "condition"]).order.mean()) == {20.5}
    assert set(critical.groupby(["order", "condition"]).size()) == {8}
    assert not confounded_lists(trials)


def test_the_region_is_three_words_from_the_bracket():
    words, places = region_of("The men told [ ran ] home , very fast today.", 3)
    assert [words[place] for place in places] == ["ran", "home", "very"]


def test_prasads_lists_are_read_and_found_confounded(mirror, tiny_model):
    trials = lists_of(tiny_model, "prasad-lists")
    assert trials.groupby("list").size().tolist() == [80] * 16
    marked = trials[trials.order > 0].assign(word=lambda t: t.sentence.str.extract(r"\[(\S+)\]")[0])
    assert set(marked.groupby("item").word.nunique()) == {1}
    assert marked.groupby("item").word.first()[["2", "14"]].tolist() == ["purred", "refused"]
    assert {name for name in set(trials.list) if "exp" in name} <= set(confounded_lists(trials))


def test_ready_made_lists_each_start_afresh_and_a_confound_is_noted(story_model, caplog):
    rows = pd.DataFrame(toy_items.generate_rows("demo-relatives"))
    chosen = [
        rows.query(f"condition == '{c}'")[n : n + 6]
        for c, n in [("ambiguous", 0), ("unambiguous", 6)]
    ]
    one = pd.concat(chosen).assign(trial=range(1, 13))
    pd.concat([one.assign(list="A"), one[::-1].assign(list="B")]).to_csv("lists.csv", index=False)
    run_study(adaptive_study(story_model, type="trial_order", stimuli="lists.csv", rate=2))
    words = api.adapt(
        api.load_model(story_model), one.sentence.str.replace(r"[\[\]]", "", regex=True), 2
    )
    expected = words.groupby("sentence").surprisal.agg(lambda each: each[-3:].mean())
    for _, effects in table("effects").groupby("list"):
        np.testing.assert_allclose(effects.sort_values("trial").surprisal, expected, atol=1e-4)
    assert "confounded with order in the lists A, B" in caplog.text
    assert "confounded" in table("fit").data[0]


def test_the_planted_penalty_and_its_decline_are_found(story_model):
    run_study(adaptive_study(story_model, type="trial_order", stimuli="demo-relatives", rate=0.5))
    fit, effects = table("fit").set_index("term"), table("effects")
    assert fit.ci_low["ambiguity"] > 0 > fit.ci_high["ambiguity:log_order"]
    assert table("fit-slopes").set_index("term").ci_high["conditionambiguous:log_order"] < 0
    assert table("penalties").penalty.mean() == pytest.approx(fit.estimate["ambiguity"], abs=0.02)
    assert abs(effects.residual.corr(effects.trial)) < 1e-6


@pytest.mark.parametrize("seed", NULL_SEEDS)
def test_nothing_is_found_between_conditions_that_do_not_differ(story_model, seed):
    chance, rows = Random(seed), []
    for item in range(20):
        for condition in ("ambiguous", "unambiguous"):
            words = toy_stories.draw_sentence(chance, toy_stories.REDUCED).split()
            rows.append((item, condition, " ".join([*words[:-3], f"[{words[-3]}]", *words[-2:]])))
    pd.DataFrame(rows, columns=["item", "condition", "sentence"]).to_csv("null.csv", index=False)
    run_study(adaptive_study(story_model, type="trial_order", stimuli="null.csv", rate=0.5))
    terms = table("fit").set_index("term")
    assert terms.p[["ambiguity", "ambiguity:log_order"]].min() > BY_CHANCE


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,ambiguous,The [end] now.", "ends before a region of 3"),
        ("1,reduced,[A] b c", "neither `filler`"),
    ],
)
def test_faulty_items(tiny_model, row, message):
    Path("items.csv").write_text(f"item,condition,sentence\n{row}\n")
    with pytest.raises(SimreaderError, match=f"items.csv, row 2: .*{message}"):
        lists_of(tiny_model, "items.csv")


def test_changing_the_rate_retrains_nothing():
    study = adaptive_study(None, type="trial_order", stimuli="demo-relatives", rate=20)
    study["models"] = {"one": {"corpus": "both", "architecture": "lstm", "size": 8, "seed": 1}}
    before = plan_of(study)
    study["experiments"]["it"]["rate"] = 2
    changed = changed_steps(before, plan_of(study))
    assert changed == {"score", "effects", "fit", "figure", "report"}
