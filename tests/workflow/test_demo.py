"""The demo, as a new user runs it. `demo/bilingual_grammar.py` says what is planted in its grammar."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from simreader.core.tables import read_table
from support import page_checks
from support.browser import open_page
from support.browser_drivers import Chromium
from support.helpers import ROOT, simreader, working_in
from support.plain_r import assert_script_repeats_estimates, assert_script_repeats_fit

EXPERIMENTS = "cognates illusion separation stories relatives datives".split()
FURTHER_FIGURES = "cognates.frequency cognates.snapshots illusion.people illusion.means stories.perplexity models.curves".split()
FIGURES = [*EXPERIMENTS, *(f"{name}.estimates" for name in EXPERIMENTS), *FURTHER_FIGURES]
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


def estimates_of(demo, experiment):
    return read_table(demo / f"tables/{experiment}.estimates.tsv")


def test_every_planted_effect_is_recovered_by_models_that_have_learned_the_language(demo):
    estimates = pd.concat(estimates_of(demo, name) for name in EXPERIMENTS)
    planted = estimates.dropna(subset="planted")
    assert len(planted) == 16
    assert planted.query("recovered != True").empty
    assert estimates.learned.dropna().all()
    page = (demo / "report.html").read_text()
    assert "No estimate fits the planted" not in page
    assert page.rindex('<article class="finding"') < page.index('<section id="scorecard">')


def test_the_planted_sizes_are_in_the_scores_themselves(demo):
    """Plain means of the models' scores are a second way to the estimates."""
    effects = read_table(demo / "tables/illusion.effects.tsv")
    means = effects.groupby(["language", "corpus"], sort=False).effect.mean()
    findings = estimates_of(demo, "illusion").query("role == 'finding' and term == 'mean'")
    assert list(findings.estimate) == pytest.approx(list(means))
    assert list(means) == pytest.approx([2, 2, -2, -2, -2], abs=0.4)


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_the_r_script_gives_each_estimate_again(demo, name):
    assert_script_repeats_estimates(demo / f"tables/{name}.estimates.R")


def test_the_r_scripts_of_fits_give_their_coefficients_again(demo):
    for name in ("illusion.people", "relatives"):
        assert_script_repeats_fit(demo / f"tables/{name}.fit.R")


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_the_first_figure_draws_each_finding(demo, name):
    findings = estimates_of(demo, name).query("role == 'finding'")
    drawn = read_table(demo / f"figures/{name}.estimates.tsv").query("role == 'finding'")
    columns = ["estimate", "ci_low", "ci_high"]
    assert drawn[columns].to_numpy() == pytest.approx(findings[columns].to_numpy())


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


@pytest.mark.parametrize("width", [360, 390, 1280])
def test_the_report_has_no_broken_image_and_asks_for_nothing(demo, width):
    seen = open_page((demo / "report.html").read_text(), width)
    assert (seen["images"], seen["overflow"]) == (len(FIGURES), 0)
    assert seen["broken"] == seen["requests"] == seen["dead_links"] == []
    assert "No claim gets a verdict" in seen["text"]
    assert not re.search("agrees|differs|inconclusive", seen["text"])


def test_the_report_links_its_findings_and_prints_whole(demo):
    assert (demo / "report.html").stat().st_size < 10_000_000
    with Chromium.started() as browser:
        browser.open(demo / "report.html")
        assert all(len(links) == 3 for links in page_checks.follow_links_of_findings(browser))
        assert page_checks.faults_in_print(browser, Path("report.pdf")) == []


def test_the_latex_tables_fit_the_text(demo):
    assert page_checks.overfull_lines(sorted(demo.glob("tables/*.tex"))) == []
