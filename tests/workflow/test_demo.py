"""The demo, as a new user runs it. `demo/bilingual_grammar.py` says what is planted in its grammar."""

import re
import shutil
from pathlib import Path

import pytest

from simreader.core.tables import read_table
from simreader.stats.lme4 import fit_model
from support.browser import open_page
from support.helpers import BY_CHANCE, ROOT, simreader, working_in
from support.plain_r import assert_script_repeats_fit

FIGURES = (
    "cognates cognates.frequency cognates.snapshots illusion illusion.people separation stories "
    "stories.perplexity relatives datives across across.transfer models.curves"
).split()
NOTE_ON_DATA = "Generated data|Simulated reading times"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """Run the demo once, and return its folder of results."""
    folder = tmp_path_factory.mktemp("demo")
    shutil.copy(ROOT / "config.yaml", folder)
    with working_in(folder):
        Path("output.txt").write_text(simreader("run").stdout)
        assert "Nothing to be done" in simreader("run").stdout
        assert not Path("results/downloads").exists()
    return folder / "results/demo"


def test_the_output_is_short_and_ends_with_the_reports_path(demo):
    lines = (demo.parents[1] / "output.txt").read_text().splitlines()
    assert len(lines) < 250
    assert max(len(line) for line in lines) < 300
    assert lines[-1] == f"The report: {demo / 'report.html'}"


def test_the_findings_come_first_with_each_planted_effect_beside_the_one_recovered(demo):
    page = (demo / "report.html").read_text()
    findings = re.findall(r'<article class="finding".*?</article>', page, re.DOTALL)
    assert len(findings) == 7
    assert page.index(findings[-1]) < page.index('<section id="scorecard">')
    assert all("95% CI [" in finding and "<svg" in finding for finding in findings)
    # Only the separation has no known answer.
    assert sum(">Planted<" in finding for finding in findings) == 6
    assert "No estimate fits the planted" not in page


def test_each_r_script_gives_its_fits_numbers_again(demo):
    """Run one script of each kind of experiment. `test_findings.py` has the unusual fits."""
    for name in ("cognates", "illusion.people", "separation", "stories", "relatives", "across"):
        assert_script_repeats_fit(demo / f"tables/{name}.fit.R")


def mean_effect(demo, experiment, query):
    """Fit the mean of an experiment's effect in some of its rows."""
    effects = read_table(demo / f"tables/{experiment}.effects.tsv").query(query)
    return fit_model("effect ~ 1 + (1 | item) + (1 | model)", effects).terms.iloc[0]


def test_the_planted_null_is_recovered(demo):
    """A 95% interval misses 0 for one seed in twenty, so the null is judged by its size."""
    null = mean_effect(demo, "cognates", "corpus == 'english'")
    planted = mean_effect(demo, "cognates", "corpus == 'balanced'")
    assert abs(null.estimate) < planted.estimate / 2
    assert null.p > BY_CHANCE


def test_the_planted_cognate_effect_is_recovered(demo):
    assert mean_effect(demo, "cognates", "corpus == 'balanced'").ci_low > 0.5


@pytest.mark.parametrize(("language", "planted"), [("nl", 2), ("en", -2)])
def test_the_planted_preferences_are_recovered(demo, language, planted):
    effect = mean_effect(demo, "illusion", f"language == '{language}'")
    assert effect.estimate == pytest.approx(planted, abs=0.6)
    assert effect.p < 0.001


def test_every_output_is_made_and_says_that_its_data_are_generated(demo):
    for name in FIGURES:
        for suffix in ("pdf", "png", "svg", "tsv"):
            assert (demo / f"figures/{name}.{suffix}").stat().st_size > 500
    for path in [*demo.rglob("*.txt"), *demo.rglob("*.tex"), *demo.rglob("*.svg")]:
        assert re.search(NOTE_ON_DATA, path.read_text()), path
    for path in demo.rglob("*.tsv"):
        table = read_table(path)
        assert all(re.search(NOTE_ON_DATA, note) for note in table.data), path
        if "term" in table:
            estimates = table.filter(regex="estimate$")
            assert estimates.size, path
            assert estimates.notna().all(axis=None), path


def test_structure_carries_over_between_grammars_that_differ_only_in_their_words(demo):
    priming = read_table(demo / "tables/across.fit-priming.tsv").query("rate == 0.2")
    assert list(priming.test) == ["shared syntax", "target syntax"]
    assert priming.estimate.min() > 0


@pytest.mark.parametrize("width", [360, 390, 1280])
def test_the_report_has_no_broken_image_and_asks_for_nothing(demo, width):
    seen = open_page((demo / "report.html").read_text(), width)
    assert (seen["images"], seen["overflow"]) == (len(FIGURES), 0)
    assert seen["broken"] == seen["requests"] == seen["dead_links"] == []
    assert "No claim gets a verdict" in seen["text"]
    assert not re.search("agrees|differs|inconclusive", seen["text"])
