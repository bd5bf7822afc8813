"""Show the state of a study from its files alone, which is what `simreader status` does."""

import logging
import sys
import time
from contextlib import suppress
from pathlib import Path

from simreader.core.files import read_only_checksum_cache
from simreader.core.prose import counted
from simreader.planning.plan import LOGS, Job, Plan
from simreader.runner.freshness import Freshness
from simreader.runner.heartbeat import subject_of_job, subject_of_run
from simreader.runner.job_log import logged_messages
from simreader.runner.plan_study import plan_study
from simreader.runner.progress.failures import Failure, describe_failures, logged_error
from simreader.runner.progress.screen import Screen
from simreader.runner.progress.state import JobState, RunState
from simreader.runner.progress.view import View

_SECONDS_BETWEEN_LOOKS = 3
_WARNINGS_SHOWN = 5
_DIED = "It stopped without a message, as when it is killed or its machine goes down."


def show_status(study: Path, keeps_watching: bool = False) -> None:
    """Print how far a study has come. If it `keeps_watching`, redraw that until the run ends."""
    # Looking must change nothing in results/, where the cache of checksums lies.
    with read_only_checksum_cache():
        _show_status_of(plan_study(study), keeps_watching)


def _show_status_of(plan: Plan, keeps_watching: bool) -> None:
    status = _look_at(plan)
    logging.disable()  # Each further look would repeat the warnings of the first.
    screen = Screen(sys.stdout)
    try:
        with suppress(KeyboardInterrupt):
            while keeps_watching and status.is_at_work:
                if screen.is_live:
                    screen.draw(View(title=status.state.summary, state=status.state))
                time.sleep(_SECONDS_BETWEEN_LOOKS)
                status = _look_at(plan)
    finally:
        screen.leave(View(title=status.state.summary, state=status.state, shows_failures=False))
    status.print_problems(screen)
    status.print_outlook(screen)


class _StudyStatus:
    """A status holds the state of all a study's jobs, and what else its files say."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        # Heartbeats are read first, so that a job which ends meanwhile is not taken for a due one.
        self.state = RunState(plan.study)
        # Reading the weights of hundreds of new models would take minutes.
        freshness = Freshness(plan, verifies_models=False)
        pending = {job.id for job in freshness.pending()}

        self._warnings: list[str] = []
        for job in plan.jobs.values():
            if self.state.is_running(job):
                self.state.add_running(job)
                self._warnings += logged_messages(plan.log_of(job), "WARNING")
            elif not freshness.is_due(job):
                self.state.add(job.step, JobState.DONE)
                self._warnings += logged_messages(plan.log_of(job), "WARNING")
            elif job.id in pending:
                self._add_unfinished(job)

        has_running_jobs = self.state.count(JobState.RUNNING) > 0
        self._run = self.state.living_heartbeats.get(subject_of_run(plan.study))
        self._report = None if has_running_jobs else freshness.report()
        self.is_at_work = has_running_jobs or self._run is not None

    def _add_unfinished(self, job: Job) -> None:
        log = self._plan.log_of(job)
        cause = logged_error(log)
        if not cause and self.state.has_died(job):
            cause = (_DIED,)
        if cause:
            self.state.add_failure(job.step, Failure(job=job.id, cause=cause, log=log))
        else:
            self.state.add(job.step, JobState.DUE)

    def print_problems(self, screen: Screen) -> None:
        for warning in self._warnings[-_WARNINGS_SHOWN:]:
            screen.say(f"simreader: {warning}", "yellow")
        hidden = len(self._warnings) - _WARNINGS_SHOWN
        if hidden > 0:
            screen.say(f"The logs in {LOGS} hold {counted(hidden, 'more warning')}.")
        for line in describe_failures(self.state.failures, room=None):
            screen.say(line, "red")

    def print_outlook(self, screen: Screen) -> None:
        if self._plan.custom_rules:
            screen.say("The study's custom rules are not counted.")
        if other_jobs := self._count_other_jobs():
            jobs = counted(other_jobs, "job")
            screen.say(f"Also running: {jobs} of another study, or of other settings.")
        if self._run:
            screen.say(f"A run is at work, as process {self._run.process} on {self._run.host}.")
        elif self.is_at_work:
            screen.say("The run has gone, and these jobs live on. A new run waits for them.")
        elif not self._report:
            screen.say("No run of this study is at work. `simreader run` makes what is left.")
        if self._report:
            screen.say(f"The report: {self._report.resolve()}", "bold")

    def _count_other_jobs(self) -> int:
        planned = {subject_of_job(job) for job in self._plan.jobs.values()}
        heartbeats = self.state.living_heartbeats.values()
        return sum(not beat.is_run and beat.subject not in planned for beat in heartbeats)


def _look_at(plan: Plan) -> _StudyStatus:
    try:
        return _StudyStatus(plan)
    except FileNotFoundError:  # A job that was starting removed its old files as we read them.
        return _StudyStatus(plan)
