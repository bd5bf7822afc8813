"""What the estimates and the figures say of a contrast agrees with numbers that plain R works out."""

import warnings
from pathlib import Path

import pandas as pd
import pytest

from simreader.core.errors import SimreaderError
from simreader.core.tables import read_table
from simreader.demo import items as demo_items
from simreader.runner.preflight import preflight
from support.helpers import plan_of, run_study, tiny_study, working_in
from support.plain_r import assert_script_repeats_estimates, assert_script_repeats_fit, r_table

FORMULA = "effect ~ architecture + (1 | item) + (1 | model)"
ODD_LEVEL = 'a"); stop("run'  # It would end a string in R.


def study_with(**settings):
    """Return a contrast with two seeds and two further fits, on a corpus that is read in order."""
    study = tiny_study()
    study["corpora"] = {"late": {"mix": {"nl": 3, "en": 1}, "order": ["nl", "en"]}}
    study["models"]["grid"] |= {"corpus": "late", "seed": [1, 2]}
    by_kind = {"formula": "effect ~ kind", "by": "architecture", "reference": {"kind": ODD_LEVEL}}
    of_one_kind = {"formula": FORMULA, "where": {"kind": ODD_LEVEL}, "reml": False}
    study["experiments"]["cognates"] |= {
        "stimuli": "items.csv",
        "unknown": "keep",
        "fit": {"formula": FORMULA},
        "fits": {"own": by_kind, "part": of_one_kind},
        **settings,
    }
    return study


@pytest.fixture(scope="module")
def finished_study(tmp_path_factory):
    """Return the folder in which the study has run. Its first item starts with an unknown word."""
    folder = tmp_path_factory.mktemp("findings")
    kinds = ("plain", ODD_LEVEL, "=1+1")
    items = pd.DataFrame(demo_items.generate_rows("demo-cognates"))
    items["kind"] = [kinds[int(item) % 3] for item in items["item"]]
    items.loc[:1, "sentence"] = "Zzqx " + items.sentence[:2]
    with working_in(folder):
        items.to_csv("items.csv", index=False)
        run_study(study_with())
    return folder


@pytest.fixture
def results(finished_study, monkeypatch):
    """Work in the finished study's folder, and return the folder of its results."""
    monkeypatch.chdir(finished_study)
    return Path("results/tiny")


@pytest.fixture(scope="module")
def lmer_estimates(finished_study):
    """Return lmerTest's estimates of each architecture's mean, and of their difference."""
    code = f"""library(lmerTest)
        rows <- read.delim("results/tiny/tables/cognates.effects.tsv")
        contest(lmer({FORMULA}, rows), rbind(c(1, 0), c(0, 1), c(1, 1)), joint = FALSE)"""
    return r_table(code, finished_study).set_axis(["lstm", "difference", "srn"])


def test_the_table_of_estimates_has_lmertests_means_and_difference(results, lmer_estimates):
    estimates = read_table(results / "tables/cognates.estimates.tsv").query("role == 'finding'")
    assert list(estimates.architecture) == ["lstm", "srn", "srn"]
    assert estimates.versus_architecture.iloc[2] == "lstm"
    expected = lmer_estimates.loc[["lstm", "srn", "difference"]]
    in_lmertest = {"estimate": "Estimate", "ci_low": "lower", "ci_high": "upper", "p": "Pr(>|t|)"}
    for column, name in in_lmertest.items():
        assert list(estimates[column]) == pytest.approx(list(expected[name]), abs=1e-3)


def test_the_script_of_the_estimates_keeps_labels_as_text(results):
    estimates = read_table(results / "tables/cognates.estimates.tsv")
    assert ODD_LEVEL in {*estimates.kind, *estimates.versus_kind}
    assert_script_repeats_estimates(results / "tables/cognates.estimates.R")


def test_the_figures_bars_are_the_fits_intervals(results, lmer_estimates):
    run_study(study_with(figure={"x": "architecture", "panels": []}))
    drawn = read_table(results / "figures/cognates.tsv").set_index("architecture")
    for architecture, row in drawn.iterrows():
        expected = list(lmer_estimates.loc[architecture, ["Estimate", "lower", "upper"]])
        assert [row.effect, row.ci_low, row.ci_high] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("fit", ["fit", "fit-own", "fit-part"])
def test_the_r_script_repeats_a_fit_and_keeps_labels_as_text(results, fit):
    assert_script_repeats_fit(results / f"tables/cognates.{fit}.R")


def test_a_study_sets_a_figures_columns_names_order_colours_and_size(results):
    figure = {
        "x": "kind",
        "colour": "architecture",
        "order": {"architecture": "srn"},
        "width": 12.7,
        "labels": {"plain": "평범한 단어", "kind": "词类"},
        "colours": {"srn": "#123456"},
    }
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        run_study(study_with(figure=figure))
    svg = (results / "figures/cognates.svg").read_text()
    for text in ("평범한 단어", "词类", "#123456", 'width="360pt"'):
        assert text in svg
    drawn = read_table(results / "figures/cognates.tsv")
    assert len(drawn) == 6
    assert drawn.architecture[0] == "srn"


def test_a_corpus_is_named_by_what_it_holds(results):
    run_study(study_with(figure={"panels": "corpus"}))
    assert "75% Dutch, then 25% English" in (results / "figures/cognates.svg").read_text()


def test_a_column_that_no_table_has_is_named(results):
    with pytest.raises(SimreaderError, match=r"there is no column 'knid'\. Did you mean 'kind'"):
        preflight(plan_of(study_with(figure={"x": "knid"})), ["score", "figure"])
