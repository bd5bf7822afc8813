"""Lets models train in one process, each exactly as it would alone."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

import torch

from simreader.core import SimreaderError

_STEPS_IN_A_TURN = 4


class ExecutionStream:
    """One model's own random state, and on a GPU its own CUDA stream, which runs beside others."""

    def __init__(self, device: torch.device) -> None:
        self._cpu_random_state = torch.get_rng_state()
        self._cuda_stream = None
        if device.type == "cuda":
            self._cuda_stream = torch.cuda.Stream()
            self._cuda_generator = torch.cuda.default_generators[torch.cuda.current_device()]
            # A graph keeps to the state that it was recorded with, so that must be this model's.
            self._cuda_random_state = self._cuda_generator.clone_state()

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Run a block with this random state and on this CUDA stream."""
        torch.set_rng_state(self._cpu_random_state)
        if self._cuda_stream is None:
            yield
        else:
            self._cuda_generator.graphsafe_set_state(self._cuda_random_state)
            with torch.cuda.stream(self._cuda_stream):
                yield
        self._cpu_random_state = torch.get_rng_state()


def interleave(runs: Iterable[Iterator[None]], device: torch.device) -> None:
    """Advance each run by a few steps in turn, until all have ended. A run yields after each step.

    One that is refused or stopped lets the others go on, and its error is raised at the end.
    """
    waiting = deque((ExecutionStream(device), run) for run in runs)
    errors = []
    while waiting:
        stream, run = waiting.popleft()
        try:
            with stream.entered():
                steps_taken = len(list(islice(run, _STEPS_IN_A_TURN)))
        except SimreaderError as error:
            errors.append(error)
            continue
        if steps_taken == _STEPS_IN_A_TURN:
            waiting.append((stream, run))
    if errors:
        raise errors[0]
