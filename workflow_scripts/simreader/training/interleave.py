"""Lets models train in one process, each exactly as it would alone."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

import torch

from simreader.core import SimreaderError

_STEPS_IN_A_TURN = 4


class Lane:
    """Random numbers of its own, and on a GPU a stream of its own, which runs beside the others."""

    def __init__(self, device: torch.device) -> None:
        self._random, self._stream = torch.get_rng_state(), None
        if device.type == "cuda":
            self._stream = torch.cuda.Stream()
            self._shared = torch.cuda.default_generators[torch.cuda.current_device()]
            # A graph keeps to the state that it was recorded with, so that must be this lane's.
            self._own = self._shared.clone_state()

    @contextmanager
    def entered(self) -> Iterator[None]:
        torch.set_rng_state(self._random)
        if self._stream is None:
            yield
        else:
            self._shared.graphsafe_set_state(self._own)
            with torch.cuda.stream(self._stream):
                yield
        self._random = torch.get_rng_state()


def take_turns(runs: Iterable[Iterator[None]], device: torch.device) -> None:
    """Each run yields after a step. One that is refused or stopped lets the others go on."""
    waiting, errors = deque((Lane(device), run) for run in runs), []
    while waiting:
        lane, run = waiting.popleft()
        try:
            with lane.entered():
                steps = len(list(islice(run, _STEPS_IN_A_TURN)))
        except SimreaderError as error:
            errors.append(error)
            continue
        if steps == _STEPS_IN_A_TURN:
            waiting.append((lane, run))
    if errors:
        raise errors[0]
