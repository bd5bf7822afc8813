# Loads the plan, and puts what it says into Snakemake's terms.

import logging
import os
import shlex
import sys
from contextlib import contextmanager

from snakemake.cli import get_argument_parser, parse_config

from simreader.core.errors import SimreaderError, explain
from simreader.runner.workflow_run import GPU_SETTINGS, WorkflowRun
from simreader.planning.cost import JobCost
from snakemake_logger_plugin_simreader import LogHandler


@contextmanager
def plain_errors():
    """Show what the user can put right without a traceback."""
    try:
        yield
    except (SimreaderError, OSError) as error:
        sys.exit(f"simreader: {explain(error)}")


def given_config():
    """`--config`, laid over the profile's. Snakemake would drop all of that for one key."""
    profiles = [each for each in ARGUMENTS.profile or () if each != "none"]
    if not (profiles and ARGUMENTS.config):
        return workflow.config_settings.config
    theirs = get_argument_parser(profiles).parse_args([]).config
    return parse_config(theirs) | dict(workflow.config_settings.config)


def is_forced(job):
    names = [*(ARGUMENTS.forcerun or ()), *(ARGUMENTS.targets if ARGUMENTS.force else ())]
    named = {job.rule, *job.outputs}.intersection(map(os.path.normpath, names))
    return ARGUMENTS.forceall or bool(named)


to_screen = logging.StreamHandler()
to_screen.setFormatter(logging.Formatter("simreader: %(message)s"))
logging.getLogger("simreader").handlers = [to_screen]

ARGUMENTS = get_argument_parser().parse_known_args()[0]
with plain_errors():
    RUN = WorkflowRun(workflow.overwrite_configfiles, given_config(), is_forced)
PLAN = RUN.plan
config.update({**given_config(), **PLAN.config})
for handler in workflow.logger_manager.get_log_handlers():
    if isinstance(handler, LogHandler):
        handler.listener.display.follow(RUN, *workflow.logger_manager.get_logfile())

# Every rule's command starts and ends with these.
STEP = shlex.join([sys.executable, "-m", "simreader", "step"])
STUDY = RUN.step_options

# For custom rules
RESULTS = f"results/{PLAN.study}"
model_folders = RUN.model_folders


def start():
    outputs = {str(path) for job in workflow.dag.needrun_jobs() for path in job.output}
    inputs = {str(path) for job in workflow.dag.jobs for path in job.input}
    with plain_errors():
        RUN.start(outputs, inputs, workflow.local_exec)
    # Queued jobs follow the frozen plan. Snakemake would have them read the study file as well.
    workflow.config_settings.configfiles = []


def job_of(step, wildcards, name=None):
    return PLAN.jobs[f"{step} {name or wildcards.name}"]


def inputs_of(step, name=None):
    """Checksums say whether an input has changed, so a finished job's are all `ancient`."""

    def inputs(wildcards):
        files = RUN.inputs(job_of(step, wildcards, name))
        return [path if counts else ancient(path) for path, counts in files.items()]

    return inputs


def model_threads(wildcards):
    on_this_machine = workflow.is_main_process and workflow.local_exec
    return PLAN.model_threads(workflow.cores if on_this_machine else 1)


def gpu_request():
    asked = {resource: config[key] for key, resource in GPU_SETTINGS.items() if config.get(key)}
    if "gres" in asked and "gpu_model" in asked:
        sys.exit("simreader: give `gpu_gres` or `gpu_model`. A gres can name the model: gpu:a100:1")
    # The plugin would ask for a card with each of `gres` and `gpu`.
    return asked if "gres" in asked else asked | {"gpu": 1}


def resources_for(step, name=None, gpu=False):
    """What a rule asks a cluster for. Memory and time follow the job's size and grow on a retry."""
    gpu = gpu and PLAN.compute.device != "cpu"

    def memory(wildcards, attempt):
        return job_of(step, wildcards, name).cost["memory_mb"] * attempt

    def minutes(wildcards, threads, attempt):
        cost = JobCost(**job_of(step, wildcards, name).cost)
        wanted = cost.minutes_to_request(threads, gpu) * attempt
        return min(wanted, config.get("longest_minutes", wanted))

    return {"mem_mb": memory, "runtime": minutes, **(gpu_request() if gpu else {})}
