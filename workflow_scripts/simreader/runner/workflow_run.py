"""One run of the workflow: its plan, its rules' inputs, and how it starts and ends."""

import atexit
import json
import logging
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

import simreader
from simreader.core import RESULTS, SimreaderError, keeping, suggestion, write_bytes
from simreader.planning.plan import Job, Plan
from simreader.runner.forkserver import start_servers
from simreader.runner.freshness import Freshness, all_fits_failed, has_model
from simreader.runner.gpu_slots import SHARE_GPUS
from simreader.runner.heartbeat import beating, run_of
from simreader.runner.plan_study import plan_study
from simreader.runner.receipts import is_lasting
from simreader.runner.step import FROZEN_PLAN
from simreader.runner.stopping import stop_on_sigterm
from simreader.runner.study_folder import claim_folder, remove_leftovers, require_own_folder

# What a profile passes with --config. Those for GPUs stand with the Slurm plugin's resources.
GPU_SETTINGS = {
    "gpu_partition": "slurm_partition", "gpu_gres": "gres", "gpu_model": "gpu_model",
    "gpu_constraint": "constraint",
}  # fmt: skip
CLUSTER_SETTINGS = {*GPU_SETTINGS, "longest_minutes"}
# An input of each job that is due, and newer than its outputs. Its content differs each time, since
# Snakemake passes over a newer file whose checksum it knows.
OUT_OF_DATE = Path(".snakemake/out-of-date")


class WorkflowRun:
    def __init__(
        self,
        studies: Sequence[Path],
        config: Mapping[str, Any],
        is_forced: Callable[[Job], bool],
    ) -> None:
        """Plan the study. Dry runs do this too, so it changes no result."""
        overrides = {key: each for key, each in config.items() if key not in CLUSTER_SETTINGS}
        frozen = os.environ.get(FROZEN_PLAN)
        if len(studies) > 1 and not frozen:
            raise SimreaderError("--configfile takes one study. Targets go before it.")
        study = Path(os.path.relpath(studies[0] if studies else "config.yaml"))
        self._study, self._overrides = study, overrides
        self.plan = Plan.thaw(Path(frozen)) if frozen else plan_study(study, overrides)
        if not frozen:
            require_own_folder(self.plan, study)
        self._makers = {path: job for job in self.plan.jobs.values() for path in job.outputs}
        self._freshness = None if frozen else Freshness(self.plan, is_forced)
        changes = ["--config", json.dumps(overrides)] if overrides else []
        self.step_options = shlex.join(["--study", str(study), *changes])
        dates = [p.stat().st_mtime for p in self._existing(self.plan.jobs.values())]
        if self._freshness:
            write_bytes(OUT_OF_DATE, str(time.time_ns()).encode())
            # Files that were copied from another machine can be dated in the future.
            os.utime(OUT_OF_DATE, (max(time.time(), max(dates, default=0) + 1),) * 2)

    def inputs(self, job: Job) -> dict[str, bool]:
        """A rule's input files, and for each whether its age and its remaking count."""
        freshness, package = self._freshness, Path(simreader.__file__).parent
        if freshness is None:  # a job on a cluster, which loads the workflow again
            needs = [] if has_model(job) else [self.plan.jobs[need] for need in job.needs]
            return {path: False for need in needs for path in need.outputs}
        is_due = freshness.is_due(job)
        inputs = {path: is_due for need in freshness.needs(job) for path in need.outputs}
        for path in (Path(each) for each in job.files if each not in inputs):
            # These are only for show. Snakemake would fail a job that has an input from the
            # future, and would take a name with braces for a pattern.
            is_harmless = path.stat().st_mtime <= time.time() and not {"{", "}"} & set(str(path))
            if is_harmless and not path.is_relative_to(package):
                inputs[str(path)] = False
        # A user's rule can rest on a file that is gone, and must then follow the new one.
        is_read = self.plan.custom_rules and job.is_target
        if is_due and (is_read or self._existing([job])):
            inputs[str(OUT_OF_DATE)] = True
        return inputs

    def makes(self, path: str) -> bool:
        """Say whether this is the output of one of simreader's own jobs."""
        return path in self._makers

    def keeps(self, path: str) -> bool:
        """Say whether this is a file of a model or a download, which only its job may replace."""
        return self.makes(path) and is_lasting(self._makers[path])

    def clear_output(self, path: str) -> None:
        """Stand in for Snakemake's removal of one of our outputs."""
        if not self.keeps(path):
            keeping.clear(Path(path))

    def names(self, rule: str) -> str:
        """A pattern for the folders that a rule makes in this study."""
        return "|".join(job.name for job in self.plan.jobs.values() if job.rule == rule) or "(?!)"

    def model_folders(self, *groups: str) -> list[str]:
        """Those of the study's models, or of these groups'."""
        models = self.plan.of_step("summary")[0].spec["models"]
        for group in set(groups) - (known := {model["group"] for model in models}):
            raise SimreaderError(f"There is no group '{group}'. {suggestion(group, sorted(known))}")
        return list(dict.fromkeys(m["folder"] for m in models if m["group"] in (groups or known)))

    def start(self, outputs: Container[str], inputs: Iterable[str], is_local: bool) -> None:
        """Claim the results folder, freeze the plan, and check what making `outputs` will need.

        `inputs` are all the files that the workflow's rules read, with those of custom rules.
        """
        self._lock = claim_results()
        stop_on_sigterm()
        pulse = ExitStack()
        pulse.enter_context(beating(run_of(self.plan.study)))
        atexit.register(pulse.close)  # Snakemake has no handler that follows every end
        os.environ[FROZEN_PLAN] = str(self.plan.freeze())
        if is_local:
            os.environ[SHARE_GPUS] = "1"
            self._servers = start_servers()
        self._steps = steps = {
            job.step for job in self.plan.jobs.values() if job.outputs[0] in outputs
        }
        # In a process of its own, which a broken R cannot take the workflow down with.
        command = [sys.executable, "-m", "simreader.runner.preflight", os.environ[FROZEN_PLAN]]
        if subprocess.run([*command, *sorted(steps)], check=False).returncode:
            raise SimreaderError("Nothing was started.")
        claim_folder(self.plan, self._study)
        remove_leftovers(self.plan, inputs)
        for path in [OUT_OF_DATE, *self._existing(self.plan.jobs.values())]:
            if path.stat().st_mtime > time.time():
                path.touch()

    def finish(self) -> None:
        if self._steps & {"fit", "report"} and all_fits_failed(self.plan):
            tables = RESULTS / self.plan.study / "tables"
            raise SimreaderError(
                f"No fit could be made. Each one's `message` in {tables} says why."
            )

    def current_report(self) -> Path | None:
        """The study is planned anew, since it or its items may have been edited during the run."""
        logging.disable()  # its warnings were given at the start
        try:
            plan = plan_study(self._study, self._overrides)
            return Freshness(plan, verifies_models=False).report()
        except (SimreaderError, OSError):
            return None
        finally:
            logging.disable(logging.NOTSET)

    @staticmethod
    def _existing(jobs: Iterable[Job]) -> list[Path]:
        return [path for job in jobs for path in map(Path, job.outputs) if path.exists()]


def claim_results() -> BaseFileLock:
    """Take the results folder, until the lock is released or this process ends in any way."""
    lock = FileLock(RESULTS / ".lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise SimreaderError(
            f"Another run is at work in {RESULTS.resolve()}. Wait for it to end, or stop it."
        ) from error
    return lock
