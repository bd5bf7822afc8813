"""A run shows its progress with and without a terminal, and `simreader status` shows the same."""

import os
import pty
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.helpers import simreader, tiny_study, write_study


def on_a_terminal(*arguments):
    """Run the command, and return all that it drew, without the control codes."""
    controller, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "90", "LINES": "30"}
    command = ["setsid", "--ctty", "--wait", sys.executable, "-m", "simreader", *arguments]
    run = subprocess.Popen(
        command, stdin=terminal, stdout=terminal, stderr=terminal, env=environment
    )
    os.close(terminal)
    drawn = b""
    with os.fdopen(controller, "rb", buffering=0) as screen, pytest.raises(OSError):  # at its end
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
    drawn = on_a_terminal("run")
    last = f"The report: {Path('results/tiny/report.html').resolve()}"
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


FAILING_RULES = """
rule loud:
    output: "loud.txt"
    shell: "echo the real cause >&2; exit 3"

rule forgetful:
    output: "forgotten.txt"
    shell: "true"
"""


def test_the_failures_and_retries_of_custom_rules_are_explained():
    Path("mine.smk").write_text(FAILING_RULES)
    write_study(tiny_study(experiments={}, custom_rules="mine.smk"))
    options = ["--keep-going", "--retries", "1", "--latency-wait", "0"]
    done = simreader("run", "loud.txt", "forgotten.txt", *options, check=False)
    assert done.returncode == 1
    assert "simreader: loud failed, and is tried again." in done.stdout
    assert "simreader: loud failed: Its command ended with status 3.\n" in done.stdout
    assert "  the real cause\n" in done.stdout
    assert "simreader: forgetful failed: It did not write forgotten.txt." in done.stdout
