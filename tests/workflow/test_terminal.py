"""What a run shows, with and without a terminal, and `simreader status`."""

import os
import pty
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from simreader.runner.progress.failures import Failure, described
from simreader.runner.progress.view import View
from simreader.training.status import Reading
from support.helpers import simreader, tiny_study, write_study


def on_a_terminal(*arguments):
    """All that was drawn, without its control codes."""
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "90", "LINES": "30"}
    command = ["setsid", "--ctty", "--wait", sys.executable, "-m", "simreader", *arguments]
    run = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment)
    os.close(theirs)
    drawn = b""
    with os.fdopen(ours, "rb", buffering=0) as screen, pytest.raises(OSError):  # at its end
        while True:
            drawn += screen.read(4096)
    assert run.wait() == 0, drawn.decode()
    return re.sub(r"\x1b\[[\d;?]*\w", "", drawn.decode())


@pytest.mark.skipif(not shutil.which("setsid"), reason="needs setsid")
def test_a_terminal_gets_a_live_view_and_status_shows_the_same_from_the_files():
    study = tiny_study(experiments={})
    study["models"]["grid"]["architecture"] = "lstm"
    study["architectures"]["lstm"]["epochs"] = 12
    write_study(study)
    assert re.search(r"Models +░+ +0/1", simreader("status").stdout)
    assert not Path("results").exists()
    drawn, last = on_a_terminal("run"), f"The report: {Path('results/tiny/report.html').resolve()}"
    assert re.search(r"lstm-8-\S+ +[█░]+ +\d+/12 +\d+\.?\d* +\d+ s", drawn)
    assert drawn.splitlines()[-1] == last and "rule train" not in drawn
    assert "rule train" in next(Path(".snakemake/log").iterdir()).read_text()
    status = simreader("status").stdout
    assert re.search(r"Models +█+ +1/1", status) and status.splitlines()[-1] == last


def test_a_failed_jobs_cause_is_among_the_last_ten_lines():
    Path("empty.txt").write_text("One sentence.\n")
    study = tiny_study(experiments={})
    study["texts"]["en"]["sources"] = ["empty.txt"]
    write_study(study)
    done = simreader("run", check=False)
    assert done.returncode and "Traceback" not in done.stdout
    cause = next(line for line in done.stdout.splitlines()[-10:] if " failed: " in line)
    assert "text en-" in cause and "sentence" in cause
    assert cause in simreader("status").stdout


def test_many_failures_of_one_cause_take_one_place():
    failures = [Failure(f"train {n}", ("No space left.",), Path("log")) for n in range(50)]
    assert described(failures)[0] == "simreader: train 0 and 49 more failed: No space left."
    assert len(described(failures)) == 2


@pytest.mark.parametrize(("width", "height"), [(40, 8), (80, 24), (200, 60)])
def test_the_view_fits_its_terminal(width, height):
    view = View("A study")
    view.count("train", "running", 40)
    view.training = {
        f"transformer-1024-nl75-en25-seed{n}": Reading(1, 10, 0.1, 99.5, 60) for n in range(40)
    }
    lines = view.lines(width, height)
    assert len(lines) <= height and max(map(len, lines)) <= width
    assert ("more in training" in lines[-1].plain) == (height < 43)
