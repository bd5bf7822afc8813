"""Whatever stops a run, nothing is lost and the same command carries on.

`./run test -m slow` has the long versions.
"""

import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from simreader.core import files
from simreader.core.errors import SimreaderError, explain
from simreader.runner.fork_client import SOCKETS
from simreader.runner.forkserver import start_forkservers
from simreader.runner.freshness import has_model
from simreader.runner.step import FROZEN_PLAN, run_job
from simreader.training import loop
from support.helpers import (
    ITEMS,
    SHAPES,
    contrast_scoring,
    plan_of,
    run_study,
    simreader,
    tiny_study,
    working_in,
    write_study,
)

SLOW = pytest.mark.slow


def one_model(architecture="lstm", epochs=3, checkpoint_minutes=0.002):
    """Return a study with all that a checkpoint must hold: dropout, two phases and a falling rate."""
    study = tiny_study(
        experiments={},
        compute={"checkpoint_minutes": checkpoint_minutes, "threads": 1, "device": "cpu"},
    )
    study["corpora"]["both"]["order"] = ["nl", "en"]
    layers = 1 if architecture == "srn" else 2
    study["architectures"] = {
        "it": {
            "type": architecture,
            "layers": layers,
            "epochs": epochs,
            "bptt": 5,
            "batch_size": 8,
            "patience": 1,
            "learning_rate": 3,
        }
    }
    study["models"]["grid"]["architecture"] = "it"
    return study


def weights():
    return next(Path().glob("results/models/*/weights.safetensors")).read_bytes()


def unbroken(study):
    Path("unbroken").mkdir()
    with working_in("unbroken"):
        run_study(study)
        return weights()


def checkpoints():
    return sorted(Path().glob("results/models/*/checkpoint-*.safetensors"))


def wait_for(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None, process.stdout.read()
        assert time.monotonic() < deadline
        time.sleep(0.005)


def start(*arguments, **environment):
    return subprocess.Popen(
        [sys.executable, "-m", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | environment,
        start_new_session=True,
    )


def start_training(study):
    """Start the training job alone, as Snakemake would, and wait until it saves something new."""
    plan = run_study(study, "text", "corpus")
    before = checkpoints()[-1:]
    process = start("simreader", "step", "train", plan.of_step("train")[0].name)
    wait_for(lambda: checkpoints()[-1:] > before, process)
    return process


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        *((architecture, {}) for architecture in SHAPES if architecture != "lstm"),
        pytest.param("lstm", {}, marks=SLOW),
        pytest.param("lstm", {"tied": True}, marks=SLOW),
        ("lstm", {"optimiser": "adamw", "learning_rate": 0.01, "patience": 3, "tied": True}),
    ],
)
@pytest.mark.parametrize("kills", [2, pytest.param(10, marks=SLOW)])
def test_training_that_is_killed_at_random_ends_with_the_same_weights(
    architecture, settings, kills
):
    epochs_a_kill = {"srn": 10, "lstm": 6, "gru": 3, "transformer": 2}[architecture]
    study = one_model(architecture, epochs=epochs_a_kill * kills)
    study["architectures"]["it"] |= settings
    chance = random.Random(kills)
    for _ in range(kills):
        process = start_training(study)
        time.sleep(chance.uniform(0, 0.2))
        process.kill()
        assert process.wait() == -signal.SIGKILL
    run_study(study)
    assert weights() == unbroken(study)
    assert not checkpoints()
    assert not list(Path().glob("results/models/*/.*.partial"))


def test_sigterm_saves_the_step_it_is_in():
    study = one_model(epochs=8, checkpoint_minutes=60)
    plan = run_study(study, "text", "corpus")
    process = start("simreader", "step", "train", plan.of_step("train")[0].name)
    wait_for(lambda: list(Path().glob("results/models/*/curve.tsv")), process)
    process.terminate()
    assert "stopped by SIGTERM" in process.communicate()[0]
    assert len(checkpoints()) == 1
    run_study(study)
    assert weights() == unbroken(study)


def interrupt(study, monkeypatch, saves):
    """Train in this process, and stop it dead after some checkpoints."""
    real = loop.save_checkpoint
    count = iter(range(1, saves + 1))

    def save(*arguments, **options):
        real(*arguments, **options)
        if next(count) == saves:
            raise KeyboardInterrupt

    with monkeypatch.context() as context, pytest.raises(KeyboardInterrupt):
        context.setattr(loop, "save_checkpoint", save)
        run_study(study)


@pytest.mark.parametrize(
    "tear", [lambda b: b[: len(b) // 2], lambda b: b[:-9] + bytes(range(9)), lambda b: b""]
)
def test_a_torn_checkpoint_is_set_aside_for_the_one_before(tear, monkeypatch, caplog):
    study = one_model(checkpoint_minutes=1e-9)
    interrupt(study, monkeypatch, saves=170)
    torn = checkpoints()[-1]
    torn.write_bytes(tear(torn.read_bytes()))
    caplog.set_level("INFO")
    study["compute"]["checkpoint_minutes"] = 1
    run_study(study)
    assert f"{torn} is damaged" in caplog.text
    assert "Resuming in epoch 2" in caplog.text
    assert weights() == unbroken(study)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize(
    "name", ["weights.safetensors", "model.json", "checkpoint-00002-0000000009.safetensors"]
)
def test_a_full_disk_is_named_and_loses_nothing(name, monkeypatch):
    study = one_model(epochs=2, checkpoint_minutes=1e-9)
    real = Path.write_bytes
    with monkeypatch.context() as context, pytest.raises(OSError) as error:
        context.setattr(
            Path,
            "write_bytes",
            lambda path, data: real(Path("/dev/full") if name in path.name else path, data),
        )
        run_study(study)
    assert f"The disk is full, so {checkpoints()[0].with_name(name)} was not written" in explain(
        error.value
    )
    run_study(study)
    assert weights() == unbroken(study)


def test_a_file_appears_whole_or_not_at_all():
    Path("file").write_text("old")
    with pytest.raises(ZeroDivisionError), files.writing(Path("file")) as partial:
        partial.write_text(f"half of the new {1 / 0}")
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"file": "old"}


@pytest.mark.parametrize("how", ["Ctrl-C", pytest.param("SIGKILL of Snakemake", marks=SLOW)])
def test_a_stopped_workflow_carries_on_and_admits_no_second_one(how):
    study = one_model(epochs=30)
    write_study(study)
    first = start("simreader", "run")
    wait_for(checkpoints, first)
    os.killpg(first.pid, signal.SIGSTOP)  # so that it cannot finish meanwhile
    second = simreader("run", check=False)
    os.killpg(first.pid, signal.SIGCONT)
    assert second.returncode == 1
    assert "Another run is at work" in second.stdout
    if how == "Ctrl-C":
        os.killpg(first.pid, signal.SIGINT)
        assert "Run the same command to carry on" in first.communicate()[0]
    else:
        first.kill()  # its job lives on, and the next run must wait for it
        first.wait()
    simreader("run")
    assert Path("results/tiny/tables/models.tsv").exists()
    assert weights() == unbroken(study)


def test_a_plain_kill_of_the_run_alone_stops_its_training_with_a_checkpoint():
    study = one_model(epochs=100_000, checkpoint_minutes=600)
    run_study(study, "text", "corpus")
    run = start("simreader", "run", "--cores", "1")
    try:
        wait_for(lambda: list(Path().glob("results/models/*/curve.tsv")), run)
        run.terminate()
        assert "Run the same command to carry on" in run.communicate(timeout=120)[0]
        assert len(checkpoints()) == 1
    finally:
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)


@SLOW
def test_two_fresh_runs_give_identical_tables():
    tables = []
    for folder in ("first", "second"):
        Path(folder).mkdir()
        with working_in(folder):
            write_study(tiny_study())
            simreader("run", env={"PYTHONHASHSEED": str(len(folder))})
            tables.append({path: path.read_bytes() for path in Path("results/tiny").rglob("*.tsv")})
    assert len(tables[0]) == 13
    assert tables[0] == tables[1]


def test_a_file_that_is_edited_while_its_job_waits_is_not_stored_under_the_old_hash():
    Path("items.tsv").write_text(ITEMS)
    study = tiny_study()
    study["experiments"]["cognates"]["stimuli"] = "items.tsv"
    plan = plan_of(study)
    Path("items.tsv").write_text(ITEMS.replace("king", "queen"))
    with pytest.raises(SimreaderError, match=r"items\.tsv has changed since this run began"):
        run_job(plan, contrast_scoring(plan))


JOB_WITH_SLOT = """
import os, sys
from simreader.runner.gpu_slots import gpu_slot, visible_cards
with gpu_slot(visible_cards(), int(sys.argv[1])):
    print(os.environ["CUDA_VISIBLE_DEVICES"], flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize("slots", [1, 2])
def test_three_jobs_spread_over_two_gpus(slots):
    def job():
        environment = os.environ | {"CUDA_VISIBLE_DEVICES": "3,5"}
        return subprocess.Popen(
            [sys.executable, "-c", JOB_WITH_SLOT, str(slots)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=environment,
        )

    first = job()
    assert first.stdout.readline() == "3\n"
    second = job()
    assert second.stdout.readline() == "5\n"
    third = job()
    if slots == 1:
        second.kill()  # the third has no slot until one is free
    assert third.stdout.readline() == ("5\n" if slots == 1 else "3\n")
    for process in (first, second, third):
        process.communicate()


@pytest.mark.skipif(sys.platform != "linux", reason="steps start afresh elsewhere")
@pytest.mark.parametrize("victim", ["the step", "its fork"])
def test_a_step_and_its_fork_end_together(victim, monkeypatch):
    plan = run_study(one_model(epochs=300), "text", "corpus")
    monkeypatch.setenv(FROZEN_PLAN, str(plan.freeze()))
    monkeypatch.setenv(SOCKETS, "")
    servers = start_forkservers()
    (job,) = plan.of_step("train")
    process = start("simreader", "step", "train", job.name)
    wait_for(checkpoints, process)
    (fork,) = Path(f"/proc/{servers[0].pid}/task/{servers[0].pid}/children").read_text().split()
    os.kill(process.pid if victim == "the step" else int(fork), signal.SIGKILL)
    output = process.communicate(timeout=60)[0]  # which waits for both
    assert process.returncode
    assert ("was killed" in output) == (victim == "its fork")
    assert not has_model(job)
    for server in servers:
        server.communicate()
    assert not Path(os.environ[SOCKETS]).exists()
