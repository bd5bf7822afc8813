"""The `simreader` command has a file for each of its subcommands, which `app.py` lists.

Every job of a run starts here. So a subcommand imports the code that does its work only when it is
called.
"""

import sys


def main(arguments: list[str] | None = None) -> None:
    """Run the command with these arguments, or with those of the process."""
    if arguments is None:
        arguments = sys.argv[1:]
    # Loading the parser takes longer than many a job does, and these two can do without it.
    match arguments:
        case ["run", *for_snakemake]:
            from simreader.runner.launch import launch_workflow

            launch_workflow(for_snakemake)
        case ["step", *job]:
            from simreader.runner.fork_client import run_step_in_fork

            if (status := run_step_in_fork(job)) is not None:
                sys.exit(status)

    from simreader.cli import app

    app.main(arguments)
