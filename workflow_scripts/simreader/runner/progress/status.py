"""`simreader status`: the view of a study, from its files alone."""

import logging
import sys
import time
from contextlib import suppress
from pathlib import Path

from simreader.core import RESULTS, files
from simreader.core.prose import counted
from simreader.planning.plan import Job, Plan
from simreader.runner.freshness import Freshness
from simreader.runner.heartbeat import read_pulses, run_of, subject_of
from simreader.runner.job_log import entries
from simreader.runner.plan_study import plan_study
from simreader.runner.progress.failures import Failure, described, logged_error
from simreader.runner.progress.screen import Screen
from simreader.runner.progress.view import View

_SECONDS_BETWEEN_LOOKS = 3
_WARNINGS_SHOWN = 5
_DIED = ("It stopped without a message, as when it is killed or its machine goes down.",)


def show_status(study: Path, keeps_watching: bool = False) -> None:
    # `checksum` would leave notes in results/, and nothing else here writes.
    files.write_bytes = lambda path, content: None
    plan = plan_study(study)
    status = _look(plan)
    logging.disable()  # each further look would repeat the warnings of the first
    screen = Screen(sys.stdout)
    try:
        with suppress(KeyboardInterrupt):
            while keeps_watching and status.is_at_work:
                if screen.is_live:
                    screen.draw(status.view)
                time.sleep(_SECONDS_BETWEEN_LOOKS)
                status = _look(plan)
    finally:
        status.view.alerts = []
        screen.leave(status.view)
    for line, style in status.last_lines():
        screen.say(line, style)


def _look(plan: Plan) -> "_Status":
    with suppress(FileNotFoundError):  # a job that starts removes its old files under our eyes
        return _Status(plan)
    return _Status(plan)


class _Status:
    def __init__(self, plan: Plan) -> None:
        # Pulses come first, so that a job which ends meanwhile is not taken for one still to start.
        pulses = read_pulses()
        alive = {subject: pulse for subject, pulse in pulses.items() if pulse.is_alive()}
        # Reading the weights of hundreds of new models would take minutes.
        freshness = Freshness(plan, verifies_models=False)
        pending = {job.id for job in freshness.pending()}
        self._plan, self._failures, self._warnings = plan, list[Failure](), list[str]()
        self.view = view = View("")
        for job in plan.jobs.values():
            log = _log_of(plan, job)
            if pulse := alive.pop(subject_of(job), None):
                view.count(job.step, "running")
                view.training |= {job.name: pulse.training} if pulse.training else {}
            elif not freshness.is_due(job):
                view.count(job.step, "done")
            else:
                if job.id in pending:
                    cause = logged_error(log) or _DIED * (subject_of(job) in pulses)
                    self._failures += [Failure(job.id, cause, log)] if cause else []
                    view.count(job.step, "failed" if cause else "due")
                continue
            self._warnings += entries(log, "WARNING")
        done, running = (sum(s[key] for s in view.stages.values()) for key in ("done", "running"))
        total = sum(each.total() for each in view.stages.values())
        view.title = f"{plan.study}: {done} of {total} jobs done"
        view.alerts = [failure.headline for failure in self._failures]
        self._run = alive.pop(run_of(plan.study), None)
        self._strangers = sum(subject.startswith(str(RESULTS)) for subject in alive)
        self._report = None if running else freshness.report()
        self.is_at_work = bool(self._run or running)

    def last_lines(self) -> list[tuple[str, str]]:
        lines = [(f"simreader: {each}", "yellow") for each in self._warnings[-_WARNINGS_SHOWN:]]
        if (hidden := len(self._warnings) - _WARNINGS_SHOWN) > 0:
            lines += [
                (f"The logs in {RESULTS / 'logs'} hold {counted(hidden, 'more warning')}.", "")
            ]
        lines += [(line, "red") for line in described(self._failures, room=None)]
        if self._plan.custom_rules:
            lines += [("The study's custom rules are not counted.", "")]
        if self._strangers:
            others = counted(self._strangers, "job")
            lines += [(f"Also running: {others} of another study, or of other settings.", "")]
        if self._run:
            lines += [
                (f"A run is at work, as process {self._run.process} on {self._run.host}.", "")
            ]
        elif self.is_at_work:
            lines += [("The run has gone, and these jobs live on. A new run waits for them.", "")]
        elif not self._report:
            lines += [("No run of this study is at work. `simreader run` makes what is left.", "")]
        if self._report:
            lines += [(f"The report: {self._report.resolve()}", "bold")]
        return lines


def _log_of(plan: Plan, job: Job) -> Path:
    """As the rules name it."""
    if not job.folder:
        return RESULTS / "logs" / plan.study / f"{job.rule}.log"
    return RESULTS / "logs" / job.rule.removesuffix("_model") / f"{job.name}.log"
