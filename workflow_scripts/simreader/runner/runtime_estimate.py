"""Estimates the hours of a plan's jobs from a short measurement on this machine."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import torch

from simreader.core.model_specs import Training
from simreader.core.specs import Compute
from simreader.models.device import choose_device
from simreader.planning.cost import JobCost, flop_a_token
from simreader.training.interleave import Lane
from simreader.training.select_step import case_of
from simreader.training.step_options import allowed_forms
from simreader.training.verify_step import Case, step_seconds

_LARGEST_MEASURED = {"cpu": (64, 8000), "cuda": (4096, 10**6)}  # size, words
_SECONDS_OF_TRIES = 0.3
_SECONDS_A_SENTENCE = 0.003


class Stopwatch:
    """Times real training steps. What a model has beyond the largest that is quick to time is
    counted at the rate of a large matrix product."""

    def __init__(self, compute: Compute, threads: int) -> None:
        self.device = choose_device(compute.device)
        self._compute = compute
        torch.set_num_threads(threads)
        square = torch.rand(768, 768, device=self.device)
        self._flop_rate = 2 * 768**3 / self._time(lambda: square @ square)
        self._step_seconds = cache(self._time_step)

    def seconds(self, spec: object, cost: JobCost) -> float:
        if not isinstance(spec, Training):
            return cost.seconds + cost.flop / self._flop_rate + cost.steps * _SECONDS_A_SENTENCE
        size, words = _LARGEST_MEASURED[self.device.type]
        shape = replace(
            spec.shape,
            size=min(spec.shape.size, size - size % (spec.shape.heads or 1) or spec.shape.size),
        )
        measured = self._step_seconds(case_of(replace(spec, shape=shape), min(words, cost.words)))
        rows = spec.schedule.bptt * spec.schedule.batch_size
        beyond = flop_a_token(spec.shape, cost.words) - flop_a_token(shape, min(words, cost.words))
        # The softmax of each further word costs about as much as 100 operations of a product.
        beyond += 100 * max(0, cost.words - words)
        return cost.seconds + cost.steps * (measured + rows * beyond / self._flop_rate)

    def _time_step(self, case: Case) -> float:
        form = allowed_forms(self.device, case.shape, case.schedule, self._compute)[0]
        with Lane(self.device).entered():
            return step_seconds(case, form, self.device)

    def _time(self, run: Callable[[], torch.Tensor]) -> float:
        times: list[float] = []
        while len(times) < 3 or sum(times[1:]) < _SECONDS_OF_TRIES:
            start = time.perf_counter()
            run().flatten()[0].item()  # waits for a GPU
            times.append(time.perf_counter() - start)
        return sum(times[1:]) / len(times[1:])
