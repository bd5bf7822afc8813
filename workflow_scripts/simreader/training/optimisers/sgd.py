"""Plain SGD, by a sparse step that forms no gradient that it can do without."""

from torch import Tensor

from simreader.core.model_specs import Schedule
from simreader.models.networks import Network, State
from simreader.training.batches import Window
from simreader.training.kernels.compiled_lstm import CompiledLstmStep, suits_compiled_lstm
from simreader.training.kernels.compiled_output_layer import CompiledOutputLayer
from simreader.training.kernels.cuda_graphs import GraphedStep
from simreader.training.kernels.sgd_step import SgdStep
from simreader.training.optimisers.base import Optimiser
from simreader.training.step_options import StepOptions, uses_sparse_update


class Sgd(Optimiser):
    """SGD without momentum. Only tied weights take the base class's slower step."""

    def __init__(
        self, network: Network, schedule: Schedule, step_options: StepOptions, total_steps: int
    ) -> None:
        super().__init__(network, schedule, step_options, total_steps)
        self._sparse_step: SgdStep | GraphedStep | None = None
        if not uses_sparse_update(network.shape, schedule):
            return
        step_class = SgdStep
        is_compiled = isinstance(self.output, CompiledOutputLayer)
        if is_compiled and suits_compiled_lstm(network, self.mixed_precision):
            step_class = CompiledLstmStep
        self._sparse_step = step_class(
            network, clip=schedule.clip, output=self.output, mixed_precision=self.mixed_precision
        )
        if step_options.cuda_graphs:
            self._sparse_step = GraphedStep(
                self._sparse_step,
                window_shape=(schedule.bptt, schedule.batch_size),
                state=network.initial_state(schedule.batch_size),
                device=network.device,
            )

    def update(
        self, name: str, weight: Tensor, gradient: Tensor, rate: float, steps_done: int
    ) -> None:
        """Move a weight against its gradient."""
        weight.sub_(gradient * rate)

    def step(
        self, window: Window, state: State, rate: float, steps_done: int
    ) -> tuple[Tensor, State]:
        """Learn from a window, by the sparse step if the network allows it."""
        if self._sparse_step is None:
            return super().step(window, state, rate, steps_done)
        return self._sparse_step(window.inputs, window.targets, state, rate)
