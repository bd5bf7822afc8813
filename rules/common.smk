# Loads the plan, and holds what the rules share.

import shlex
import sys
from contextlib import contextmanager

from simreader.errors import SimreaderError, explain
from simreader.session import Session
from simreader.study.work import Work


@contextmanager
def plain_errors():
    """Show what the user can put right without a traceback."""
    try:
        yield
    except (SimreaderError, OSError) as error:
        sys.exit(f"simreader: {explain(error)}")


with plain_errors():
    SESSION = Session.open(workflow.overwrite_configfiles, workflow.config_settings.config)
PLAN = SESSION.plan

# The one command of every rule. A job is known by its marker.
RUN_JOB = shlex.join([sys.executable, "-m", "simreader.jobs", str(PLAN.path)])
RUN_JOB = RUN_JOB.replace("{", "{{").replace("}", "}}") + " {output.marker:q} {log:q}"


wildcard_constraints:
    name="[a-z0-9-]+",


def start():
    markers = [str(job.output[0]) for job in workflow.dag.needrun_jobs() if job.output]
    with plain_errors():
        SESSION.start(markers, workflow.local_exec)
    # Queued jobs follow the frozen plan. Snakemake would have them read the study file as well.
    workflow.config_settings.configfiles = []


def inputs(job):
    """What a job needs. Hashes say whether an input has changed, so its age does not count."""
    if job.has_model:
        return []
    if job.marker in PLAN.awaiting_models and not job.trains:
        return job.needs
    return [ancient(need) for need in job.needs]


def needs(marker):
    """The input function of a rule whose output is this pattern."""
    return lambda wildcards: inputs(PLAN.jobs[marker.format(name=wildcards.name)])


def model_threads(wildcards):
    on_this_machine = workflow.is_main_process and workflow.local_exec
    return PLAN.model_threads(workflow.cores if on_this_machine else 1)


def resources_for(marker, gpu=False):
    """What a rule asks a cluster for. Memory and time follow the job's size and grow on a retry."""
    gpu = gpu and PLAN.compute.device != "cpu"

    def work(wildcards):
        return Work(**PLAN.jobs[marker.format(**wildcards)].work)

    def memory(wildcards, attempt):
        return work(wildcards).memory_mb * attempt

    def minutes(wildcards, threads, attempt):
        wanted = work(wildcards).minutes_to_request(threads, gpu) * attempt
        return min(wanted, config.get("longest_minutes", wanted))

    requests = {"mem_mb": memory, "runtime": minutes}
    if gpu:
        requests["gpu"] = 1
    if gpu and config.get("gpu_partition"):
        requests["slurm_partition"] = config["gpu_partition"]
    return requests
