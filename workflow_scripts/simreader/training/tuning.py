"""Chooses the fastest form of the training step for a network, its device and the settings."""

from collections.abc import Callable

from torch import Tensor

from simreader.models.networks import Network, State
from simreader.study.specs import Compute, Schedule
from simreader.training.graphs import GraphedStep
from simreader.training.mixed import MixedOutputLayer
from simreader.training.output_layer import Output, OutputLayer, ThinOutputLayer
from simreader.training.step import Step

type TrainingStep = Callable[[Tensor, Tensor, State, float], tuple[Tensor, State]]


def tuned_step(network: Network, schedule: Schedule, compute: Compute) -> TrainingStep:
    rows, on_gpu = schedule.bptt * schedule.batch_size, network.device.type == "cuda"
    is_mixed = on_gpu and compute.mixed_precision
    output: Output
    if is_mixed:
        output = MixedOutputLayer(network.output, fused=compute.fused_loss)
    elif 4 * rows < network.shape.size:
        output = ThinOutputLayer(network.output)
    else:
        output = OutputLayer(network.output, rows)
    step = Step(network, schedule.clip, output, is_mixed)
    if on_gpu and compute.cuda_graphs:
        size, state = (
            (schedule.bptt, schedule.batch_size),
            network.initial_state(schedule.batch_size),
        )
        return GraphedStep(step, size, state, network.device)
    return step
