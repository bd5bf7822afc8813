"""Which of a plan's products can be trusted. This goes by their content, and never by dates."""

import csv
import logging
from collections.abc import Callable, Iterable
from enum import Enum
from functools import cache
from pathlib import Path

from simreader.core import SimreaderError, migration, read_json
from simreader.core.files import checksum, is_whole
from simreader.core.model_specs import MODEL_FILES, RECORD, WEIGHTS
from simreader.corpora.web_pages import is_web_page
from simreader.planning.plan import Job, Plan
from simreader.runner.receipts import products, read_receipt, receipt_path
from simreader.runner.study_folder import leftovers

log = logging.getLogger(__name__)


class Status(Enum):
    FRESH = "whole, and made from what the plan names"
    ABSENT = "to be made if something needs it"
    STALE = "to be made again, with all that rests on it but for models"


class Freshness:
    def __init__(
        self,
        plan: Plan,
        is_forced: Callable[[Job], bool] = lambda job: False,
        verifies_models: bool = True,
    ) -> None:
        self._verifies_models = verifies_models
        self._plan, self._checksum = plan, cache(lambda path: checksum(Path(path)))
        self.states: dict[str, Status] = {}
        for job in plan.jobs.values():
            state = self._of_model(job) if job.trains else self._of_product(job)
            is_wanted = is_forced(job) or (state is Status.ABSENT and job.is_target)
            self.states[job.id] = Status.STALE if is_wanted else state
        # A run removes the first and reports the second, but only if it has something to do.
        if leftovers(plan) or all_fits_failed(plan):
            self.states |= {job.id: Status.STALE for job in plan.of_step("report")}

    def is_due(self, job: Job) -> bool:
        return self.states[job.id] is not Status.FRESH

    def needs(self, job: Job) -> list[Job]:
        """What was deleted is not brought back for the sake of something that is finished."""
        wants_all = self.is_due(job) and not has_model(job)
        ids = (each for each in job.needs if wants_all or self.states[each] is not Status.ABSENT)
        return [self._plan.jobs[each] for each in ids]

    def pending(self, targets: Iterable[Job] | None = None) -> list[Job]:
        """The jobs that a run would start, for these or for the whole study."""
        jobs = list(self._plan.jobs.values())
        wanted = {job.id for job in (targets or ())} | {
            j.id for j in jobs if j.is_target and targets is None
        }
        for job in reversed(jobs):
            if job.id in wanted:
                wanted.update(need.id for need in self.needs(job))
        return [job for job in jobs if job.id in wanted and self.is_due(job)]

    def report(self) -> Path | None:
        """Its path, if it is up to date."""
        job = self._plan.jobs["report page"]
        return None if self.is_due(job) else Path(job.outputs[0])

    def _of_product(self, job: Job) -> Status:
        if job.step == "pack":  # it is run whenever one of its models is lacking
            return Status.ABSENT
        paths, receipt = products(job), read_receipt(receipt_path(self._plan, job))
        if not all(Path(path).exists() for path in paths):
            return Status.ABSENT
        if job.step == "import" and _has_broken_link(Path(str(job.folder))):
            return Status.ABSENT
        if job.rule == "download" and any(is_web_page(Path(path)) for path in job.other_outputs):
            return Status.STALE
        if receipt is None:
            # Without a receipt, scores can have outlived their model, and downloads have
            # checksums of their own to be verified by.
            is_kept = job.rule != "download" and job.step != "score" and job.folder
            is_marked = is_kept and migration.is_marked_done(Path(str(job.folder)))
            is_sound = is_marked and all(is_whole(Path(path)) for path in paths)
            return Status.FRESH if is_sound else Status.ABSENT
        needs = self._plan.jobs
        inputs = [p for n in job.needs if self.states[n] is Status.FRESH for p in needs[n].outputs]
        is_fresh = (
            receipt["key"] == job.key
            and all(self.states[need] is not Status.STALE for need in job.needs)
            and all(receipt["inputs"].get(path) == self._checksum(path) for path in inputs)
            and receipt["outputs"] == {path: self._checksum(path) for path in paths}
        )
        return Status.FRESH if is_fresh else Status.STALE

    def _of_model(self, job: Job) -> Status:
        if not has_model(job):
            return Status.ABSENT
        if not self._verifies_models:
            return Status.FRESH
        folder, start = Path(str(job.folder)), job.spec["start"]
        record = read_json(folder / RECORD)
        for name, saved in record.get("sha256", {}).items():
            if (folder / name).exists() and self._checksum(str(folder / name)) != saved:
                raise SimreaderError(
                    f"{folder / name} is not the file that training wrote. Put that back, or "
                    "delete the folder to train the model again. To study a model that you have "
                    "changed, move it out of results/ and name it with `folder:`."
                )
        saved, earlier = record.get("after_sha256"), Path(start or "", WEIGHTS)
        if saved and is_whole(earlier) and self._checksum(str(earlier)) != saved:
            advice = "Delete it to train it again."
            log.warning("%s went on from other weights than %s has now. %s", folder, start, advice)
        return Status.FRESH


def _has_broken_link(folder: Path) -> bool:
    """Say whether a model with less memory has lost the way to its weights, as after a move."""
    links = (folder / name for name in (*MODEL_FILES, "pretrained"))
    return any(link.is_symlink() and not link.exists() for link in links)


def has_model(job: Job) -> bool:
    return job.trains and all(is_whole(Path(path)) for path in job.outputs)


def all_fits_failed(plan: Plan) -> bool:
    """Whether the study has fits, all are made, and none has an estimate."""
    paths = [Path(job.outputs[0]) for job in plan.of_step("fit") if job.kind.endswith(":Fit")]
    if not (paths and all(map(Path.exists, paths))):
        return False
    tables = (path.read_text("utf-8", "replace").splitlines() for path in paths)
    return not any(
        row.get("term") for each in tables for row in csv.DictReader(each, delimiter="\t")
    )
