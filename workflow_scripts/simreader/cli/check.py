"""`simreader check` looks for a study's faults before it is run."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def check(
    study: Annotated[Path, Argument(help="The study file.")] = Path("config.yaml"),
    gpu: Annotated[
        bool, Option("--gpu", help="Instead, prove and time the training step on this card.")
    ] = False,
    profile: Annotated[
        str | None,
        Option(
            help="Also list what the jobs would ask a cluster for, such as with profiles/slurm."
        ),
    ] = None,
) -> None:
    """Validate a study, its stimuli, its formulas and R. Say what would run, and at what cost."""
    from simreader.runner.check import check_study
    from simreader.runner.check_gpu import check_gpu
    from simreader.runner.check_requests import describe_requests

    paragraphs = check_gpu(study) if gpu else check_study(study)
    for paragraph in paragraphs:
        print(paragraph, end="\n\n", flush=True)
    if profile:
        print(describe_requests(study, profile))
