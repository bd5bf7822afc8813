"""Checkpoints, from which training goes on exactly as if it had never stopped."""

import json
import zlib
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


class Checkpoint(Frozen):
    progress: Progress
    weights: dict[str, Tensor]
    best_weights: dict[str, Tensor]
    state: State
    random_states: dict[str, Tensor]  # by kind of device
    memory: dict[str, Tensor]  # the optimiser's


def _files(folder: Path) -> list[Path]:
    """Return the checkpoints from the oldest, without any copies that a user has made."""
    return sorted(folder.glob(f"checkpoint-{'[0-9]' * 5}-{'[0-9]' * 10}.safetensors"))


def _checksum(tensors: dict[str, Tensor], progress: str) -> str:
    checksum = zlib.crc32(progress.encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].numpy().data, checksum)
    return f"{checksum:08x}"


def save_checkpoint(folder: Path, checkpoint: Checkpoint) -> None:
    """Write a checkpoint, and keep the one before it in case this one is torn."""
    groups = {"weights": checkpoint.weights, "best": checkpoint.best_weights}
    groups["state"] = {str(number): part for number, part in enumerate(checkpoint.state)}
    groups |= {"random": checkpoint.random_states, "memory": checkpoint.memory}
    tensors = {
        f"{group}/{name}": tensor.cpu().contiguous()
        for group, members in groups.items()
        for name, tensor in members.items()
    }
    progress = json.dumps(asdict(checkpoint.progress))
    crc32 = _checksum(tensors, progress)
    header = {"format": str(FORMAT_VERSION), "progress": progress, "crc32": crc32}
    place = f"{checkpoint.progress.epoch:05}-{checkpoint.progress.window:010}"
    with writing(folder / f"checkpoint-{place}.safetensors") as partial:
        partial.write_bytes(safetensors.torch.save(tensors, header))
    for old in _files(folder)[:-2]:
        keeping.clear(old)


def read_checkpoint(path: Path) -> Checkpoint:
    with safe_open(path, "pt") as file:
        header = file.metadata() or {}
        check_format(int(header["format"]), path)
        tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    if _checksum(tensors, header["progress"]) != header["crc32"]:
        raise ValueError("its checksum is wrong")

    def group(name: str) -> dict[str, Tensor]:
        return {k.partition("/")[2]: v for k, v in tensors.items() if k.startswith(f"{name}/")}

    state = tuple(part for _, part in sorted(group("state").items()))
    progress = Progress(**json.loads(header["progress"]))
    return Checkpoint(
        progress, group("weights"), group("best"), state, group("random"), group("memory")
    )


def latest_checkpoint(folder: Path) -> Checkpoint | None:
    """The newest checkpoint that is whole. Torn ones are set aside."""
    for path in reversed(_files(folder)):
        try:
            return read_checkpoint(path)
        except (SafetensorError, KeyError, ValueError) as error:
            keeping.set_aside(path, f"is damaged ({error}) and training goes on from before it")
    return None


def remove_checkpoints(folder: Path) -> None:
    for path in _files(folder):
        keeping.clear(path)


def random_states(device: torch.device) -> dict[str, Tensor]:
    states = {"cpu": torch.get_rng_state()}
    return states | ({"cuda": torch.cuda.get_rng_state(device)} if device.type == "cuda" else {})


def set_random_states(states: dict[str, Tensor], device: torch.device) -> None:
    torch.set_rng_state(states["cpu"])
    if device.type == "cuda" and "cuda" in states:
        torch.cuda.set_rng_state(states["cuda"], device)
