"""The plan: every job of a study, with its settings and the jobs that it needs."""

import dataclasses
import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from simreader.files import read_json, write_json
from simreader.study.specs import RECORD, RESULTS, Compute, Import, Named, Spec, Training, Trial
from simreader.study.work import Work

PLANS = RESULTS / ".plans"
# Those whose products have plain names in the study's folder
NAMED_RULES = ("summary", "audit", "effects", "fit", "figure", "scorecard", "report")


@dataclass(frozen=True)
class Job:
    """A job as plain data, so that a frozen copy of the plan is as good as the original."""

    rule: str
    kind: str  # the name of its spec's class
    name: str
    outputs: list[str]  # the first is its marker, by which other jobs know it
    needs: list[str]
    spec: dict[str, Any]
    work: dict[str, Any]  # the fields of a `Work`

    @classmethod
    def of(cls, spec: Spec, needs: list[str], work: Work) -> Self:
        return cls(
            rule="trial" if isinstance(spec, Trial) else spec.stage,
            kind=type(spec).__name__,
            name=spec.name if isinstance(spec, Named) else spec.marker.parent.name,
            outputs=[str(path) for path in spec.outputs],
            needs=needs,
            spec=dataclasses.asdict(spec),
            work=vars(work),
        )

    @property
    def marker(self) -> str:
        return self.outputs[0]

    @property
    def trains(self) -> bool:
        return self.kind in (Training.__name__, Trial.__name__)

    @property
    def has_model(self) -> bool:
        """Whether this job trains a model that is there already, with or without its marker."""
        return self.trains and Path(self.marker).with_name(RECORD).exists()


@dataclass(frozen=True)
class Plan:
    study: str
    jobs: dict[str, Job]  # by marker; each comes after those that it needs
    compute: Compute
    threads: int | None

    def of_rule(self, *rules: str) -> list[Job]:
        return [job for job in self.jobs.values() if job.rule in rules]

    def outputs(self, *rules: str) -> list[str]:
        return [path for job in self.of_rule(*rules) for path in job.outputs]

    @property
    def targets(self) -> list[str]:
        return self.outputs(Training.stage, Import.stage, *NAMED_RULES)

    def pending(self, targets: Iterable[str] | None = None) -> list[Job]:
        """The jobs that a run would start, for these markers or for the whole study."""
        found: set[str] = set()
        wanted = set(self.targets if targets is None else targets)
        for marker, job in reversed(self.jobs.items()):
            is_done = (
                all(Path(path).exists() for path in job.outputs)
                and marker not in self.awaiting_models
            )
            if marker in wanted and not is_done:
                found.add(marker)
                wanted.update(() if job.has_model else job.needs)
        return [job for marker, job in self.jobs.items() if marker in found]

    def model_threads(self, cores: int) -> int:
        """One thread for each of several jobs beats several threads for one.

        This goes by the study's models and not by those still to train, because weights differ in
        their last bits between thread counts, and a resumed run should match an unbroken one.
        """
        return self.threads or max(1, cores // max(1, len(self.of_rule(Training.stage))))

    @cached_property
    def awaiting_models(self) -> set[str]:
        """The jobs that rest on a model which is yet to be trained.

        Their outputs exist only if that model was deleted, and must then follow the new one.
        """
        waiting: set[str] = set()
        for marker, job in self.jobs.items():
            if not job.has_model and (job.trains or waiting.intersection(job.needs)):
                waiting.add(marker)
        return waiting

    @cached_property
    def _content(self) -> dict[str, Any]:
        jobs = [vars(job) for job in self.jobs.values()]
        compute = vars(self.compute)
        return {"study": self.study, "compute": compute, "threads": self.threads, "jobs": jobs}

    @cached_property
    def path(self) -> Path:
        """Where the frozen copy lies. Its hash covers paths too, unlike a job's."""
        checksum = hashlib.sha256(json.dumps(self._content).encode()).hexdigest()
        return PLANS / f"{self.study}-{checksum[:12]}.json"

    def freeze(self) -> None:
        write_json(self.path, self._content, indent=None)

    @classmethod
    def thaw(cls, path: Path) -> Self:
        content = read_json(path)
        jobs = {job["outputs"][0]: Job(**job) for job in content["jobs"]}
        return cls(content["study"], jobs, Compute(**content["compute"]), content["threads"])
