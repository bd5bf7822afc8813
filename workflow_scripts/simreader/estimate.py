"""Estimates the hours of a plan's jobs from a short measurement on this machine."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import torch

from simreader.models.device import choose_device
from simreader.models.networks import build_network
from simreader.study.specs import Compute, Schedule, Shape, Training
from simreader.study.work import Work, flop_a_token
from simreader.training.tuning import tuned_step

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

    def seconds(self, spec: object, work: Work) -> float:
        if not isinstance(spec, Training):
            return work.seconds + work.flop / self._flop_rate + work.steps * _SECONDS_A_SENTENCE
        size, words = _LARGEST_MEASURED[self.device.type]
        shape = replace(
            spec.shape,
            size=min(spec.shape.size, size - size % (spec.shape.heads or 1) or spec.shape.size),
        )
        schedule = replace(spec.schedule, learning_rate=None, epochs=1)
        measured = self._step_seconds(shape, schedule, min(words, work.words))
        rows = schedule.bptt * schedule.batch_size
        beyond = flop_a_token(spec.shape, work.words) - flop_a_token(shape, min(words, work.words))
        # The softmax of each further word costs about as much as 100 operations of a product.
        beyond += 100 * max(0, work.words - words)
        return work.seconds + work.steps * (measured + rows * beyond / self._flop_rate)

    def _time_step(self, shape: Shape, schedule: Schedule, words: int) -> float:
        network = build_network(shape, words).to(self.device)
        step = tuned_step(network, schedule, self._compute)
        tokens = torch.randint(words, (schedule.bptt + 1, schedule.batch_size), device=self.device)
        state = network.initial_state(schedule.batch_size)
        for _ in range(4 if self.device.type == "cuda" else 0):  # until any graph is recorded
            step(tokens[:-1], tokens[1:], state, 0.1)
        return self._time(lambda: step(tokens[:-1], tokens[1:], state, 0.1)[0])

    def _time(self, run: Callable[[], torch.Tensor]) -> float:
        times: list[float] = []
        while len(times) < 3 or sum(times[1:]) < _SECONDS_OF_TRIES:
            start = time.perf_counter()
            run().flatten()[0].item()  # waits for a GPU
            times.append(time.perf_counter() - start)
        return sum(times[1:]) / len(times[1:])
