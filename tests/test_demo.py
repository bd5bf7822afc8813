"""The demo, as a new user runs it. `corpora/toy.py` says what is planted in its grammar."""

import shutil
from pathlib import Path

import pytest

from helpers import ROOT, simreader, working_in
from simreader.stats.lme4 import fit_model
from simreader.tables import read_table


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
