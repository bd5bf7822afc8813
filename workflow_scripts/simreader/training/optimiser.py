"""What the training loop asks of an optimiser, with the gradients that any of them can use."""

import pkgutil

from torch import Tensor, nn

from simreader.core.model_specs import Schedule
from simreader.models.architectures import ARCHITECTURES
from simreader.models.networks import Network, State
from simreader.training.batches import Window
from simreader.training.kernels.sgd_step import precision
from simreader.training.optimisers import OPTIMISERS
from simreader.training.step_options import Form


class Optimiser:
    """A subclass gives `update`, and keeps all that it must remember in `memory`."""

    def __init__(self, network: Network, schedule: Schedule, form: Form, steps: int) -> None:
        self.network, self.schedule, self.steps = network, schedule, steps
        self.options = dict(schedule.options)
        self.memory: dict[str, Tensor] = {}  # goes into checkpoints
        self.output = form.output_layer(network, schedule.bptt * schedule.batch_size)
        self.is_mixed = form.mixed_precision

    def rate(self, base: float, done: int) -> float:
        """The learning rate after `done` of all the `steps`."""
        return base

    def update(self, name: str, weight: Tensor, gradient: Tensor, rate: float, done: int) -> None:
        """Change one weight in place. Its gradient is clipped already."""
        raise NotImplementedError

    def step(self, window: Window, state: State, rate: float, done: int) -> tuple[Tensor, State]:
        """Learn from a window. Returns each target's surprisal from before that."""
        network = self.network
        network.zero_grad()
        is_mixed = self.is_mixed and ARCHITECTURES[network.shape.type].mixed_precision
        with precision(network.device, is_mixed):
            hidden, state = network(network.embedding(window.inputs), state)
        hidden = hidden.flatten(0, 1).float()
        surprisal, outer = self.output.backward(hidden.detach(), window.targets.flatten())
        # Autograd adds to these, so that a tied matrix gets the gradients of both ends.
        network.output.weight.grad, network.output.bias.grad = self.output.gradients()
        (hidden * outer).sum().backward()
        nn.utils.clip_grad_norm_(network.parameters(), self.schedule.clip)
        for name, weight in network.named_parameters():
            assert weight.grad is not None
            self.update(name, weight.detach(), weight.grad, rate, done)
        return surprisal, tuple(part.detach() for part in state)


def build_optimiser(network: Network, schedule: Schedule, form: Form, steps: int = 1) -> Optimiser:
    name = f"simreader.training.optimisers.{OPTIMISERS[schedule.optimiser].optimiser}"
    return pkgutil.resolve_name(name)(network, schedule, form, steps)
