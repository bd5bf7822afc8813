"""Interleaved timing, so that a busy machine slows every contender alike."""

import multiprocessing
import resource
import statistics
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

type Row = dict[str, object]
type Run = Callable[[], object]

_SIDE = {"cpu": 1536, "cuda": 8192}


@dataclass(frozen=True)
class Options:
    device: torch.device
    quick: bool
    peer: Path | None
    times: Path | None

    @property
    def on_gpu(self) -> bool:
        return self.device.type == "cuda"


def seconds(run: Run, calls: int = 1) -> float:
    wait = torch.cuda.synchronize if torch.cuda.is_initialized() else lambda: None
    wait()
    start = time.perf_counter()
    for _ in range(calls):
        run()
    wait()
    return (time.perf_counter() - start) / calls


def race(runs: Mapping[str, Run], options: Options, flop: float) -> dict[str, float]:
    """Each contender's median seconds a call, and the `floor`: `flop` at a large product's rate."""
    side = _SIDE[options.device.type]
    square = torch.rand(side, side, dtype=torch.bfloat16 if options.on_gpu else None).to(
        options.device
    )
    runs = {**runs, "floor": lambda: square @ square}
    for run in runs.values():
        seconds(run, 6 if options.on_gpu else 1)  # compiles, records graphs, and touches memory
    calls = dict.fromkeys(runs, 30 if options.on_gpu else 1)
    times: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(2 if options.quick else 3):
        for name, run in runs.items():
            times[name].append(seconds(run, calls[name]))
            calls[name] = max(calls[name], int(0.4 / times[name][-1]))
    medians = {name: statistics.median(each) for name, each in times.items()}
    return medians | {"floor": medians["floor"] * flop / (2 * side**3)}


def in_own_process[T](function: Callable[..., T], *arguments: Any) -> T:
    """For peak memory, which a process cannot forget."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_mb() -> float:
    status = Path("/proc/self/status")
    if status.exists():  # unlike ru_maxrss, this is not inherited from the parent
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1e3
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )
