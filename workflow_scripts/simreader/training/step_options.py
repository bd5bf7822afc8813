"""The forms of the training step. All do the same mathematics, at different speeds."""

from itertools import product

import torch

from simreader.core import Frozen
from simreader.core.model_specs import NetworkSpec, Schedule
from simreader.core.specs import Compute
from simreader.models.device import has_bfloat16
from simreader.models.networks import Network
from simreader.training.kernels.gpu_output_layer import GpuOutputLayer
from simreader.training.kernels.output_layer import Output, OutputLayer, ThinOutputLayer


class Form(Frozen):
    mixed_precision: bool = False
    fused_loss: bool = False
    cuda_graphs: bool = False

    @property
    def name(self) -> str:
        extras = ["fused loss"] * self.fused_loss + ["graph"] * self.cuda_graphs
        return ", ".join(["bfloat16" if self.mixed_precision else "float32", *extras])

    def output_layer(self, network: Network, rows: int) -> Output:
        """For windows of this many tokens."""
        dtype = torch.bfloat16 if self.mixed_precision else torch.float32
        if 4 * rows < network.shape.size and not self.mixed_precision:
            return ThinOutputLayer(network.output)
        if network.device.type == "cpu":
            return OutputLayer(network.output, rows, dtype)
        return GpuOutputLayer(network.output, dtype, self.fused_loss)


def is_lean(shape: NetworkSpec, schedule: Schedule) -> bool:
    """Whether the step can do without full gradients. Only then can it be a graph."""
    return schedule.optimiser == "sgd" and not shape.tied


def allowed_forms(
    device: torch.device, shape: NetworkSpec, schedule: Schedule, compute: Compute
) -> list[Form]:
    """Those that the device and the study's settings leave, with the simplest first."""
    if device.type == "cpu":
        return [Form(bool(compute.mixed_precision) and has_bfloat16(device))]

    def values(given: bool | None, is_worth_trying: bool = True) -> list[bool]:
        return [False, True][: 1 + is_worth_trying] if given is None else [given]

    graphs = values(compute.cuda_graphs) if is_lean(shape, schedule) else [False]
    return [
        Form(mixed, fused, graph)
        for mixed in values(compute.mixed_precision, has_bfloat16(device))
        for fused, graph in product(values(compute.fused_loss) if mixed else [False], graphs)
    ]
