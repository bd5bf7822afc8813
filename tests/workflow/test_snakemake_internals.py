"""Snakemake and its Slurm plugins still have all that `internals.py` relies on.

The other tests of this folder show that its changes to removal and to reruns take effect.
"""

import asyncio
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import snakemake
import snakemake_executor_plugin_slurm as slurm
import snakemake_executor_plugin_slurm_jobstep as jobstep
from snakemake.api import Workflow
from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry

from snakemake_logger_plugin_simreader import internals
from support.helpers import ROOT

PUBLIC_USES = ("from snakemake.utils import min_version", "workflow.cores")


def test_no_other_file_reaches_into_snakemake():
    rules = [ROOT / "Snakefile", *ROOT.glob("rules/*.smk")]
    for path in [*rules, *ROOT.glob("workflow_scripts/**/*.py")]:
        if path.samefile(internals.__file__):
            continue
        text = path.read_text()
        for use in PUBLIC_USES:
            text = text.replace(use, "")
        assert not re.search(r"(from|import) snakemake(_executor\w+)?\b", text), path
        if path in rules:
            assert not re.search(r"\bworkflow\.\w", text), path


def test_the_options_that_we_name_exist():
    options = internals.CommandLine(["--cores", "1"]).options
    for name in [*internals.OPTIONS_WITH_OWN_OUTPUT, *internals.OPTIONS_WITHOUT_WORK]:
        assert hasattr(options, name)
    assert vars(options.max_jobs_per_timespan) == internals.DEFAULT_RATE_LIMIT


@pytest.mark.parametrize(
    ("arguments", "has_view"),
    [("--cores 1", True), ("--keep-going", True), ("--dry-r", False), ("--verbose", False)],
)
def test_only_a_plain_run_of_jobs_gets_the_view(arguments, has_view):
    assert internals.CommandLine(arguments.split()).simply_runs_jobs() == has_view


def test_snakemake_still_says_the_phrases_that_we_listen_for():
    source = "".join(path.read_text() for path in Path(snakemake.__file__).parent.rglob("*.py"))
    for phrase in [*internals.RUN_FAILED_PHRASES, *internals.STOPPING_PHRASES]:
        assert phrase in source


@pytest.mark.parametrize("status", [3, -9])
def test_an_exit_status_is_read_from_a_jobs_error(status):
    error = subprocess.CalledProcessError(status, "false")
    assert internals.exit_status_in(str(error)) == status


def mendable_parts():
    return slurm.query_job_status, slurm.delete_slurm_environment, jobstep.subprocess


@pytest.fixture
def execute_with(monkeypatch):
    """Return a function that starts a stand-in workflow under an executor. Its mends are undone."""
    for name in ("query_job_status", "delete_slurm_environment"):
        monkeypatch.setattr(slurm, name, getattr(slurm, name))
    monkeypatch.setattr(jobstep, "subprocess", jobstep.subprocess)
    monkeypatch.setenv("SLURM_CONF", "our.conf")

    def execute_with(executor):
        workflow = SimpleNamespace(execute=lambda executor_plugin: "executed")
        internals.mend_slurm_plugins_when_used(workflow)
        plugin = ExecutorPluginRegistry().plugins.get(executor, SimpleNamespace(name="other"))
        assert workflow.execute(executor_plugin=plugin) == "executed"

    return execute_with


def test_the_slurm_plugins_are_left_alone_under_another_executor(execute_with):
    assert "executor_plugin" in inspect.signature(Workflow.execute).parameters
    before = mendable_parts()
    execute_with("local")
    assert mendable_parts() == before


def test_a_run_inside_a_slurm_job_still_knows_where_the_cluster_is(execute_with, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", "1")
    execute_with("slurm")
    slurm.delete_slurm_environment()
    assert "SLURM_JOB_ID" not in os.environ
    assert os.environ["SLURM_CONF"] == "our.conf"


def test_a_job_step_still_knows_where_the_cluster_is(execute_with):
    execute_with("slurm-jobstep")
    command = [sys.executable, "-c", "import os; print(os.environ['SLURM_CONF'])"]
    process = jobstep.subprocess.Popen(command, env={}, stdout=subprocess.PIPE, text=True)
    assert process.communicate()[0] == "our.conf\n"


def test_a_preempted_job_that_has_left_the_queue_counts_as_cancelled(execute_with, monkeypatch):
    async def answer_as_slurm(command, logger):
        if command.startswith("squeue"):
            return {"2": "PENDING"}, 0
        return {"1": "PREEMPTED", "2": "PREEMPTED", "3": "RUNNING"}, 0

    monkeypatch.setattr(slurm, "query_job_status", answer_as_slurm)
    execute_with("slurm")
    states, _ = asyncio.run(slurm.query_job_status("sacct", None))
    assert states == {"1": "CANCELLED", "2": "PREEMPTED", "3": "RUNNING"}
