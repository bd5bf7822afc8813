"""Checkpoints, from which training goes on exactly as if it had never stopped.

A checkpoint is one safetensors file, whose tensors are named `group/name`. Its header has the
progress as JSON, and a checksum of that and of the tensors.
"""

import json
import zlib
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from simreader.core import Frozen, keeping
from simreader.core.files import FORMAT_VERSION, check_format, writing
from simreader.models.networks import State
from simreader.training.progress import Progress

_FILE_PATTERN = "checkpoint-" + "[0-9]" * 5 + "-" + "[0-9]" * 10 + ".safetensors"


class Checkpoint(Frozen):
    """All that changes during training."""

    progress: Progress
    weights: dict[str, Tensor]
    best_weights: dict[str, Tensor]
    state: State
    random_states: dict[str, Tensor]  # by kind of device
    optimiser_buffers: dict[str, Tensor]


def save_checkpoint(folder: Path, checkpoint: Checkpoint) -> None:
    """Write a checkpoint, and keep the one before it in case this one is torn."""
    groups = {
        "weights": checkpoint.weights,
        "best": checkpoint.best_weights,
        "state": {str(index): part for index, part in enumerate(checkpoint.state)},
        "random": checkpoint.random_states,
        "memory": checkpoint.optimiser_buffers,
    }
    tensors = {}
    for group, members in groups.items():
        for name, tensor in members.items():
            tensors[f"{group}/{name}"] = tensor.cpu().contiguous()
    progress = checkpoint.progress
    progress_json = json.dumps(asdict(progress))
    header = {
        "format": str(FORMAT_VERSION),
        "progress": progress_json,
        "crc32": _checksum(tensors, progress_json),
    }
    path = folder / f"checkpoint-{progress.epoch:05}-{progress.window:010}.safetensors"
    with writing(path) as partial:
        partial.write_bytes(safetensors.torch.save(tensors, header))
    for older in _checkpoint_files(folder)[:-2]:
        keeping.clear(older)


def read_checkpoint(path: Path) -> Checkpoint:
    """Read a checkpoint. A damaged one raises SafetensorError, KeyError or ValueError."""
    with safe_open(path, "pt") as file:
        header = file.metadata() or {}
        check_format(int(header["format"]), path)
        names = file.keys()
        tensors = {name: file.get_tensor(name).clone() for name in names}
    if _checksum(tensors, header["progress"]) != header["crc32"]:
        raise ValueError("its checksum is wrong")
    groups: defaultdict[str, dict[str, Tensor]] = defaultdict(dict)
    for full_name, tensor in tensors.items():
        group, _, name = full_name.partition("/")
        groups[group][name] = tensor
    return Checkpoint(
        progress=Progress(**json.loads(header["progress"])),
        weights=groups["weights"],
        best_weights=groups["best"],
        state=tuple(groups["state"][index] for index in sorted(groups["state"])),
        random_states=groups["random"],
        optimiser_buffers=groups["memory"],
    )


def latest_checkpoint(folder: Path) -> Checkpoint | None:
    """Return the newest checkpoint that is whole, if there is one. Torn ones are set aside."""
    for path in reversed(_checkpoint_files(folder)):
        try:
            return read_checkpoint(path)
        except (SafetensorError, KeyError, ValueError) as error:
            keeping.set_aside(path, f"is damaged ({error}) and training goes on from before it")
    return None


def remove_checkpoints(folder: Path) -> None:
    """Remove the checkpoints of a model that has finished training."""
    for path in _checkpoint_files(folder):
        keeping.clear(path)


def get_random_states(device: torch.device) -> dict[str, Tensor]:
    """Return the states of the generators that training on this device draws from."""
    states = {"cpu": torch.get_rng_state()}
    if device.type == "cuda":
        states["cuda"] = torch.cuda.get_rng_state(device)
    return states


def set_random_states(states: dict[str, Tensor], device: torch.device) -> None:
    """Restore the generators' states, which may have been saved on another kind of device."""
    torch.set_rng_state(states["cpu"])
    if device.type == "cuda" and "cuda" in states:
        torch.cuda.set_rng_state(states["cuda"], device)


def _checkpoint_files(folder: Path) -> list[Path]:
    """Return the checkpoints from the oldest, without any copies that a user has made."""
    return sorted(folder.glob(_FILE_PATTERN))


def _checksum(tensors: dict[str, Tensor], progress_json: str) -> str:
    checksum = zlib.crc32(progress_json.encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].numpy().data, checksum)
    return f"{checksum:08x}"
