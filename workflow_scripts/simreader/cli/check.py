"""`simreader check` looks for a study's faults before it is run."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def check(
    study: Annotated[Path, Argument(help="The study file.")] = Path("config.yaml"),
    gpu: Annotated[
        bool, Option("--gpu", help="Instead, prove and time the training step on this card.")
    ] = False,
) -> None:
    """Validate a study, its stimuli, its formulas and R. Say what would run, and at what cost."""
    from simreader.runner.check import check_study
    from simreader.runner.check_gpu import check_gpu

    paragraphs = check_gpu(study) if gpu else check_study(study)
    for paragraph in paragraphs:
        print(paragraph, end="\n\n", flush=True)
