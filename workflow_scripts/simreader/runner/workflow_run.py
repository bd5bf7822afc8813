"""One run of the workflow holds the plan, answers the rules' questions, and starts and ends."""

import atexit
import json
import logging
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from simreader.core import RESULTS, SimreaderError, keeping, suggestion
from simreader.core.model_specs import ModelEntry
from simreader.planning.plan import Job, Plan
from simreader.runner.cluster import CLUSTER_SETTINGS, ClusterSettings, Requests
from simreader.runner.fork_client import KILLED, R_SERVER, ask_server
from simreader.runner.forkserver import start_forkservers
from simreader.runner.freshness import (
    Freshness,
    RuleInput,
    all_fits_failed,
    has_model,
    inputs_when_submitted,
    renew_out_of_date_marker,
    reset_future_dates,
)
from simreader.runner.gpu_slots import SHARE_GPUS
from simreader.runner.heartbeat import run_heartbeat
from simreader.runner.launch import require_one_study
from simreader.runner.plan_study import plan_study
from simreader.runner.step import FROZEN_PLAN, members_of_pack, paths_read, paths_written
from simreader.runner.stopping import stop_on_sigterm
from simreader.runner.study_folder import claim_folder, remove_leftovers, require_own_folder

# This variable hands the profile's settings to the jobs that a run submits.
_CLUSTER = "SIMREADER_CLUSTER"


class WorkflowRun:
    """A run plans its study as it is made. Dry runs do that too, so it changes no result.

    `studies` and `config` are what Snakemake was given with `--configfile` and `--config`, and
    `is_forced` says which jobs the user wants rerun.
    """

    def __init__(
        self,
        studies: Sequence[Path],
        config: Mapping[str, Any],
        is_forced: Callable[[Job], bool],
    ) -> None:
        self._study = Path(os.path.relpath(studies[0] if studies else "config.yaml"))
        self._overrides = {key: config[key] for key in config if key not in CLUSTER_SETTINGS}
        self._is_forced = is_forced
        self._freshness: Freshness | None = None
        self._steps_to_run: set[str] = set()
        # Snakemake has no handler that follows every end, so these are held until the process ends.
        self._held = ExitStack()
        self._forkservers: list[subprocess.Popen[bytes]] = []

        # A cluster's job loads the workflow again, and follows the run that submitted it.
        if frozen := os.environ.get(FROZEN_PLAN):
            self.plan = Plan.thaw(Path(frozen))
            config = json.loads(os.environ.get(_CLUSTER, "{}"))
        else:
            require_one_study(studies)
            self.plan = plan_study(self._study, self._overrides)
            require_own_folder(self.plan, self._study)
            self._freshness = Freshness(self.plan, is_forced)
            renew_out_of_date_marker(self.plan)
        self._makers = {path: job for job in self.plan.jobs.values() for path in job.outputs}
        self.requests = Requests(self.plan, ClusterSettings.from_config(config))

    @property
    def study_options(self) -> str:
        """Return the options that tell `simreader step` which study this is."""
        options = ["--study", str(self._study)]
        if self._overrides:
            options += ["--config", json.dumps(self._overrides)]
        return shlex.join(options)

    def file_options(self, job: Job) -> list[str]:
        """Return the options by which a job's command shows what it reads and writes."""
        options = []
        for path in paths_read(self.plan, job):
            options += ["--reads", path]
        for path in paths_written(job):
            options += ["--writes", path]
        return options

    def inputs(self, job: Job) -> list[RuleInput]:
        """Return the files that a job's rule declares as its inputs."""
        if self._freshness is None:
            return inputs_when_submitted(self.plan, job)
        return self._freshness.rule_inputs(job)

    def makes(self, path: str) -> bool:
        """Say whether this is the output of one of simreader's own jobs."""
        return path in self._makers

    def are_up_to_date(self, paths: Sequence[str]) -> bool:
        """Say whether these outputs are there and can be trusted, as the files are by now."""
        if not all(Path(path).exists() for path in paths):
            return False
        jobs = [self._makers[path] for path in paths if self.makes(path)]
        if not jobs:  # They are a custom rule's, and so may be stale.
            return False
        freshness = Freshness(self.plan, self._is_forced, verifies_models=False)
        for job in jobs:
            if job.step == "pack":
                if not all(has_model(member) for member in members_of_pack(self.plan, job)):
                    return False
            elif freshness.is_due(job):
                return False
        return True

    def keeps(self, path: str) -> bool:
        """Say whether this is a file of a model or a download, which only its job may replace."""
        return self.makes(path) and self._makers[path].is_lasting

    def clear_output(self, path: str) -> None:
        """Stand in for Snakemake's removal of one of our outputs."""
        if not self.keeps(path):
            keeping.clear(Path(path))

    def names_pattern(self, rule: str) -> str:
        """Return a regular expression for the folders that a rule makes in this study."""
        names = [job.name for job in self.plan.jobs.values() if job.rule == rule]
        matches_nothing = "(?!)"
        return "|".join(names) or matches_nothing

    def model_folders(self, *groups: str) -> list[str]:
        """Return the folders of these groups' models, or of all the study's models."""
        (summary,) = self.plan.of_step("summary")
        models: Sequence[ModelEntry] = summary.spec.models
        known = sorted({model.group for model in models})
        if unknown := [group for group in groups if group not in known]:
            raise SimreaderError(
                f"There is no group '{unknown[0]}'. {suggestion(unknown[0], known)}"
            )
        folders = [model.folder for model in models if not groups or model.group in groups]
        return list(dict.fromkeys(folders))

    def priority(self, job: Job) -> float:
        """Return a job's priority. It is below 1, so that a custom rule can be put first."""
        return self._priorities[job.id]

    @cached_property
    def _priorities(self) -> dict[str, float]:
        """Put first the jobs with the most work still behind them, so that few cores end idle."""
        seconds = self.plan.seconds_to_the_end()
        longest = max(seconds.values())
        return {job_id: round(seconds[job_id] / (longest + 1), 6) for job_id in seconds}

    def start(self, outputs: Container[str], inputs: Iterable[str], cores: int | None) -> None:
        """Claim the results folder, freeze the plan, and check what making `outputs` will need.

        `inputs` are all the files that the workflow's rules read, with those of custom rules.
        `cores` are those that the jobs share on this machine, or None if they go to a cluster.
        """
        atexit.register(self._held.close)
        self._held.callback(claim_results().release)
        stop_on_sigterm()
        self._held.enter_context(run_heartbeat(self.plan.study))

        frozen_plan = self.plan.freeze()
        os.environ[FROZEN_PLAN] = str(frozen_plan)
        os.environ[_CLUSTER] = json.dumps(vars(self.requests.settings))
        jobs_to_run = [job for job in self.plan.jobs.values() if job.outputs[0] in outputs]
        if cores:
            os.environ[SHARE_GPUS] = "1"
            with_torch = [job for job in jobs_to_run if job.step in ("train", "trial", "score")]
            will_be_forked = with_torch and self.plan.model_threads(cores) == 1
            self._forkservers = start_forkservers(with_torch[0] if will_be_forked else None)

        self._steps_to_run = {job.step for job in jobs_to_run}
        _run_preflight(frozen_plan, self._steps_to_run)
        claim_folder(self.plan, self._study)
        remove_leftovers(self.plan, inputs)
        reset_future_dates(self.plan)

    def finish(self) -> None:
        """Fail a run whose jobs have all succeeded, if none of its fits has an estimate."""
        if self._steps_to_run & {"fit", "report"} and all_fits_failed(self.plan):
            tables = RESULTS / self.plan.study / "tables"
            raise SimreaderError(
                f"No fit could be made. Each one's `message` in {tables} says why."
            )

    def current_report(self) -> Path | None:
        """Return the path of the report, if it is up to date with the study as that is now.

        The study is planned anew, since it or its items may have been edited during the run.
        """
        logging.disable()  # Its warnings were given at the start.
        try:
            plan = plan_study(self._study, self._overrides)
            return Freshness(plan, verifies_models=False).report()
        except (SimreaderError, OSError):
            return None
        finally:
            logging.disable(logging.NOTSET)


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


def _run_preflight(frozen_plan: Path, steps: Iterable[str]) -> None:
    """Run the checks in a process of their own, so that a broken R cannot end the workflow."""
    status = ask_server(R_SERVER, {"plan": str(frozen_plan), "steps": sorted(steps)})
    if status in (None, KILLED):
        command = [sys.executable, "-m", "simreader.runner.preflight", str(frozen_plan)]
        status = subprocess.run([*command, *sorted(steps)], check=False).returncode
    if status:
        raise SimreaderError("Nothing was started.")
