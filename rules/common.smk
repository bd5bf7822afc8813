"""Loads the plan, and holds what the rules share."""

import shlex
import sys
from contextlib import contextmanager

from simreader.errors import SimreaderError, explain
from simreader.session import Session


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
    with plain_errors():
        SESSION.start([str(job.output[0]) for job in workflow.dag.needrun_jobs() if job.output])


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
    return PLAN.model_threads(workflow.cores)
