"""Trial-order experiments: their lists, and the garden-path penalty that a model shows in them."""

from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.demo import story_grammar
from simreader.demo.items import generate_rows
from simreader.experiments.trial_order.lists import confounded_lists, read_lists
from support.helpers import BY_CHANCE, NULL_SEEDS, adaptive_study, changed_steps, plan_of, run_study
from support.study_tables import table


def trial_order_study(model, stimuli, rate, **settings):
    return adaptive_study(model, type="trial_order", stimuli=stimuli, rate=rate, **settings)


def trials_of(model, stimuli, **settings):
    plan = run_study(trial_order_study(model, stimuli, rate=2, **settings), "download")
    return read_lists(plan.of_step("effects")[0].spec.lists)


@pytest.mark.parametrize("seed", range(3))
def test_sixteen_counterbalanced_lists(tiny_model, seed):
    trials = trials_of(tiny_model, "relatives-en-2", seed=seed)
    lists = [rows for _, rows in trials.groupby("list", sort=False)]
    assert len({tuple(rows.sentence) for rows in lists}) == 16
    for rows in lists:
        assert rows["item"].is_unique
        counts = rows.condition.value_counts().to_dict()
        assert counts == {"filler": 80, "ambiguous": 20, "unambiguous": 20}
    assert list(lists[0].sentence) == list(lists[1].sentence)[::-1]
    assert list(lists[0]["item"]) == list(lists[2]["item"])
    critical = trials[trials.order > 0]
    assert set(critical.groupby(["item", "condition"]).order.mean()) == {20.5}
    assert set(critical.groupby(["order", "condition"]).size()) == {8}
    assert not confounded_lists(trials)


def test_prasads_lists_are_read_and_found_confounded(mirror, tiny_model):
    trials = trials_of(tiny_model, "prasad-lists")
    assert trials.groupby("list").size().tolist() == [80] * 16
    critical = trials[trials.order > 0]
    marked_words = critical.sentence.str.extract(r"\[(\S+)\]")[0].groupby(critical["item"])
    assert set(marked_words.nunique()) == {1}
    assert marked_words.first()[["2", "14"]].tolist() == ["purred", "refused"]
    experimental_lists = {name for name in trials.list if "exp" in name}
    assert experimental_lists <= set(confounded_lists(trials))


def test_ready_made_lists_each_start_afresh_and_a_confound_is_noted(story_model, caplog):
    rows = pd.DataFrame(generate_rows("demo-relatives"))
    ambiguous = rows.query("condition == 'ambiguous'")[:6]
    unambiguous = rows.query("condition == 'unambiguous'")[6:12]
    trials = pd.concat([ambiguous, unambiguous]).assign(trial=range(1, 13))
    # The second list's rows are backwards in the file, and `trial` puts them in order again.
    lists = pd.concat([trials.assign(list="A"), trials[::-1].assign(list="B")])
    lists.to_csv("lists.csv", index=False)
    run_study(trial_order_study(story_model, "lists.csv", rate=2))

    sentences = trials.sentence.str.replace(r"[\[\]]", "", regex=True)
    words = api.adapt(api.load_model(story_model), sentences, 2)
    expected = words.groupby("sentence").surprisal.agg(lambda surprisals: surprisals[-3:].mean())
    for _, effects in table("effects").groupby("list"):
        np.testing.assert_allclose(effects.sort_values("trial").surprisal, expected, atol=1e-4)
    assert "confounded with order in the lists A, B" in caplog.text
    assert "confounded" in table("fit").data[0]


def test_a_further_column_stays_with_its_sentence_in_every_list(tiny_model):
    rows = pd.DataFrame(generate_rows("demo-relatives"))
    rows.assign(tag=rows["item"].astype(str) + rows.condition).to_csv("tagged.csv", index=False)
    study = trial_order_study(tiny_model, "tagged.csv", rate=0, orders=1, unknown="keep")
    run_study(study, "import", "score", "effects")
    effects = table("effects")
    assert effects["list"].nunique() == 4
    assert list(effects.tag) == list(effects["item"].astype(str) + effects.condition)


def test_the_planted_penalty_and_its_decline_are_found(story_model):
    run_study(trial_order_study(story_model, "demo-relatives", rate=0.5))
    fit = table("fit").set_index("term")
    slopes = table("fit-slopes").set_index("term")
    effects = table("effects")
    assert fit.ci_low["ambiguity"] > 0
    assert fit.ci_high["ambiguity:log_order"] < 0
    assert slopes.ci_high["conditionambiguous:log_order"] < 0
    assert table("penalties").penalty.mean() == pytest.approx(fit.estimate["ambiguity"], abs=0.02)
    assert abs(effects.residual.corr(effects.trial)) < 1e-6


@pytest.mark.parametrize("seed", NULL_SEEDS)
def test_nothing_is_found_between_conditions_that_do_not_differ(story_model, seed):
    random = Random(seed)
    rows = []
    for item in range(20):
        for condition in ("ambiguous", "unambiguous"):
            words = story_grammar.draw_sentence(random, story_grammar.REDUCED).split()
            words[-3] = f"[{words[-3]}]"
            rows.append({"item": item, "condition": condition, "sentence": " ".join(words)})
    pd.DataFrame(rows).to_csv("null.csv", index=False)
    run_study(trial_order_study(story_model, "null.csv", rate=0.5))
    fit = table("fit").set_index("term")
    assert fit.p[["ambiguity", "ambiguity:log_order"]].min() > BY_CHANCE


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
        trials_of(tiny_model, "items.csv")


def test_changing_the_rate_retrains_nothing():
    study = trial_order_study(None, "demo-relatives", rate=20)
    study["models"] = {"one": {"corpus": "both", "architecture": "lstm", "size": 8, "seed": 1}}
    before = plan_of(study)
    study["experiments"]["it"]["rate"] = 2
    changed = changed_steps(before, plan_of(study))
    assert changed == {"score", "effects", "fit", "estimates", "figure", "report"}
