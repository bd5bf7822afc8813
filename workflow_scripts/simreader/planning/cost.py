"""How large a job is, estimated from its settings. A cluster's requests follow from this."""

import math
from dataclasses import replace

from simreader.core import Frozen
from simreader.core.model_specs import NetworkSpec, Schedule
from simreader.models.architectures import ARCHITECTURES

TOKENS_IN_A_SENTENCE = 25
# An imported model is not opened for planning, and is taken to be as large as Gulordava's.
IMPORTED_PARAMETERS = 72_000_000

_TORCH_MB = 1500
# Cautious rates of arithmetic, in FLOP/s, and the cost of a step beyond it, in seconds
_CPU_CORE, _GPU, _STEP_SECONDS = 2e10, 4e12, 0.005


class JobCost(Frozen):
    memory_mb: int = 2000
    disk_mb: float = 1
    seconds: float = 10  # that no faster arithmetic would save
    flop: float = 0
    steps: int = 0
    words: int = 0  # in the vocabulary of a model to train

    def minutes_to_request(self, threads: int, on_gpu: bool) -> int:
        rate = _GPU if on_gpu else _CPU_CORE * threads
        return 5 + math.ceil(
            (3 * self.seconds + self.flop / rate + self.steps * _STEP_SECONDS) / 60
        )


def parameters(shape: NetworkSpec, words: int) -> int:
    return (1 if shape.tied else 2) * words * shape.size + _body(shape)


def _body(shape: NetworkSpec) -> int:
    return shape.layers * ARCHITECTURES[shape.type].matrices * shape.size**2


def flop_a_token(shape: NetworkSpec, words: int) -> int:
    """The matrix arithmetic of a training step: a product forwards and two backwards."""
    attention = 2 * shape.layers * (shape.window or 0) * shape.size
    return 6 * (words * shape.size + _body(shape) + attention)


def preparation(tokens: float) -> JobCost:
    return JobCost(round(1000 + tokens * 6e-5), tokens * 5e-6, 2 + tokens / 4e5)


def counting(order: int, tokens: float) -> JobCost:
    """Return the cost of counting an n-gram model."""
    grams = order * tokens
    return JobCost(round(_TORCH_MB + 5e-5 * grams), 2e-5 * grams, 10 + 1e-6 * grams)


def training_cost(shape: NetworkSpec, schedule: Schedule, tokens: float, words: int) -> JobCost:
    rows, weights_mb = schedule.bptt * schedule.batch_size, parameters(shape, words) * 4e-6
    # Validation is an eighth of the text at a third of the cost, and at the end the test part too.
    passed = tokens * (schedule.epochs * 1.04 + 0.1)
    activations_mb = rows * shape.size * shape.layers * 2e-4
    # The weights, their gradient, the best ones, and a checkpoint on its way to the disk
    memory = _TORCH_MB + 8 * weights_mb + activations_mb + tokens * 2e-5
    flop = passed * flop_a_token(shape, words)
    return JobCost(round(memory), weights_mb + words * 2e-5, 5, flop, round(passed / rows), words)


def together(costs: list[JobCost]) -> JobCost:
    """Of models in one process, if they gain nothing by it."""
    summed = JobCost(*map(sum, zip(*(vars(each).values() for each in costs), strict=True)))
    return replace(summed, memory_mb=summed.memory_mb - _TORCH_MB * (len(costs) - 1))


def scoring(weights: int, sentences: int, adapting: bool) -> JobCost:
    # Adapting to one sentence is bound by memory, and costs as much as a much longer one would.
    flop = weights * sentences * TOKENS_IN_A_SENTENCE * (12 if adapting else 1)
    return JobCost(round(_TORCH_MB + weights * 2.4e-5), 1, 10, flop, sentences if adapting else 0)
