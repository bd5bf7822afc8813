"""Estimate the time of a plan's jobs from a short measurement on this machine."""

import time
from dataclasses import replace
from functools import cache

import torch

from simreader.core.model_specs import NetworkSpec, TrainingSpec
from simreader.core.specs import ComputeSpec
from simreader.models.device import choose_device
from simreader.planning.cost import JobCost, flop_per_token
from simreader.planning.plan import Job
from simreader.training.interleave import ExecutionStream
from simreader.training.select_step import step_case
from simreader.training.step_options import StepCase, allowed_step_options
from simreader.training.verify_step import step_seconds

# These bound the network that is timed on each type of device.
_LARGEST_SIZE = {"cpu": 64, "cuda": 4096}
_LARGEST_VOCABULARY = {"cpu": 8000, "cuda": 10**6}

_MATRIX_SIZE = 768
_SECONDS_OF_TRIES = 0.3
_SECONDS_A_SENTENCE = 0.003
_FLOP_OF_SOFTMAX_A_WORD = 100  # as operations of a matrix product that take as long


class RuntimeEstimator:
    """An estimator times real updates of a network, up to a size that is quick to time.

    What a model has beyond that size is counted at the rate of a large matrix product.
    """

    def __init__(self, compute: ComputeSpec, threads: int) -> None:
        self.device = choose_device(compute.device)
        self._compute = compute
        torch.set_num_threads(threads)
        self._flop_rate = _measure_flop_rate(self.device)
        self._update_seconds = cache(self._time_update)

    def seconds(self, job: Job) -> float:
        """Return the time that a job would take if it had the machine to itself."""
        cost = job.cost
        if job.trains:
            return cost.seconds + cost.steps * self._seconds_an_update(job.spec, cost)
        return cost.seconds + cost.flop / self._flop_rate + cost.steps * _SECONDS_A_SENTENCE

    def _seconds_an_update(self, spec: TrainingSpec, cost: JobCost) -> float:
        timed_shape = self._shape_to_time(spec.shape)
        timed_words = min(cost.words, _LARGEST_VOCABULARY[self.device.type])
        measured = self._update_seconds(step_case(replace(spec, shape=timed_shape), timed_words))

        further_flop = flop_per_token(spec.shape, cost.words) - flop_per_token(
            timed_shape, timed_words
        )
        further_flop += _FLOP_OF_SOFTMAX_A_WORD * (cost.words - timed_words)
        tokens = spec.schedule.bptt * spec.schedule.batch_size
        return measured + tokens * further_flop / self._flop_rate

    def _shape_to_time(self, shape: NetworkSpec) -> NetworkSpec:
        largest = _LARGEST_SIZE[self.device.type]
        largest -= largest % (shape.heads or 1)  # The heads must divide the size.
        if 0 < largest < shape.size:
            return replace(shape, size=largest)
        return shape

    def _time_update(self, case: StepCase) -> float:
        simplest = allowed_step_options(case, self._compute, self.device)[0]
        with ExecutionStream(self.device).entered():
            return step_seconds(case, simplest, self.device)


def _measure_flop_rate(device: torch.device) -> float:
    """Return the operations a second of a large matrix product."""
    matrix = torch.rand(_MATRIX_SIZE, _MATRIX_SIZE, device=device)

    def time_product() -> float:
        start = time.perf_counter()
        (matrix @ matrix).flatten()[0].item()  # Reading a number waits for a GPU.
        return time.perf_counter() - start

    time_product()  # The first one includes the library's start-up.
    times: list[float] = []
    while len(times) < 2 or sum(times) < _SECONDS_OF_TRIES:
        times.append(time_product())
    return 2 * _MATRIX_SIZE**3 * len(times) / sum(times)
