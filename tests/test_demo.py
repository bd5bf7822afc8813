"""The demo, as a new user runs it. `corpora/toy.py` says what is planted in its grammar."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from helpers import ROOT, simreader, working_in
from simreader.jobs import spec_of
from simreader.stats.fits import fit_table
from simreader.stats.lme4 import fit_model
from simreader.study.planner import plan_study
from simreader.tables import read_table, write_table


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    shutil.copy(ROOT / "config.yaml", folder)
    with working_in(folder):
        simreader("run")
        assert "Nothing to be done" in simreader("run").stdout
        assert not Path("results/downloads").exists()
    return folder / "results/demo"


def overall(demo, experiment, rows):
    effects = read_table(demo / f"tables/{experiment}.effects.tsv").query(rows)
    return fit_model("effect ~ 1 + (1 | item) + (1 | model)", effects).terms.iloc[0]


def test_the_planted_null_is_recovered(demo):
    effect = overall(demo, "cognates", "corpus == 'english'")
    assert effect.ci_low < 0 < effect.ci_high
    assert abs(effect.estimate) < 0.3


def test_the_planted_cognate_effect_is_recovered(demo):
    assert overall(demo, "cognates", "corpus == 'balanced'").ci_low > 0.5


@pytest.mark.parametrize(("language", "planted"), [("nl", 2), ("en", -2)])
def test_the_planted_preferences_are_recovered(demo, language, planted):
    effect = overall(demo, "illusion", f"language == '{language}'")
    assert effect.estimate == pytest.approx(planted, abs=0.6)
    assert effect.p < 0.001


def test_every_output_is_made_and_says_that_its_data_are_generated(demo):
    for name in ("cognates", "illusion", "stories", "stories.perplexity", "relatives", "datives"):
        for suffix in ("pdf", "png", "tsv"):
            assert (demo / f"figures/{name}.{suffix}").stat().st_size > 500
    for path in demo.rglob("*.tsv"):
        table = read_table(path)
        assert table.data.map(lambda note: "Generated data" in note).all(), path
        assert "estimate" not in table or table.estimate.notna().all(), path


def test_the_pilots_formulas_can_be_fitted_to_a_design_like_its_own(demo):
    """The demo has the pilot's corpora and architectures, and as many sizes and seeds."""
    for job in plan_study(ROOT / "studies/pilot.yaml").of_rule("fit"):
        if job.name.startswith(("cognates", "illusion")):
            data = demo / "tables" / Path(job.spec["data"]).name
            rows = read_table(data).query("language == 'en'").drop(columns="data")
            write_table(
                Path("effects.tsv"),
                rows if "three-way" in job.name else rows.query("corpus != 'english'"),
            )
            fit_table(replace(spec_of(job), data="effects.tsv"))
            assert read_table(Path(job.outputs[1])).estimate.notna().all(), job.name
