"""Spreads the jobs of one machine over its GPUs. On a cluster the scheduler does this."""

import logging
import os
import re
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from filelock import FileLock, Timeout

from simreader.core import RESULTS
from simreader.core.model_specs import Pack

# Set by a workflow whose jobs all run on its own machine
SHARE_GPUS = "SIMREADER_SHARE_GPUS"
_SECONDS_BETWEEN_TRIES = 0.5
_GIVEN_BY_SLURM = ("SLURM_STEP_GPUS", "SLURM_JOB_GPUS")

log = logging.getLogger(__name__)


def visible_cards() -> list[str]:
    """Found without torch, which fixes the cards that it sees when it first looks."""
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [card.strip() for card in chosen.split(",") if card.strip() not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return []
    answer = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=False)
    cards = re.split(r"^GPU \d", answer.stdout, flags=re.MULTILINE)[1:] * (not answer.returncode)
    # A card that MIG has split cannot be used as a whole.
    found = (re.findall(r"\(UUID: (\S+)\)", card) for card in cards)
    return [each for names in found for each in names[1:] or names]


@contextmanager
def seated(spec: Any) -> Iterator[Any]:
    """The spec of a job, which must use a GPU if it gets one, and may not turn to the CPU."""
    specs = spec.members if isinstance(spec, Pack) else [spec]
    compute = getattr(specs[0], "compute", None)
    if compute is None or compute.device == "cpu":
        yield spec
        return
    cards = _usable_cards() if SHARE_GPUS in os.environ else []
    if cards or any(map(os.environ.get, _GIVEN_BY_SLURM)):
        specs = [replace(each, compute=replace(compute, device="cuda")) for each in specs]
    with gpu_seat(cards, compute.models_per_gpu):
        yield replace(spec, members=tuple(specs)) if isinstance(spec, Pack) else specs[0]


def _usable_cards() -> list[str]:
    if not (cards := visible_cards()):
        return []
    import torch

    if torch.version.cuda or torch.version.hip:
        return cards
    log.warning(
        "This machine has a GPU, which stays idle since PyTorch was built without CUDA. See "
        "SIMREADER_ENV in the manual, or say `compute: {device: cpu}`."
    )
    return []


@contextmanager
def gpu_seat(cards: list[str], seats_on_each: int) -> Iterator[None]:
    """Wait for a seat on a card, and hide the others. A seat is a lock that dies with its job."""
    if not cards:
        yield
        return
    # Every card's first seat comes before any card's second.
    seats = [(card, seat) for seat in range(seats_on_each) for card in cards]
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
