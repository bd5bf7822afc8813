"""A step that is run by hand uses the files that its command shows, or does not run."""

import logging

import pytest

from simreader.runner.step import paths_read, paths_written, run_step
from simreader.runner.step_request import StepRequest
from support.helpers import plan_of, tiny_study


@pytest.fixture(autouse=True)
def _own_logging(monkeypatch):
    """Undo how a step sets up the logging of its process."""
    logger = logging.getLogger("simreader")
    monkeypatch.setattr(logger, "handlers", [])
    monkeypatch.setattr(logger, "propagate", True)
    monkeypatch.setattr(logging, "raiseExceptions", True)
    yield
    logger.setLevel(logging.NOTSET)


def test_a_training_reads_its_corpus_and_writes_its_folder():
    plan = plan_of(tiny_study(experiments={}))
    job = plan.of_step("train")[0]
    assert paths_read(plan, job) == [job.spec.corpus]
    assert paths_written(job) == [job.folder]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"reads": ["other"]}, "`summary models` does not read other."),
        ({"writes": ["other"]}, "`summary models` does not write other."),
        ({"writes": ["results/tiny/tables/models.tsv"]}, "`summary models` needs the step `train"),
    ],
)
def test_a_command_that_does_not_fit_the_study_is_refused(files, message, capsys):
    plan_of(tiny_study(experiments={}))
    assert run_step(StepRequest(step="summary", name="models", **files)) == 1
    assert message in capsys.readouterr().err
