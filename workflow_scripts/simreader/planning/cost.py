"""How large a job is, estimated from its settings. A cluster's requests follow from this."""

import math
from dataclasses import replace

from simreader.core import Frozen
from simreader.core.model_specs import NetworkSpec, Schedule
from simreader.models.architectures import ARCHITECTURES

TOKENS_IN_A_SENTENCE = 25
# An imported model is not opened for planning, and is taken to be as large as Gulordava's.
IMPORTED_PARAMETERS = 72_000_000

_TORCH_MB = 1500  # what a process takes before it has a model
_MB_PER_PARAMETER = 4e-6
# For each token and each order. The measured peaks are 67 and 30 bytes, on a text of random words.
_MB_TO_COUNT_AN_NGRAM = 8e-5
_MB_TO_LOAD_AN_NGRAM = 4e-5
_MEMORY_PER_SIZE_OF_A_TABLE = 8
# These rates of arithmetic are cautious, so that a cluster does not end a job for its time.
_CPU_CORE_FLOP_PER_SECOND = 2e10
_GPU_FLOP_PER_SECOND = 4e12
_SECONDS_PER_STEP = 0.005  # beyond its arithmetic


class JobCost(Frozen):
    """A cost estimates what a job needs. The defaults suit a job that only handles tables."""

    memory_mb: int = 2000
    disk_mb: float = 1
    seconds: float = 10  # that no faster arithmetic would save
    flop: float = 0
    steps: int = 0  # of training or adaptation
    words: int = 0  # in the vocabulary of a model to train
    loaded_mb: int = 0  # that its n-gram model takes in a later job, which has no weights to go by

    def seconds_on(self, threads: int, on_gpu: bool) -> float:
        """Return a cautious estimate of the job's time."""
        flop_per_second = _GPU_FLOP_PER_SECOND if on_gpu else _CPU_CORE_FLOP_PER_SECOND * threads
        return self.seconds + self.flop / flop_per_second + self.steps * _SECONDS_PER_STEP

    def minutes_to_request(self, threads: int, on_gpu: bool) -> int:
        """Return the time limit to ask a cluster for, with a margin."""
        seconds = self.seconds_on(threads, on_gpu) + 2 * self.seconds
        return 5 + math.ceil(seconds / 60)


def count_parameters(shape: NetworkSpec, words: int) -> int:
    """Return roughly how many weights a network has, with this many words in its vocabulary."""
    word_matrices = 1 if shape.tied else 2
    return word_matrices * words * shape.size + _hidden_parameters(shape)


def _hidden_parameters(shape: NetworkSpec) -> int:
    return shape.layers * ARCHITECTURES[shape.type].matrices * shape.size**2


def flop_per_token(shape: NetworkSpec, words: int) -> int:
    """Return the matrix arithmetic of training on one token.

    Each weight takes part in one product forwards and two backwards, of two operations each.
    """
    attention = 2 * shape.layers * shape.window * shape.size if shape.window else 0
    return 6 * (words * shape.size + _hidden_parameters(shape) + attention)


def preparation_cost(tokens: float) -> JobCost:
    """Return the cost of preparing a text, or mixing a corpus, from this many tokens."""
    return JobCost(
        memory_mb=round(1000 + tokens * 6e-5),
        disk_mb=tokens * 5e-6,
        seconds=2 + tokens / 4e5,
    )


def ngram_cost(order: int, tokens: float) -> JobCost:
    """Return the cost of counting an n-gram model."""
    ngrams = order * tokens
    return JobCost(
        memory_mb=round(_TORCH_MB + _MB_TO_COUNT_AN_NGRAM * ngrams),
        disk_mb=2e-5 * ngrams,
        seconds=10 + 1e-6 * ngrams,
        loaded_mb=round(_MB_TO_LOAD_AN_NGRAM * ngrams),
    )


def training_cost(shape: NetworkSpec, schedule: Schedule, tokens: float, words: int) -> JobCost:
    """Return the cost of training on a corpus of this many tokens and this many known words."""
    tokens_per_step = schedule.bptt * schedule.batch_size
    # Validation is an eighth of the text at a third of the cost, and at the end the test part too.
    tokens_read = tokens * (schedule.epochs * 1.04 + 0.1)
    weights_mb = count_parameters(shape, words) * _MB_PER_PARAMETER
    activations_mb = tokens_per_step * shape.size * shape.layers * 2e-4
    # Memory holds the weights, their gradient, the best ones, and a checkpoint on its way to disk.
    memory_mb = _TORCH_MB + 8 * weights_mb + activations_mb + tokens * 2e-5
    return JobCost(
        memory_mb=round(memory_mb),
        disk_mb=weights_mb + words * 2e-5,
        seconds=5,
        flop=tokens_read * flop_per_token(shape, words),
        steps=round(tokens_read / tokens_per_step),
        words=words,
    )


def download_cost(parameters: int) -> JobCost:
    """Return the cost of fetching a pretrained model, which is loaded once and saved again."""
    return JobCost(
        memory_mb=round(2000 + 2 * _MB_PER_PARAMETER * parameters),
        disk_mb=_MB_PER_PARAMETER * parameters,
        seconds=1e-7 * parameters,
    )


def scoring_cost(weights: int, sentences: int, adapting: bool) -> JobCost:
    """Return the cost of reading sentences with a model that has this many weights."""
    flop = weights * sentences * TOKENS_IN_A_SENTENCE
    if adapting:
        # Adapting to a sentence is bound by memory, and costs as much as a much longer one would.
        flop *= 12
    return JobCost(
        memory_mb=round(_TORCH_MB + weights * 2.4e-5),
        flop=flop,
        steps=sentences if adapting else 0,
    )


def with_ngram_models(cost: JobCost, models: list[JobCost]) -> JobCost:
    """Add the memory for the n-gram models that a job reads, given the costs of making them."""
    # The job holds one model until it has loaded the next.
    two_largest = sorted(model.loaded_mb for model in models)[-2:]
    return replace(cost, memory_mb=cost.memory_mb + sum(two_largest))


def table_reading_cost(largest_table_mb: float) -> JobCost:
    """Return the cost of a job that only reads tables, such as a figure or the report."""
    small = JobCost()
    return JobCost(
        memory_mb=round(small.memory_mb + _MEMORY_PER_SIZE_OF_A_TABLE * largest_table_mb),
        seconds=small.seconds + largest_table_mb / 5,
    )


def combined_cost(costs: list[JobCost]) -> JobCost:
    """Return the cost of several jobs in one process, which saves only loading torch again."""
    return JobCost(
        memory_mb=sum(cost.memory_mb for cost in costs) - _TORCH_MB * (len(costs) - 1),
        disk_mb=sum(cost.disk_mb for cost in costs),
        seconds=sum(cost.seconds for cost in costs),
        flop=sum(cost.flop for cost in costs),
        steps=sum(cost.steps for cost in costs),
        words=sum(cost.words for cost in costs),
    )
