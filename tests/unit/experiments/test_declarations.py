"""What steps and kinds declare: the code that enters their hashes, and their tables' titles."""

from pathlib import Path

import pytest

from simreader.core.source_code import PACKAGE, code_matching
from simreader.report.specs import Report
from support.helpers import plan_of, tiny_study


def python_files_in(*folders):
    files = set()
    for folder in folders:
        files.update((PACKAGE / folder).rglob("*.py"))
    return files


def hashed_code(plan, job_id):
    return {Path(file.path) for file in plan.jobs[job_id].spec.code}


@pytest.mark.parametrize("pattern", Report.shared_code)
def test_no_declared_code_has_been_moved_away(pattern):
    assert code_matching([pattern])


def test_figures_and_the_report_hash_the_code_that_draws_them_and_numbers_do_not():
    plan = plan_of(tiny_study())
    drawing = python_files_in("figures", "experiments/contrast")
    reporting = python_files_in("report", "scorecard", "experiments/base")
    assert hashed_code(plan, "figure cognates") >= drawing
    assert hashed_code(plan, "report page") >= drawing | reporting
    assert PACKAGE / "resources/report/page.html" in hashed_code(plan, "report page")
    assert not hashed_code(plan, "effects cognates")


def test_a_figure_waits_for_the_estimates_whose_intervals_it_draws():
    assert "estimates cognates" in plan_of(tiny_study()).jobs["figure cognates"].needs


def test_the_report_shows_a_kinds_tables_under_their_titles_and_none_of_its_data():
    study = tiny_study()
    study["experiments"]["cognates"] |= {
        "people": "demo-people-en",
        "fits": {"mine": {"contrasts": "architecture", "residuals": True}},
    }
    chapter = plan_of(study).jobs["report page"].spec.chapters[-1]
    assert {Path(table.path).stem: table.info.title for table in chapter.tables} == {
        "cognates.dropped": "Left out",
        "cognates.baselines": "The effect in n-gram models of the same corpus",
        "cognates.competence": "Perplexity on held-out text, beside n-gram models of the same corpus",
        "cognates.audit": "Stimulus audit",
        "cognates.fit": "Coefficients of the main fit",
        "cognates.estimates": "Estimates",
        "cognates.means": "The models' means",
        "cognates.people.participants": "Participants",
        "cognates.people.means": "People's means",
        "cognates.people.accuracy": "Accuracy by condition and by item",
        "cognates.fit-mine": "Fit: mine",
        "cognates.fit-mine.contrasts": "Fit: mine: contrasts",
        "cognates.people.dropped": "Left out of people's times",
        "cognates.people.fit": "People's fit",
    }
