"""Put the subcommands together, and show users their mistakes without a traceback."""

import logging
import sys
from typing import Annotated

import typer

import simreader
from simreader.cli.check import check
from simreader.cli.export import export
from simreader.cli.import_model import import_model
from simreader.cli.init import init
from simreader.cli.models import models
from simreader.cli.power import power
from simreader.cli.predict import predict
from simreader.cli.prune import prune
from simreader.cli.run import run
from simreader.cli.score import score
from simreader.cli.status import status
from simreader.cli.step import step
from simreader.core import SimreaderError
from simreader.core.errors import explain

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

# All arguments of `run` are Snakemake's, even `--help`.
app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    add_help_option=False,
)(run)
for command in (
    status,
    step,
    import_model,
    score,
    predict,
    export,
    init,
    check,
    power,
    models,
    prune,
):
    app.command()(command)


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        print(simreader.__version__)
        raise typer.Exit


@app.callback(help=simreader.__doc__)
def _common_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    """Run the command with these arguments, or with those of the process."""
    logging.basicConfig(format="simreader: %(message)s")
    try:
        app(arguments, prog_name="simreader")
    except (SimreaderError, OSError) as error:
        sys.exit(f"simreader: {explain(error)}")
