"""All that simreader uses of Snakemake beyond its documented interface is here or in `slurm.py`.

After an upgrade of Snakemake or of its Slurm plugins, only these two files should need a change.
`tests/workflow/test_snakemake_internals.py` checks what it relies on.
"""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache
from logging import Handler
from types import SimpleNamespace
from typing import Any

from snakemake.cli import args_to_api, get_argument_parser, parse_args, parse_config
from snakemake.common import NOTHING_TO_BE_DONE_MSG
from snakemake.dag import DAG
from snakemake.exceptions import print_exception
from snakemake.io import _IOFile
from snakemake.logging import logger as snakemake_logger
from snakemake.persistence import NO_PARAMS_CHANGE, PersistenceBase
from snakemake.scheduling.job_scheduler import JobScheduler
from snakemake.settings.enums import Quietness

from simreader.core import Frozen

type Workflow = Any  # the `workflow` of a Snakefile

# The command line

# With these options the user asks for Snakemake's own output.
OPTIONS_WITH_OWN_OUTPUT = """logger verbose quiet printshellcmds show_failed_logs debug debug_dag
edit_notebook draft_notebook""".split()
# With these it runs no job. It has no single field that says so.
OPTIONS_WITHOUT_WORK = """dryrun touch immediate_submit lint list_rules list_target_rules
print_compilation containerize report reporter generate_unit_tests dag rulegraph filegraph d3dag
unlock archive cleanup_metadata cleanup_shadow conda_cleanup_envs conda_create_envs_only
list_conda_envs container_cleanup_images list_changes list_input_changes list_params_changes
list_untracked summary detailed_summary delete_all_output delete_temp_output""".split()
DEFAULT_RATE_LIMIT = {"max_jobs": 100, "timespan": 1}


class CommandLine:
    """A command line is parsed with its profiles. By default it is that of this process."""

    def __init__(self, arguments: list[str] | None = None) -> None:
        self._parser, self.options = parse_args(arguments)

    @property
    def study_files(self) -> list[str]:
        """Return all that was taken as a value of `--configfile`."""
        return [str(path) for path in self.options.configfile or ()]

    def simply_runs_jobs(self) -> bool:
        """Say whether jobs will run, and the user has not asked for Snakemake's own output."""
        names = [*OPTIONS_WITH_OWN_OUTPUT, *OPTIONS_WITHOUT_WORK]
        return not any(getattr(self.options, name) for name in names)

    def run(self, logger: str | None) -> bool:
        """Do what the command line says, with this logger plugin, and say whether it succeeded."""
        if logger:
            self.options.logger = [logger]
        # Under a limit, each finished job leaves a timer that goes on waking the scheduler.
        if vars(self.options.max_jobs_per_timespan) == DEFAULT_RATE_LIMIT:
            self.options.max_jobs_per_timespan = None
        return bool(args_to_api(self.options, self._parser))

    def requests_of_jobs(self) -> list[dict[str, Any]] | None:
        """Return what each job or group would ask a cluster for, or None if the workflow fails."""

        # A dry run would not do, since it plans as if for this machine, without groups.
        def list_and_stop(_scheduler: Any, workflow: Workflow, *_: Any) -> None:
            jobs = {workflow.dag.get_job_group(job) or job for job in workflow.dag.needrun_jobs()}
            raise _Listed([_request_of(job) for job in jobs if not job.is_local])

        JobScheduler.__init__ = list_and_stop
        self.options.quiet = {Quietness.ALL}
        try:
            return [] if self.run(logger=None) else None
        except _Listed as listed:
            return listed.requests


class _Listed(BaseException):
    """Raising it ends a workflow before its first job. Snakemake would report an `Exception`."""

    def __init__(self, requests: list[dict[str, Any]]) -> None:
        self.requests = requests


def _request_of(job: Any) -> dict[str, Any]:
    resources = job.resources
    has_gres = "gpu" in resources.get("gres", "")
    return {
        # Our groups are numbered, and those of one family are listed together.
        "rule": re.sub(r"-\d+$", " (group)", job.groupid) if job.is_group() else job.name,
        "cores": resources.get("cpus_per_task") or job.threads,
        "gpus": resources.get("gpu") or int(has_gres),
        "mem_mb": _number_or_none(resources.get("mem_mb")),
        "minutes": _number_or_none(resources.get("runtime")),
    }


def _number_or_none(request: object) -> int | None:
    """Return None for a request that goes by the size of an input which is still to be made."""
    return request if isinstance(request, int) else None


def print_error(error: Exception) -> None:
    """Print an exception as Snakemake's own command would."""
    print_exception(error)


@cache
def _typed_options() -> Any:
    """Return the options that the user typed, which a Snakefile is loaded too early to be told."""
    options, _unknown = get_argument_parser().parse_known_args()
    return options


def is_forced(rule: str, outputs: list[str]) -> bool:
    """Say whether the command line forces the job that has this rule and these outputs."""
    options = _typed_options()
    if options.forceall:
        return True
    forced = list(options.forcerun or ())
    if options.force:
        forced += options.targets
    return any(os.path.normpath(name) in (rule, *outputs) for name in forced)


# The workflow's settings and state


def study_files(workflow: Workflow) -> list[Any]:
    """Return the files that were given with `--configfile`."""
    return list(workflow.overwrite_configfiles or ())


def given_config(workflow: Workflow) -> dict[str, Any]:
    """Return `--config`, laid over the profile's. Snakemake would drop all of that for one key."""
    options = _typed_options()
    config = dict(workflow.config_settings.config)
    profiles = [profile for profile in options.profile or () if profile != "none"]
    if not (profiles and options.config):
        return config
    config_of_profiles = get_argument_parser(profiles).parse_args([]).config
    return dict(parse_config(config_of_profiles)) | config


def hide_study_from_submitted_jobs(workflow: Workflow) -> None:
    """Keep a cluster's jobs from reading the study file, since they follow the frozen plan."""
    workflow.config_settings.configfiles = []


def runs_jobs_here(workflow: Workflow) -> bool:
    """Say whether this process schedules the jobs, and runs them on its own machine."""
    return bool(workflow.is_main_process and workflow.local_exec)


def submits_jobs(workflow: Workflow) -> bool:
    """Say whether this process schedules the jobs, and hands them to a cluster."""
    return bool(workflow.is_main_process and not workflow.local_exec)


def outputs_to_be_made(workflow: Workflow) -> set[str]:
    """Return the outputs of the jobs that Snakemake is about to run."""
    return {str(path) for job in workflow.dag.needrun_jobs() for path in job.output}


def inputs_of_all_jobs(workflow: Workflow) -> set[str]:
    """Return the inputs of every job that the targets rest on, whether or not it will run."""
    return {str(path) for job in workflow.dag.jobs for path in job.input}


def start_and_success_handlers(workflow: Workflow) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """Return the `onstart` and `onsuccess` handlers that have been declared so far."""
    return workflow._onstart, workflow._onsuccess


# Changes to what Snakemake does

_OUR_GROUPS = "short-jobs"
_ALL_PARTS = 10_000


def leave_reruns_to_us(is_our_output: Callable[[str], bool]) -> None:
    """Keep a changed command or parameter from rerunning one of our jobs.

    Receipts say when those are stale, and a new release may well change their commands. Snakemake
    can only switch these triggers off for all rules at once, and users' rules need them.
    """
    code_changed = PersistenceBase._code_changed
    params_changed = PersistenceBase.params_changed

    def is_our_job(job: Any) -> bool:
        return any(is_our_output(str(path)) for path in job.output)

    def code_of_custom_rule_changed(persistence: Any, job: Any, file: Any = None) -> Any:
        if is_our_job(job):
            return False
        return code_changed(persistence, job, file=file)

    def params_of_custom_rule_changed(persistence: Any, job: Any, file: Any = None) -> Any:
        if is_our_job(job):
            return NO_PARAMS_CHANGE
        return params_changed(persistence, job, file=file)

    PersistenceBase._code_changed = code_of_custom_rule_changed
    PersistenceBase.params_changed = params_of_custom_rule_changed


def leave_removal_to_us(
    is_our_output: Callable[[str], bool],
    is_lasting: Callable[[str], bool],
    clear_output: Callable[[str], None],
) -> None:
    """Have `clear_output` stand in wherever Snakemake would remove one of our outputs.

    It does that before a job starts, after a job fails, and for `--delete-all-output`, and has no
    hook for any of them. `core/keeping.py` has the rule that is followed instead.
    """
    remove = _IOFile.remove
    clean = DAG.clean

    async def remove_output(file: Any, *arguments: Any, **options: Any) -> None:
        if is_our_output(str(file)):
            clear_output(str(file))
        else:  # It is a log, or the output of a custom rule.
            await remove(file, *arguments, **options)

    async def delete_all_output(dag: Any, **options: Any) -> None:
        # Models and downloads stay, and Snakemake would still list them as deleted.
        jobs = [job for job in dag.jobs if not any(is_lasting(str(path)) for path in job.output)]
        await clean(SimpleNamespace(jobs=jobs), **options)

    _IOFile.remove = remove_output
    DAG.clean = delete_all_output


def submit_each_group_whole(workflow: Workflow, names: Iterable[str]) -> None:
    """Make one job of each of these groups. Snakemake would split it into its connected parts."""
    execute = workflow.execute
    workflow.parent_groupids.update(dict.fromkeys(names, _OUR_GROUPS))

    def join_parts_and_execute(**options: Any) -> Any:
        settings = workflow.group_settings  # which are not there while a Snakefile is loaded
        settings.group_components = {**settings.group_components, _OUR_GROUPS: _ALL_PARTS}
        return execute(**options)

    workflow.execute = join_parts_and_execute


def limit_resource(workflow: Workflow, name: str, limit: int) -> None:
    """Do what `--resources NAME=LIMIT` does, also in the Snakemake that runs a submitted job."""
    workflow.register_resource(name, limit)


def mend_slurm_plugins_when_used(
    workflow: Workflow, are_up_to_date: Callable[[list[str]], bool]
) -> None:
    """Mend the Slurm plugin that runs this workflow, if one does.

    A Snakefile is loaded before the executor is known, so this waits for the workflow to start.
    """
    execute = workflow.execute

    def mend_and_execute(executor_plugin: Any, **options: Any) -> Any:
        if executor_plugin.name in ("slurm", "slurm-jobstep"):
            from snakemake_logger_plugin_simreader import slurm

            if executor_plugin.name == "slurm":
                slurm.mend_submission(are_up_to_date)
            else:
                slurm.mend_job_step()
        return execute(executor_plugin=executor_plugin, **options)

    workflow.execute = mend_and_execute


# The log

# Snakemake has no event for these.
RUN_FAILED_PHRASES = ("Exiting because a job execution failed", "At least one job did not")
STOPPING_PHRASES = ("Terminating processes on user", "Will exit after finishing")
NO_BACKUP_PHRASE = "no backup found"
_PACKED_MODEL_EXISTS = "Warning: the following output files of rule packed were not"
_MISSING_OUTPUTS = re.compile(r"Job (\d+) +completed successfully, but")
_MISSING_FILE = re.compile(r"^(.*) \(missing locally", re.MULTILINE)
# These two are Python's words for a command that has failed.
_EXIT_STATUS = re.compile(r"exit status (\d+)\.$", re.MULTILINE)
_FATAL_SIGNAL = re.compile(r"died with <Signals\.\w+: (\d+)>\.$", re.MULTILINE)


class MissingOutputs(Frozen):
    """A job's command has succeeded without writing these files."""

    job_number: int
    files: list[str]


def log_handlers(workflow: Workflow) -> list[Handler]:
    """Return the handlers of Snakemake's log, with those of its logger plugins."""
    return list(workflow.logger_manager.get_log_handlers())


def full_log_path(workflow: Workflow) -> str | None:
    """Return the file under `.snakemake/log` that holds this run's log, if there is one."""
    return next(iter(workflow.logger_manager.get_logfile()), None)


def add_to_full_log(line: str, mark: str) -> None:
    """Log a line as Snakemake, in a record that has the attribute `mark`."""
    snakemake_logger.info("%s", line, extra={mark: True})


def says_run_failed(message: str) -> bool:
    """Say whether this message only repeats that some job has failed."""
    return any(phrase in message for phrase in RUN_FAILED_PHRASES)


def says_run_is_stopping(message: str) -> bool:
    """Say whether this message answers Ctrl-C or a signal."""
    return message.startswith(STOPPING_PHRASES)


def warns_of_what_is_usual(message: str) -> bool:
    """Say whether this warns that a failed model is new, or that a pack has made its models."""
    return NO_BACKUP_PHRASE in message or message.startswith(_PACKED_MODEL_EXISTS)


def says_nothing_is_to_be_done(message: str) -> bool:
    """Say whether this message ends a run whose targets are all up to date."""
    return bool(message == NOTHING_TO_BE_DONE_MSG)


def missing_outputs_in(message: str) -> MissingOutputs | None:
    """Return the job and the files that a message reports as not written, if it does."""
    match = _MISSING_OUTPUTS.search(message)
    if match is None:
        return None
    return MissingOutputs(job_number=int(match[1]), files=_MISSING_FILE.findall(message))


def exit_status_in(error: str) -> int | None:
    """Return the exit status that a job's error gives, which for a signal is negative."""
    if match := _EXIT_STATUS.search(error):
        return int(match[1])
    if match := _FATAL_SIGNAL.search(error):
        return -int(match[1])
    return None
