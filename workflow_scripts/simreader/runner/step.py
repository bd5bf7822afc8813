"""`simreader step`: one job of a plan.

A job imports its own stage and no other, since start-up is most of a small job's cost.
"""

import gc
import logging
import os
import pkgutil
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import TypeAdapter

from simreader.core import SimreaderError, keeping, migration, suggestion, write_json
from simreader.core.errors import explain
from simreader.core.files import checksum
from simreader.planning.plan import Job, Plan
from simreader.runner import job_log
from simreader.runner.freshness import Freshness, has_model
from simreader.runner.gpu_slots import seated
from simreader.runner.heartbeat import beating, subject_of
from simreader.runner.receipts import is_lasting, products, read_receipt, receipt_path
from simreader.runner.study_folder import require_own_folder

# Set for the jobs of a run, which so follow the plan as it was when the run began
FROZEN_PLAN = "SIMREADER_FROZEN_PLAN"

log = logging.getLogger("simreader")


def spec_of(job: Job) -> Any:
    return TypeAdapter(pkgutil.resolve_name(job.kind)).validate_python(job.spec)


def run_job(plan: Plan, job: Job) -> None:
    receipt, spec = receipt_path(plan, job), spec_of(job)
    members = [each for each in plan.jobs.values() if job.step == "pack" and job.id in each.needs]
    with ExitStack() as held:
        # A killed workflow leaves its jobs running, and the next one must wait for them.
        for each in sorted([job, *members], key=lambda each: each.id):
            lock = Path(each.folder, ".lock") if each.folder else receipt.with_suffix(".lock")
            held.enter_context(FileLock(lock))
            for output in map(Path, each.outputs):
                for left in output.parent.glob(f".{'' if each.folder else output.name}*.partial"):
                    left.unlink()
        if not has_model(job):  # which needs no GPU
            spec = held.enter_context(seated(spec))
        held.enter_context(beating(subject_of(job)))
        if job.trains or members:  # a model's record is its receipt
            return _task(job, spec)()
        stamps = _stamps(job)
        for path, known in job.files.items():
            _require_unchanged(path, checksum(Path(path)) == known)
        inputs = {p: checksum(Path(p)) for need in job.needs for p in plan.jobs[need].outputs}
        if not is_lasting(job):  # a plugin may write its files without heed to the rule
            for path in job.outputs:
                keeping.clear(Path(path))
        earlier = migration.outputs_of(read_receipt(receipt) or {})
        write_json(receipt, {"key": None, "outputs": dict.fromkeys(job.outputs) | earlier})
        _task(job, spec)()
        for path, stamp in _stamps(job).items():
            _require_unchanged(path, stamp == stamps[path])
        outputs = {path: checksum(Path(path)) for path in products(job)}
        for path in job.outputs:
            if not keeping.has_note(Path(path)):
                keeping.note_as_made(Path(path), outputs[path])
        content = {"key": job.key, "inputs": inputs, "outputs": outputs, "r": _r_versions()}
        return write_json(receipt, content)


def _r_versions() -> dict[str, str]:
    """Return the versions of R and its packages if this job has used R, for the report to name."""
    if "rpy2.rinterface" not in sys.modules:
        return {}
    return dict(pkgutil.resolve_name("simreader.stats.lme4:r_versions")())


def _task(job: Job, spec: Any) -> Callable[[], None]:
    # Importing torch makes a million objects that stay for good, and collecting among them is slow.
    gc.disable()
    functions = [pkgutil.resolve_name(name) for name in (spec.driver, job.task) if name]
    gc.freeze()
    gc.enable()
    return partial(functions[0], *functions[1:], spec)


def preload(step: str, name: str) -> None:
    """Load what a job of the running workflow will need, but for any code of the user's."""
    job = _frozen(os.environ[FROZEN_PLAN]).jobs[f"{step} {name}"]
    if job.task.startswith("simreader."):
        _task(job, spec_of(job))
    if job.task.startswith("simreader.stats.") or job.spec.get("main_fit"):
        pkgutil.resolve_name("simreader.stats.lme4:start_r")()


@cache
def _frozen(path: str) -> Plan:
    return Plan.thaw(Path(path))


def _stamps(job: Job) -> dict[str, tuple[int, int, int]]:
    """These also show an edit that was undone before the job ended."""
    found = {path: Path(path).stat() for path in job.files}
    return {path: (each.st_ino, each.st_size, each.st_mtime_ns) for path, each in found.items()}


def _require_unchanged(path: str, is_unchanged: bool) -> None:
    if not is_unchanged:
        raise SimreaderError(f"{path} has changed since this run began. Run the command again.")


def _planned(wanted: str, study: Path, overrides: Mapping[str, Any]) -> Plan:
    """For a step that is run by hand."""
    from simreader.runner.plan_study import plan_study

    plan = plan_study(study, overrides)
    require_own_folder(plan, study)
    if wanted not in plan.jobs:
        raise SimreaderError(f"{study} has no step `{wanted}`. {suggestion(wanted, plan.jobs)}")
    freshness = Freshness(plan)
    for need in filter(freshness.is_due, freshness.needs(plan.jobs[wanted])):
        if need.step != "pack":  # by hand, one of its models is trained alone
            raise SimreaderError(f"`{wanted}` needs the step `{need.id}`, which is not up to date.")
    return plan


def run_step(
    step: str, name: str, study: Path, overrides: Mapping[str, Any], log_file: Path | None
) -> int:
    to_screen = logging.StreamHandler()
    to_screen.setFormatter(logging.Formatter("simreader: %(message)s"))
    # Users must see the licence of what is downloaded for them.
    to_screen.setLevel("WARNING" if log_file and step != "download" else "INFO")
    log.handlers, log.propagate = [to_screen], False
    log.setLevel(logging.INFO)
    if log_file:
        log_file.parent.mkdir(parents=True, exist_ok=True)
        log.handlers.insert(0, to_file := logging.FileHandler(log_file, encoding="utf-8"))
        to_file.setFormatter(logging.Formatter(job_log.FORMAT))
    if log_file and job_log.is_watched():
        # The view takes an error from the log, unless a full disk has kept it from getting there.
        to_screen.addFilter(
            lambda record: record.levelname != "ERROR" or not job_log.entries(log_file, "ERROR")
        )
    logging.raiseExceptions = False  # a full disk is reported once, below
    culprit, wanted = "simreader. Please report it with what follows", f"{step} {name}"
    try:
        frozen = os.environ.get(FROZEN_PLAN)
        plan = _frozen(frozen) if frozen else _planned(wanted, study, overrides)
        if not plan.jobs[wanted].task.startswith("simreader."):
            culprit = "a plugin of the study"
            pkgutil.resolve_name("simreader.experiments:load_kinds")(plan.plugins)
        run_job(plan, plan.jobs[wanted])
    except (SimreaderError, OSError, KeyboardInterrupt) as error:
        log.error("%s", explain(error))
        return 1
    except Exception:
        log.exception("This is a fault in %s.", culprit)
        return 1
    return 0
