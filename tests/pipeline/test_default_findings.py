"""What the default fits and findings say of simulated scores, against plain R or a planted answer."""

import importlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.calibration import contrast
from benchmarks.calibration.harness import SimulatedStudy, study_with
from simreader.core.hashing import digest
from simreader.experiments import KINDS, load_kinds
from simreader.report.findings import findings_of
from support.plain_r import assert_repeats, r_table

MEANS = {"english": 0.0, "bilingual": 1.0}
ITEMS = np.random.default_rng(0).normal(0, 0.7, len(contrast.ITEMS))


def scores(spec, model):
    """A model's scores do not depend on which others there are. N-grams differ wildly."""
    random = np.random.default_rng(int(digest([model.corpus, model.architecture, model.size, model.seed]), 16))  # fmt: skip
    spread = 0.3 if model.model_type == "network" else 3
    return contrast.scores_with(random.normal(random.normal(MEANS[model.corpus], spread) + ITEMS, spread))  # fmt: skip


def cognates(baselines=False, grid=None, **settings):
    contrast.write_items()
    study = study_with(MEANS, x=contrast.COGNATES | settings)
    study["models"]["readers"] |= grid or {}
    if baselines:
        study["models"]["counts"] = {"corpus": list(MEANS), "ngram": [1, 5]}
        study["experiments"]["x"]["models"] = ["readers", "counts"]
    simulated = SimulatedStudy(study)
    simulated.run(scores, "effects x", *simulated.fits("x"))
    return simulated


def told(simulated):
    return findings_of(simulated.results("x"), load_kinds({})["contrast"])


def test_each_corpus_has_its_effect_and_a_difference_with_slopes_by_item():
    means, difference = cognates().findings("x")
    plain = r_table("""library(lmerTest)
        rows <- read.delim("results/calibration/tables/x.effects.tsv")
        rows$corpus <- factor(rows$corpus, c("english", "bilingual"))
        one <- function(name) lmer(effect ~ 1 + (1 | item) + (1 | model), rows[rows$corpus == name, ])
        both <- lmer(effect ~ corpus + (corpus | item) + (1 | model), rows)
        rbind(coef(summary(one("english"))), coef(summary(one("bilingual"))), coef(summary(both))[2, ])""")
    ours = pd.concat([means.rows, difference.rows])
    assert list(ours.estimate) == pytest.approx(list(plain["Estimate"]), abs=1e-6)
    assert list(ours.se) == pytest.approx(list(plain["Std. Error"]), rel=1e-3)
    assert (ours.df.to_numpy() >= 2 - 1e-6).all() and (ours.df.to_numpy() < plain["df"]).all()
    adjusted = r_table(f"p.adjust(c({', '.join(map(str, ours.p))}), 'holm')").x
    assert list(ours.p_adjusted) == pytest.approx(list(adjusted))
    assert list(ours.side != 0) == list(adjusted < 0.05)
    for fit in ("fit", "fit-corpora"):
        assert_repeats(Path(f"results/calibration/tables/x.{fit}.R"))


def test_a_difference_between_corpora_is_the_mean_over_architectures_and_sizes():
    simulated = cognates(grid={"architecture": ["srn", "lstm"], "size": [16, 32]})
    means = simulated.results("x").table("effects").groupby("corpus").effect.mean()
    row = simulated.findings("x")[1].rows.iloc[0]
    assert row.estimate == pytest.approx(means["bilingual"] - means["english"])
    assert "(corpus | item) + (1 | item:label) + (1 | model) + (1 | corpus:seed)" in row.formula


@pytest.mark.parametrize(
    "fit", [{}, {"formula": "effect ~ corpus + (1 | item) + (1 | model)"}], ids=["default", "own"]
)
def test_baselines_change_nothing_that_is_said_of_the_networks(fit):
    columns = ["estimate", "ci_low", "ci_high", "p_adjusted"]
    alone = pd.concat(finding.rows for finding in cognates(fit=fit).findings("x"))
    beside = pd.concat(finding.rows for finding in cognates(True, fit=fit).findings("x"))
    assert set(beside.model_type.dropna()) == {"network", "1-gram", "5-gram"}
    networks = beside[beside.model_type.fillna("network") == "network"]
    assert networks[columns].to_numpy() == pytest.approx(alone[columns].to_numpy())


def test_the_findings_say_how_they_were_adjusted_and_need_no_excuse():
    found = told(cognates())
    assert "adjusted p" in found.sentences[0] and "Compared with" in found.sentences[1]
    assert len(found.caveats) == 1 and "Holm" in found.caveats[0]


def test_one_seed_is_spoken_of_alone_and_is_not_compared():
    found = told(cognates(grid={"seed": 7}))
    assert "for seed 7 alone of models trained on English" in " ".join(found.sentences)
    assert "Compared with" not in " ".join(found.sentences)


def test_a_formula_without_a_term_for_models_is_told_so():
    caveats = told(cognates(fit={"formula": "effect ~ corpus + (1 | item)"})).caveats
    assert any("no term for `model`" in caveat for caveat in caveats)


def test_frequency_has_one_slope_between_items_and_another_within_them():
    """One slope for both would leave an intercept of about half a bit, where none is planted."""
    contrast.write_items()
    random = np.random.default_rng(1)
    between = random.normal(1, 1, len(contrast.ITEMS))
    deviations = random.normal(0, 0.5, (3, len(between)))
    deviations -= deviations.mean(axis=0)

    def simulate(spec, model):
        within = deviations[model.seed - 1]
        rows = contrast.scores_with(random.normal(-between - 0.4 * within, 0.02))
        frequency = np.r_[between + within, 0 * between]
        return rows.assign(frequency=frequency, frequency_en=frequency)

    simulated = SimulatedStudy(study_with(x=contrast.COGNATES | {"frequency": True}))
    simulated.run(simulate, "effects x", "fit x.fit-frequency")
    fit = simulated.results("x").table("fit-frequency").set_index("term").estimate
    planted = {"(Intercept)": 0, "frequency_mean": -1, "frequency_deviation": -0.4}
    assert fit.to_dict() == pytest.approx(planted, abs=0.03)


@pytest.mark.parametrize("kind", KINDS)
def test_the_calibration_of_each_kind_finds_a_large_planted_effect(kind):
    module = importlib.import_module(f"benchmarks.calibration.{kind}")
    assert any(outcome.is_found for outcome in module.trial(0, 2 * module.EFFECT))


def test_no_clear_effect_is_said_of_any_case_and_not_of_all():
    contrast.write_items()
    study = study_with(MEANS, x=contrast.COGNATES | {"fit": {"by": ["corpus", "size"]}})
    study["models"]["readers"]["size"] = [16, 32]
    simulated = SimulatedStudy(study)

    def null(spec, model):
        noise = np.random.default_rng(model.seed).normal(0, 0.1, len(ITEMS))
        return contrast.scores_with(model.seed - 2 + noise)

    simulated.run(null, "effects x", *simulated.fits("x"))
    text = " ".join(told(simulated).sentences)
    assert "in any of the 4 cases" in text and "p > .999" in text


def test_a_summary_that_is_cut_short_names_what_it_leaves_out(monkeypatch):
    simulated = cognates()
    assert "leaves out" not in " ".join(told(simulated).caveats)
    monkeypatch.setattr("simreader.report.findings._SENTENCES", 1)
    assert f"leaves out “{simulated.findings('x')[1].title}”" in " ".join(told(simulated).caveats)
