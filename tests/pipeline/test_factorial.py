"""A generated 2 × 2 × group experiment gives its planted effects, and the numbers of plain R."""

import html
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader.core.tables import read_table
from simreader.stats import fits
from simreader.stats.random_effects import SIMPLIFIED
from support.factorial_studies import FACTORS, TARGET, factorial_study, simulated_words, write_items
from support.helpers import run_study, tiny_study, working_in
from support.plain_r import assert_script_repeats_estimates, r_table
from support.study_tables import figure_table, table

PLANTED = {"a": 0.2, "ad": 0.3, "ag": -0.3}
TERMS = {
    "a": "ambiguity",
    "d": "distance",
    "g": "people",
    "ad": "ambiguity:distance",
    "ag": "ambiguity:people",
    "dg": "distance:people",
    "adg": "ambiguity:distance:people",
}
UP_TO_ESTIMATES = ("effects", "fit", "estimates")
AT_TARGET = {"where": {"region": "target"}}
CROSSED = "log_rt ~ ambiguity * distance"
READ_IN_R = f"""d <- subset(read.csv("times.csv"), position == {TARGET})
    d <- transform(d, a = grepl("^Amb", condition) - 0.5, d = grepl("Long", condition) - 0.5, g = (group == "L1") - 0.5)"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory, tiny_model):
    """Return the folder of the whole study, in which a model reads the items too."""
    folder = tmp_path_factory.mktemp("factorial")
    with working_in(folder):
        times = simulated_words(effects=PLANTED)
        run_study(
            factorial_study(tiny_model, times, models="one", unknown="keep", people_fit=AT_TARGET)
        )
    return folder


@pytest.fixture
def estimates(finished, monkeypatch):
    monkeypatch.chdir(finished)
    return table("estimates")


def of_people(estimates, region, role=("finding", "control")):
    rows = estimates[(estimates.fit == "it.people.fit") & (estimates.region == region)]
    return rows[rows.role.isin(role)].set_index("term")


def test_the_planted_effects_are_found(estimates):
    rows = of_people(estimates, "target")
    assert set(rows.index) == set(TERMS.values())
    for code, term in TERMS.items():
        assert abs(rows.estimate[term] - PLANTED.get(code, 0)) < 4 * rows.se[term]
        if code in PLANTED:
            assert rows.verdict[term] == ("above" if PLANTED[code] > 0 else "below")
    statements = of_people(estimates, "target").statement
    assert statements["ambiguity"] == "reading time was higher with Amb than with Unamb"
    assert (
        "Amb − Unamb in reading time was more negative with L1 than with L2"
        in statements["ambiguity:people"]
    )


def test_the_estimates_are_those_of_plain_r_with_codes_made_by_hand(estimates):
    plain = r_table(f"""{READ_IN_R}
        m <- lmerTest::lmer(log(rt) ~ a * d * g + (a * d || reader) + (a * d * g || item), d)
        data.frame(term = gsub(":", "", names(lme4::fixef(m))), coef(summary(m)))[-1, ]""")
    rows = of_people(estimates, "target").loc[plain.term.map(TERMS)]
    np.testing.assert_allclose(rows.estimate, plain["Estimate"], atol=1e-5)
    np.testing.assert_allclose(rows.se, plain["Std..Error"], rtol=2e-3)
    np.testing.assert_allclose(rows.df, plain["df"], rtol=0.02)


def test_an_interaction_is_followed_by_its_simple_effects(estimates):
    overall = of_people(estimates, "target").estimate
    simple = of_people(estimates, "target", role=["further"]).loc["ambiguity"]
    for column, first, interaction in [("distance", "Long", "ad"), ("people", "L1", "ag")]:
        rows = simple.dropna(subset=column)
        codes = (rows[column] == first) - 0.5
        assert len(rows) == 2
        np.testing.assert_allclose(
            rows.estimate, overall["ambiguity"] + codes * overall[TERMS[interaction]]
        )
    assert simple.statement.str.startswith("at region target, ").all()
    assert simple.p_adjusted.isna().all()


def test_the_models_effects_are_paired_tests_over_items(estimates):
    scores = table("surprisals").query("region == 'target'")
    by_item = scores.pivot(index="item", columns="condition", values="surprisal")
    effects = by_item @ np.array([[0.5, 0.5, -0.5, -0.5], [0.5, -0.5, 0.5, -0.5], [1, -1, -1, 1]]).T
    rows = estimates.query("label == 'one' and region == 'target' and role == 'finding'")
    np.testing.assert_allclose(rows.estimate, effects.mean(), atol=1e-6)
    np.testing.assert_allclose(rows.se, effects.sem(), rtol=1e-4)
    assert list(rows.df) == pytest.approx([15] * 3)


def test_the_figure_has_the_means_and_intervals_of_cousineau_and_morey(estimates):
    plain = r_table(f"""{READ_IN_R}
        m <- with(subset(d, group == "L2"), tapply(rt, list(reader, condition), mean))
        se <- apply(m - rowMeans(m), 2, sd) / sqrt(nrow(m)) * sqrt(4 / 3)
        data.frame(mean = colMeans(m), sd = apply(m, 2, sd), ci_high = colMeans(m) + qt(0.975, nrow(m) - 1) * se)""")
    drawn = figure_table("means")
    rows = drawn.query("people == 'L2' and region == 'target'")
    np.testing.assert_allclose(rows[["mean", "sd", "ci_high"]], plain[["mean", "sd", "ci_high"]])
    assert list(rows.readers) == [16] * 4
    assert len(drawn.dropna(subset="label")) == 2 * 4


def test_the_methods_give_the_formula_and_the_readers(estimates):
    page = html.unescape(re.sub(r"<[^>]+>", "", Path("results/study/report.html").read_text()))
    assert "All 32 readers (16 in “L1” and 16 in “L2”) were analysed." in page
    assert "The response was the logarithm of the times." in page
    assert "log_rt ~ ambiguity * distance * people + diag(ambiguity * distance | reader)" in page


@pytest.mark.slow
def test_the_r_script_gives_the_estimates_again(estimates):
    assert_script_repeats_estimates(Path("results/study/tables/it.estimates.R"))


def test_a_fit_that_fails_loses_its_highest_slopes_and_says_so(tiny_model, monkeypatch):
    fit_group = fits.fit_group

    def fail_with_interactions(spec, group):
        if re.search(r"\([^|]*[*:].*\|", group.formula.text):
            return replace(fit_group(spec, replace(group, rows=group.rows[:0])), message="failed")
        return fit_group(spec, group)

    monkeypatch.setattr(fits, "fit_group", fail_with_interactions)
    times = simulated_words(readers=16, items=8, groups=["L1"])
    run_study(factorial_study(tiny_model, times, people_fit=AT_TARGET), *UP_TO_ESTIMATES)
    rows = table("estimates")
    slopes = "diag(ambiguity + distance | reader) + diag(ambiguity + distance | item)"
    assert set(rows.formula) == {f"log_rt ~ ambiguity * distance + {slopes}"}
    assert rows.converged.all() and rows.note.str.lower().str.contains(SIMPLIFIED).all()
    coefficients = table("people.fit")
    np.testing.assert_allclose(rows.query("role == 'finding'").se, coefficients.se[1:], rtol=1e-6)


def test_three_groups_get_f_tests_and_then_each_groups_effect(tiny_model):
    times = simulated_words(readers=24, items=8, groups=["c", "a", "b"], effects={"ag": 0.5})
    factors = {
        "ambiguity": {"Amb": ["amb_long", "amb_short"], "Unamb": ["unamb_long", "unamb_short"]}
    }
    study = factorial_study(tiny_model, times, factors=factors, people_fit=AT_TARGET)
    run_study(study, *UP_TO_ESTIMATES)
    rows = table("estimates")
    (test,) = rows.query("term == 'ambiguity:people'").itertuples()
    assert (test.f_df, test.verdict) == (2, "clear")
    in_each = rows.query("term == 'ambiguity' and role == 'further'")
    assert list(in_each.people) == ["a", "b", "c"]
    assert list(in_each.estimate) == pytest.approx([-0.25, -0.25, 0.25], abs=0.1)


@pytest.mark.slow
def test_readers_and_items_that_differ_in_their_slopes_give_no_more_effects_than_chance(tiny_model):
    """The bounds are those that a true rate of 5% passes in 999 of 1,000 such runs."""
    tests = []
    for seed in range(40):
        times = simulated_words(seed, slopes=0.08, correlation=0.5)
        run_study(factorial_study(tiny_model, times, people_fit=AT_TARGET), *UP_TO_ESTIMATES)
        tests.append(table("estimates").query("role == 'finding'").assign(study=seed))
    tests = pd.concat(tests)
    false_alarms = (tests.p < 0.05).sum()
    studies = tests.query("verdict != 'unclear'").study.nunique()
    print(
        f"p < .05 in {false_alarms} of {len(tests)} tests; a clear effect in {studies} of 40 studies"
    )
    assert len(tests) == 240 and false_alarms <= 24 and studies <= 7


@pytest.mark.parametrize(
    ("effect", "weights", "formula"),
    [
        ("(amb_long - unamb_long) - (amb_short - unamb_short)", [1, -1, -1, 1], CROSSED),
        (
            "(amb_long + amb_short) / 2 - (unamb_long + unamb_short) / 2",
            [0.5, 0.5, -0.5, -0.5],
            CROSSED,
        ),
        ("unamb_short - amb_short", [0, -1, 0, 1], CROSSED),
        ("amb_long - unamb_short", [1, 0, 0, -1], "log_rt ~ condition"),
    ],
)
def test_the_effect_comes_from_a_formula_without_contrast(tiny_model, effect, weights, formula):
    times = simulated_words(readers=4, items=4, effects=PLANTED)
    fit = AT_TARGET | {"formula": formula}
    times[["ambiguity", "distance"]] = times.condition.str.split("_", expand=True)
    # Without `factors`, only the conditions of the effect are kept.
    settings = {"factors": None if all(weights) else FACTORS, "effect": effect, "people_fit": fit}
    study = factorial_study(tiny_model, times, {"groups": None}, **settings)
    run_study(study, *UP_TO_ESTIMATES)
    at_target = times.query("position == @TARGET")
    means = np.log(at_target.rt).groupby(at_target.condition).mean()
    (row,) = table("estimates").query("term == 'contrast'").itertuples()
    assert row.estimate == pytest.approx(np.dot(weights, means))


def test_the_arbitrary_terms_beside_an_effect_are_never_stated(tiny_model):
    effect = "(amb_long - unamb_long) - (amb_short - unamb_short)"
    fit = AT_TARGET | {"formula": "log_rt ~ contrast + other_1 + other_2"}
    times = simulated_words(readers=4, items=4, effects=PLANTED)
    study = factorial_study(
        tiny_model, times, {"groups": None}, factors=None, effect=effect, people_fit=fit
    )
    run_study(study, *UP_TO_ESTIMATES)
    assert list(table("estimates").term) == ["contrast"]


def test_a_reciprocal_scale_and_a_score_change_neither_the_finding_nor_the_figure(tiny_model):
    times = simulated_words(readers=8, items=8, effects={"a": 0.3})
    times["score"] = 60 + 5 * times.reader.str[1:].astype(int)
    times["rt"] *= 1 + (times.score - 77.5) / 100 * times.condition.str.startswith("Amb")
    fit = AT_TARGET | {"formula": "I(1000 / rt) ~ contrast * score + (1 | reader)"}
    settings = {
        "factors": None,
        "effect": "amb_long - unamb_long",
        "people_fit": fit,
        "unknown": "keep",
    }
    run_study(factorial_study(tiny_model, times, {"groups": None}, models="one", **settings))
    (row,) = table("estimates").query("term == 'contrast'").itertuples()
    assert row.statement.startswith("reading time was higher in the amb long")
    rows = table("people.effects").query("region == 'target'")
    speeds = (1000 / rows.rt).groupby(rows.condition).mean()
    assert figure_table("people").dropna(subset="people").estimate.item() == pytest.approx(
        speeds.amb_long - speeds.unamb_long, abs=0.01
    )
    assert "up is slower" in Path("results/study/figures/it.people.txt").read_text()
    page = Path("results/study/report.html").read_text()
    assert "The response was I(1000 / rt)." in page and "logarithm of the times" not in page


def test_a_fit_can_name_the_length_frequency_and_surprisal_of_the_regions_words(tiny_model):
    import wordfreq

    fit = {"formula": "log_rt ~ length + frequency + surprisal + surprisal_1"}
    times = simulated_words(readers=4, items=8)
    settings = {"models": "one", "unknown": "keep", "language": "en", "people_fits": {"words": fit}}
    run_study(factorial_study(tiny_model, times, **settings), "import", "score", "effects")
    rows = table("people.predictors.effects").query("region == 'target'")
    words = table("words").set_index(["item", "condition", "position"])
    words = words.surprisal.where(words.unknown == 0)
    assert rows.surprisal.notna().any()
    for column, position in {"surprisal": TARGET, "surprisal_1": TARGET - 1}.items():
        expected = [
            words[item, condition, position]
            for item, condition in zip(rows["item"], rows.condition, strict=True)
        ]
        np.testing.assert_allclose(rows[column], expected)
    assert list(rows.length) == list(rows.word.str.len())
    assert list(rows.frequency) == [wordfreq.zipf_frequency(word, "en") for word in rows.word]


def test_several_measures_get_their_own_fits_without_any_sentences(tiny_model):
    words = simulated_words(readers=8, items=8, effects={"a": 0.4}).query("position in (5, 6)")
    random = np.random.default_rng(0)
    times = words.rename(columns={"rt": "IA_FIRST_RUN_DWELL_TIME"}).assign(
        IA_DWELL_TIME=2 * words.rt, IA_REGRESSION_OUT=random.integers(0, 2, len(words)), IA_SKIP=0
    )
    times.loc[times.index[0], "IA_SKIP"] = 1
    people = {"measures": ["gaze", "total", "regression"], "groups": None}
    fit = {"formula": "log_rt ~ ambiguity * distance"}
    study = factorial_study(tiny_model, times, people, stimuli=None, regions=[5], people_fit=fit)
    run_study(study)
    rows = table("estimates").query("term == 'ambiguity' and role == 'finding'")
    assert list(zip(rows.measure, rows.unit, rows.n, strict=True)) == [
        ("gaze", "log ms", 63),
        ("total", "log ms", 64),
        ("regression", "log odds", 63),
    ]
    assert rows.statement.iloc[0] == "gaze duration was higher with Amb than with Unamb"
    means = read_table(Path("results/study/tables/it.people.means.tsv"))
    assert list(pd.unique(means.unit)) == ["ms", "share"]


@pytest.mark.slow
def test_the_seeds_of_trained_models_share_one_test_of_each_effect():
    write_items()
    study = tiny_study(name="study")
    study["models"]["grid"] |= {"architecture": "lstm", "seed": [1, 2]}
    formula = "surprisal ~ ambiguity + (1 | item)"
    contrast = {"type": "contrast", "models": "grid", "stimuli": "items.csv", "unknown": "keep"}
    factors = {"ambiguity": ["amb", "unamb"], "distance": ["long", "short"]}
    study["experiments"] = {
        "it": contrast | {"factors": factors, "fits": {"own": {"formula": formula}}}
    }
    run_study(study)
    rows = table("estimates").query("term == 'ambiguity' and region == '1'")
    rows = rows[~rows.question.str.contains("in each")]
    assert list(rows.role) == ["finding", "further"] and list(rows.seeds) == [2, 2]
    assert rows.versus_ambiguity.iloc[1] == "amb"
    assert rows.estimate.iloc[0] == pytest.approx(-rows.estimate.iloc[1], abs=1e-6)
    assert_script_repeats_estimates(Path("results/study/tables/it.estimates.R"))


@pytest.mark.slow
def test_an_effect_is_compared_between_groups_in_residual_times_and_in_answers(tiny_model):
    times = simulated_words(readers=16, items=8, effects={"a": 0.3, "ag": 0.6})
    is_right = np.random.default_rng(0).random((16, 8)) < 0.7
    times["correct"] = is_right[times.reader.str[1:].astype(int), times["item"]] * 1
    times["condition"] = times.condition.replace({"Amb_Short": "filler"})
    people = {"residual": "length", "measures": ["rt", "correct"], "exclude": {"wrong": True}}
    settings = {
        "factors": None,
        "effect": "amb_long - unamb_long",
        "models": "one",
        "unknown": "keep",
    }
    run_study(factorial_study(tiny_model, times, people, **settings))
    rows = table("estimates").query(
        "fit == 'it.people.fit' and role == 'finding' and region != 'after'"
    )
    assert list(zip(rows.term, rows.unit, strict=True)) == [
        ("contrast", "ms"),
        ("contrast", "log odds"),
        ("condition:people", "ms"),
        ("condition:people", "log odds"),
    ]
    assert list(rows.verdict.iloc[[0, 2]]) == ["above", "above"]
    assert list(figure_table("people").query("region == 'target'").people.dropna()) == [
        "all",
        "L1",
        "L2",
    ]
