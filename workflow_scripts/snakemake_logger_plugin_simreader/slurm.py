"""Mend Snakemake's two Slurm plugins, in a run that uses them.

Like `internals.py`, this goes beyond their documented interface, and
`tests/workflow/test_slurm_mends.py` checks what it relies on.
"""

import logging
import os
import re
import subprocess
import threading
import warnings
from collections.abc import AsyncIterator, Callable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import snakemake_executor_plugin_slurm as plugin  # type: ignore[import-untyped]
import snakemake_executor_plugin_slurm_jobstep as jobstep_plugin  # type: ignore[import-untyped]
from snakemake.jobs import GroupJob

from simreader.core import SimreaderError
from simreader.runner.slurm_queue import SlurmJob, describe_ending, read_queue

REFUSAL = re.compile(r"SLURM sbatch failed\. The error message was '(.*?)'\.\n", re.DOTALL)
_STATES_THAT_SLURM_MAY_REQUEUE = ("PREEMPTED", "NODE_FAIL")

log = logging.getLogger("simreader")


def mend_submission(are_up_to_date: Callable[[list[str]], bool]) -> None:
    """Mend the plugin that submits jobs. `are_up_to_date` is asked about a job's outputs."""
    # Snakemake warns of its own code as it sizes up inputs that are still to be made.
    warnings.filterwarnings("ignore", "coroutine 'InputFiles", RuntimeWarning)
    _keep_slurm_conf()
    _explain_failures(_read_states_rightly())
    _pass_reasons_to_members_of_groups()
    _wait_for_jobs_of_earlier_runs(are_up_to_date)


def mend_job_step() -> None:
    """Mend the plugin that starts a job on its node."""
    slurm_conf = _slurm_conf()

    def start_with_slurm_conf(
        command: str, env: Mapping[str, str] = os.environ, **options: Any
    ) -> Any:
        return subprocess.Popen(command, env={**env, **slurm_conf}, **options)

    jobstep_plugin.subprocess = SimpleNamespace(
        **vars(subprocess) | {"Popen": start_with_slurm_conf}
    )


def _slurm_conf() -> dict[str, str]:
    """Return the variable that says where the cluster is. Both plugins clear it with the rest."""
    if "SLURM_CONF" in os.environ:
        return {"SLURM_CONF": os.environ["SLURM_CONF"]}
    return {}


def _keep_slurm_conf() -> None:
    slurm_conf = _slurm_conf()
    delete_slurm_environment = plugin.delete_slurm_environment

    def delete_all_but_slurm_conf() -> None:
        delete_slurm_environment()
        os.environ.update(slurm_conf)

    plugin.delete_slurm_environment = delete_all_but_slurm_conf


def _read_states_rightly() -> dict[str, str]:
    """Mend the query of jobs' states, and return a dict that it keeps filled with the latest."""
    query_job_status = plugin.query_job_status
    latest_states: dict[str, str] = {}

    async def query(command: str, logger: logging.Logger) -> Any:
        answers, seconds = await query_job_status(command, logger)
        if answers is None:
            return answers, seconds
        # `sacct` says "CANCELLED by 1000", which the plugin would take for a running job.
        states = {job: answer.partition(" ")[0] for job, answer in answers.items()}
        latest_states.update(states)
        # The plugin would wait for ever for a pre-empted job that Slurm does not queue again. And
        # it would submit a twin of one that Slurm has queued again, after its node failed.
        in_doubt = [job for job in states if states[job] in _STATES_THAT_SLURM_MAY_REQUEUE]
        queue = read_queue() if in_doubt else None
        for job in in_doubt:
            if queue is None or (job in queue and not queue[job].has_ended):
                states[job] = "PENDING"
            elif states[job] == "PREEMPTED":
                states[job] = "FAILED"
        return states, seconds

    plugin.query_job_status = query
    return latest_states


def _explain_failures(latest_states: Mapping[str, str]) -> None:
    """Give Slurm's reason for each failure in a sentence, and retry no job that was cancelled."""
    report_job_error = plugin.Executor.report_job_error

    def report(executor: Any, submitted: Any, msg: str | None = None, **options: Any) -> None:
        if refusal := REFUSAL.search(msg or ""):
            executor.logger.info(msg)  # The full log keeps the whole call of `sbatch`.
            reasons = [line.removeprefix("sbatch: error: ") for line in refusal[1].splitlines()]
            msg = f"Slurm refused the job: {'; '.join(reasons)}"
            for path in submitted.job.log:  # An earlier run's error would pass for the cause.
                Path(path).unlink(missing_ok=True)
        elif state := latest_states.get(submitted.external_jobid):
            msg = describe_ending(submitted.external_jobid, state)
            if (output := Path(submitted.aux["slurm_logfile"])).exists():
                msg += f" Its output is in {output}."
            if state == "CANCELLED":
                _use_up_retries(submitted.job)
        report_job_error(executor, submitted, msg=msg, **options)

    def print_job_error(executor: Any, submitted: Any, msg: str | None, **options: Any) -> None:
        submitted.job.log_error(msg, **options)  # The plugin's own adds advice that says nothing.

    plugin.Executor.report_job_error = report
    plugin.Executor.print_job_error = print_job_error


def _use_up_retries(job: Any) -> None:
    job.attempt = job.restart_times + 1


def _pass_reasons_to_members_of_groups() -> None:
    """Have a group that fails log its reason for each member. Snakemake would drop it."""

    def log_error(group: Any, msg: str | None = None, **options: Any) -> None:
        for member in sorted(group.jobs, key=lambda member: member.rule.name):
            member.log_error(msg, indent=True, **options)

    GroupJob.log_error = log_error


def _wait_for_jobs_of_earlier_runs(are_up_to_date: Callable[[list[str]], bool]) -> None:
    """Hold back each job that a killed run has left in the queue, until that one has ended.

    The job then counts as done if its outputs are up to date, and is submitted only otherwise.
    """
    submit = plugin.Executor.run_job
    check_active_jobs = plugin.Executor.check_active_jobs
    earlier_jobs = _EarlierJobs()

    def submit_unless_done(executor: Any, job: Any) -> None:
        members = job.jobs if job.is_group() else [job]
        if are_up_to_date([str(path) for member in members for path in member.output]):
            executor.report_job_success(plugin.SubmittedJobInfo(job))
        else:
            submit(executor, job)

    def submit_or_hold(executor: Any, job: Any) -> None:
        try:
            twins = earlier_jobs.take_twins_of(job)
            queued = [twin.id for twin in twins if not twin.has_ended]
            if queued:
                # With these ids, Ctrl-C cancels them as it does the jobs of this run.
                held = plugin.SubmittedJobInfo(
                    job, external_jobid=" ".join(queued), aux={"twins": queued}
                )
                executor.report_job_submission(held, register_job=False)
            elif twins:  # It may have ended since this run looked at the files.
                submit_unless_done(executor, job)
            else:
                submit(executor, job)
        except Exception as error:  # In this thread it would go unseen, and the run would hang.
            executor.report_job_error(plugin.SubmittedJobInfo(job), msg=str(error))

    async def check_jobs(executor: Any, active_jobs: list[Any]) -> AsyncIterator[Any]:
        held_jobs = [active for active in active_jobs if "twins" in active.aux]
        submitted_jobs = [active for active in active_jobs if "twins" not in active.aux]
        async for unfinished in check_active_jobs(executor, submitted_jobs):
            yield unfinished
        queue = read_queue() if held_jobs else None
        for held in held_jobs:
            if queue is None:
                yield held
                continue
            twins = [queue[twin] for twin in held.aux["twins"] if twin in queue]
            if not all(twin.has_ended for twin in twins):
                yield held
            elif cancelled := [twin for twin in twins if twin.state == "CANCELLED"]:
                _use_up_retries(held.job)
                reason = describe_ending(cancelled[0].id, "CANCELLED")
                executor.report_job_error(plugin.SubmittedJobInfo(held.job), msg=reason)
            else:
                submit_unless_done(executor, held.job)

    plugin.Executor.run_job = submit_or_hold
    plugin.Executor.check_active_jobs = check_jobs


class _EarlierJobs:
    """An earlier job is one that Slurm had from this folder before this run submitted any."""

    def __init__(self) -> None:
        self._jobs: list[SlurmJob] | None = None
        self._asked_about: set[Any] = set()
        self._lock = threading.Lock()  # The plugin submits from several threads.

    def take_twins_of(self, job: Any) -> list[SlurmJob]:
        """Return those that do the work of one of Snakemake's jobs. Its retries have none."""
        with self._lock:
            if self._jobs is None:
                self._jobs = _jobs_of_this_folder()
            if job in self._asked_about:
                return []
            self._asked_about.add(job)
            return [earlier for earlier in self._jobs if _is_comment_of(job, earlier.comment)]


def _jobs_of_this_folder() -> list[SlurmJob]:
    queue = read_queue()
    if queue is None:
        raise SimreaderError("`squeue` does not answer, so the job was not submitted.")
    here = Path.cwd()
    jobs = [job for job in queue.values() if job.folder == here and job.comment.startswith("rule_")]
    if unfinished := [job.id for job in jobs if not job.has_ended]:
        log.warning(
            "An earlier run has left jobs in Slurm's queue (%d). This run takes over those that it "
            "needs.",
            len(unfinished),
        )
    return jobs


def _is_comment_of(job: Any, comment: str) -> bool:
    """Say whether the plugin gives a job this comment, as it submits it."""
    if job.is_group():  # The rest names its members' rules, of which some may be done by now.
        return comment.startswith(f"rule_{job.groupid}_")
    if wildcards := plugin.get_job_wildcards(job):
        return comment == f"rule_{job.name}_wildcards_{wildcards}"
    return comment == f"rule_{job.name}"
