"""Plain SGD, by a fused step that forms no gradient that it can do without."""

from torch import Tensor

from simreader.core.model_specs import Schedule
from simreader.core.specs import Compute
from simreader.models.descent import Step
from simreader.models.networks import Network, State
from simreader.training.batches import Window
from simreader.training.graphs import GraphedStep
from simreader.training.optimiser import Optimiser


class Sgd(Optimiser):
    def __init__(self, network: Network, schedule: Schedule, compute: Compute, steps: int) -> None:
        super().__init__(network, schedule, compute, steps)
        self._fused: Step | GraphedStep | None = None
        if not network.shape.tied:  # a tied matrix needs its gradient in full
            self._fused = step = Step(network, schedule.clip, self.output, self.is_mixed)
            if network.device.type == "cuda" and compute.cuda_graphs:
                size, state = (
                    (schedule.bptt, schedule.batch_size),
                    network.initial_state(schedule.batch_size),
                )
                self._fused = GraphedStep(step, size, state, network.device)

    def update(self, name: str, weight: Tensor, gradient: Tensor, rate: float, done: int) -> None:
        weight.sub_(gradient * rate)

    def step(self, window: Window, state: State, rate: float, done: int) -> tuple[Tensor, State]:
        if self._fused is None:
            return super().step(window, state, rate, done)
        return self._fused(window.inputs, window.targets, state, rate)
