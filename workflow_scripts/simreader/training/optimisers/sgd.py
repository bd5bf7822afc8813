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
        on_gpu, size = network.device.type == "cuda", (schedule.bptt, schedule.batch_size)
        step = Step(network, schedule.clip, self.output, on_gpu and compute.mixed_precision)
        self._fused: Step | GraphedStep = step
        if on_gpu and compute.cuda_graphs:
            self._fused = GraphedStep(step, size, network.initial_state(size[1]), network.device)

    def step(self, window: Window, state: State, rate: float, done: int) -> tuple[Tensor, State]:
        return self._fused(window.inputs, window.targets, state, rate)
