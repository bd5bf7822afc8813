"""Run Snakemake's command line, with the live view wherever it simply runs jobs.

Options can be abbreviated or be in a profile, so they are looked at once Snakemake has parsed them.
"""

import io
import signal
import sys
from contextlib import redirect_stderr

from simreader.core import SimreaderError
from simreader.runner.launch import require_one_study
from snakemake_logger_plugin_simreader import internals


def main() -> int:
    """Run Snakemake with the arguments of this process, and return the exit status."""
    # The parser says which profiles it uses, or what is wrong with an option.
    parser_output = io.StringIO()
    has_view = False
    try:
        with redirect_stderr(parser_output):
            command_line = internals.CommandLine()
        has_view = command_line.simply_runs_jobs()
    finally:
        if not has_view:
            sys.stderr.write(parser_output.getvalue())
    require_one_study(command_line.study_files)
    succeeded = command_line.run(logger="simreader" if has_view else None)
    return 0 if succeeded else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:  # End as Python would, but without its traceback.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
    except SimreaderError as error:
        sys.exit(f"simreader: {error}")
    except Exception as error:
        internals.print_error(error)
        sys.exit(1)
