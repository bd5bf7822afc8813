"""`simreader init` starts a new study."""

from pathlib import Path
from typing import Annotated

from typer import Argument


def init(folder: Annotated[Path, Argument(help="Where to put it.", metavar="DIR")]) -> None:
    """Make a commented study, with example items, that runs as it is."""
    from simreader.runner.new_study import copy_template

    names = " and ".join(str(path) for path in copy_template(folder))
    print(f"Made {names}. In that folder, try `simreader run`.")
