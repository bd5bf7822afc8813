"""The mends of the Slurm plugins do their work, with stand-ins for Slurm's answers.

`test_slurm.py` tries them on a real cluster, which however keeps no accounts.
"""

import asyncio
import inspect
import logging
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import snakemake_executor_plugin_slurm as plugin
import snakemake_executor_plugin_slurm_jobstep as jobstep
from snakemake.api import Workflow
from snakemake.jobs import GroupJob
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo
from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry

from simreader.runner.slurm_queue import SlurmJob, read_queue
from snakemake_logger_plugin_simreader import internals, slurm

MENDED = [
    (plugin, "query_job_status"),
    (plugin, "delete_slurm_environment"),
    (jobstep, "subprocess"),
    (GroupJob, "log_error"),
    (plugin.Executor, "report_job_error"),
    (plugin.Executor, "print_job_error"),
    (plugin.Executor, "run_job"),
    (plugin.Executor, "check_active_jobs"),
]


def mendable_parts():
    return [getattr(owner, name) for owner, name in MENDED]


@pytest.fixture
def execute_with(monkeypatch):
    """Return a function that starts a stand-in workflow under an executor. Its mends are undone."""
    for owner, name in MENDED:
        monkeypatch.setattr(owner, name, getattr(owner, name))
    monkeypatch.setenv("SLURM_CONF", "our.conf")

    def execute_with(executor, are_up_to_date=lambda paths: False):
        workflow = SimpleNamespace(execute=lambda executor_plugin: "executed")
        internals.mend_slurm_plugins_when_used(workflow, are_up_to_date)
        chosen = ExecutorPluginRegistry().plugins.get(executor, SimpleNamespace(name="other"))
        assert workflow.execute(executor_plugin=chosen) == "executed"

    return execute_with


@pytest.fixture
def queue(monkeypatch):
    """Return a function that sets the state of a job in a stand-in for Slurm's queue."""
    jobs = {}
    monkeypatch.setattr(slurm, "read_queue", lambda: dict(jobs))

    def put(job_id, state, comment="rule_train_wildcards_lstm", folder=None):
        jobs[job_id] = SlurmJob(
            id=job_id, state=state, folder=folder or Path.cwd(), comment=comment
        )

    return put


class TrainingJob:
    """This has as much of one of Snakemake's jobs as the mends look at."""

    name = "train"
    wildcards = ("lstm",)
    output = ("model.json",)
    log = ("train.log",)
    restart_times = 4
    attempt = 1
    reason = None

    def is_group(self):
        return False

    def log_error(self, msg, **options):
        self.reason = msg


def stand_in_executor():
    """Return an executor that only notes what it reports, in `events` and `active`."""
    executor = object.__new__(plugin.Executor)
    executor.events = []
    executor.active = []
    executor.logger = logging.getLogger("executor")
    scheduler = SimpleNamespace(error_callback=lambda job: executor.events.append("failed"))
    executor.workflow = SimpleNamespace(scheduler=scheduler, executor_settings=None)
    executor.report_job_success = lambda submitted: executor.events.append("succeeded")
    executor.report_job_submission = lambda held, register_job: executor.active.append(held)
    return executor


def states_after_mending(answers, execute_with, monkeypatch):
    async def answer_as_sacct(command, logger):
        return answers, 0

    monkeypatch.setattr(plugin, "query_job_status", answer_as_sacct)
    execute_with("slurm")
    return asyncio.run(plugin.query_job_status("sacct", None))[0]


def test_the_slurm_plugins_are_left_alone_under_another_executor(execute_with):
    assert "executor_plugin" in inspect.signature(Workflow.execute).parameters
    before = mendable_parts()
    execute_with("local")
    assert mendable_parts() == before


def test_a_run_inside_a_slurm_job_still_knows_where_the_cluster_is(execute_with, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", "1")
    execute_with("slurm")
    plugin.delete_slurm_environment()
    assert "SLURM_JOB_ID" not in os.environ
    assert os.environ["SLURM_CONF"] == "our.conf"


def test_a_job_step_still_knows_where_the_cluster_is(execute_with):
    execute_with("slurm-jobstep")
    command = [sys.executable, "-c", "import os; print(os.environ['SLURM_CONF'])"]
    process = jobstep.subprocess.Popen(command, env={}, stdout=subprocess.PIPE, text=True)
    assert process.communicate()[0] == "our.conf\n"


@pytest.mark.parametrize(
    ("in_accounts", "in_queue", "taken_as"),
    [
        ("CANCELLED by 1000", None, "CANCELLED"),
        ("RUNNING", "RUNNING", "RUNNING"),
        ("PREEMPTED", None, "FAILED"),
        ("PREEMPTED", "PREEMPTED", "FAILED"),
        ("PREEMPTED", "PENDING", "PENDING"),
        ("NODE_FAIL", None, "NODE_FAIL"),
        ("NODE_FAIL", "PENDING", "PENDING"),
    ],
)
def test_a_job_is_waited_for_just_as_long_as_slurm_has_it(
    in_accounts, in_queue, taken_as, queue, execute_with, monkeypatch
):
    if in_queue:
        queue("1", in_queue)
    assert states_after_mending({"1": in_accounts}, execute_with, monkeypatch) == {"1": taken_as}


@pytest.mark.parametrize(
    ("state", "words", "is_retried"),
    [
        ("CANCELLED by 1000", "was cancelled", False),
        ("PREEMPTED", "was pre-empted", True),
        ("OUT_OF_MEMORY", "ran out of memory", True),
    ],
)
def test_every_failure_is_retried_but_a_cancellation(
    state, words, is_retried, queue, execute_with, monkeypatch
):
    states_after_mending({"7": state}, execute_with, monkeypatch)
    job = TrainingJob()
    submitted = SubmittedJobInfo(job, external_jobid="7", aux={"slurm_logfile": "7.log"})
    stand_in_executor().report_job_error(submitted, msg="The plugin's words")
    assert job.reason.startswith(f"Slurm's job 7 {words}")
    assert (job.attempt <= job.restart_times) == is_retried


def test_the_plugin_still_words_a_refusal_as_we_read_it():
    source = inspect.getsource(plugin.Executor.run_job)
    assert '"SLURM sbatch failed. "' in source
    assert "The error message was '{e.output.strip()}'.\\n" in source


def after_a_restart(executor):
    """Look once at the jobs that are held back, and return how many still are."""

    async def look():
        return [held async for held in executor.check_active_jobs(executor.active)]

    executor.active = asyncio.run(look())
    return len(executor.active)


@pytest.fixture
def restarted(execute_with, monkeypatch):
    """Return the executor of a run that finds a job done once `model.json` exists."""
    monkeypatch.setattr(plugin.Executor, "run_job", lambda self, job: self.events.append("sent"))
    execute_with("slurm", are_up_to_date=lambda paths: Path(paths[0]).exists())
    return stand_in_executor()


@pytest.mark.parametrize(
    ("ending", "is_made", "outcome"),
    [("COMPLETED", True, "succeeded"), ("TIMEOUT", False, "sent"), ("CANCELLED", False, "failed")],
)
def test_a_job_that_an_earlier_run_left_in_the_queue_is_not_submitted_beside_it(
    ending, is_made, outcome, queue, restarted
):
    queue("1", "RUNNING")
    restarted.run_job(TrainingJob())
    assert after_a_restart(restarted) == 1
    assert restarted.events == []
    queue("1", ending)
    if is_made:
        Path("model.json").touch()
    assert after_a_restart(restarted) == 0
    assert restarted.events == [outcome]


@pytest.mark.parametrize(
    "other",
    [
        {"state": "RUNNING", "folder": Path("/elsewhere")},
        {"state": "RUNNING", "comment": "rule_train_wildcards_lstm-2"},
        {"state": "CANCELLED"},
    ],
)
def test_no_other_job_holds_one_back(other, queue, restarted):
    queue("1", **other)
    restarted.run_job(TrainingJob())
    assert restarted.events == ["sent"]


def test_the_queue_is_read_whatever_other_jobs_have_in_their_comments(monkeypatch):
    listing = r"1\tRUNNING\t/my study\trule_a\n2\tPENDING\t/b\ttwo\tcolumns\nand lines \377\n"
    Path("squeue").write_text(f"#!/bin/sh\nprintf '{listing}'\n")
    Path("squeue").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()))
    jobs = read_queue()
    assert list(jobs) == ["1", "2"]
    assert jobs["1"] == SlurmJob(
        id="1", state="RUNNING", folder=Path("/my study"), comment="rule_a"
    )
