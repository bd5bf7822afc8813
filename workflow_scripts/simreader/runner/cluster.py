"""Work out what a job asks a cluster for, from its cost and the profile's settings."""

from collections.abc import Mapping
from typing import Any

from simreader.core import SimreaderError
from simreader.planning.plan import Job

# Each setting for GPUs stands for this resource of the Slurm plugin.
_GPU_RESOURCES = {
    "gpu_partition": "slurm_partition",
    "gpu_gres": "gres",
    "gpu_model": "gpu_model",
    "gpu_constraint": "constraint",
}
# A profile passes these with `--config`, and they are no keys of the study.
CLUSTER_SETTINGS = {*_GPU_RESOURCES, "longest_minutes"}


def gpu_request(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return the resources by which a job asks for one GPU."""
    request = {
        resource: config[setting]
        for setting, resource in _GPU_RESOURCES.items()
        if config.get(setting)
    }
    if "gres" in request and "gpu_model" in request:
        raise SimreaderError(
            "give `gpu_gres` or `gpu_model`. A gres can name the model: gpu:a100:1"
        )
    # The plugin would ask for one card for `gres`, and another for `gpu`.
    if "gres" not in request:
        request["gpu"] = 1
    return request


def memory_request(job: Job, attempt: int) -> int:
    """Return the megabytes to ask for, which grow with each retry."""
    return job.cost.memory_mb * attempt


def minutes_request(
    job: Job, *, attempt: int, threads: int, on_gpu: bool, config: Mapping[str, Any]
) -> int:
    """Return the minutes to ask for, which grow with each retry up to `longest_minutes`."""
    wanted = job.cost.minutes_to_request(threads, on_gpu) * attempt
    return min(wanted, config.get("longest_minutes", wanted))
