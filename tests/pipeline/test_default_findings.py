"""What the default fits and findings say of simulated scores, against plain R or a planted answer."""

import importlib
import pkgutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.calibration import contrast
from benchmarks.calibration.harness import SimulatedStudy, study_with
from simreader.core.hashing import digest
from simreader.experiments import KINDS
from simreader.experiments.base.estimates.table import write_estimates
from simreader.report.findings import findings_of
from support.plain_r import assert_script_repeats_fit, r_table

CORPUS_EFFECTS = {"english": 0.0, "bilingual": 1.0}
ITEM_EFFECTS = np.random.default_rng(0).normal(0, 0.7, len(contrast.ITEMS))


def simulate_scores(spec, model):
    """Return scores that do not depend on which other models there are. N-grams differ wildly."""
    identity = digest([model.corpus, model.architecture, model.size, model.seed])
    random = np.random.default_rng(int(identity, 16))
    deviation = 0.3 if model.model_type == "network" else 3
    model_effect = random.normal(CORPUS_EFFECTS[model.corpus], deviation)
    return contrast.scores_with(random.normal(model_effect + ITEM_EFFECTS, deviation))


def run_cognates(baselines=False, grid=None, simulate=simulate_scores, **settings):
    """Fit a contrast called `x` to simulated scores of two corpora's models, and return the study."""
    contrast.write_items()
    study = study_with(CORPUS_EFFECTS, x=contrast.COGNATES | settings)
    study["models"]["readers"] |= grid or {}
    if baselines:
        study["models"]["counts"] = {"corpus": list(CORPUS_EFFECTS), "ngram": [1, 5]}
        study["experiments"]["x"]["models"] = ["readers", "counts"]
    simulated = SimulatedStudy(study)
    simulated.run(simulate, "effects x", *simulated.fits("x"))
    return simulated


def summary_of(simulated):
    """Return the sentences and caveats that the report would have for the contrast."""
    job = simulated.plan.jobs["estimates x"]
    write_estimates(pkgutil.resolve_name(job.task), job.spec)
    return findings_of(simulated.results("x"))


def estimates_of(simulated):
    return pd.concat(finding.rows for finding in simulated.findings("x"))


def test_each_corpus_has_its_effect_and_a_difference_with_slopes_by_item():
    means, difference = run_cognates().findings("x")
    estimates = pd.concat([means.rows, difference.rows])
    plain = r_table("""library(lmerTest)
        rows <- read.delim("results/calibration/tables/x.effects.tsv")
        rows$corpus <- factor(rows$corpus, c("english", "bilingual"))
        one <- function(name) lmer(effect ~ 1 + (1 | item) + (1 | model), rows[rows$corpus == name, ])
        both <- lmer(effect ~ corpus + (corpus | item) + (1 | model), rows)
        rbind(coef(summary(one("english"))), coef(summary(one("bilingual"))), coef(summary(both))[2, ])""")
    assert list(estimates.estimate) == pytest.approx(list(plain["Estimate"]), abs=1e-6)
    assert list(estimates.se) == pytest.approx(list(plain["Std. Error"]), rel=1e-3)
    assert (estimates.df.to_numpy() >= 2 - 1e-6).all()
    assert (estimates.df.to_numpy() < plain["df"]).all()

    p_values = ", ".join(str(p) for p in estimates.p)
    adjusted = r_table(f"p.adjust(c({p_values}), 'holm')").x
    assert list(estimates.p_adjusted) == pytest.approx(list(adjusted))
    assert list(estimates.verdict != "unclear") == list(adjusted < 0.05)
    for fit in ("fit", "fit-corpora"):
        assert_script_repeats_fit(Path(f"results/calibration/tables/x.{fit}.R"))


def test_a_difference_between_corpora_is_the_mean_over_architectures_and_sizes():
    simulated = run_cognates(grid={"architecture": ["srn", "lstm"], "size": [16, 32]})
    means = simulated.results("x").table("effects").groupby("corpus").effect.mean()
    difference = simulated.findings("x")[1].rows.iloc[0]
    assert difference.estimate == pytest.approx(means["bilingual"] - means["english"])
    random_effects = "(corpus | item) + (1 | item:label) + (1 | model) + (1 | corpus:seed)"
    assert random_effects in difference.formula


@pytest.mark.parametrize(
    "fit", [{}, {"formula": "effect ~ corpus + (1 | item) + (1 | model)"}], ids=["default", "own"]
)
def test_baselines_change_nothing_that_is_said_of_the_networks(fit):
    without_baselines = estimates_of(run_cognates(fit=fit))
    with_baselines = estimates_of(run_cognates(baselines=True, fit=fit))
    assert set(with_baselines.model_type.dropna()) == {"network", "1-gram", "5-gram"}
    networks = with_baselines[with_baselines.model_type.fillna("network") == "network"]
    columns = ["estimate", "ci_low", "ci_high", "p_adjusted"]
    assert networks[columns].to_numpy() == pytest.approx(without_baselines[columns].to_numpy())


def test_corpora_with_one_seed_are_not_compared():
    (means,) = run_cognates(grid={"seed": 7}).findings("x")
    assert list(means.rows.term) == ["mean", "mean"]


def test_a_formula_without_a_term_for_models_is_told_so():
    caveats = summary_of(run_cognates(fit={"formula": "effect ~ corpus + (1 | item)"})).caveats
    assert any("no term for `model`" in caveat for caveat in caveats)


def test_frequency_has_one_slope_between_items_and_another_within_them():
    """One slope for both would leave an intercept of about half a bit, where none is planted."""
    contrast.write_items()
    random = np.random.default_rng(1)
    item_means = random.normal(1, 1, len(contrast.ITEMS))
    deviations_by_seed = random.normal(0, 0.5, (3, len(item_means)))
    deviations_by_seed -= deviations_by_seed.mean(axis=0)

    def simulate(spec, model):
        deviations = deviations_by_seed[model.seed - 1]
        rows = contrast.scores_with(random.normal(-item_means - 0.4 * deviations, 0.02))
        # The rows of the controls come first, and then those of the cognates.
        frequency = np.concatenate([item_means + deviations, np.zeros_like(item_means)])
        return rows.assign(frequency=frequency, frequency_en=frequency)

    simulated = SimulatedStudy(study_with(x=contrast.COGNATES | {"frequency": True}))
    simulated.run(simulate, "effects x", "fit x.fit-frequency")
    estimates = simulated.results("x").table("fit-frequency").set_index("term").estimate
    planted = {"(Intercept)": 0, "frequency_mean": -1, "frequency_deviation": -0.4}
    assert estimates.to_dict() == pytest.approx(planted, abs=0.03)


@pytest.mark.parametrize("kind", KINDS)
def test_the_calibration_of_each_kind_finds_a_large_planted_effect(kind):
    calibration = importlib.import_module(f"benchmarks.calibration.{kind}")
    outcomes = calibration.trial(0, 2 * calibration.EFFECT)
    assert any(outcome.is_found for outcome in outcomes)
