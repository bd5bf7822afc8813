"""One run of the workflow: its plan, and what must hold before its first job starts."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import BaseFileLock, FileLock, Timeout

from simreader.errors import SimreaderError
from simreader.gpus import SHARE_GPUS
from simreader.study.inputs import Checksums
from simreader.study.plan import Plan
from simreader.study.planner import plan_study
from simreader.study.specs import RESULTS

DEFAULT_STUDY = Path("config.yaml")
# Jobs on a cluster load the workflow again. This variable leads them to the plan as it was.
FROZEN_PLAN = "SIMREADER_FROZEN_PLAN"
CLUSTER_SETTINGS = {"gpu_partition", "longest_minutes"}  # which a profile passes with --config


@dataclass
class Session:
    plan: Plan
    checksums: Checksums
    lock: BaseFileLock | None = None

    @classmethod
    def open(cls, studies: Sequence[str | Path], overrides: Mapping[str, object]) -> Self:
        """Plan the study. This writes nothing, since dry runs do it too."""
        checksums = Checksums()
        if frozen := os.environ.get(FROZEN_PLAN):
            return cls(Plan.thaw(Path(frozen)), checksums)
        if overrides.keys() - CLUSTER_SETTINGS:
            raise SimreaderError("--config is not read. Make the change in the study file.")
        if len(studies) > 1:
            raise SimreaderError("--configfile takes one study. Targets go before it.")
        study = Path(os.path.relpath(studies[0])) if studies else DEFAULT_STUDY
        return cls(plan_study(study, checksums), checksums)

    def start(self, markers: Sequence[str], is_local: bool) -> None:
        """Claim the results folder, freeze the plan, and check what the given jobs will need."""
        self.lock = claim_results()
        self.plan.freeze()
        self.checksums.save()
        os.environ[FROZEN_PLAN] = str(self.plan.path)
        if is_local:
            os.environ[SHARE_GPUS] = "1"
        rules = {self.plan.jobs[marker].rule for marker in markers}
        # In a process of its own, which a broken R cannot take the workflow down with.
        command = [sys.executable, "-m", "simreader.preflight", str(self.plan.path), *sorted(rules)]
        if subprocess.run(command, check=False).returncode:
            raise SimreaderError("Nothing was started.")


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
