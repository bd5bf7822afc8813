"""What the training loop asks of an optimiser, with the gradients that any of them can use."""

import pkgutil

from torch import Tensor, nn

from simreader.core.model_specs import Schedule
from simreader.models.networks import Network, State
from simreader.training.batches import Window
from simreader.training.kernels.sgd_step import body_precision
from simreader.training.optimisers import OPTIMISERS
from simreader.training.step_options import StepOptions


class Optimiser:
    """The base of every optimiser.

    A subclass gives `update`. All that it must remember goes in `buffers`, which checkpoints hold.
    """

    def __init__(
        self, network: Network, schedule: Schedule, step_options: StepOptions, total_steps: int
    ) -> None:
        self.network = network
        self.schedule = schedule
        self.total_steps = total_steps
        self.options = dict(schedule.options)  # the study's values for those of its row
        self.buffers: dict[str, Tensor] = {}
        self.output = step_options.output_layer(network, schedule.bptt * schedule.batch_size)
        self.mixed_precision = step_options.mixed_precision
        self._weights = dict(network.named_parameters())  # which is slow to ask for at each step

    def scheduled_rate(self, base_rate: float, steps_done: int) -> float:
        """Return the learning rate for the next step. Unless overridden, it is the base rate."""
        return base_rate

    def update(
        self, name: str, weight: Tensor, gradient: Tensor, rate: float, steps_done: int
    ) -> None:
        """Change one weight in place. Its gradient is clipped already."""
        raise NotImplementedError

    def step(
        self, window: Window, state: State, rate: float, steps_done: int
    ) -> tuple[Tensor, State]:
        """Learn from a window, and return its surprisals from before that and the new state."""
        network = self.network
        for weight in self._weights.values():
            weight.grad = None
        with body_precision(network, self.mixed_precision):
            hidden, state = network(network.embedding(window.inputs), state)
        hidden = hidden.flatten(0, 1).float()
        surprisal, hidden_gradient = self.output.backward(hidden.detach(), window.targets.flatten())
        # Autograd adds to these, so that a tied matrix gets the gradients of both ends.
        network.output.weight.grad, network.output.bias.grad = self.output.gradients()
        (hidden * hidden_gradient).sum().backward()
        nn.utils.clip_grad_norm_(self._weights.values(), self.schedule.clip)
        for name, weight in self._weights.items():
            assert weight.grad is not None
            self.update(name, weight.detach(), weight.grad, rate, steps_done)
        return surprisal, tuple(part.detach() for part in state)


def build_optimiser(
    network: Network, schedule: Schedule, step_options: StepOptions, total_steps: int = 1
) -> Optimiser:
    """Build the optimiser that the schedule names, for a training run of this many steps."""
    row = OPTIMISERS[schedule.optimiser]
    optimiser_class = pkgutil.resolve_name(f"simreader.training.optimisers.{row.optimiser}")
    return optimiser_class(network, schedule, step_options, total_steps)
