"""The process in which the usual code is timed, by any Python that has torch.

It reads one request from each line of its input, as JSON, and answers with a line of JSON.
`timing.Peer` starts it. In a process of its own, the usual code has none of simreader's settings.
"""

import json
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import torch

from benchmarks.baselines import UsualModel, usual_reading, usual_training
from benchmarks.clocks import peak_mb, seconds


def training(
    device: str,
    shape: dict[str, Any],
    words: int,
    window: list[list[int]],
    precision: str,
    compiled: bool,
) -> Callable[[], object]:
    """Return a function that takes one training step."""
    if compiled:
        torch.compiler.reset()
    model = UsualModel(SimpleNamespace(**shape), words, is_mixed=precision == "bfloat16")
    return usual_training(model.to(device), torch.tensor(window, device=device), compiled)


def reading(
    device: str, shape: dict[str, Any], words: int, sentences: list[list[int]], adapting: bool
) -> Callable[[], object]:
    """Return a function that scores the sentences one at a time, and may learn from each."""
    model = UsualModel(SimpleNamespace(**shape), words).to(device)
    tensors = [torch.tensor(sentence, device=device) for sentence in sentences]
    return lambda: usual_reading(model, tensors, adapting)


def product(device: str, side: int, precision: str) -> Callable[[], object]:
    """Return a function that multiplies two square matrices."""
    matrix = torch.rand(side, side, dtype=getattr(torch, precision), device=device)
    return lambda: matrix @ matrix


def main() -> None:
    """Answer each request, which either sets up some work under a name or times calls of it."""
    torch.set_num_threads(int(sys.argv[1]))
    torch.backends.cudnn.allow_tf32 = False  # so that float32 is what it is in simreader
    builders: dict[str, Callable[..., Callable[[], object]]] = {
        "training": training,
        "reading": reading,
        "product": product,
    }
    runs = {}
    for line in sys.stdin:
        request = json.loads(line)
        answer = {}
        if "work" in request:
            runs[request["name"]] = builders[request["work"]](**request["settings"])
        else:
            answer = {"seconds": seconds(runs[request["name"]], request["calls"]), "MB": peak_mb()}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
