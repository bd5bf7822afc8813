"""Effects in milliseconds, and fits on each condition, are right for times with a planted slope."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.core.tables import read_table
from simreader.runner.freshness import Freshness
from simreader.runner.step import run_job
from support.helpers import BY_CHANCE, adaptive_study, plan_of, run_study, working_in
from support.plain_r import assert_script_repeats_estimates, r_table
from support.study_tables import table

MS_PER_BIT = 12
MS_PER_BIT_OF_PREVIOUS_WORD = 5
NOUNS = ["king", "queen", "baker", "lamp", "ring", "desk"]

PREDICTION_IN_R = f"""
lagged <- function(d) transform(d, before = c(0, head(surprisal, -1)))
fitted_words <- subset(lagged(read.csv('old.csv')), position %in% 2:8)
m <- lm(rt ~ nchar(word) + surprisal + before, fitted_words)
new <- subset(lagged(read.csv('new.csv')), position %in% 4:5)
new$ms <- predict(m, new)
new$planted <- {MS_PER_BIT} * new$surprisal + {MS_PER_BIT_OF_PREVIOUS_WORD} * new$before
is_b <- new$sentence %% 2 == 0
new[is_b, c('ms', 'planted')] - new[!is_b, c('ms', 'planted')]"""
FIT_BY_KIND_IN_R = """
d <- read.csv('d.csv')
slope <- function(rows) coef(summary(lmerTest::lmer(surprisal ~ condition + (1 | item), rows)))[2, ]
t(sapply(split(d, d$kind), slope))"""


def study_of(model, formula="rt ~ length + surprisal + surprisal_1"):
    """Return a contrast `it`, which is converted by this fit of the experiment `fillers`."""
    study = adaptive_study(
        model,
        type="contrast",
        effect="b - a",
        figure={"x": "kind"},
        stimuli={"path": "items.csv", "spillover": 1},
        milliseconds={"times": "fillers", "by": "kind", "observed": "observed.csv"},
        fits={"each": {"formula": "surprisal ~ condition + (1 | item)", "by": ["region", "kind"]}},
    )
    study["experiments"]["fillers"] = {
        "type": "reading_times",
        "models": "one",
        "times": "times.csv",
        "adapt": False,
        "spillover": 1,
        "smooth": True,
        "fit": {"formula": formula, "residuals": True},
    }
    return study


def simulated_times(model, rng):
    """Return times for random strings of words, with the planted slopes and a little noise."""
    known = [word for word in model.vocabulary.words[2:] if word.isalpha()]
    words = api.score(model, [" ".join(rng.choice(known, 9)) for _ in range(60)])
    previous = words.groupby("sentence").surprisal.shift(fill_value=0)
    planted = 200 + MS_PER_BIT * words.surprisal + MS_PER_BIT_OF_PREVIOUS_WORD * previous
    words["rt"] = planted + rng.normal(0, 5, len(words))
    return words.rename(columns={"sentence": "item"})[["item", "position", "word", "rt"]]


def items_of_two_kinds(rng):
    """Return `odd` items, where b has a noun for a determiner, and `same` ones, with two nouns."""
    rows = []
    for number, noun in enumerate(NOUNS):
        words_by_kind = {"odd": ("the", "baker"), "same": rng.choice(NOUNS, 2, replace=False)}
        for kind, words in words_by_kind.items():
            for condition, word in zip("ab", words, strict=True):
                sentence = f"the {noun} sold [{word}] rope ."
                rows.append((f"{kind}{number}", kind, condition, sentence))
    return pd.DataFrame(rows, columns=["item", "kind", "condition", "sentence"])


@pytest.fixture(scope="module")
def finished_study(tmp_path_factory, tiny_model):
    """Return the folder in which the study has run."""
    folder = tmp_path_factory.mktemp("ms")
    rng = np.random.default_rng(0)
    with working_in(folder):
        simulated_times(api.load_model(tiny_model), rng).to_csv("times.csv")
        items_of_two_kinds(rng).to_csv("items.csv")
        Path("observed.csv").write_text("kind,region,effect\nOdd,target,100\n")
        run_study(study_of(tiny_model))
    return folder


def test_the_effect_is_what_plain_r_predicts_and_what_was_planted(finished_study, tiny_model):
    model = api.load_model(tiny_model)
    with working_in(finished_study):
        sentences = pd.read_csv("items.csv").sentence.str.replace(r"[][]", "", regex=True)
        api.score(model, sentences).to_csv("new.csv")
        times = pd.read_csv("times.csv")
        bits = api.score(model, times.groupby("item").word.agg(" ".join)).surprisal
        times.assign(surprisal=bits).to_csv("old.csv")
        expected = r_table(PREDICTION_IN_R)
        effects = table("milliseconds.effects")
        summary = table("milliseconds.summary")
    np.testing.assert_allclose(effects.effect, expected.ms, atol=1e-3)
    np.testing.assert_allclose(effects.effect, expected.planted, atol=3)
    people, predicted = summary.query("kind == 'odd' and region == 'target'").itertuples()
    assert (people.source, people.estimate) == ("people", 100)
    assert predicted.ci_low > 0
    assert predicted.ratio_to_observed == pytest.approx(predicted.estimate / 100)


@pytest.mark.slow
def test_the_r_script_gives_the_effect_in_milliseconds_again(finished_study):
    script = finished_study / "results/study/tables/it.estimates.R"
    assert "not made by this script" not in script.read_text()
    assert_script_repeats_estimates(script)


def test_each_group_of_people_is_predicted_by_its_own_fit(tiny_model):
    rng = np.random.default_rng(0)
    times = simulated_times(api.load_model(tiny_model), rng)
    slow = times.assign(rt=2 * times.rt, l1="Slow", reader="s")
    pd.concat([times.assign(l1="Fast", reader="f"), slow]).to_csv("times.csv")
    items = items_of_two_kinds(rng)
    items.to_csv("items.csv")
    trials = items.merge(
        pd.DataFrame({"reader": ["f", "s"], "l1": ["fast", "slow"], "cost": [30, 70]}), how="cross"
    )
    trials.assign(rt=300 + trials.cost * (trials.condition == "b")).to_csv("trials.csv")
    study = study_of(tiny_model)
    study["experiments"]["fillers"] |= {"groups": "l1", "smooth": False}
    people = {"path": "trials.csv", "groups": "l1", "region": "target"}
    study["experiments"]["it"] |= {"milliseconds": "fillers", "people": people, "fits": {}}
    plan = plan_of(study)
    for job in Freshness(plan).pending([plan.jobs["effects it.milliseconds"]]):
        run_job(plan, job)
    means = (
        table("milliseconds.summary")
        .query("region == 'target'")
        .set_index(["source", "people"])
        .estimate
    )
    assert dict(means["people"]) == {"fast": 30, "slow": 70}
    assert means["one", "slow"] == pytest.approx(2 * means["one", "fast"])


def test_a_fit_on_each_conditions_surprisal_is_lmers(finished_study):
    with working_in(finished_study):
        fit = table("fit-each").query("region == 'target' and term == 'conditionb'")
        table("conditions").query("region == 'target'").to_csv("d.csv")
        expected = r_table(FIT_BY_KIND_IN_R)
    np.testing.assert_allclose(
        fit[["estimate", "se"]], expected[["Estimate", "Std. Error"]], rtol=1e-3, atol=1e-5
    )
    assert list(fit.p < BY_CHANCE) == [True, False]


def test_the_smooth_is_in_bits_and_has_the_planted_slope(finished_study):
    curve = read_table(finished_study / "results/study/tables/fillers.smooth.curve.tsv")
    slope, _ = np.polyfit(curve.surprisal, curve.estimate, 1)
    assert slope == pytest.approx(MS_PER_BIT, rel=0.05)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("rt ~ poly(surprisal, 2)", "holds only for the rows that were fitted"),
        ("sqrt(rt) ~ surprisal", "neither times nor"),
    ],
)
def test_a_fit_that_cannot_predict_the_items_is_refused(
    finished_study, tiny_model, formula, message
):
    study = study_of(tiny_model, formula) | {"name": "other"}
    with working_in(finished_study), pytest.raises(SimreaderError, match=message):
        run_study(study, "import", "score", "effects", "fit")
