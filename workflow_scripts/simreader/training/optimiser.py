"""What the training loop asks of an optimiser."""

import pkgutil

from torch import Tensor

from simreader.core.model_specs import Schedule
from simreader.core.specs import Compute
from simreader.models.networks import Network, State
from simreader.models.output_layer import Output, OutputLayer, ThinOutputLayer
from simreader.training.batches import Window
from simreader.training.mixed import MixedOutputLayer
from simreader.training.optimisers import OPTIMISERS


class Optimiser:
    """A subclass keeps all that it must remember in `memory`."""

    def __init__(self, network: Network, schedule: Schedule, compute: Compute, steps: int) -> None:
        self.network, self.schedule, self.steps = network, schedule, steps
        self.options = dict(schedule.options)
        self.memory: dict[str, Tensor] = {}  # goes into checkpoints
        self.output = output_layer(network, schedule, compute)

    def rate(self, base: float, done: int) -> float:
        """The learning rate after `done` of all the `steps`."""
        return base

    def step(self, window: Window, state: State, rate: float, done: int) -> tuple[Tensor, State]:
        """Learn from a window. Returns each target's surprisal from before that."""
        raise NotImplementedError


def output_layer(network: Network, schedule: Schedule, compute: Compute) -> Output:
    """The fastest form for this network, device and size of window."""
    rows = schedule.bptt * schedule.batch_size
    if network.device.type == "cuda" and compute.mixed_precision:
        return MixedOutputLayer(network.output, fused=compute.fused_loss)
    is_thin = 4 * rows < network.shape.size
    return ThinOutputLayer(network.output) if is_thin else OutputLayer(network.output, rows)


def build_optimiser(
    network: Network, schedule: Schedule, compute: Compute, steps: int = 1
) -> Optimiser:
    name = f"simreader.training.optimisers.{OPTIMISERS[schedule.optimiser].optimiser}"
    return pkgutil.resolve_name(name)(network, schedule, compute, steps)
