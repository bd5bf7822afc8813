"""Snakemake's command line, with the view switched on where it simply runs jobs.

That is decided after Snakemake has parsed it, since options can be abbreviated or be in a profile.
"""

import io
import signal
import sys
from contextlib import redirect_stderr

from snakemake.cli import args_to_api, parse_args
from snakemake.exceptions import print_exception

_USUAL_LIMIT = {"max_jobs": 100, "timespan": 1}
_OWN_OUTPUT = """logger verbose quiet printshellcmds show_failed_logs debug debug_dag edit_notebook
draft_notebook"""
_NO_WORK = """dryrun touch immediate_submit lint list_rules list_target_rules print_compilation
containerize report reporter generate_unit_tests dag rulegraph filegraph d3dag unlock archive
cleanup_metadata cleanup_shadow conda_cleanup_envs conda_create_envs_only list_conda_envs
container_cleanup_images list_changes list_input_changes list_params_changes list_untracked summary
detailed_summary delete_all_output delete_temp_output"""


def main() -> int:
    said, has_view = io.StringIO(), False
    try:
        with redirect_stderr(said):  # which profiles it uses, or what is wrong with an option
            parser, arguments = parse_args(None)
        has_view = not any(getattr(arguments, name) for name in f"{_OWN_OUTPUT} {_NO_WORK}".split())
    finally:
        if not has_view:
            sys.stderr.write(said.getvalue())
    if has_view:
        arguments.logger = ["simreader"]
    # Under a limit, each finished job leaves a timer that goes on waking the scheduler.
    if vars(arguments.max_jobs_per_timespan) == _USUAL_LIMIT:
        arguments.max_jobs_per_timespan = None
    return 0 if args_to_api(arguments, parser) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:  # end as Python would, but without its traceback
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
    except Exception as error:
        print_exception(error)
        sys.exit(1)
