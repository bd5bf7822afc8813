"""Show a run while it goes on, and sum it up at its end."""

import time
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from simreader.core import Frozen
from simreader.core.errors import explain
from simreader.core.prose import counted
from simreader.planning.plan import Job, job_id
from simreader.runner.progress.failures import (
    Failure,
    describe_failures,
    last_lines,
    last_lines_of_logs,
    logged_error,
)
from simreader.runner.progress.screen import Screen
from simreader.runner.progress.state import CUSTOM_STEP, JobState, RunState
from simreader.runner.progress.view import View, format_duration
from simreader.runner.workflow_run import WorkflowRun

_TARGET_RULES = ("all", "figures", "models", "corpora", "fetch")  # which do no work
# What a custom rule prints waits this long, in case it turns out to be the cause of a failure.
_SECONDS_HELD = 2
_PRODUCT_OF_STEP = {"train": "model", "fit": "fit", "figure": "figure"}


class JobStart(Frozen):
    """Snakemake says this much of a job as it starts or submits it."""

    number: int
    rule: str
    wildcards: Mapping[str, str]
    logs: Sequence[Path]
    is_local: bool
    time: float


@dataclass
class _StartedJob:
    start: JobStart
    planned: Job | None  # None for a job of a custom rule
    is_done: bool = False
    failure: Failure | None = None

    @property
    def name(self) -> str:
        if self.planned:
            return self.planned.id
        return " ".join([self.start.rule, *self.start.wildcards.values()])

    @property
    def step(self) -> str:
        return self.planned.step if self.planned else CUSTOM_STEP

    @property
    def has_ended(self) -> bool:
        return self.is_done or self.failure is not None


class _PrintedLine(Frozen):
    time: float
    text: str


class LiveDisplay:
    """A display is told what a run's jobs do and print.

    On a terminal it keeps drawing the run's state. Anywhere else it prints a line for each job.
    """

    def __init__(self, screen: Screen) -> None:
        self.errors: list[str] = []  # those of no job
        self.has_nothing_to_do = False
        self.is_interrupted = False
        self.has_failed = False
        self._screen = screen
        self._start_time = time.monotonic()
        self._run: WorkflowRun | None = None
        self._full_log: str | None = None
        self._job_of_rule: dict[str, Job] = {}  # any one of its jobs
        self._expected_by_step = Counter[str]()
        self._jobs: dict[int, _StartedJob] = {}  # by Snakemake's number
        self._held_lines = deque[_PrintedLine]()
        self._shown_lines = deque[_PrintedLine](maxlen=20)

    def follow(self, run: WorkflowRun, full_log: str | None) -> None:
        """Take the run to show once it is planned, with the path of Snakemake's own log."""
        self._run = run
        self._full_log = full_log
        self._job_of_rule = {job.rule: job for job in run.plan.jobs.values()}

    def expect(self, jobs_by_rule: Mapping[str, int]) -> None:
        """Take note of how many jobs of each rule will run."""
        for rule, jobs in jobs_by_rule.items():
            if rule in self._job_of_rule:
                self._expected_by_step[self._job_of_rule[rule].step] += jobs
            elif rule not in _TARGET_RULES:
                self._expected_by_step[CUSTOM_STEP] += jobs

    def job_started(self, start: JobStart) -> None:
        """Take note of a job that has started or been submitted, perhaps not for the first time."""
        if start.rule in _TARGET_RULES:
            return
        earlier_attempt = self._jobs.get(start.number)
        if earlier_attempt and earlier_attempt.failure:
            self.warn(f"simreader: {earlier_attempt.name} failed, and is tried again.")
        self._jobs[start.number] = _StartedJob(start=start, planned=self._planned_job(start))
        # After a checkpoint, Snakemake can find more jobs than it announced.
        self._expected_by_step |= Counter(job.step for job in self._jobs.values())

    def job_finished(self, number: int) -> None:
        """Take note of a job that has succeeded."""
        job = self._jobs.get(number)
        if job is None:
            return
        job.is_done = True
        if not self._screen.is_live:
            total = str(self._expected_by_step.total())
            done = str(self._done_by_step().total()).rjust(len(total))
            duration = format_duration(time.time() - job.start.time)
            self._screen.say(f"[{done}/{total}] {job.name} ({duration})")

    def job_failed(self, number: int, ending: str) -> None:
        """Take note of a job that has failed. `ending` is what Snakemake knows of the cause."""
        job = self._jobs.get(number)
        if job is None or self.is_interrupted:
            return
        log = next((path for path in job.start.logs if path.is_file()), None)
        job.failure = Failure(job=job.name, cause=self._cause_of(job, log, ending), log=log)
        if not self._screen.is_live:
            self._screen.say(f"[failed] {job.name} (see {log})" if log else f"[failed] {job.name}")

    def job_printed(self, line: str) -> None:
        """Show a line that a job has printed, at once if it is one of simreader's messages."""
        if line.startswith("simreader: "):
            self.warn(line)
        else:
            self._held_lines.append(_PrintedLine(time=time.time(), text=line))
            self._show_held_lines()

    def warn(self, message: str) -> None:
        """Print a message that stays above the view."""
        self._screen.say(message, "yellow")

    def refresh(self) -> None:
        """Draw the run as it is now."""
        self._show_held_lines()
        if self._screen.is_live:
            state = self._state()
            self._screen.draw(View(title=self._title(state), state=state))

    def end(self, exception: BaseException | None) -> None:
        """Say what was made and what failed. Python prints any `exception` after these lines."""
        if isinstance(exception, KeyboardInterrupt):
            self.is_interrupted = True
        self._jobs = {number: job for number, job in self._jobs.items() if job.has_ended}
        self._show_held_lines()
        state = self._state()
        if self._screen.is_live and self._jobs:
            self._screen.leave(View(title=self._title(state), state=state, shows_failures=False))
        else:
            self._screen.leave()

        if self.has_nothing_to_do:
            self._screen.say("Nothing to be done: all that was asked for is up to date.")
        elif self._jobs:
            self._screen.say(self._describe_what_was_made())
        problems = [*self.errors, *describe_failures(state.failures)]
        for line in problems:
            self._screen.say(line, "red")

        if self.is_interrupted:
            self.warn(f"simreader: {explain(KeyboardInterrupt())}")
            return
        went_wrong = bool(problems) or self.has_failed
        if self._full_log and (went_wrong or (exception and self._jobs)):
            self._screen.say(f"The full log: {self._full_log}")
        if self._run and not exception:
            if report := self._run.current_report():
                self._screen.say(f"The report: {report.resolve()}", "bold")
            elif not went_wrong:
                self._screen.say("The report is not up to date. A run of the whole study makes it.")

    def _planned_job(self, start: JobStart) -> Job | None:
        job = self._job_of_rule.get(start.rule)
        if self._run and job and job.folder:  # Its rule has a job for each folder.
            return self._run.plan.jobs[job_id(job.step, start.wildcards["name"])]
        return job

    def _state(self) -> RunState:
        """Return the state of the jobs that this run has to do."""
        state = RunState(self._run.plan.study if self._run else "")
        for job in self._jobs.values():
            if job.is_done:
                state.add(job.step, JobState.DONE)
            elif job.failure:
                state.add_failure(job.step, job.failure)
            elif job.planned and state.is_running(job.planned):
                state.add_running(job.planned)
            elif job.planned and not job.start.is_local:
                state.add(job.step, JobState.QUEUED)
            else:  # It is still starting, or is of a custom rule, which has no heartbeat.
                state.add(job.step, JobState.RUNNING)
        started_by_step = Counter(job.step for job in self._jobs.values())
        for step, jobs in (self._expected_by_step - started_by_step).items():
            state.add(step, JobState.DUE, jobs)
        return state

    def _title(self, state: RunState) -> str:
        if not state.total:
            return "Planning the study…"
        title = f"{state.summary} in {self._elapsed()}"
        if self.is_interrupted and not all(job.has_ended for job in self._jobs.values()):
            title += ", stopping"
        return title

    def _elapsed(self) -> str:
        return format_duration(time.monotonic() - self._start_time)

    def _done_by_step(self) -> Counter[str]:
        return Counter(job.step for job in self._jobs.values() if job.is_done)

    def _describe_what_was_made(self) -> str:
        done = self._done_by_step()
        expected = self._expected_by_step.total()
        jobs = counted(expected, "job")
        if done.total() < expected:
            jobs = f"{done.total()} of {jobs}"
        sentence = f"Finished {jobs} in {self._elapsed()}"
        made = [counted(done[step], noun) for step, noun in _PRODUCT_OF_STEP.items() if done[step]]
        if made:
            sentence += f", with {', '.join(made)}"
        return f"{sentence}."

    def _cause_of(self, job: _StartedJob, log: Path | None, ending: str) -> tuple[str, ...]:
        """Return why a job failed. What it said itself is worth more than how it ended."""
        if job.planned and log and (error := logged_error(log)):
            return error
        if not job.planned and (logged := last_lines_of_logs(job.start.logs)):
            return (ending, *logged)
        return (ending, *self._take_lines_printed_by(job))

    def _show_held_lines(self) -> None:
        is_custom_job_running = any(
            not job.planned and not job.has_ended for job in self._jobs.values()
        )
        while self._held_lines:
            is_recent = time.time() - self._held_lines[0].time < _SECONDS_HELD
            if is_recent and is_custom_job_running:
                return
            line = self._held_lines.popleft()
            self._shown_lines.append(line)
            self._screen.say(line.text)

    def _take_lines_printed_by(self, job: _StartedJob) -> list[str]:
        """Return the last lines printed while a job ran. All share one pipe, so this is a guess."""
        has_custom_jobs = any(not started.planned for started in self._jobs.values())
        if not job.start.is_local or (job.planned and has_custom_jobs):
            return []
        printed = [*self._shown_lines, *self._held_lines]
        texts = last_lines(line.text for line in printed if line.time > job.start.time)
        self._held_lines = deque(line for line in self._held_lines if line.text not in texts)
        return texts
