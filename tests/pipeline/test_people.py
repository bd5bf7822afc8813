"""People's reading times are fitted and drawn beside a contrast."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader.core.errors import SimreaderError
from simreader.core.tables import read_table
from simreader.demo import items as demo_items
from simreader.runner.freshness import Freshness
from simreader.runner.plan_study import plan_study
from simreader.runner.preflight import preflight
from simreader.runner.step import run_job
from simreader.stats.lme4 import fit_model
from support.helpers import ROOT, adaptive_study, plan_of, run_study
from support.study_tables import figure_table, table


def study_of(model, people, **settings):
    """Return a contrast with these `people`, by default on the demo's grammaticality illusion."""
    contrast = {"stimuli": "demo-illusion-en", "effect": "ungrammatical - grammatical"} | settings
    return adaptive_study(model, type="contrast", people=people, **contrast)


def peoples_fit():
    return table("people.fit").drop(columns="data", errors="ignore")


def test_the_planted_effect_is_found_also_in_a_users_own_file(tiny_model):
    run_study(study_of(tiny_model, "demo-people-en"))
    planted = peoples_fit()
    assert planted.ci_low[1] < -0.1 < planted.ci_high[1] < 0
    assert "Simulated reading times" in Path("results/study/figures/it.people.txt").read_text()

    rows = pd.DataFrame(demo_items.generate_rows("demo-people-en"))
    rows.loc[[0, 1], "condition"] = ["grammatical.", "ｕｎｇｒａｍｍａｔｉｃａｌ"]
    rows.loc[len(rows)] = [1, 99, "grammatical", None]
    rows.loc[len(rows)] = [1, 98, "filler", 400]
    rows = rows.assign(condition=rows.condition.str.title()).rename(columns={"rt": "Time (ms)"})
    rows.to_csv("own.csv", sep=";", decimal=",", index=False)
    run_study(study_of(tiny_model, {"path": "own.csv", "columns": {"rt": "Time (ms)"}}))
    pd.testing.assert_frame_equal(peoples_fit(), planted)
    reasons = sorted(table("people.dropped").why)
    assert reasons == ["no time, or 0", "the condition 'filler' is not in the effect"]


@pytest.mark.parametrize(
    ("last_row", "message"),
    [
        ("1,1,grammatical,300", "row 4: reader 1 has a second time"),
        ("2,1,grammatical,-3", "row 4: the time -3 is negative"),
        ("2,1,grammatical,fast", "row 4: `rt` is 'fast'"),
    ],
)
def test_faulty_times_are_named_before_anything_runs(tiny_model, last_row, message):
    rows = ["reader,item,condition,rt", "1,1,grammatical,400", "1,2,ungrammatical,350", last_row]
    Path("own.csv").write_text("\n".join(rows))
    with pytest.raises(SimreaderError, match=message):
        preflight(plan_of(study_of(tiny_model, "own.csv")), ["effects"])


def test_peoples_times_stand_only_above_their_region(tiny_model):
    items = pd.DataFrame(demo_items.generate_rows("demo-illusion-en"))
    items["sentence"] = items.sentence.str.replace(r"^(\w+)", r"[\1]", regex=True)
    items.to_csv("two.csv", index=False)
    people = {"path": "demo-people-en", "region": "late"}
    run_study(study_of(tiny_model, people, stimuli="two.csv", regions=["early", "late"]))
    assert list(figure_table("people").dropna(subset="people").region) == ["late"]


def times_by_word():
    """Return three readers' times for four items, in which `long` slows the region `verb`."""
    outside = ("other", 999)
    words_by_condition = {
        "short": [outside, outside, ("Verb", 100), ("Verb", 100), ("Noun", 300), outside],
        "long": [outside, outside, outside, ("Verb", 150), ("Verb", 150), ("Noun", 300), outside],
    }
    rows = []
    for reader, item, condition in product("abc", range(4), words_by_condition):
        for position, (region, rt) in enumerate(words_by_condition[condition], 1):
            rows.append((reader, item, condition, position, region, rt))
    return pd.DataFrame(rows, columns=["reader", "item", "condition", "position", "region", "rt"])


@pytest.mark.parametrize("per", ["word", "region"])
def test_peoples_times_are_found_for_every_region(tiny_model, per):
    lines = ["item,condition,sentence"]
    for item in range(4):
        lines.append(f"{item},short,The king [sold the] [lamp] {item}")
        lines.append(f"{item},long,The old king [sold the] [lamp] {item}")
    Path("items.csv").write_text("\n".join(lines))
    times = times_by_word()
    if per == "region":
        times = times.groupby(["reader", "item", "condition", "region"], as_index=False).rt.sum()
    times.to_csv("people.csv", index=False)
    study = study_of(
        tiny_model,
        {"path": "people.csv", "per": per},
        stimuli="items.csv",
        effect="long - short",
        regions=["verb", "noun"],
        unknown="keep",
    )
    run_study(study, "import", "score", "effects")
    trials = table("people.effects")
    assert list(trials.groupby(["region", "condition"]).rt.mean()) == [300, 300, 300, 200]
    assert len(trials) == 48


def test_franks_readers_prefer_the_grammatical_sentence_only_in_dutch(mirror, shared):
    plan = plan_study(ROOT / "studies/papers.yaml")
    (fit_job,) = (job for job in plan.of_step("fit") if job.name == "illusion.people.fit")
    for job in Freshness(plan).pending([fit_job]):
        run_job(plan, job)
    estimates = read_table(Path(fit_job.outputs[0])).query("term == 'contrast'").estimate
    assert list(np.sign(estimates)) == [1, -1, -1]
    for estimate, group in zip(estimates, ("nl_nl", "nl_en", "de_en"), strict=True):
        raw = pd.read_csv(shared / f"data/frank2016-data/RTdata_{group}.csv", skipinitialspace=True)
        published = fit_model("NP1 ~ condition + (condition | subject) + (condition | item)", raw)
        # Their files code grammatical sentences as +1, and ungrammatical ones as -1.
        assert estimate == pytest.approx(-2 * published.terms.estimate[1], abs=1e-4)
