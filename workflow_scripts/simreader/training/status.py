"""How far this process's training has come, for another thread to read."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from simreader.core import Frozen
from simreader.training.progress import Progress


class Reading(Frozen):
    epoch: int
    epochs: int
    share: float  # of all steps
    perplexity: float | None  # on the validation text, after the latest epoch
    seconds_left: float | None


_meters: list[Callable[[], Reading]] = []


def reading() -> Reading | None:
    return next((read() for read in _meters), None)


@contextmanager
def metered(progress: Progress, epochs: int, done: Callable[[], int], total: int) -> Iterator[None]:
    start, first = time.monotonic(), done()

    def read() -> Reading:
        steps = min(done(), total)
        # The steps that a checkpoint brought along took none of this process's time.
        pace = (time.monotonic() - start) / (steps - first) if steps > first else None
        perplexity = progress.curve[-1]["valid_perplexity"] if progress.curve else None
        epoch = min(progress.epoch, epochs)
        return Reading(epoch, epochs, steps / total, perplexity, pace and pace * (total - steps))

    _meters.append(read)
    try:
        yield
    finally:
        _meters.remove(read)
