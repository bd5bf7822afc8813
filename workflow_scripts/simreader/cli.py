"""The `simreader` command."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

import simreader
from simreader.errors import SimreaderError, explain

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(simreader.__version__)
        raise typer.Exit


@app.callback(help=simreader.__doc__)
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def workflow_folder() -> Path:
    """A wheel carries the workflow inside the package. In a checkout it is at the top."""
    package = Path(__file__).resolve().parent
    return package / "workflow" if (package / "workflow").is_dir() else package.parents[1]


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    add_help_option=False,
)
def run(context: typer.Context) -> None:
    """Run the workflow on this folder's config.yaml. Takes Snakemake's arguments."""
    folder = workflow_folder()
    command = [
        *(sys.executable, "-m", "snakemake"),
        *("--cores", "all"),  # a later --cores wins
        *("--snakefile", str(folder / "Snakefile")),
        *("--workflow-profile", str(folder / "profiles" / "default")),
        *context.args,
    ]
    # rpy2 looks for R on PATH, and the right one lies beside this Python.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    os.execv(sys.executable, command)


def main() -> None:
    try:
        app(prog_name="simreader")
    except (SimreaderError, OSError) as error:
        sys.exit(f"simreader: {explain(error)}")
