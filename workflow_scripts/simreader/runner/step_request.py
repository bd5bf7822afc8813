"""A request holds what `simreader step` was told, whether a fork or this process will do it."""

from dataclasses import field
from typing import Any

from simreader.core import Frozen


class StepRequest(Frozen):
    """A request names one job. It is plain data, so that it can be sent to the fork server."""

    step: str
    name: str
    study: str = "config.yaml"
    overrides: dict[str, Any] = field(default_factory=dict)  # changes to the study
    log: str | None = None
    # The files and folders that the command says the job reads and writes
    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
