"""Plain SGD, by a fused step that forms no gradient that it can do without."""

from torch import Tensor

from simreader.core.model_specs import Schedule
from simreader.models.networks import Network, State
from simreader.training.batches import Window
from simreader.training.kernels.cuda_graphs import GraphedStep
from simreader.training.kernels.sgd_step import Step
from simreader.training.optimiser import Optimiser
from simreader.training.step_options import Form, is_lean


class Sgd(Optimiser):
    def __init__(self, network: Network, schedule: Schedule, form: Form, steps: int) -> None:
        super().__init__(network, schedule, form, steps)
        self._fused: Step | GraphedStep | None = None
        if is_lean(network.shape, schedule):
            self._fused = step = Step(network, schedule.clip, self.output, self.is_mixed)
            if form.cuda_graphs:
                size = schedule.bptt, schedule.batch_size
                state = network.initial_state(schedule.batch_size)
                self._fused = GraphedStep(step, size, state, network.device)

    def update(self, name: str, weight: Tensor, gradient: Tensor, rate: float, done: int) -> None:
        weight.sub_(gradient * rate)

    def step(self, window: Window, state: State, rate: float, done: int) -> tuple[Tensor, State]:
        if self._fused is None:
            return super().step(window, state, rate, done)
        return self._fused(window.inputs, window.targets, state, rate)
