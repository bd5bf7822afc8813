"""A run as the user sees it: told what its jobs do and print, it shows that, and sums it up."""

import time
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from simreader.core.errors import explain
from simreader.core.prose import counted
from simreader.planning.plan import Job
from simreader.runner.heartbeat import read_pulses, subject_of
from simreader.runner.progress.failures import (
    Failure,
    described,
    last_lines,
    last_logged,
    logged_error,
)
from simreader.runner.progress.screen import Screen
from simreader.runner.progress.view import CUSTOM, View, duration
from simreader.runner.workflow_run import WorkflowRun

_TARGETS = ("all", "figures", "models", "corpora", "fetch")  # rules that do no work
# What a custom rule prints waits this long, in case it turns out to be the cause of a failure.
_SECONDS_HELD = 2
_PRODUCTS = {"train": "model", "fit": "fit", "figure": "figure"}


@dataclass
class _Started:
    name: str
    step: str
    planned: Job | None
    logs: list[Path]
    is_local: bool
    since: float
    is_done: bool = False
    failure: Failure | None = None

    @property
    def is_out(self) -> bool:
        return not (self.is_done or self.failure)


class RunDisplay:
    def __init__(self, screen: Screen) -> None:
        self.run: WorkflowRun | None = None
        self.full_log: str | None = None
        self.errors: list[str] = []  # those of no job
        self.is_idle = self.is_interrupted = self.has_failed = False
        self._screen, self._start = screen, time.monotonic()
        self._steps: dict[str, Job] = {}  # a job of each rule
        self._expected = Counter[str]()  # by step
        self._jobs: dict[int, _Started] = {}
        self._held = deque[tuple[float, str]]()
        self._printed = deque[tuple[float, str]](maxlen=20)

    def follow(self, run: WorkflowRun, full_log: str | None = None) -> None:
        self.run, self.full_log = run, full_log
        self._steps = {job.rule: job for job in run.plan.jobs.values()}

    def expect(self, jobs_by_rule: Mapping[str, int]) -> None:
        for rule, jobs in jobs_by_rule.items():
            if rule not in _TARGETS:
                self._expected[self._steps[rule].step if rule in self._steps else CUSTOM] += jobs

    def started(
        self, number: int, rule: str, wildcards: Mapping[str, str], logs: Sequence[str],
        is_local: bool, when: float,
    ) -> None:  # fmt: skip
        if rule in _TARGETS:
            return
        job = self._steps.get(rule)
        if self.run and job and job.folder:
            job = self.run.plan.jobs[f"{job.step} {wildcards['name']}"]
        name, step = (job.id, job.step) if job else (" ".join([rule, *wildcards.values()]), CUSTOM)
        self._jobs[number] = _Started(name, step, job, list(map(Path, logs)), is_local, when)
        # After a checkpoint, Snakemake can find more jobs than it announced.
        self._expected |= Counter(each.step for each in self._jobs.values())

    def finished(self, number: int) -> None:
        if job := self._jobs.get(number):
            job.is_done, total = True, str(self._expected.total())
            if not self._screen.is_live:
                place = f"{len(self._done()):>{len(total)}}/{total}"
                self._screen.say(f"[{place}] {job.name} ({duration(time.time() - job.since)})")

    def failed(self, number: int, ending: Sequence[str]) -> None:
        """`ending` is what Snakemake knows. What the job said itself is worth more."""
        job = self._jobs.get(number)
        if job is None or self.is_interrupted:
            return
        log = next(filter(Path.is_file, job.logs), None)
        cause = logged_error(log) if log and job.planned else ()
        if not cause:
            said = [] if job.planned else last_logged(job.logs)
            cause = (*ending, *(said or self._claim_output(job)))
        job.failure = Failure(job.name, cause, log)
        if not self._screen.is_live:
            self._screen.say(f"[failed] {job.name}" + f" (see {log})" * bool(log))

    def retried(self, number: int) -> None:
        if job := self._jobs.pop(number, None):
            self.note(f"simreader: {job.name} failed, and is tried again.")

    def note(self, message: str) -> None:
        self._screen.say(message, "yellow")

    def heard(self, line: str) -> None:
        """A line that a job has printed."""
        if line.startswith("simreader: "):
            self.note(line)
        else:
            self._held.append((time.time(), line))
            self._release()

    def refresh(self) -> None:
        self._release()
        if self._screen.is_live:
            self._screen.draw(self._view())

    def end(self, exception: BaseException | None) -> None:
        """An exception is on its way out, and Python prints its message after these lines."""
        self.is_interrupted |= isinstance(exception, KeyboardInterrupt)
        self._jobs = {number: job for number, job in self._jobs.items() if not job.is_out}
        self._release()
        view = self._view()
        view.alerts = []
        self._screen.leave(view if self._screen.is_live and self._jobs else None)
        failures = [job.failure for job in self._jobs.values() if job.failure]
        problems = [*self.errors, *described(failures)]
        if self.is_idle:
            self._screen.say("Nothing to be done: all that was asked for is up to date.")
        elif self._jobs:
            self._screen.say(self._made())
        for line in problems:
            self._screen.say(line, "red")
        if self.is_interrupted:
            self.note(f"simreader: {explain(KeyboardInterrupt())}")
        elif self.full_log and (problems or self.has_failed or (exception and self._jobs)):
            self._screen.say(f"The full log: {self.full_log}")
        if self.run and not (exception or self.is_interrupted):
            if report := self.run.current_report():
                self._screen.say(f"The report: {report.resolve()}", "bold")
            elif not (problems or self.has_failed):
                self._screen.say("The report is not up to date. A run of the whole study makes it.")

    def _done(self) -> list[_Started]:
        return [job for job in self._jobs.values() if job.is_done]

    def _made(self) -> str:
        steps, total = Counter(job.step for job in self._done()), self._expected.total()
        jobs = f"{steps.total()} of " * (steps.total() < total) + counted(total, "job")
        made = [counted(steps[step], noun) for step, noun in _PRODUCTS.items() if steps[step]]
        among = f", with {', '.join(made)}" * bool(made)
        return f"Finished {jobs} in {duration(time.monotonic() - self._start)}{among}."

    def _view(self) -> View:
        if not (self.run and self._expected):
            return View("Planning the study…")
        title = f"{self.run.plan.study}: {len(self._done())} of {self._expected.total()} jobs done"
        title += f" in {duration(time.monotonic() - self._start)}"
        is_stopping = self.is_interrupted and any(job.is_out for job in self._jobs.values())
        view, pulses = View(title + ", stopping" * is_stopping), read_pulses()
        for step, jobs in self._expected.items():
            view.count(step, "due", jobs)
        for job in self._jobs.values():
            state = "done" if job.is_done else "failed" if job.failure else "running"
            if job.failure:
                view.alerts.append(job.failure.headline)
            if job.planned and job.is_out:
                pulse = pulses.get(subject_of(job.planned))
                if not (pulse and pulse.is_alive()):
                    state = "running" if job.is_local else "queued"
                elif pulse.training:
                    view.training[job.planned.name] = pulse.training
            view.count(job.step, state)
            view.count(job.step, "due", -1)
        return view

    def _release(self) -> None:
        may_fail = any(job.is_out and not job.planned for job in self._jobs.values())
        while self._held and not (may_fail and time.time() - self._held[0][0] < _SECONDS_HELD):
            self._printed.append(self._held.popleft())
            self._screen.say(self._printed[-1][1])

    def _claim_output(self, job: _Started) -> list[str]:
        """The last lines printed while it ran. All jobs share one pipe, so this is a guess."""
        others = [each for each in self._jobs.values() if each is not job and not each.planned]
        if not job.is_local or (job.planned and others):
            return []
        lines = last_lines(line for when, line in [*self._printed, *self._held] if when > job.since)
        self._held = deque(each for each in self._held if each[1] not in lines)
        return lines
