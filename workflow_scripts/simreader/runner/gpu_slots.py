"""Spread the jobs of one machine over its GPUs. On a cluster, the scheduler does this."""

import logging
import os
import re
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from simreader.core import RESULTS
from simreader.core.model_specs import PackSpec
from simreader.core.specs import ComputeSpec

# This variable is set by a workflow whose jobs all run on its own machine.
SHARE_GPUS = "SIMREADER_SHARE_GPUS"

_SECONDS_BETWEEN_TRIES = 0.5
_GIVEN_BY_SLURM = ("SLURM_STEP_GPUS", "SLURM_JOB_GPUS")

log = logging.getLogger(__name__)


def visible_cards() -> list[str]:
    """Return the machine's GPUs, without torch, which fixes the cards that it sees as it looks."""
    chosen = os.environ.get("CUDA_VISIBLE_DEVICES")
    if chosen is not None:
        cards = [card.strip() for card in chosen.split(",")]
        return [card for card in cards if card not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return []
    answer = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=False)
    if answer.returncode:
        return []
    cards = []
    for description in re.split(r"^GPU \d", answer.stdout, flags=re.MULTILINE)[1:]:
        names = re.findall(r"\(UUID: (\S+)\)", description)
        # A card that MIG has split cannot be used as a whole. Its parts are listed after it.
        parts = names[1:]
        cards += parts or names
    return cards


@contextmanager
def assign_gpu(spec: Any) -> Iterator[Any]:
    """Hold a GPU for a job if it can use one, and yield the spec to run the job with.

    A job that has been given a GPU must use it, and may not turn to the CPU.
    """
    compute = _compute_of(spec)
    if compute is None or compute.device == "cpu":
        yield spec
        return
    cards = _usable_cards() if SHARE_GPUS in os.environ else []
    if cards:
        with gpu_slot(cards, slots_per_card=compute.models_per_gpu):
            yield _bound_to_gpu(spec)
    elif any(os.environ.get(variable) for variable in _GIVEN_BY_SLURM):
        yield _bound_to_gpu(spec)
    else:
        yield spec


@contextmanager
def gpu_slot(cards: list[str], slots_per_card: int) -> Iterator[None]:
    """Wait for a slot on a card, and hide the others. A slot is a lock that dies with its job."""
    card, lock = _wait_for_slot(cards, slots_per_card)
    os.environ["CUDA_VISIBLE_DEVICES"] = card
    try:
        yield
    finally:
        lock.release()


def _wait_for_slot(cards: list[str], slots_per_card: int) -> tuple[str, BaseFileLock]:
    while True:
        # Every card's first slot comes before any card's second.
        for slot in range(slots_per_card):
            for card in cards:
                name = f"{socket.gethostname()}-{card.replace('/', '-')}-{slot}"
                lock = FileLock(RESULTS / ".gpus" / name)
                with suppress(Timeout):
                    lock.acquire(blocking=False)
                    return card, lock
        time.sleep(_SECONDS_BETWEEN_TRIES)


def _compute_of(spec: Any) -> ComputeSpec | None:
    """Return a job's settings for its device, or None if it runs no model."""
    if isinstance(spec, PackSpec):
        return spec.members[0].compute
    return getattr(spec, "compute", None)


def _bound_to_gpu(spec: Any) -> Any:
    if isinstance(spec, PackSpec):
        return replace(spec, members=tuple(_bound_to_gpu(member) for member in spec.members))
    return replace(spec, compute=replace(spec.compute, device="cuda"))


def _usable_cards() -> list[str]:
    cards = visible_cards()
    if not cards:
        return []
    import torch

    if torch.version.cuda or torch.version.hip:
        return cards
    log.warning(
        "This machine has a GPU, which stays idle since PyTorch was built without CUDA. See "
        "SIMREADER_ENV in the manual, or say `compute: {device: cpu}`."
    )
    return []
