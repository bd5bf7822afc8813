"""Work out what each job asks a cluster for, from its cost and the profile's settings."""

import logging
from collections.abc import Mapping
from dataclasses import fields
from functools import cached_property
from typing import Any, Self

from simreader.core import Frozen, SimreaderError
from simreader.planning.plan import Job, Plan
from simreader.runner.job_groups import JobGroup, groups_of_short_jobs

_MB_IN_A_GB = 1000
# A submitted job runs under two processes of Snakemake's, each of which holds the plan.
_SNAKEMAKE_MB = 400
_SNAKEMAKE_MB_PER_PLANNED_JOB = 0.05
# This is for CUDA's libraries, the compiler, and the process that tests the training step. It is an
# allowance, and has not been measured.
_GPU_HOST_MB = 6000

log = logging.getLogger(__name__)


class ClusterSettings(Frozen):
    """A profile passes these with `--config`, and they are no keys of the study."""

    node_cores: int = 32
    node_memory_gb: int = 64
    longest_minutes: int | None = None
    gpu_partition: str | None = None
    gpu_gres: str | None = None
    gpu_model: str | None = None
    gpu_constraint: str | None = None

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        """Take the settings out of Snakemake's `config`, and check them."""
        settings = {name: config[name] for name in CLUSTER_SETTINGS if config.get(name) is not None}
        for name in settings.keys() & {"node_cores", "node_memory_gb", "longest_minutes"}:
            if not str(settings[name]).isdecimal() or int(settings[name]) < 1:
                raise SimreaderError(
                    f"`{name}` is '{settings[name]}' in the profile or after --config. It must be "
                    "a whole number above 0, without a unit."
                )
            settings[name] = int(settings[name])
        if settings.get("gpu_gres") and settings.get("gpu_model"):
            raise SimreaderError(
                "give `gpu_gres` or `gpu_model`. A gres can name the model: gpu:a100:1"
            )
        return cls(**settings)

    def gpu_request(self) -> dict[str, Any]:
        """Return the resources of the Slurm plugin by which a job asks for one GPU."""
        resources = {
            "slurm_partition": self.gpu_partition,
            "gres": self.gpu_gres,
            "gpu_model": self.gpu_model,
            "constraint": self.gpu_constraint,
            # The plugin would ask for one card for `gres`, and another for `gpu`.
            "gpu": None if self.gpu_gres else 1,
        }
        return {name: setting for name, setting in resources.items() if setting}


CLUSTER_SETTINGS = {field.name for field in fields(ClusterSettings)}


class Requests:
    """The requests of a plan's jobs grow with each retry, but never beyond what a node has."""

    def __init__(self, plan: Plan, settings: ClusterSettings) -> None:
        self.settings = settings
        self._plan = plan
        self._rules_over_a_node: set[str] = set()

    @cached_property
    def groups(self) -> dict[str, JobGroup]:
        """Return the group of each short job, by the job's id."""
        return groups_of_short_jobs(self._plan, self.settings.longest_minutes)

    def group_name(self, job: Job) -> str | None:
        """Return the name of the group in which a job is submitted, or None if it goes alone."""
        group = self.groups.get(job.id)
        return group.name if group else None

    def model_threads(self) -> int:
        """Return the cores to ask for, for a job that trains or scores models."""
        return min(self._plan.threads or 1, self.settings.node_cores)

    def memory_mb(self, job: Job, *, attempt: int, on_gpu: bool) -> int:
        """Return the megabytes to ask for."""
        node_mb = self.settings.node_memory_gb * _MB_IN_A_GB
        return min(self._estimated_mb(job, on_gpu) * attempt, node_mb)

    def minutes(self, job: Job, *, attempt: int, threads: int, on_gpu: bool) -> int:
        """Return the minutes to ask for. A group asks for the sum of those of its members."""
        at_first = job.cost.minutes_to_request(threads, on_gpu)
        longest = self.settings.longest_minutes
        if longest is None:
            return at_first * attempt
        if group := self.groups.get(job.id):
            longest = longest * at_first // group.minutes
        return min(at_first * attempt, longest)

    def warn_if_over_a_node(self, job: Job, on_gpu: bool) -> None:
        """Say, once for each rule, that a job may need more memory than it can ask for."""
        needed_gb = self._estimated_mb(job, on_gpu) / _MB_IN_A_GB
        if needed_gb > self.settings.node_memory_gb and job.rule not in self._rules_over_a_node:
            self._rules_over_a_node.add(job.rule)
            log.warning(
                "`%s` may need %.0f GB, and asks for the %d GB that a node is taken to have. If "
                "your nodes have more, set `node_memory_gb` in the profile.",
                job.id,
                needed_gb,
                self.settings.node_memory_gb,
            )

    def _estimated_mb(self, job: Job, on_gpu: bool) -> int:
        snakemake_mb = _SNAKEMAKE_MB + _SNAKEMAKE_MB_PER_PLANNED_JOB * len(self._plan.jobs)
        return round(job.cost.memory_mb + snakemake_mb + (_GPU_HOST_MB if on_gpu else 0))
