"""The training step at a laptop's shapes and at the paper's, beside the usual loop."""

import statistics
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import product

import torch

from benchmarks.timing import Options, Peer, Row, Run, in_own_process, peak_mb, race
from simreader.core.model_specs import NetworkSpec, Schedule
from simreader.core.specs import ComputeSpec
from simreader.models.device import choose_device, has_bfloat16
from simreader.models.networks import build_network
from simreader.planning.cost import flop_per_token
from simreader.training.batches import Window
from simreader.training.interleave import ExecutionStream
from simreader.training.optimisers.base import build_optimiser
from simreader.training.step_options import StepCase, StepOptions, allowed_step_options

BPTT = {"srn": 3, "lstm": 35, "transformer": 35}
# The paper's grid: 4 corpora and 3 seeds for each cell, 10 epochs of 40M tokens, and validation
_TOKENS_A_CELL = 12 * 10 * 40e6 * 1.05


@dataclass(frozen=True)
class Setting:
    """A vocabulary and a batch, with the sizes to time at them."""

    words: int
    batch_size: int
    sizes: tuple[int, ...]


LAPTOP = Setting(words=15_000, batch_size=32, sizes=(64, 128, 256))
PAPER = Setting(words=50_000, batch_size=64, sizes=(32, 128, 512))
WHOLE_GRID = Setting(words=50_000, batch_size=64, sizes=(32, 64, 128, 256, 512, 1024))


def laptop(options: Options) -> Iterator[Row]:
    """Time a step of the models that most users train."""
    return _speed(LAPTOP, options)


def paper(options: Options) -> Iterator[Row]:
    """Time a step of the paper's models. On a GPU, also project the hours of its whole grid."""
    return _speed(WHOLE_GRID if options.on_gpu else PAPER, options)


def memory(options: Options) -> Iterator[Row]:
    """Measure a step's peak memory: that of the whole process on a CPU, and of tensors on a GPU."""
    usual_mb = in_own_process(_usual_peak_mb, options)
    simreader_mb = in_own_process(_simreader_peak_mb, options)
    yield {
        "model": "lstm 128",
        "usual MB": usual_mb,
        "ours MB": simreader_mb,
        "ours / usual": simreader_mb / usual_mb,
    }


def _speed(setting: Setting, options: Options) -> Iterator[Row]:
    """Yield a row for each model and precision, and each precision's summary."""
    cases = [_case(name, size, setting) for name, size in product(BPTT, setting.sizes)]
    precisions = ["float32", "bfloat16"] if has_bfloat16(options.device) else ["float32"]
    if options.quick:
        cases = [_case(name, setting.sizes[0], setting) for name in ("srn", "lstm")]
        precisions = ["float32"]
    for precision in precisions:
        ratios = defaultdict(list)
        hours = 0.0
        for case in cases:
            model = f"{case.shape.type} {case.shape.size}"
            print(model, precision, file=sys.stderr)
            times = _race(case, precision, options)
            row: Row = {"model": model, "precision": precision}
            row |= {f"{name} ms": 1e3 * taken for name, taken in times.items()}
            for name, ratio in _ratios(times).items():
                row[name] = ratio
                ratios[name].append(ratio)
            hours += _TOKENS_A_CELL / _tokens_a_step(case) * times["ours"] / 3600
            yield row
        summary: Row = {"model": "geometric mean", "precision": precision}
        summary |= {name: statistics.geometric_mean(values) for name, values in ratios.items()}
        if setting == WHOLE_GRID and not options.quick:
            summary["hours of the grid"] = hours
        yield summary


def _race(case: StepCase, precision: str, options: Options) -> dict[str, float]:
    """Time the form of the step that a job prefers as `ours`, and any other under its name."""
    compute = ComputeSpec(mixed_precision=precision == "bfloat16")
    *other_forms, preferred = allowed_step_options(case, compute, options.device)
    runs: dict[str, Run | Peer] = {"usual": _usual_step(case, precision, options, "usual")}
    if options.compiled:
        runs["compiled"] = _usual_step(case, precision, options, "compiled")
    with ExecutionStream(options.device).entered():
        runs["ours"] = _simreader_step(case, preferred, options.device)
        for form in other_forms:
            runs[f"ours in {form.name}"] = _simreader_step(case, form, options.device)
        flop = _tokens_a_step(case) * flop_per_token(case.shape, case.words)
        return race(runs, options, flop, precision)


def _ratios(times: dict[str, float]) -> dict[str, float]:
    ratios = {"usual / ours": times["usual"] / times["ours"]}
    if "compiled" in times:
        ratios["compiled / ours"] = times["compiled"] / times["ours"]
    return ratios | {"ours / floor": times["ours"] / times["floor"]}


def _case(architecture: str, size: int, setting: Setting) -> StepCase:
    """Return a model with the paper's window and layers for its architecture."""
    bptt = BPTT[architecture]
    if architecture == "transformer":
        shape = NetworkSpec(
            type=architecture, size=size, layers=8, dropout=0.2, heads=8, window=bptt
        )
    else:
        layers = 1 if architecture == "srn" else 2
        shape = NetworkSpec(type=architecture, size=size, layers=layers, dropout=0.2)
    schedule = Schedule(
        learning_rate=1.0,
        bptt=bptt,
        batch_size=setting.batch_size,
        epochs=1,
        clip=0.25,
        patience=3,
        decay=4,
    )
    return StepCase(shape=shape, schedule=schedule, words=setting.words)


def _tokens_a_step(case: StepCase) -> int:
    return case.schedule.bptt * case.schedule.batch_size


def _random_window(case: StepCase) -> torch.Tensor:
    """Return tokens that follow Zipf's law, as in real text."""
    uniform = torch.rand(case.schedule.bptt + 1, case.schedule.batch_size)
    return (case.words**uniform - 1).long()


def _usual_step(case: StepCase, precision: str, options: Options, name: str) -> Peer:
    return Peer(
        options,
        name,
        "training",
        shape=asdict(case.shape),
        words=case.words,
        window=_random_window(case).tolist(),
        precision=precision,
        compiled=name == "compiled",
    )


def _simreader_step(case: StepCase, form: StepOptions, device: torch.device) -> Run:
    """Return a function that takes one training step."""
    tokens = _random_window(case).to(device)
    window = Window(inputs=tokens[:-1], targets=tokens[1:])
    network = build_network(case.shape, case.words).to(device)
    optimiser = build_optimiser(network, case.schedule, form)
    state = network.initial_state(case.schedule.batch_size)

    def step() -> None:
        nonlocal state
        _, state = optimiser.step(window, state, rate=1.0, steps_done=0)

    return step


def _usual_peak_mb(options: Options) -> float:
    torch.set_num_threads(1)
    return _usual_step(_case("lstm", 128, PAPER), "float32", options, "usual").ask(calls=2)["MB"]


def _simreader_peak_mb(options: Options) -> float:
    torch.set_num_threads(1)
    device = choose_device(options.device.type)
    step = _simreader_step(_case("lstm", 128, PAPER), StepOptions(), device)
    for _ in range(2):
        step()
    return peak_mb()
