"""`simreader export` packs a model to be shared."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def export(
    model: Annotated[Path, Argument(help="A model's folder. `simreader models` lists them.")],
    archive: Annotated[Path, Argument(help="The zip file to make.")],
    licence: Annotated[str | None, Option(help="That of any training text of your own.")] = None,
) -> None:
    """Write a model with a card as one archive, which any study can name."""
    from simreader.models.export import export_model

    print(export_model(model, archive, licence))
