"""Run one job of a plan, which is what `simreader step` does.

A job imports the code of its own step and no other, since start-up is most of a small job's cost.
"""

import gc
import logging
import os
import pkgutil
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Any

from filelock import FileLock

from simreader.core import SimreaderError, keeping, suggestion
from simreader.core.errors import explain
from simreader.core.files import checksum
from simreader.planning.plan import Job, Plan, job_id
from simreader.runner.freshness import Freshness, has_model, is_package_file
from simreader.runner.gpu_slots import assign_gpu
from simreader.runner.heartbeat import job_heartbeat
from simreader.runner.job_log import start_job_log
from simreader.runner.receipts import (
    Receipt,
    mark_unfinished,
    products_of,
    receipt_path,
    write_receipt,
)
from simreader.runner.step_request import StepRequest
from simreader.runner.study_folder import require_own_folder
from simreader.runner.warm_up import warm_up_for

# This variable is set for the jobs of a run, which so follow the plan as it was when the run began.
FROZEN_PLAN = "SIMREADER_FROZEN_PLAN"

log = logging.getLogger("simreader")


def run_step(request: StepRequest) -> int:
    """Run the job that was asked for, log any failure, and return the exit status."""
    # Users must see the licence of what is downloaded for them.
    is_quiet = request.log is not None and request.step != "download"
    start_job_log(Path(request.log) if request.log else None, is_quiet=is_quiet)
    culprit = "simreader. Please report it with what follows"
    try:
        plan = _plan_for(request)
        job = plan.jobs[job_id(request.step, request.name)]
        if job.runs_plugin:
            from simreader.experiments import load_kinds

            culprit = "a plugin of the study"
            load_kinds(plan.plugins)
        run_job(plan, job)
    except (SimreaderError, OSError, KeyboardInterrupt) as error:
        log.error("%s", explain(error))
        return 1
    except Exception:
        log.exception("This is a fault in %s.", culprit)
        return 1
    return 0


def run_job(plan: Plan, job: Job) -> None:
    """Run a job in this process, whether or not it is due."""
    spec = job.spec
    members = members_of_pack(plan, job)
    with ExitStack() as held:
        # A killed workflow leaves its jobs running, and the next one must wait for them.
        for locked in sorted([job, *members], key=lambda locked: locked.id):
            held.enter_context(FileLock(_lock_path(plan, locked)))
            _remove_partial_files(locked)
        if not has_model(job):  # A finished model needs no GPU.
            spec = held.enter_context(assign_gpu(spec))
        held.enter_context(job_heartbeat(job))
        if job.trains or members:  # A model's record is its receipt.
            _load_task(job, spec)()
        else:
            _run_with_receipt(plan, job, spec)


def preload(request: StepRequest) -> None:
    """Load what a job of the running workflow will need, but for any code of the user's."""
    plan = _frozen_plan(os.environ[FROZEN_PLAN])
    job = plan.jobs[job_id(request.step, request.name)]
    if job.runs_plugin:
        return
    _load_task(job, job.spec)
    warm_up_for(job)


def paths_read(plan: Plan, job: Job) -> list[str]:
    """Return what a job reads, for its command to show. A folder stands for the files in it."""
    paths = []
    for need in plan.needs_of(job):
        paths += paths_written(need)
    paths += [path for path in job.files if not is_package_file(Path(path))]
    return list(dict.fromkeys(paths))


def paths_written(job: Job) -> list[str]:
    """Return what a job writes, for its command to show. A folder stands for the files in it."""
    if job.folder is None:
        return job.outputs
    elsewhere = [path for path in job.other_outputs if not Path(path).is_relative_to(job.folder)]
    return [job.folder, *elsewhere]


def _plan_for(request: StepRequest) -> Plan:
    if frozen := os.environ.get(FROZEN_PLAN):
        return _frozen_plan(frozen)
    return _plan_for_step_by_hand(request)


@cache
def _frozen_plan(path: str) -> Plan:
    return Plan.thaw(Path(path))


def _plan_for_step_by_hand(request: StepRequest) -> Plan:
    """Plan the study, and check what a run would have seen to before it started the job."""
    from simreader.runner.plan_study import plan_study

    study = Path(request.study)
    plan = plan_study(study, request.overrides)
    require_own_folder(plan, study)
    wanted = job_id(request.step, request.name)
    if wanted not in plan.jobs:
        raise SimreaderError(f"{study} has no step `{wanted}`. {suggestion(wanted, plan.jobs)}")
    job = plan.jobs[wanted]
    _require_planned(job, "read", given=request.reads, planned=paths_read(plan, job))
    _require_planned(job, "write", given=request.writes, planned=paths_written(job))

    freshness = Freshness(plan)
    for need in freshness.needs(job):
        # By hand, one model of a pack is trained alone.
        if freshness.is_due(need) and need.step != "pack":
            raise SimreaderError(f"`{wanted}` needs the step `{need.id}`, which is not up to date.")
    return plan


def _require_planned(job: Job, verb: str, given: list[str], planned: list[str]) -> None:
    """Refuse a command that shows other files than its job would use, as after an edit."""
    if unplanned := sorted(set(given) - set(planned)):
        raise SimreaderError(
            f"`{job.id}` does not {verb} {unplanned[0]}. The study decides a job's files, and "
            "`simreader run -n -p` prints the commands for the study as it is now."
        )


def members_of_pack(plan: Plan, job: Job) -> list[Job]:
    """Return the jobs of the models that this job trains together, if it is a pack."""
    if job.step != "pack":
        return []
    return [member for member in plan.jobs.values() if job.id in member.needs]


def _lock_path(plan: Plan, job: Job) -> Path:
    if job.folder:
        return Path(job.folder, ".lock")
    return receipt_path(plan, job).with_suffix(".lock")


def _remove_partial_files(job: Job) -> None:
    """Remove the scratch files of an earlier attempt that was killed."""
    if job.folder:
        partial_files = list(Path(job.folder).glob(".*.partial"))
    else:  # Other jobs are writing to the same folders.
        partial_files = []
        for output in map(Path, job.outputs):
            partial_files += output.parent.glob(f".{output.name}*.partial")
    for path in partial_files:
        path.unlink(missing_ok=True)


def _run_with_receipt(plan: Plan, job: Job, spec: Any) -> None:
    stamps_before = _stamps_of(job)
    for path, planned_checksum in job.files.items():
        if checksum(Path(path)) != planned_checksum:
            raise _changed_during_run(path)
    input_paths = [path for need in plan.needs_of(job) for path in need.outputs]
    inputs = {path: checksum(Path(path)) for path in input_paths}

    # A plugin may write over its files without keeping what the user has changed in them.
    if not job.is_lasting:
        for path in job.outputs:
            keeping.clear(Path(path))
    mark_unfinished(receipt_path(plan, job), job)

    _load_task(job, spec)()

    for path, stamp in _stamps_of(job).items():
        if stamp != stamps_before[path]:
            raise _changed_during_run(path)
    outputs = {path: checksum(Path(path)) for path in products_of(job)}
    for path in job.outputs:
        if not keeping.has_note(Path(path)):
            keeping.note_as_made(Path(path), outputs[path])
    receipt = Receipt(key=job.key, inputs=inputs, outputs=dict(outputs), r_versions=_r_versions())
    write_receipt(receipt_path(plan, job), receipt)


def _load_task(job: Job, spec: Any) -> Callable[[], None]:
    """Import a job's code, and return the call that does the job."""
    # Importing torch makes a million objects that stay for good, and collecting among them is slow.
    gc.disable()
    try:
        driver = pkgutil.resolve_name(spec.driver) if spec.driver else None
        task = pkgutil.resolve_name(job.task)
        gc.freeze()
    finally:
        gc.enable()
    if driver:
        return partial(driver, task, spec)
    return partial(task, spec)


def _stamps_of(job: Job) -> dict[str, tuple[int, int, int]]:
    """Return each input's inode, size and time. Unlike a checksum, these show an undone edit."""
    stamps = {}
    for path in job.files:
        status = Path(path).stat()
        stamps[path] = (status.st_ino, status.st_size, status.st_mtime_ns)
    return stamps


def _changed_during_run(path: str) -> SimreaderError:
    return SimreaderError(f"{path} has changed since this run began. Run the command again.")


def _r_versions() -> dict[str, str]:
    """Return the versions of R and its packages if this job has used R, for the report to name."""
    if "rpy2.rinterface" not in sys.modules:
        return {}
    from simreader.stats.r_session import r_versions

    return dict(r_versions())
