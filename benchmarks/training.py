"""The training step, with 50,000 words, batch 64 and the paper's window for each architecture."""

import statistics
import sys
from collections.abc import Iterator
from itertools import product

import torch

from benchmarks.baselines import UsualModel, usual_training
from benchmarks.timing import Options, Row, Run, in_own_process, peak_mb, race
from simreader.core.model_specs import NetworkSpec, Schedule
from simreader.models.device import has_bfloat16
from simreader.models.networks import build_network
from simreader.planning.cost import flop_per_token
from simreader.training.batches import Window
from simreader.training.interleave import ExecutionStream
from simreader.training.optimisers.base import build_optimiser
from simreader.training.step_options import StepOptions

VOCABULARY_SIZE = 50_000
BATCH_SIZE = 64
BPTT = {"srn": 3, "lstm": 35, "transformer": 35}
# simreader's contenders, by their names in the table
VARIANTS = {
    "ours": StepOptions(),
    "bfloat16": StepOptions(mixed_precision=True),
    "graph": StepOptions(cuda_graphs=True),
    "all": StepOptions(mixed_precision=True, fused_loss=True, cuda_graphs=True),
}
# The paper's grid: 4 corpora and 3 seeds for each cell, 10 epochs of 40M tokens, and validation
_TOKENS_A_CELL = 12 * 10 * 40e6 * 1.05


def speed(options: Options) -> Iterator[Row]:
    """Time a step of each architecture and size, beside the usual loop."""
    architectures = ["srn", "lstm"] if options.quick else list(BPTT)
    variants = _variants(options)
    baselines = ["usual"] if options.quick or options.on_gpu else ["usual", "compiled"]
    speedups: dict[str, list[float]] = {variant: [] for variant in variants}
    grid_hours = dict.fromkeys(variants, 0.0)
    for architecture, size in product(architectures, _sizes(options)):
        print(architecture, size, file=sys.stderr)
        torch.compiler.reset()
        shape = _shape(architecture, size)
        tokens_a_step = BPTT[architecture] * BATCH_SIZE
        with ExecutionStream(options.device).entered():
            runs = {name: _contender(name, shape, options.device) for name in baselines + variants}
            times = race(runs, options, flop=tokens_a_step * flop_per_token(shape, VOCABULARY_SIZE))
        for variant in variants:
            speedups[variant].append(times["usual"] / times[variant])
            grid_hours[variant] += _TOKENS_A_CELL / tokens_a_step * times[variant] / 3600
        yield _speed_row(f"{architecture} {size}", times, variants, baselines)

    means: Row = {"model": "geometric mean"}
    projection: Row = {"model": "projected hours of the grid"}
    for variant in variants:
        means[f"usual / {variant}"] = statistics.geometric_mean(speedups[variant])
        projection[f"{variant} ms"] = grid_hours[variant]
    yield means
    if options.on_gpu and not options.quick:
        yield projection


def memory(options: Options) -> Iterator[Row]:
    """Measure a step's peak memory: that of the whole process on a CPU, and of tensors on a GPU."""
    usual_mb = in_own_process(_peak_memory, "usual", options.device)
    simreader_mb = in_own_process(_peak_memory, "ours", options.device)
    yield {
        "model": "lstm 128",
        "usual MB": usual_mb,
        "ours MB": simreader_mb,
        "ours / usual": simreader_mb / usual_mb,
    }


def _sizes(options: Options) -> list[int]:
    if options.quick:
        return [32]
    if options.on_gpu:
        return [32, 64, 128, 256, 512, 1024]
    return [32, 128, 512]


def _variants(options: Options) -> list[str]:
    if options.quick:
        return ["ours"]
    if options.on_gpu:
        return list(VARIANTS)
    return ["ours", "bfloat16"] if has_bfloat16(options.device) else ["ours"]


def _shape(architecture: str, size: int) -> NetworkSpec:
    if architecture == "transformer":
        return NetworkSpec(
            type=architecture, size=size, layers=8, dropout=0.2, heads=8, window=BPTT[architecture]
        )
    layers = 1 if architecture == "srn" else 2
    return NetworkSpec(type=architecture, size=size, layers=layers, dropout=0.2)


def _contender(name: str, shape: NetworkSpec, device: torch.device) -> Run:
    """Return a function that takes one training step in the named way."""
    bptt = BPTT[shape.type]
    # The tokens follow Zipf's law, as in real text.
    tokens = (VOCABULARY_SIZE ** torch.rand(bptt + 1, BATCH_SIZE) - 1).long().to(device)
    if name not in VARIANTS:
        usual_model = UsualModel(shape, VOCABULARY_SIZE).to(device)
        return usual_training(usual_model, tokens, compiled=name == "compiled")
    network = build_network(shape, VOCABULARY_SIZE).to(device)
    schedule = Schedule(
        learning_rate=1.0,
        bptt=bptt,
        batch_size=BATCH_SIZE,
        epochs=1,
        clip=0.25,
        patience=3,
        decay=4,
    )
    optimiser = build_optimiser(network, schedule, VARIANTS[name])
    state = network.initial_state(BATCH_SIZE)

    def step() -> None:
        nonlocal state
        window = Window(inputs=tokens[:-1], targets=tokens[1:])
        _, state = optimiser.step(window, state, rate=1.0, steps_done=0)

    return step


def _speed_row(
    model: str, times: dict[str, float], variants: list[str], baselines: list[str]
) -> Row:
    row: Row = {"model": model}
    for name, taken in times.items():
        row[f"{name} ms"] = 1e3 * taken
    for variant, baseline in product(variants, baselines):
        row[f"{baseline} / {variant}"] = times[baseline] / times[variant]
    row[f"{variants[-1]} / floor"] = times[variants[-1]] / times["floor"]
    return row


def _peak_memory(name: str, device: torch.device) -> float:
    torch.set_num_threads(1)
    step = _contender(name, _shape("lstm", 128), device)
    for _ in range(2):
        step()
    return torch.cuda.max_memory_allocated() / 1e6 if device.type == "cuda" else peak_mb()
