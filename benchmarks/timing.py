"""Interleaved timing, so that a busy machine slows every contender alike."""

import json
import multiprocessing
import os
import statistics
import subprocess
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import torch

from benchmarks import ROOT, peer
from benchmarks.clocks import peak_mb, seconds
from simreader.core.errors import SimreaderError
from simreader.training.kernels.output_layer import HAS_ONEDNN, onednn_linear

__all__ = ["Options", "Peer", "Row", "Run", "in_own_process", "peak_mb", "race", "seconds"]

type Row = dict[str, object]
type Run = Callable[[], object]

_MATRIX_SIDE = {"cpu": 1024, "cuda": 8192}  # of a product that runs at the device's full rate
_SECONDS_A_ROUND = 0.3  # for each contender


@dataclass(frozen=True)
class Options:
    """What the command line says to every benchmark."""

    device: torch.device
    quick: bool
    usual_python: str  # which runs the usual code
    compiled: bool  # whether to time the usual loop under `torch.compile` too
    peer: Path | None  # a checkout of neural-complexity
    times: Path | None  # a table of reading times to fit

    @property
    def on_gpu(self) -> bool:
        """Say whether the benchmarks run on a GPU."""
        return self.device.type == "cuda"


class Peer:
    """A contender that runs as usual code in the process of `peer.py`, which all of them share."""

    def __init__(self, options: Options, name: str, work: str, **settings: object) -> None:
        """Set up the work that a function of `peer.py` does, in place of any under this name."""
        self._process = _peer_process(options.usual_python)
        self._name = name
        self.ask(work=work, settings={"device": options.device.type, **settings})

    def ask(self, **request: object) -> dict[str, Any]:
        """Send a request about this work, and return the answer."""
        assert self._process.stdin and self._process.stdout
        print(json.dumps({"name": self._name, **request}), file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        if not answer:
            raise SimreaderError("the process of the usual code ended.")
        return json.loads(answer)


@cache
def _peer_process(python: str) -> subprocess.Popen[str]:
    """Start `peer.py`, which ends when this process does."""
    return subprocess.Popen(
        [python, "-m", "benchmarks.peer", str(torch.get_num_threads())],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def race(
    runs: Mapping[str, Run | Peer], options: Options, flop: float, precision: str = "float32"
) -> dict[str, float]:
    """Time the contenders in turns, and return each one's median seconds a call.

    Under `floor` is the time that `flop` operations would take at the rate of a large product in
    this precision, by the quickest of the libraries at hand.
    """
    side = _MATRIX_SIDE[options.device.type]
    products = _large_products(options, side, precision)
    contenders = {**runs, **products}
    for run in contenders.values():
        _seconds_a_call(run, 6 if options.on_gpu else 1)  # compiles, records graphs, touches memory
    calls = dict.fromkeys(contenders, 30 if options.on_gpu else 1)
    times: dict[str, list[float]] = {name: [] for name in contenders}
    rounds = 2 if options.quick else 3
    for _ in range(rounds):
        for name, run in contenders.items():
            taken = _seconds_a_call(run, calls[name])
            times[name].append(taken)
            if name in runs:
                calls[name] = max(calls[name], int(_SECONDS_A_ROUND / taken))
    medians = {name: statistics.median(times[name]) for name in runs}
    quickest_product = min(min(times[name]) for name in products)
    return medians | {"floor": quickest_product * flop / (2 * side**3)}


def _large_products(options: Options, side: int, precision: str) -> dict[str, Run | Peer]:
    """Return a product of two square matrices by each library."""
    products: dict[str, Run | Peer] = {
        "our BLAS": peer.product(options.device.type, side, precision),
        "the usual BLAS": Peer(options, "floor", "product", side=side, precision=precision),
    }
    if HAS_ONEDNN and not options.on_gpu:
        matrix = torch.rand(side, side, dtype=getattr(torch, precision))
        products["oneDNN"] = lambda: onednn_linear(matrix, matrix)
    return products


def _seconds_a_call(run: Run | Peer, calls: int) -> float:
    if isinstance(run, Peer):
        return run.ask(calls=calls)["seconds"]
    return seconds(run, calls)


def in_own_process[T](function: Callable[..., T], *arguments: Any) -> T:
    """Call a function in a new process, since a process cannot forget its peak memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
