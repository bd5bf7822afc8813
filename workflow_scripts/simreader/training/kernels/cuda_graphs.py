"""Replays a whole training step as one CUDA graph, since small models wait on kernel launches."""

from collections.abc import Callable

import torch
from torch import Tensor

from simreader.models.networks import State
from simreader.training.kernels.sgd_step import Step

type Work = Callable[[], None]

# cuDNN, cuBLAS and the compiler set themselves up in these, which must not be recorded.
_STEPS_BEFORE_RECORDING = 3


class GraphedStep:
    """A graph reads and writes fixed addresses, so each window is copied into the same tensors.

    What a call returns is overwritten by the next. A window of another size takes the ordinary
    step. On a GPU it must be called within a `Lane`, since the default stream cannot record.
    """

    def __init__(
        self, step: Step, size: tuple[int, int], state: State, device: torch.device
    ) -> None:
        self._step, self._device = step, device
        self._inputs = torch.zeros(size, dtype=torch.long, device=device)
        self._targets = torch.zeros_like(self._inputs)
        self._surprisal = torch.zeros(self._inputs.numel(), device=device)
        self._rate = torch.zeros((), device=device)
        self._state = tuple(part.clone() for part in state)
        self._calls = 0
        self._run: Work = self._work

    def __call__(
        self, inputs: Tensor, targets: Tensor, state: State, rate: float
    ) -> tuple[Tensor, State]:
        if inputs.shape != self._inputs.shape:
            return self._step(inputs, targets, state, rate)
        self._inputs.copy_(inputs)
        self._targets.copy_(targets)
        self._rate.fill_(rate)
        if state is not self._state:
            self._keep(state)
        if self._device.type == "cuda" and self._calls == _STEPS_BEFORE_RECORDING:
            self._run = _recorded(self._work)
        self._calls += 1
        self._run()
        return self._surprisal, self._state

    def _work(self) -> None:
        surprisal, state = self._step(self._inputs, self._targets, self._state, self._rate)
        self._surprisal.copy_(surprisal)
        self._keep(state)

    def _keep(self, state: State) -> None:
        for fixed, part in zip(self._state, state, strict=True):
            fixed.copy_(part)


def _recorded(work: Work) -> Work:
    """Recording runs nothing. The function that it returns does."""
    graph = torch.cuda.CUDAGraph()
    # On the stream that will replay it, so that no other graph shares its cuBLAS workspace
    with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
        work()
    return graph.replay
