# Mends two faults of Snakemake's Slurm plugins, whose releases are pinned for that reason.

import subprocess
from types import SimpleNamespace

import snakemake_executor_plugin_slurm as slurm
import snakemake_executor_plugin_slurm_jobstep as jobstep
from snakemake_executor_plugin_slurm import job_status_query, utils

# Both plugins clear Slurm's variables, and with them the one that says where the cluster is.
SLURM_CONF = {name: value for name, value in os.environ.items() if name == "SLURM_CONF"}


def clear_slurm_variables():
    utils.delete_slurm_environment()
    os.environ.update(SLURM_CONF)


def start_job_step(command, env=os.environ, **options):
    return subprocess.Popen(command, env=env | SLURM_CONF, **options)


async def job_states(command, logger):
    """The plugin waits for a pre-empted job to come back, for ever where Slurm cancels those."""
    states, seconds = await job_status_query.query_job_status(command, logger)
    if preempted := [job for job, state in (states or {}).items() if state == "PREEMPTED"]:
        queue = "squeue --all --me --noheader --format=%i|%T"
        queued, _ = await job_status_query.query_job_status(queue, logger)
        states |= {
            job: "CANCELLED" for job in preempted if queued is not None and job not in queued
        }
    return states, seconds


slurm.delete_slurm_environment = clear_slurm_variables
slurm.query_job_status = job_states
jobstep.subprocess = SimpleNamespace(**vars(subprocess) | {"Popen": start_job_step})
