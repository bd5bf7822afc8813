"""The plan: every job of a study, with its settings and the jobs that it needs."""

import json
from pathlib import Path
from typing import Any, Self

from simreader.core import RESULTS, Frozen, read_json, write_json
from simreader.core.hashing import digest
from simreader.core.specs import Compute

PLANS = RESULTS / ".plans"


class Job(Frozen):
    """A job as plain data, so that a frozen copy of the plan is as good as the original."""

    step: str  # with its name, what `simreader step` calls it
    name: str
    rule: str
    key: str
    folder: str | None  # None if its products have plain names
    outputs: list[str]
    other_outputs: list[str]
    needs: list[str]  # the ids of other jobs
    files: dict[str, str]  # the users' files and the code that it reads, with their checksums
    task: str  # a function and the class of `spec`, as `module:name`
    kind: str
    spec: dict[str, Any]
    cost: dict[str, Any]  # the fields of a `JobCost`

    @property
    def id(self) -> str:
        return f"{self.step} {self.name}"

    @property
    def trains(self) -> bool:
        return self.step in ("train", "trial")

    @property
    def is_target(self) -> bool:
        """The rest are made only when one of these needs them."""
        return self.folder is None or self.step in ("train", "import")


class Plan(Frozen):
    study: str
    jobs: dict[str, Job]  # by id; each comes after those that it needs
    compute: Compute
    threads: int | None
    config: dict[str, Any]  # the study as it was written, for users' rules
    plugins: dict[str, str]  # each one's folder
    custom_rules: list[str]

    def of_step(self, *steps: str) -> list[Job]:
        return [job for job in self.jobs.values() if job.step in steps]

    def outputs(self, *steps: str) -> list[str]:
        return [path for job in self.of_step(*steps) for path in job.outputs]

    def model_threads(self, cores: int) -> int:
        """One thread for each of several jobs beats several threads for one.

        This goes by the study's models and not by those still to train, because weights differ in
        their last bits between thread counts, and a resumed run should match an unbroken one.
        """
        return self.threads or max(1, cores // max(1, len(self.of_step("train"))))

    def freeze(self) -> Path:
        content = vars(self) | {"compute": vars(self.compute)}
        content["jobs"] = [vars(job) for job in self.jobs.values()]
        path = PLANS / f"{self.study}-{digest(json.dumps(content), 12)}.json"
        write_json(path, content, indent=None)
        return path

    @classmethod
    def thaw(cls, path: Path) -> Self:
        content = read_json(path)
        jobs = {job.id: job for job in (Job(**fields) for fields in content["jobs"])}
        content.update(jobs=jobs, compute=Compute(**content["compute"]))
        return cls(**content)
