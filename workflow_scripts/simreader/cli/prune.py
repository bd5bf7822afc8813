"""`simreader prune` removes the stored models that are no longer used."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, confirm


def prune(
    studies: Annotated[list[Path], Argument(help="The studies whose models are to stay.")],
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Show the stored models that none of these studies uses, and offer to remove them."""
    from simreader.runner.pruning import prune_models

    prune_models(studies, confirm=None if yes else confirm)
