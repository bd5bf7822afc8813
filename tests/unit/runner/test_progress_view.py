"""The view and the causes of failures fit the room that they have."""

from pathlib import Path

import pytest

from simreader.runner.progress.failures import Failure, describe_failures
from simreader.runner.progress.state import JobState, RunState
from simreader.runner.progress.view import View
from simreader.training.status import TrainingStatus


def test_many_failures_of_one_cause_take_one_place():
    failures = [
        Failure(job=f"train {number}", cause=("No space left.",), log=Path("log"))
        for number in range(50)
    ]
    lines = describe_failures(failures)
    assert lines[0] == "simreader: train 0 and 49 more failed: No space left."
    assert len(lines) == 2


@pytest.mark.parametrize(("width", "height"), [(40, 8), (80, 24), (200, 60)])
def test_the_view_fits_its_terminal(width, height):
    state = RunState("study")
    state.add("train", JobState.RUNNING, jobs=40)
    status = TrainingStatus(epoch=1, epochs=10, share=0.1, perplexity=99.5, seconds_left=60)
    state.training = {f"transformer-1024-nl75-en25-seed{seed}": status for seed in range(40)}
    lines = View(title="A study", state=state).lines(width, height)
    assert len(lines) <= height
    assert max(map(len, lines)) <= width
    assert ("more in training" in lines[-1].plain) == (height < 43)


def test_the_steps_of_one_heading_share_a_row():
    state = RunState("study")
    state.add("effects", JobState.DONE)
    state.add("audit", JobState.QUEUED)
    state.add("text", JobState.DUE, jobs=2)
    lines = View(title=state.summary, state=state).lines(width=20 * 5)
    assert [line.plain.split() for line in lines] == [
        "study: 1 of 4 jobs done".split(),
        ["Texts", "░" * 20, "0/2"],
        ["Tables", "█" * 10 + "░" * 10, "1/2", "1", "queued"],
    ]
