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
from simreader.planning.cost import flop_a_token
from simreader.training.batches import Window
from simreader.training.interleave import Lane
from simreader.training.optimiser import build_optimiser
from simreader.training.step_options import Form

WORDS, BATCH = 50_000, 64
BPTT = {"srn": 3, "lstm": 35, "transformer": 35}
FORMS = {"ours": Form(), "bfloat16": Form(True), "graph": Form(cuda_graphs=True)}
FORMS["all"] = Form(True, True, True)
# The paper's grid: 4 corpora and 3 seeds for each cell, 10 epochs of 40M tokens, and validation
_TOKENS_A_CELL = 12 * 10 * 40e6 * 1.05


def _shape(kind: str, size: int) -> NetworkSpec:
    if kind == "transformer":
        return NetworkSpec(kind, size, 8, 0.2, heads=8, window=BPTT[kind])
    return NetworkSpec(kind, size, 1 if kind == "srn" else 2, 0.2)


def _contender(name: str, shape: NetworkSpec, device: torch.device) -> Run:
    # Zipf's law, as in real text
    window = (WORDS ** torch.rand(BPTT[shape.type] + 1, BATCH) - 1).long().to(device)
    if name in ("usual", "compiled"):
        return usual_training(UsualModel(shape, WORDS).to(device), window, name == "compiled")
    network = build_network(shape, WORDS).to(device)
    schedule = Schedule(1.0, BPTT[shape.type], BATCH, 1, 0.25, 3, 4)
    step = build_optimiser(network, schedule, FORMS[name]).step
    state = network.initial_state(BATCH)

    def run() -> None:
        nonlocal state
        _, state = step(Window(window[:-1], window[1:]), state, 1.0, 0)

    return run


def speed(options: Options) -> Iterator[Row]:
    sizes = (
        [32]
        if options.quick
        else [32, 64, 128, 256, 512, 1024]
        if options.on_gpu
        else [32, 128, 512]
    )
    kinds = ["srn", "lstm"] if options.quick else list(BPTT)
    ours = ["ours"]
    if not options.quick:
        ours = list(FORMS) if options.on_gpu else ours + ["bfloat16"] * has_bfloat16(options.device)
    others = ["usual"] if options.quick or options.on_gpu else ["usual", "compiled"]
    ratios: dict[str, list[float]] = {name: [] for name in ours}
    hours = dict.fromkeys(ours, 0.0)
    for kind, size in product(kinds, sizes):
        print(kind, size, file=sys.stderr)
        torch.compiler.reset()
        shape, rows = _shape(kind, size), BPTT[kind] * BATCH
        with Lane(options.device).entered():
            runs = {name: _contender(name, shape, options.device) for name in others + ours}
            times = race(runs, options, rows * flop_a_token(shape, WORDS))
        row: Row = {"model": f"{kind} {size}"} | {
            f"{n} ms": 1e3 * each for n, each in times.items()
        }
        for name in ours:
            ratios[name].append(times["usual"] / times[name])
            hours[name] += _TOKENS_A_CELL / rows * times[name] / 3600
            row |= {f"{other} / {name}": times[other] / times[name] for other in others}
        yield row | {f"{ours[-1]} / floor": times[ours[-1]] / times["floor"]}
    yield {"model": "geometric mean"} | {
        f"usual / {n}": statistics.geometric_mean(ratios[n]) for n in ours
    }
    if options.on_gpu and not options.quick:
        yield {"model": "projected hours of the grid"} | {
            f"{name} ms": hours[name] for name in ours
        }


def _peak(name: str, device: torch.device) -> float:
    torch.set_num_threads(1)
    run = _contender(name, _shape("lstm", 128), device)
    for _ in range(2):
        run()
    return torch.cuda.max_memory_allocated() / 1e6 if device.type == "cuda" else peak_mb()


def memory(options: Options) -> Iterator[Row]:
    """Of the whole process on a CPU, and of tensors on a GPU."""
    usual, ours = (in_own_process(_peak, name, options.device) for name in ("usual", "ours"))
    yield {"model": "lstm 128", "usual MB": usual, "ours MB": ours, "ours / usual": ours / usual}
