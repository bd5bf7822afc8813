"""Spreads the jobs of one machine over its GPUs. On a cluster the scheduler does this."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from simreader.core import RESULTS
from simreader.core.specs import Compute

# Set by a workflow whose jobs all run on its own machine
SHARE_GPUS = "SIMREADER_SHARE_GPUS"
_SECONDS_BETWEEN_TRIES = 0.5


def visible_cards() -> list[str]:
    """Found without torch, which fixes the cards that it sees when it first looks."""
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [card.strip() for card in chosen.split(",") if card.strip() not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    return answer.stdout.split() if answer.returncode == 0 else []


@contextmanager
def gpu_seat(compute: Compute | None) -> Iterator[None]:
    """Wait for a seat on a card, and hide the others. A seat is a lock that dies with its job."""
    wants_one = compute is not None and compute.device != "cpu" and SHARE_GPUS in os.environ
    if compute is None or not (cards := visible_cards() if wants_one else []):
        yield
        return
    # Every card's first seat comes before any card's second.
    seats = [(card, seat) for seat in range(compute.models_per_gpu) for card in cards]
    while True:
        for card, seat in seats:
            name = f"{socket.gethostname()}-{card.replace('/', '-')}-{seat}"
            lock = FileLock(RESULTS / ".gpus" / name)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                continue
            os.environ["CUDA_VISIBLE_DEVICES"] = card
            try:
                yield
            finally:
                lock.release()
            return
        time.sleep(_SECONDS_BETWEEN_TRIES)
