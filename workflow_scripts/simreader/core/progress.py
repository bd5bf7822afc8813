"""A progress bar for long work that is done outside a study, where no view of the run exists."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

SECONDS_BEFORE_SHOWING = 3.0
_SECONDS_BETWEEN_LINES_IN_A_LOG = 10.0

_bar: ContextVar[Any] = ContextVar("progress_bar", default=None)


@contextmanager
def showing(what: str, total: int | None, unit: str) -> Iterator[None]:
    """Show on standard error how far `advance` has come. Quick work shows nothing."""
    from tqdm import tqdm

    interval = 0.2 if sys.stderr.isatty() else _SECONDS_BETWEEN_LINES_IN_A_LOG
    with tqdm(
        desc=what,
        total=total,
        unit=f" {unit}",
        delay=SECONDS_BEFORE_SHOWING,
        mininterval=interval,
        miniters=1,
    ) as bar:
        setting = _bar.set(bar)
        try:
            yield
        finally:
            _bar.reset(setting)


def advance(steps: int = 1) -> None:
    """Count some steps as done, if progress is being shown."""
    if (bar := _bar.get()) is not None:
        bar.update(steps)


def counting[Step](steps: Iterable[Step]) -> Iterator[Step]:
    """Yield each step, and count it as done when the next one is asked for."""
    for step in steps:
        yield step
        advance()
