"""People's reading times beside a contrast."""

import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader.core.errors import SimreaderError
from simreader.core.tables import read_table
from simreader.demo import items as toy_items
from simreader.experiments.contrast.people.effects import condition_codes
from simreader.runner.freshness import Freshness
from simreader.runner.plan_study import plan_study
from simreader.runner.preflight import preflight
from simreader.runner.step import run_job
from simreader.stats.lme4 import fit_model
from support.helpers import ROOT, adaptive_study, plan_of, run_study


def study_of(model, people):
    effect = "ungrammatical - grammatical"
    return adaptive_study(
        model, type="contrast", stimuli="demo-illusion-en", effect=effect, people=people
    )


def fit():
    return read_table(Path("results/study/tables/it.people.fit.tsv")).drop(
        columns="data", errors="ignore"
    )


def test_the_coefficient_is_the_weighted_sum_of_means():
    chance = random.Random(0)
    for _ in range(100):
        weights = [chance.uniform(-2, 2) for _ in range(chance.randint(1, 5))]
        weights = dict(enumerate([*weights, -sum(weights)]))
        means = [chance.gauss(6, 1) for _ in weights]
        design = condition_codes(weights).assign(intercept=1)
        assert np.linalg.solve(design, means)[0] == pytest.approx(
            np.dot(means, [*weights.values()])
        )


def test_the_planted_effect_is_found_also_in_a_users_own_file(tiny_model):
    run_study(study_of(tiny_model, "demo-people-en"))
    planted = fit()
    assert planted.ci_low[1] < -0.1 < planted.ci_high[1] < 0
    assert "Simulated reading times" in Path("results/study/figures/it.people.txt").read_text()

    rows = pd.DataFrame(toy_items.generate_rows("demo-people-en"))
    rows.loc[[0, 1], "condition"] = ["grammatical.", "ｕｎｇｒａｍｍａｔｉｃａｌ"]
    rows.loc[len(rows)] = [1, 99, "grammatical", None]
    rows.loc[len(rows)] = [1, 98, "filler", 400]
    rows = rows.assign(condition=rows.condition.str.title()).rename(columns={"rt": "Time (ms)"})
    rows.to_csv("own.csv", sep=";", decimal=",", index=False)
    run_study(study_of(tiny_model, {"path": "own.csv", "columns": {"rt": "Time (ms)"}}))
    pd.testing.assert_frame_equal(fit(), planted)
    dropped = read_table(Path("results/study/tables/it.people.dropped.tsv"))
    assert sorted(dropped.why) == ["no time, or 0", "the condition 'filler' is not in the effect"]


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("1,1,grammatical,300", "row 4: reader 1 has a second time"),
        ("2,1,grammatical,-3", "row 4: the time -3 is negative"),
        ("2,1,grammatical,fast", "row 4: `rt` is 'fast'"),
    ],
)
def test_faulty_times_are_named_before_anything_runs(tiny_model, last, message):
    rows = ["reader,item,condition,rt", "1,1,grammatical,400", "1,2,ungrammatical,350", last]
    Path("own.csv").write_text("\n".join(rows))
    with pytest.raises(SimreaderError, match=message):
        preflight(plan_of(study_of(tiny_model, "own.csv")), ["effects"])


def test_franks_readers_prefer_the_grammatical_sentence_only_in_dutch(mirror, shared):
    plan = plan_study(ROOT / "studies/papers.yaml")
    (job,) = (each for each in plan.of_step("fit") if each.name == "illusion.people.fit")
    for each in Freshness(plan).pending([job]):
        run_job(plan, each)
    ours = read_table(Path(job.outputs[0])).query("term == 'contrast'")
    assert list(np.sign(ours.estimate)) == [1, -1, -1]
    for estimate, name in zip(ours.estimate, ("nl_nl", "nl_en", "de_en"), strict=True):
        raw = pd.read_csv(shared / f"data/frank2016-data/RTdata_{name}.csv", skipinitialspace=True)
        theirs = fit_model("NP1 ~ condition + (condition | subject) + (condition | item)", raw)
        assert estimate == pytest.approx(-2 * theirs.terms.estimate[1], abs=1e-4)
