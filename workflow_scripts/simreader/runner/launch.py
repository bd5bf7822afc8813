"""Start Snakemake on simreader's workflow, which is what `simreader run` does."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from simreader.core import SimreaderError

# With any of these the jobs may go to a cluster, where this machine's cores must not limit them.
_CLUSTER_OPTIONS = {"--profile", "--executor", "--jobs", "-j"}
_SLURM_PROFILE = "profiles/slurm"


def launch_workflow(arguments: Sequence[str]) -> NoReturn:
    """Replace this process with Snakemake, which is given the user's arguments."""
    os.execv(sys.executable, snakemake_command(arguments))


def snakemake_command(
    arguments: Sequence[str], module: str = "snakemake_logger_plugin_simreader"
) -> list[str]:
    """Return the command that runs the workflow. The user's arguments come last, and so win."""
    folder = workflow_folder()
    command = [sys.executable, "-m", module]
    options = {argument.partition("=")[0] for argument in arguments}
    if not options & _CLUSTER_OPTIONS:
        command += ["--cores", "all"]
    command += ["--snakefile", str(folder / "Snakefile")]
    command += ["--workflow-profile", str(folder / "profiles" / "default")]
    for argument in arguments:
        # This is the packaged profile, unless the user's folder has one of that name.
        if argument == _SLURM_PROFILE and not Path(argument).exists():
            command.append(str(folder / argument))
        else:
            command.append(argument)
    return command


def workflow_folder() -> Path:
    """Return the folder of the Snakefile: inside the package in a wheel, or a checkout's top."""
    package = Path(__file__).resolve().parents[1]
    if (package / "workflow").is_dir():
        return package / "workflow"
    return package.parents[1]


def require_one_study(studies: Sequence[str | Path]) -> None:
    """Check what was given with `--configfile`, which takes all up to the next option."""
    if len(studies) > 1:
        raise SimreaderError(
            "--configfile takes one study. Put targets first, as in "
            f"`simreader run TARGET --configfile {studies[0]}`."
        )
    if studies and not Path(studies[0]).is_file():
        raise SimreaderError(f"--configfile: no study file was found at {studies[0]}.")
