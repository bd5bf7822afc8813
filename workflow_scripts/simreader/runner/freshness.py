"""Decide which jobs are stale, and make Snakemake agree.

simreader decides what is stale, and Snakemake schedules. The decision goes by the checksums in each
job's receipt, and never by dates. Snakemake does go by dates, so the rules' inputs are arranged to
lead it to the same answer:

- The inputs of a fresh job are `ancient()`, which tells Snakemake to ignore their dates.
- A job that is due gets one more input, `OUT_OF_DATE`, which is newer than its outputs.
"""

import csv
import logging
import os
import time
from collections.abc import Callable, Iterable
from enum import Enum
from functools import cache
from pathlib import Path

import simreader
from simreader.core import Frozen, SimreaderError, migration, write_bytes
from simreader.core.files import checksum, is_whole
from simreader.core.model_specs import MODEL_FILES, WEIGHTS, TrainingSpec
from simreader.corpora.web_pages import is_web_page
from simreader.models.record import ModelRecord
from simreader.planning.plan import Job, Plan
from simreader.runner.receipts import Receipt, products_of, read_receipt, receipt_path
from simreader.runner.study_folder import leftovers

OUT_OF_DATE = Path(".snakemake/out-of-date")
_PACKAGE_FOLDER = f"{Path(simreader.__file__).parent}{os.sep}"

log = logging.getLogger(__name__)


class Verdict(Enum):
    """A verdict says whether a job's outputs can be trusted."""

    FRESH = "whole, and made from what the plan names"
    ABSENT = "to be made if something needs it"
    STALE = "to be made again, with all that rests on it but for models"


class RuleInput(Frozen):
    """A rule's input is a file that Snakemake is told to wait for."""

    path: str
    is_ancient: bool  # if so, neither its date nor its being made again reruns the job


class Freshness:
    """Freshness holds the verdict on each job of a plan, from the files as they were just now.

    `is_forced` says which jobs the user wants rerun. Without `verifies_models`, weights are taken
    on trust, which saves reading them.
    """

    def __init__(
        self,
        plan: Plan,
        is_forced: Callable[[Job], bool] = lambda job: False,
        verifies_models: bool = True,
    ) -> None:
        self._plan = plan
        self._verifies_models = verifies_models
        self._checksum = cache(checksum)
        self._verdicts: dict[str, Verdict] = {}
        for job in plan.jobs.values():
            verdict = self._judge_model(job) if job.trains else self._judge_products(job)
            if is_forced(job) or (verdict is Verdict.ABSENT and job.is_target):
                verdict = Verdict.STALE
            self._verdicts[job.id] = verdict
        # A run removes leftovers and reports failed fits, but only if it has something to do.
        if leftovers(plan) or all_fits_failed(plan):
            for job in plan.of_step("report"):
                self._verdicts[job.id] = Verdict.STALE

    def is_due(self, job: Job) -> bool:
        """Say whether a job must run before its outputs can be used."""
        return self._verdicts[job.id] is not Verdict.FRESH

    def needs(self, job: Job) -> list[Job]:
        """Return the jobs that this one waits for.

        What was deleted is not brought back for the sake of something that is finished.
        """
        needs = self._plan.needs_of(job)
        if self.is_due(job) and not has_model(job):
            return needs
        return [need for need in needs if self._verdicts[need.id] is not Verdict.ABSENT]

    def pending(self, targets: Iterable[Job] | None = None) -> list[Job]:
        """Return the jobs that a run would start, for these targets or for the whole study."""
        jobs = list(self._plan.jobs.values())
        if targets is None:
            targets = [job for job in jobs if job.is_target]
        wanted = {job.id for job in targets}
        for job in reversed(jobs):
            if job.id in wanted:
                wanted.update(need.id for need in self.needs(job))
        return [job for job in jobs if job.id in wanted and self.is_due(job)]

    def report(self) -> Path | None:
        """Return the path of the study's report, if it is up to date."""
        (job,) = self._plan.of_step("report")
        return None if self.is_due(job) else Path(job.outputs[0])

    def rule_inputs(self, job: Job) -> list[RuleInput]:
        """Return the inputs with which Snakemake will run this job if and only if it is due."""
        is_due = self.is_due(job)
        made = [path for need in self.needs(job) for path in need.outputs]
        inputs = [RuleInput(path=path, is_ancient=not is_due) for path in made]
        for path in job.files:
            if path not in made and _can_be_shown(Path(path)):
                inputs.append(RuleInput(path=path, is_ancient=True))
        # A user's rule can rest on a file that is gone, and must then follow the new one.
        may_be_read = self._plan.custom_rules and job.is_target
        if is_due and (may_be_read or _existing_outputs([job])):
            inputs.append(RuleInput(path=str(OUT_OF_DATE), is_ancient=False))
        return inputs

    def _judge_products(self, job: Job) -> Verdict:
        if job.step == "pack":  # It is run whenever one of its models is lacking.
            return Verdict.ABSENT
        products = products_of(job)
        receipt = read_receipt(receipt_path(self._plan, job))
        if not all(Path(path).exists() for path in products):
            return Verdict.ABSENT
        if job.step == "import" and _has_broken_link(Path(str(job.folder))):
            return Verdict.ABSENT
        if job.rule == "download" and any(is_web_page(Path(path)) for path in job.other_outputs):
            return Verdict.STALE
        if receipt is None:
            return Verdict.FRESH if _is_sound_without_receipt(job) else Verdict.ABSENT
        return Verdict.FRESH if self._matches(job, receipt, products) else Verdict.STALE

    def _matches(self, job: Job, receipt: Receipt, products: list[str]) -> bool:
        """Say whether the job's settings, inputs and products are all those of its receipt."""
        if receipt.key != job.key:
            return False
        for need in self._plan.needs_of(job):
            verdict = self._verdicts[need.id]
            if verdict is Verdict.STALE:
                return False
            if verdict is Verdict.FRESH and not self._were_read(need.outputs, receipt):
                return False
        return receipt.outputs == {path: self._checksum(Path(path)) for path in products}

    def _were_read(self, paths: list[str], receipt: Receipt) -> bool:
        return all(receipt.inputs.get(path) == self._checksum(Path(path)) for path in paths)

    def _judge_model(self, job: Job) -> Verdict:
        """Judge a model by its own files. What it was trained on never makes it stale."""
        if not has_model(job):
            return Verdict.ABSENT
        if self._verifies_models:
            folder = Path(str(job.folder))
            record = ModelRecord.load(folder)
            self._require_as_trained(folder, record.sha256)
            if record.after_sha256:
                self._warn_if_start_was_replaced(folder, job.spec, record.after_sha256)
        return Verdict.FRESH

    def _require_as_trained(self, folder: Path, checksums: dict[str, str]) -> None:
        for name, recorded in checksums.items():
            path = folder / name
            if path.exists() and self._checksum(path) != recorded:
                raise SimreaderError(
                    f"{path} is not the file that training wrote. Put that back, or "
                    "delete the folder to train the model again. To study a model that you have "
                    "changed, move it out of results/ and name it with `folder:`."
                )

    def _warn_if_start_was_replaced(self, folder: Path, spec: TrainingSpec, recorded: str) -> None:
        weights = Path(spec.start or "", WEIGHTS)
        if is_whole(weights) and self._checksum(weights) != recorded:
            log.warning(
                "%s went on from other weights than %s has now. Delete it to train it again.",
                folder,
                spec.start,
            )


def has_model(job: Job) -> bool:
    """Say whether this is a job of training whose model is finished."""
    return job.trains and all(is_whole(Path(path)) for path in job.outputs)


def all_fits_failed(plan: Plan) -> bool:
    """Say whether the study has fits, all of them are made, and none has an estimate."""
    tables = [Path(job.outputs[0]) for job in plan.jobs.values() if job.is_fit]
    if not tables or not all(table.exists() for table in tables):
        return False
    return not any(_has_estimate(table) for table in tables)


def inputs_when_submitted(plan: Plan, job: Job) -> list[RuleInput]:
    """Return a rule's inputs for a cluster's job, which loads the workflow again.

    The run that submitted the job has found it due, so nothing is judged a second time.
    """
    if has_model(job):
        return []
    paths = [path for need in plan.needs_of(job) for path in need.outputs]
    return [RuleInput(path=path, is_ancient=True) for path in paths]


def renew_out_of_date_marker(plan: Plan) -> None:
    """Make `OUT_OF_DATE` newer than every output of the plan."""
    # Its content must differ too, since Snakemake passes over a newer file whose checksum it knows.
    write_bytes(OUT_OF_DATE, str(time.time_ns()).encode())
    # Files that were copied from another machine can be dated in the future.
    dates = [path.stat().st_mtime for path in _existing_outputs(plan.jobs.values())]
    date = max(time.time(), max(dates, default=0) + 1)
    os.utime(OUT_OF_DATE, (date, date))


def reset_future_dates(plan: Plan) -> None:
    """Date no file in the future, since Snakemake fails a job whose input is newer than it."""
    for path in [OUT_OF_DATE, *_existing_outputs(plan.jobs.values())]:
        if path.stat().st_mtime > time.time():
            path.touch()


def is_package_file(path: Path) -> bool:
    """Say whether a file that a job reads is simreader's own, which users need not be shown."""
    return str(path).startswith(_PACKAGE_FOLDER)


def _can_be_shown(path: Path) -> bool:
    """Say whether a user's file can be listed among a rule's inputs, where it is only for show.

    Snakemake would fail a job that has an input from the future, and would take a name with braces
    for a pattern.
    """
    is_from_future = path.stat().st_mtime > time.time()
    has_braces = "{" in str(path) or "}" in str(path)
    return not (is_from_future or has_braces or is_package_file(path))


def _existing_outputs(jobs: Iterable[Job]) -> list[Path]:
    outputs = [Path(path) for job in jobs for path in job.outputs]
    return [path for path in outputs if path.exists()]


def _is_sound_without_receipt(job: Job) -> bool:
    """Say whether a release from before receipts finished this job, and its files can stay."""
    # Scores can have outlived their model, and downloads have checksums to be verified by.
    if not job.folder or job.step == "score" or job.rule == "download":
        return False
    if not migration.is_marked_done(Path(job.folder)):
        return False
    return all(is_whole(Path(path)) for path in products_of(job))


def _has_broken_link(folder: Path) -> bool:
    """Say whether a model with less memory has lost the way to its weights, as after a move."""
    links = (folder / name for name in (*MODEL_FILES, "pretrained"))
    return any(link.is_symlink() and not link.exists() for link in links)


def _has_estimate(table: Path) -> bool:
    lines = table.read_text("utf-8", "replace").splitlines()
    return any(row.get("term") for row in csv.DictReader(lines, delimiter="\t"))
