"""The options of the training step. All do the same mathematics, at different speeds."""

from collections.abc import Iterable
from itertools import product

import torch

from simreader.core import Frozen
from simreader.core.model_specs import NetworkSpec, Schedule
from simreader.core.specs import ComputeSpec
from simreader.models.device import has_bfloat16
from simreader.models.networks import Network
from simreader.training.kernels.compiled_output_layer import (
    CompiledOutputLayer,
    suits_compiled_code,
)
from simreader.training.kernels.gpu_output_layer import GpuOutputLayer
from simreader.training.kernels.output_layer import LARGE_VOCABULARY, CpuOutputLayer, OutputKernel
from simreader.training.kernels.thin_output_layer import ThinOutputLayer


class StepCase(Frozen):
    """All that decides which step options a model takes on a device."""

    shape: NetworkSpec
    schedule: Schedule
    words: int  # in the vocabulary


class StepOptions(Frozen):
    """One way to compute the training step, which messages to users call a form of the step."""

    mixed_precision: bool = False
    fused_loss: bool = False
    cuda_graphs: bool = False

    @property
    def name(self) -> str:
        """Return the name by which checkpoints, records and messages know these options."""
        parts = ["bfloat16" if self.mixed_precision else "float32"]
        if self.fused_loss:
            parts.append("fused loss")
        if self.cuda_graphs:
            parts.append("graph")
        return ", ".join(parts)

    def output_layer(self, network: Network, rows: int) -> OutputKernel:
        """Build the quickest kernel for a network's output layer and windows of `rows` tokens."""
        if 4 * rows < network.shape.size and not self.mixed_precision:
            return ThinOutputLayer(network.output)
        dtype = torch.bfloat16 if self.mixed_precision else torch.float32
        if suits_compiled_code(network.output, dtype):
            return CompiledOutputLayer(network.output, rows, dtype)
        if network.device.type == "cpu":
            return CpuOutputLayer(network.output, rows, dtype)
        return GpuOutputLayer(network.output, dtype, fused_rows=rows if self.fused_loss else None)


def any_mixed_precision(names: Iterable[str]) -> bool:
    """Say whether any of the options with these stored names has mixed precision."""
    mixed_names = {
        StepOptions(mixed_precision=True, fused_loss=fused_loss, cuda_graphs=cuda_graphs).name
        for fused_loss, cuda_graphs in product([False, True], repeat=2)
    }
    return not mixed_names.isdisjoint(names)


def uses_sparse_update(shape: NetworkSpec, schedule: Schedule) -> bool:
    """Say whether the step can do without full gradients. Only then can it be a CUDA graph."""
    return schedule.optimiser == "sgd" and not shape.tied


def uses_mixed_precision(case: StepCase, compute: ComputeSpec, device: torch.device) -> bool:
    """Say whether a model trains in bfloat16. No timing and no check has a say in this."""
    if device.type == "cpu" and not has_bfloat16(device):
        return False
    if compute.mixed_precision is not None:
        return compute.mixed_precision
    if device.type == "cpu":
        return case.words >= LARGE_VOCABULARY
    return has_bfloat16(device)


def allowed_step_options(
    case: StepCase, compute: ComputeSpec, device: torch.device
) -> list[StepOptions]:
    """Return the options that the device and the study's settings leave.

    All have the same precision. The simplest come first, and the preferred ones last.
    """
    mixed = uses_mixed_precision(case, compute, device)
    if device.type == "cpu":
        return [StepOptions(mixed_precision=mixed)]
    loss_choices = _choices(compute.fused_loss) if mixed else [False]
    graph_choices = [False]
    if uses_sparse_update(case.shape, case.schedule):
        graph_choices = _choices(compute.cuda_graphs)
    return [
        StepOptions(mixed_precision=mixed, fused_loss=fused, cuda_graphs=graphed)
        for fused, graphed in product(loss_choices, graph_choices)
    ]


def _choices(setting: bool | None) -> list[bool]:
    """Return the study's value of a setting, or both values if it gives none."""
    return [False, True] if setting is None else [setting]
