"""`simreader status` shows how far a study has come."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def status(
    study: Annotated[Path, Argument(help="The study file.")] = Path("config.yaml"),
    watch: Annotated[bool, Option("--watch", help="Keep looking until the run ends.")] = False,
) -> None:
    """Show how far a study has come, from its files. Changes nothing, so is safe during a run."""
    from simreader.runner.progress.status import show_status

    show_status(study, keeps_watching=watch)
