"""The plan lists every job of a study, with its settings and the jobs that it needs.

Each of these words has one meaning in the plan, the runner and the rules:

job
    The work of one `simreader step` command, such as training one model.
spec
    A job's settings, as an instance of its *spec class*, such as `TrainingSpec`.
step
    The sort of work that a job does, such as `train`, `score` or `fit`. With the job's name, it
    makes the job's id.
task
    The Python function that does a job.
rule
    The Snakemake rule that schedules a job. A step has several if its jobs need different
    resources: the step `score` has the rules `score` and `adapt`, of which the second gets a GPU.
stage
    One period of a model's training, which may go on from the weights of an earlier stage.
kind
    A kind of experiment, such as `contrast`.
"""

import json
import pkgutil
from functools import cache
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter

from simreader.core import RESULTS, Frozen, read_json, write_json
from simreader.core.hashing import digest
from simreader.core.specs import ComputeSpec
from simreader.planning.cost import JobCost

PLANS = RESULTS / ".plans"
LOGS = RESULTS / "logs"

# Any other rule keeps its logs in a folder of its own name.
_LOG_FOLDERS = {"download_model": "download", "import_model": "import"}


class Job(Frozen):
    """A job is plain data, so that a frozen copy of the plan is as good as the original."""

    step: str
    name: str
    rule: str
    key: str  # the hash of its spec
    folder: str | None  # None if its outputs have plain names in the study's folder
    outputs: list[str]
    other_outputs: list[str]  # further files and folders, which its rule does not declare
    needs: list[str]  # the ids of other jobs
    files: dict[str, str]  # the users' files and the code that it reads, with their checksums
    task: str  # as `module:name`
    spec_class: str  # as `module:name`
    spec_fields: dict[str, Any]  # read these through `spec`
    cost: JobCost
    is_fit: bool  # whether its spec is a `FitSpec`, which not all jobs of the step `fit` have

    @property
    def id(self) -> str:
        """Return the step and the name, as `simreader step` takes them."""
        return job_id(self.step, self.name)

    @property
    def spec(self) -> Any:
        """Return the job's settings, as an instance of its spec class.

        The class is imported only now, so that a job loads the code of no other step.
        """
        spec_class = pkgutil.resolve_name(self.spec_class)
        return _adapter_for(spec_class).validate_python(self.spec_fields)

    @property
    def trains(self) -> bool:
        """Say whether the job trains one model, for the study or for a search of rates."""
        return self.step in ("train", "trial")

    @property
    def is_lasting(self) -> bool:
        """Say whether the job makes a model or a download, which stays until a new one is ready."""
        return self.step in ("train", "trial", "import", "download")

    @property
    def is_target(self) -> bool:
        """Say whether a whole run asks for the job. Others run only if one of these needs them."""
        return self.folder is None or self.step in ("train", "import")

    @property
    def runs_plugin(self) -> bool:
        """Say whether the job's task is code of the user's."""
        # A job of simreader's own can name the kind that it works for.
        module = self.spec_fields.get("package", self.task)
        return module.partition(".")[0] != "simreader"


class Plan(Frozen):
    """A plan holds all that a run needs to know of a study."""

    study: str  # its name
    jobs: dict[str, Job]  # by id; each comes after those that it needs
    compute: ComputeSpec
    threads: int | None
    config: dict[str, Any]  # the study as it was written, for users' rules
    plugins: dict[str, str]  # each one's folder
    custom_rules: list[str]

    def of_step(self, *steps: str) -> list[Job]:
        """Return the jobs of these steps, in an order in which they can run."""
        return [job for job in self.jobs.values() if job.step in steps]

    def outputs(self, *steps: str) -> list[str]:
        """Return the files that the jobs of these steps write."""
        return [path for job in self.of_step(*steps) for path in job.outputs]

    def needs_of(self, job: Job) -> list[Job]:
        """Return the jobs whose outputs this one reads."""
        return [self.jobs[need] for need in job.needs]

    def log_of(self, job: Job) -> Path:
        """Return the file in which a run keeps this job's log."""
        if job.folder:
            return log_of_folder(job.rule, job.name)
        return LOGS / self.study / f"{job.rule}.log"

    def model_threads(self, cores: int) -> int:
        """Return the number of threads for a job that trains or scores models.

        One thread for each of several jobs beats several threads for one. This goes by the study's
        models and not by those still to train, because weights differ in their last bits between
        thread counts, and a resumed run should match an unbroken one.
        """
        if self.threads:
            return self.threads
        models = max(1, len(self.of_step("train")))
        return max(1, cores // models)

    def seconds_to_the_end(self) -> dict[str, float]:
        """Return, by each job's id, the cost of the longest chain of jobs that it starts."""
        seconds = dict.fromkeys(self.jobs, 0.0)
        for job in reversed(self.jobs.values()):
            seconds[job.id] += job.cost.seconds_on(threads=1, on_gpu=False)
            for need in job.needs:
                seconds[need] = max(seconds[need], seconds[job.id])
        return seconds

    def freeze(self) -> Path:
        """Write the plan to a file for the jobs of a run to follow, and return its path."""
        jobs = [vars(job) | {"cost": vars(job.cost)} for job in self.jobs.values()]
        content = vars(self) | {"compute": vars(self.compute), "jobs": jobs}
        path = PLANS / f"{self.study}-{digest(json.dumps(content), 12)}.json"
        write_json(path, content, indent=None)
        return path

    @classmethod
    def thaw(cls, path: Path) -> Self:
        """Read a plan that `freeze` wrote."""
        content = read_json(path)
        jobs = {}
        for fields in content["jobs"]:
            fields["cost"] = JobCost(**fields["cost"])
            job = Job(**fields)
            jobs[job.id] = job
        content["jobs"] = jobs
        content["compute"] = ComputeSpec(**content["compute"])
        return cls(**content)


def job_id(step: str, name: str) -> str:
    """Return the key under which a plan holds a job."""
    return f"{step} {name}"


def log_of_folder(rule: str, name: str) -> Path:
    """Return the log of the job by which a rule makes the folder `name`."""
    return LOGS / _LOG_FOLDERS.get(rule, rule) / f"{name}.log"


@cache
def _adapter_for(spec_class: type) -> TypeAdapter[Any]:
    """Return the reader of a spec class, which is too slow to build for each of many jobs."""
    return TypeAdapter(spec_class)
