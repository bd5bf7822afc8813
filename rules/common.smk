# Load the plan, and put what it says into Snakemake's terms.

import logging
import shlex
import sys
from contextlib import contextmanager

from simreader.core.errors import SimreaderError, explain
from simreader.planning.plan import job_id, log_of_folder
from simreader.runner.job_log import screen_handler
from simreader.runner.workflow_run import WorkflowRun
from snakemake_logger_plugin_simreader import LogHandler, internals


@contextmanager
def plain_errors():
    """Show what the user can put right without a traceback."""
    try:
        yield
    except (SimreaderError, OSError) as error:
        sys.exit(f"simreader: {explain(error)}")


def load_run():
    """Plan the study, and make it known to custom rules and to the live view."""
    logging.getLogger("simreader").handlers = [screen_handler()]
    given_config = internals.given_config(workflow)
    with plain_errors():
        run = WorkflowRun(
            studies=internals.study_files(workflow),
            config=given_config,
            is_forced=lambda job: internals.is_forced(job.rule, job.outputs),
        )
    config.update(given_config | run.plan.config)
    for handler in internals.log_handlers(workflow):
        if isinstance(handler, LogHandler):
            handler.listener.display.follow(run, internals.full_log_path(workflow))
    return run


RUN = load_run()
PLAN = RUN.plan
REQUESTS = RUN.requests

# Every rule's command has these.
STEP = shlex.join([sys.executable, "-m", "simreader", "step"])
STUDY = RUN.study_options

# These are for custom rules.
RESULTS = f"results/{PLAN.study}"
model_folders = RUN.model_folders


def clear_output(path):
    """Remove one of our outputs, or set it aside if the user has changed it."""
    with plain_errors():
        RUN.clear_output(path)


internals.leave_reruns_to_us(is_our_output=RUN.makes)
internals.leave_removal_to_us(
    is_our_output=RUN.makes, is_lasting=RUN.keeps, clear_output=clear_output
)
internals.mend_slurm_plugins_when_used(workflow, are_up_to_date=RUN.are_up_to_date)
internals.submit_each_group_whole(
    workflow, names=[group.name for group in REQUESTS.groups.values()]
)

# The members of a group run one after another, since each takes the group's only turn.
internals.limit_resource(workflow, "turn_in_group", 1)


resource_scopes:
    turn_in_group="local",


def start_run():
    """Do what must come before the first job."""
    with plain_errors():
        RUN.start(
            outputs=internals.outputs_to_be_made(workflow),
            inputs=internals.inputs_of_all_jobs(workflow),
            cores=workflow.cores if internals.runs_jobs_here(workflow) else None,
        )
    internals.hide_study_from_submitted_jobs(workflow)


def finish_run():
    """Do what must come after the last job has succeeded."""
    with plain_errors():
        RUN.finish()


# The rest is what the rules declare. A rule that makes folders has the wildcard `name`, for the
# folder's name. One that has a single job gives that job's `name` instead.


def job_of(step, wildcards, name=None):
    """Return the plan's job for one of Snakemake's."""
    return PLAN.jobs[job_id(step, name or wildcards.name)]


def inputs_of(step, name=None):
    """Return a rule's input function. `runner/freshness.py` explains which are `ancient`."""

    def inputs(wildcards):
        files = RUN.inputs(job_of(step, wildcards, name))
        return [ancient(file.path) if file.is_ancient else file.path for file in files]

    return inputs


def outputs_of(spec_class):
    """Return the files that a spec class names, such as results/texts/{name}/text.json."""
    folder = f"results/{spec_class.results_folder}/{{name}}"
    return [f"{folder}/{file_name}" for file_name in spec_class.file_names]


def log_of(rule_name):
    """Return the log of a rule that makes folders, such as results/logs/text/{name}.log."""
    return str(log_of_folder(rule_name, "{name}"))


def files_of(step, name=None):
    """Return a function that gives the `--reads` and `--writes` of a job's command."""

    def file_options(wildcards):
        return RUN.file_options(job_of(step, wildcards, name))

    return file_options


def priority_of(step, name=None):
    """Return a function that gives a job's priority."""

    def priority(wildcards):
        return RUN.priority(job_of(step, wildcards, name))

    return priority


def group_of(step, name=None):
    """Return a function that gives the group in which a cluster gets a job, if it is short."""

    def group(wildcards):
        if internals.runs_jobs_here(workflow):  # Even a dry run is slowed by groups.
            return None
        return REQUESTS.group_name(job_of(step, wildcards, name))

    return group


def model_threads(wildcards):
    """Return the threads of a job that trains or scores models."""
    if internals.runs_jobs_here(workflow):
        return PLAN.model_threads(workflow.cores)
    return REQUESTS.model_threads()


def resources_for(step, name=None, gpu=False):
    """Return what a rule asks a cluster for. Memory and time follow the job's size."""
    on_gpu = gpu and PLAN.compute.device != "cpu"

    def memory(wildcards, attempt):
        job = job_of(step, wildcards, name)
        if internals.submits_jobs(workflow):
            REQUESTS.warn_if_over_a_node(job, on_gpu=on_gpu)
        return REQUESTS.memory_mb(job, attempt=attempt, on_gpu=on_gpu)

    def minutes(wildcards, threads, attempt):
        job = job_of(step, wildcards, name)
        return REQUESTS.minutes(job, attempt=attempt, threads=threads, on_gpu=on_gpu)

    def turn(wildcards):
        return 1 if group_of(step, name)(wildcards) else None

    request = {"mem_mb": memory, "runtime": minutes, "turn_in_group": turn}
    if on_gpu:
        request |= REQUESTS.settings.gpu_request()
    return request
