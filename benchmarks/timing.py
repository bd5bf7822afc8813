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

_MATRIX_SIDE = {"cpu": 1536, "cuda": 8192}  # of a product that runs at the device's full rate
_SECONDS_A_ROUND = 0.4  # for each contender


@dataclass(frozen=True)
class Options:
    """What the command line says to every benchmark."""

    device: torch.device
    quick: bool
    peer: Path | None  # a checkout of neural-complexity
    times: Path | None  # a table of reading times to fit

    @property
    def on_gpu(self) -> bool:
        """Say whether the benchmarks run on a GPU."""
        return self.device.type == "cuda"


def seconds(run: Run, calls: int = 1) -> float:
    """Return the mean time of some calls, including any work that they leave to a GPU."""
    _wait_for_gpu()
    start = time.perf_counter()
    for _ in range(calls):
        run()
    _wait_for_gpu()
    return (time.perf_counter() - start) / calls


def _wait_for_gpu() -> None:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()


def race(runs: Mapping[str, Run], options: Options, flop: float) -> dict[str, float]:
    """Time the contenders in turns, and return each one's median seconds a call.

    Under `floor` is the time that `flop` operations would take at the rate of a large product.
    """
    side = _MATRIX_SIDE[options.device.type]
    dtype = torch.bfloat16 if options.on_gpu else torch.float32
    matrix = torch.rand(side, side, dtype=dtype).to(options.device)
    runs = {**runs, "floor": lambda: matrix @ matrix}
    for run in runs.values():
        seconds(run, calls=6 if options.on_gpu else 1)  # compiles, records graphs, touches memory
    calls = dict.fromkeys(runs, 30 if options.on_gpu else 1)
    times: dict[str, list[float]] = {name: [] for name in runs}
    rounds = 2 if options.quick else 3
    for _ in range(rounds):
        for name, run in runs.items():
            taken = seconds(run, calls[name])
            times[name].append(taken)
            calls[name] = max(calls[name], int(_SECONDS_A_ROUND / taken))
    medians = {name: statistics.median(times[name]) for name in runs}
    medians["floor"] *= flop / (2 * side**3)
    return medians


def in_own_process[T](function: Callable[..., T], *arguments: Any) -> T:
    """Call a function in a new process, since a process cannot forget its peak memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_mb() -> float:
    """Return the most memory that this process has held, in MB."""
    status = Path("/proc/self/status")
    if status.exists():  # unlike ru_maxrss, this is not inherited from the parent
        kilobytes = status.read_text().partition("VmHWM:")[2].split()[0]
        return int(kilobytes) / 1e3
    units_in_mb = 1e6 if sys.platform == "darwin" else 1e3
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / units_in_mb
