"""`simreader step` runs one job. It is the command of every rule."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option


def step(
    step: Annotated[str, Argument(help="Such as train, score, effects, fit or figure.")],
    name: Annotated[str, Argument(help="Its folder, table or figure.")],
    study: Annotated[Path, Option(help="The study file.")] = Path("config.yaml"),
    config: Annotated[str, Option(help="Changes to the study, as JSON.")] = "{}",
    reads: Annotated[
        list[str] | None,
        Option(
            metavar="PATH", help="Stop unless the study has the job read this. Can be repeated."
        ),
    ] = None,
    writes: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="The same, for what the job writes."),
    ] = None,
    log: Annotated[Path | None, Option(help="A file for its progress.")] = None,
) -> None:
    """Run one job of the workflow. `simreader run -n -p` prints these commands."""
    from simreader.runner.step import run_step
    from simreader.runner.step_request import StepRequest

    request = StepRequest(
        step=step,
        name=name,
        study=str(study),
        overrides=json.loads(config),
        log=str(log) if log else None,
        reads=reads or [],
        writes=writes or [],
    )
    raise Exit(run_step(request))
