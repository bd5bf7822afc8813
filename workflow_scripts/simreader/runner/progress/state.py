"""The state of a run says how many jobs are where, how training goes, and what has failed."""

from collections import Counter, defaultdict
from enum import Enum

from simreader.planning.plan import Job
from simreader.runner.heartbeat import read_heartbeats, subject_of_job
from simreader.runner.progress.failures import Failure
from simreader.training.status import TrainingStatus

CUSTOM_STEP = "custom"  # stands for the step of a user's own rule


class JobState(Enum):
    """Each job is in one of these states, whose values are the words that users see."""

    DUE = "due"
    QUEUED = "queued"
    RUNNING = "running"
    FAILED = "failed"
    DONE = "done"


class RunState:
    """A state is taken at one moment. It reads the heartbeats, and is then told of each job."""

    def __init__(self, study: str) -> None:
        self.study = study
        self.jobs_by_step: dict[str, Counter[JobState]] = defaultdict(Counter)
        self.training: dict[str, TrainingStatus] = {}  # by the name of the model's folder
        self.failures: list[Failure] = []
        self._heartbeats = read_heartbeats()
        self.living_heartbeats = {
            subject: heartbeat
            for subject, heartbeat in self._heartbeats.items()
            if heartbeat.is_alive()
        }

    def is_running(self, job: Job) -> bool:
        """Say whether some process is at work on this job."""
        return subject_of_job(job) in self.living_heartbeats

    def has_died(self, job: Job) -> bool:
        """Say whether a process was at work on this job, and went without clearing up."""
        return subject_of_job(job) in self._heartbeats and not self.is_running(job)

    def add(self, step: str, state: JobState, jobs: int = 1) -> None:
        """Count some jobs of a step as being in this state."""
        self.jobs_by_step[step][state] += jobs

    def add_running(self, job: Job) -> None:
        """Count a job for which `is_running` holds, and note how any training goes."""
        self.add(job.step, JobState.RUNNING)
        if training := self.living_heartbeats[subject_of_job(job)].training:
            self.training[job.name] = training

    def add_failure(self, step: str, failure: Failure) -> None:
        """Count a job that has failed, and keep the cause."""
        self.add(step, JobState.FAILED)
        self.failures.append(failure)

    def count(self, state: JobState) -> int:
        """Return the number of jobs in a state, over all steps."""
        return sum(jobs[state] for jobs in self.jobs_by_step.values())

    @property
    def total(self) -> int:
        """Return the number of all jobs."""
        return sum(jobs.total() for jobs in self.jobs_by_step.values())

    @property
    def summary(self) -> str:
        """Return one line that says how far the run has come."""
        return f"{self.study}: {self.count(JobState.DONE)} of {self.total} jobs done"
