import json
from pathlib import Path

import pytest

from simreader.core.errors import SimreaderError
from simreader.core.tables import read_table
from simreader.experiments.suites.predictions import Prediction
from simreader.runner.preflight import preflight
from support.helpers import adaptive_study, plan_of, run_study

ITEM = {"a": {1: 1.0, 2: 5.0}, "b-c": {1: 2.0, 2: 3.0}}


@pytest.mark.parametrize(
    ("formula", "holds"),
    [
        ("(2;%a%) > (2;%b-c%)", True),
        ("[ (1;%a%) + (2;%a%) ] < [ (1;%b-c%) + (2;%b-c%) ]", False),
        ("(*;%a%) - 1.0001 = (*;%b-c%)", True),
        ("[(1;%a%) > 0] & [(2;%a%) - (1;%a%) - 3 > 2]", False),
        ("((1;%a%) > 9) | ((1;%a%) > -1)", True),
    ],
)
def test_predictions(formula, holds):
    assert Prediction(formula).holds(ITEM) is holds


@pytest.mark.parametrize(
    "formula", ["", "(1;%a%)", "(1;%a%) >", "open('x') > 1", "r0 > 1", "1 < 2 < 3", "[" * 900 + "1"]
)
def test_what_is_no_prediction_is_refused(formula):
    with pytest.raises(ValueError, match="cannot be read"):
        Prediction(formula)


def suite(formula):
    def condition(name, *contents):
        return {
            "condition_name": name,
            "regions": [{"region_number": n, "content": c} for n, c in enumerate(contents, 1)],
        }

    conditions = [
        condition("good", "the king", "", " sold the", "lamp"),
        condition("bad", "the king", "", "the sold", "lamp"),
    ]
    return json.dumps(
        {
            "meta": {"name": formula},
            "predictions": [{"formula": formula}],
            "items": [{"item_number": 1, "conditions": conditions}],
        }
    )


def test_suites_and_pairs_are_judged_by_surprisal(tiny_model):
    Path("suites").mkdir()
    for number, formula in enumerate(
        ["(3;%good%) < (3;%bad%)", "(3;%good%) > (3;%bad%)", "(1;%good%) + (2;%bad%) = (1;%bad%)"]
    ):
        Path(f"suites/{number}.json").write_text(suite(formula))
    good, bad = "The king sold the lamp.", "King the the sold lamp."
    pairs = [
        {"sentence_good": good, "sentence_bad": bad},
        {"sentence_good": bad, "sentence_bad": good},
    ]
    Path("suites/pairs.jsonl").write_text("\n".join(map(json.dumps, pairs)))
    run_study(adaptive_study(tiny_model, type="suites", suites="suites"))
    assert list(read_table(Path("results/study/tables/it.effects.tsv")).correct) == [1, 0, 1, 1, 0]
    assert list(read_table(Path("results/study/figures/it.tsv")).accuracy) == [1, 0, 1, 0.5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (suite("(9;%good%) > 0"), "item 1 lacks the condition or region 9"),
        ("{}", "'meta' is missing"),
        ("[" * 10**5, "cannot be read"),
    ],
    ids=["region", "empty", "nested"],
)
def test_a_faulty_suite_is_found_before_training(tiny_model, content, message):
    Path("mine.json").write_text(content)
    with pytest.raises(SimreaderError, match=f"mine.json.*{message}"):
        preflight(plan_of(adaptive_study(tiny_model, type="suites", suites="mine.json")), ["score"])


def test_the_published_suites_run(mirror, tiny_model):
    run_study(
        adaptive_study(tiny_model, type="suites", suites=["syntaxgym-sample", "blimp"], items=30),
        "download",
        "import",
        "score",
        "effects",
    )
    coverage = read_table(Path("results/study/tables/it.coverage.tsv"))
    assert list(coverage["items"]) == [28, 24, 28, 24, 19] + [30] * 67


def test_and_and_or_are_read_from_the_left():
    true, false = "[(1;%a%) > 0]", "[(1;%a%) < 0]"
    assert not Prediction(f"{true} | {false} & {false}").holds(ITEM)
    assert Prediction(f"{true} | [{false} & {false}]").holds(ITEM)
    assert Prediction(f"{false} & {false} | {true}").holds(ITEM)


def test_each_prediction_is_reported_and_accuracy_is_tested_against_chance(tiny_model):
    content = json.loads(suite("(3;%good%) < (3;%bad%)"))
    content["predictions"].append({"formula": "(4;%good%) > (4;%bad%)"})
    Path("two.json").write_text(json.dumps(content))
    Path("pairs.txt").write_text("King the the sold lamp.\nThe king sold the lamp.\n" * 6)
    study = adaptive_study(tiny_model, type="suites", suites=["two.json", "pairs.txt"])
    with pytest.raises(SimreaderError, match="first_line"):
        preflight(plan_of(study), ["score"])
    study["experiments"]["it"]["first_line"] = "ungrammatical"
    run_study(study)
    apart = read_table(Path("results/study/tables/it.predictions.tsv"))
    assert (list(apart.prediction), list(apart.chance)) == ([1, 2, 1], [0.5] * 3)
    fit = read_table(Path("results/study/tables/it.fit.tsv")).set_index("suite").loc["pairs"]
    assert (fit.estimate, fit.p, fit.ci_low) == pytest.approx(
        (1, 2 / 2**6, 0.025 ** (1 / 6)), abs=1e-5
    )


@pytest.mark.parametrize(
    ("formula", "holds"),
    [("{tie}", None), ("{tie} & {true}", None), ("{tie} & {false}", False), ("{tie} | {true}", True), ("{tie} | {false}", None)],
)  # fmt: skip
def test_a_tie_decides_nothing(formula, holds):
    parts = {"tie": "[(1;%a%) < 1.00001]", "true": "[(1;%a%) > 0]", "false": "[(1;%a%) < 0]"}
    assert Prediction(formula.format(**parts)).holds(ITEM) is holds


@pytest.mark.parametrize(("unknown", "unreadable", "tied"), [("drop", 3, 1), ("keep", 0, 4)])
def test_pairs_that_a_model_cannot_tell_apart_are_left_out_and_counted(
    tiny_model, unknown, unreadable, tied
):
    pairs = ["The king sold the lamp.,King the the sold lamp."] * 4
    pairs += ["The king zzqxs.,The king zzqx."] * 3 + ["The king sold.,The KING sold."]
    Path("pairs.csv").write_text("\n".join(["sentence_good,sentence_bad", *pairs]))
    run_study(adaptive_study(tiny_model, type="suites", suites="pairs.csv", unknown=unknown))
    coverage = read_table(Path("results/study/tables/it.coverage.tsv")).iloc[0]
    assert list(coverage[["items", "unreadable", "tied", "judged"]]) == [8, unreadable, tied, 4]
    assert list(read_table(Path("results/study/tables/it.fit.tsv")).estimate) == [1]
    assert "is of 50% of the items" in Path("results/study/report.html").read_text()
