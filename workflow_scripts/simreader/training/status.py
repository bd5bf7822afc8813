"""How far this process's training has come, for another thread to read."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from simreader.core import Frozen
from simreader.training.progress import Progress


class TrainingStatus(Frozen):
    """What the live view and `simreader status` show of a model in training."""

    epoch: int
    epochs: int
    share: float  # of all steps
    perplexity: float | None  # on the validation text, after the latest epoch
    seconds_left: float | None


# For each model that this process is training, a function that returns its status
_status_sources: list[Callable[[], TrainingStatus]] = []


def current_status() -> TrainingStatus | None:
    """Return the status of the first model that this process is training, if there is one."""
    # The training thread may empty the list at any moment, so it is looked at only once.
    get_status = next(iter(_status_sources), None)
    return get_status() if get_status else None


@contextmanager
def reporting_status(
    progress: Progress, epochs: int, steps_done: Callable[[], int], total_steps: int
) -> Iterator[None]:
    """Make a training run's status available to other threads while the block runs."""
    start_time = time.monotonic()
    # The steps that a checkpoint brought along took none of this process's time.
    steps_at_start = steps_done()

    def get_status() -> TrainingStatus:
        steps = min(steps_done(), total_steps)
        seconds_left = None
        if steps > steps_at_start:
            seconds_a_step = (time.monotonic() - start_time) / (steps - steps_at_start)
            seconds_left = seconds_a_step * (total_steps - steps)
        return TrainingStatus(
            epoch=min(progress.epoch, epochs),
            epochs=epochs,
            share=steps / total_steps,
            perplexity=progress.last_perplexity,
            seconds_left=seconds_left,
        )

    _status_sources.append(get_status)
    try:
        yield
    finally:
        _status_sources.remove(get_status)
