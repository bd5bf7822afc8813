"""Experiments with SyntaxGym's suites and with minimal pairs, from their files to the report."""

import json
from pathlib import Path

import pytest

from simreader.core.errors import SimreaderError
from simreader.runner.preflight import preflight
from support.helpers import adaptive_study, plan_of, run_study
from support.study_tables import figure_table, table

GOOD = "The king sold the lamp."
BAD = "King the the sold lamp."


def syntaxgym_condition(name, contents):
    regions = [
        {"region_number": number, "content": content}
        for number, content in enumerate(contents, start=1)
    ]
    return {"condition_name": name, "regions": regions}


def syntaxgym_suite(*formulas):
    """Return the JSON of a suite with one item, which is named after its first prediction."""
    conditions = [
        syntaxgym_condition("good", ["the king", "", " sold the", "lamp"]),
        syntaxgym_condition("bad", ["the king", "", "the sold", "lamp"]),
    ]
    return json.dumps(
        {
            "meta": {"name": formulas[0]},
            "predictions": [{"formula": formula} for formula in formulas],
            "items": [{"item_number": 1, "conditions": conditions}],
        }
    )


def test_suites_and_pairs_are_judged_by_surprisal(tiny_model):
    Path("suites").mkdir()
    formulas = [
        "(3;%good%) < (3;%bad%)",
        "(3;%good%) > (3;%bad%)",
        "(1;%good%) + (2;%bad%) = (1;%bad%)",
    ]
    for number, formula in enumerate(formulas):
        Path(f"suites/{number}.json").write_text(syntaxgym_suite(formula))
    pairs = [
        {"sentence_good": GOOD, "sentence_bad": BAD},
        {"sentence_good": BAD, "sentence_bad": GOOD},
    ]
    Path("suites/pairs.jsonl").write_text("\n".join(json.dumps(pair) for pair in pairs))
    run_study(adaptive_study(tiny_model, type="suites", suites="suites"))
    assert list(table("effects").correct) == [1, 0, 1, 1, 0]
    assert list(figure_table().accuracy) == [1, 0, 1, 0.5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (syntaxgym_suite("(9;%good%) > 0"), "item 1 lacks the condition or region 9"),
        ("{}", "'meta' is missing"),
        ("[" * 10**5, "cannot be read"),
    ],
    ids=["region", "empty", "nested"],
)
def test_a_faulty_suite_is_found_before_training(tiny_model, content, message):
    Path("mine.json").write_text(content)
    study = adaptive_study(tiny_model, type="suites", suites="mine.json")
    with pytest.raises(SimreaderError, match=f"mine.json.*{message}"):
        preflight(plan_of(study), ["score"])


def test_the_published_suites_run(mirror, tiny_model):
    suites = ["syntaxgym-sample", "blimp"]
    study = adaptive_study(tiny_model, type="suites", suites=suites, items=30)
    run_study(study, "download", "import", "score", "effects")
    assert list(table("coverage")["items"]) == [28, 24, 28, 24, 19] + [30] * 67


def test_each_prediction_is_reported_and_accuracy_is_tested_against_chance(tiny_model):
    Path("two.json").write_text(syntaxgym_suite("(3;%good%) < (3;%bad%)", "(4;%good%) > (4;%bad%)"))
    Path("pairs.txt").write_text(f"{BAD}\n{GOOD}\n" * 6)
    study = adaptive_study(tiny_model, type="suites", suites=["two.json", "pairs.txt"])
    with pytest.raises(SimreaderError, match="first_line"):
        preflight(plan_of(study), ["score"])

    study["experiments"]["it"]["first_line"] = "ungrammatical"
    run_study(study)
    predictions = table("predictions")
    assert list(predictions.prediction) == [1, 2, 1]
    assert list(predictions.chance) == [0.5, 0.5, 0.5]
    # These are the exact test and interval for six successes in six trials.
    fit = table("fit").set_index("suite").loc["pairs"]
    assert fit.estimate == pytest.approx(1, abs=1e-5)
    assert fit.p == pytest.approx(2 / 2**6, abs=1e-5)
    assert fit.ci_low == pytest.approx(0.025 ** (1 / 6), abs=1e-5)


@pytest.mark.parametrize(("unknown", "unreadable", "tied"), [("drop", 3, 1), ("keep", 0, 4)])
def test_pairs_that_a_model_cannot_tell_apart_are_left_out_and_counted(
    tiny_model, unknown, unreadable, tied
):
    plain_pairs = [f"{GOOD},{BAD}"] * 4
    with_unknown_words = ["The king zzqxs.,The king zzqx."] * 3
    alike_but_for_case = "The king sold.,The KING sold."
    lines = ["sentence_good,sentence_bad", *plain_pairs, *with_unknown_words, alike_but_for_case]
    Path("pairs.csv").write_text("\n".join(lines))
    run_study(adaptive_study(tiny_model, type="suites", suites="pairs.csv", unknown=unknown))
    coverage = table("coverage").iloc[0]
    assert list(coverage[["items", "unreadable", "tied", "judged"]]) == [8, unreadable, tied, 4]
    assert list(table("fit").estimate) == [1]
    assert "is of 50% of the items" in Path("results/study/report.html").read_text()
