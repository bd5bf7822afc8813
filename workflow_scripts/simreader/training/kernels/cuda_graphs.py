"""Replays a whole training step as one CUDA graph, since small models wait on kernel launches."""

from collections.abc import Callable

import torch
from torch import Tensor

from simreader.models.networks import State
from simreader.training.kernels.sgd_step import SgdStep

# cuDNN, cuBLAS and the compiler set themselves up in these, which must not be recorded.
_STEPS_BEFORE_RECORDING = 3


class GraphedStep:
    """An `SgdStep` that is recorded once and then replayed.

    A graph reads and writes fixed addresses, so each window is copied into the same tensors, and
    what a call returns is overwritten by the next. On a GPU it must be called on a stream from
    `interleave.py`, since the default stream cannot record.
    """

    def __init__(
        self, step: SgdStep, window_shape: tuple[int, int], state: State, device: torch.device
    ) -> None:
        self._step = step
        self._device = device
        self._inputs = torch.zeros(window_shape, dtype=torch.long, device=device)
        self._targets = torch.zeros_like(self._inputs)
        self._surprisal = torch.zeros(self._inputs.numel(), device=device)
        self._rate = torch.zeros((), device=device)
        self._state = tuple(part.clone() for part in state)
        self._calls = 0
        self._run: Callable[[], None] = self._step_on_fixed_tensors

    def __call__(
        self, inputs: Tensor, targets: Tensor, state: State, rate: float
    ) -> tuple[Tensor, State]:
        """Learn from a window as the step does. One of another shape takes the ordinary step."""
        if inputs.shape != self._inputs.shape:
            return self._step(inputs, targets, state, rate)
        self._inputs.copy_(inputs)
        self._targets.copy_(targets)
        self._rate.fill_(rate)
        if state is not self._state:
            self._copy_state(state)
        if self._device.type == "cuda" and self._calls == _STEPS_BEFORE_RECORDING:
            self._run = _record_graph(self._step_on_fixed_tensors).replay
        self._calls += 1
        self._run()
        return self._surprisal, self._state

    def _step_on_fixed_tensors(self) -> None:
        surprisal, state = self._step(self._inputs, self._targets, self._state, self._rate)
        self._surprisal.copy_(surprisal)
        self._copy_state(state)

    def _copy_state(self, state: State) -> None:
        for fixed_part, part in zip(self._state, state, strict=True):
            fixed_part.copy_(part)


def _record_graph(work: Callable[[], None]) -> torch.cuda.CUDAGraph:
    """Record the kernels that a function launches. They run only when the graph is replayed."""
    graph = torch.cuda.CUDAGraph()
    # It is recorded on the stream that will replay it, so that no other graph shares its cuBLAS
    # workspace.
    with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
        work()
    return graph
