"""A model's folder. It holds all that scoring needs, so it can be copied anywhere."""

import platform
from dataclasses import asdict, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

import simreader
from simreader.core import Frozen, SimreaderError, sha256, write_bytes, write_json
from simreader.core.model_specs import MODEL_FILES, RECORD, WEIGHTS, Memory, NetworkSpec, Tokeniser
from simreader.corpora.vocabulary import Vocabulary
from simreader.models.huggingface.model import Pretrained
from simreader.models.networks import Network, build_network
from simreader.models.ngram import Counted
from simreader.models.record import read_record, snapshot_files


class Model(Frozen):
    network: Network | Pretrained | Counted
    vocabulary: Vocabulary
    tokeniser: Tokeniser
    folder: Path = field(default=Path(), compare=False)
    memory: Memory | None = None


def copy_weights(network: Network) -> dict[str, Tensor]:
    """The weights as they are now, on the CPU. A tied matrix appears once."""
    return {name: each.detach().to("cpu", copy=True) for name, each in network.named_parameters()}


@torch.no_grad()
def set_weights(network: Network, weights: dict[str, Tensor]) -> None:
    for name, parameter in network.named_parameters():
        if weights[name].shape != parameter.shape:
            raise ValueError(f"{name} is {list(weights[name].shape)}, not {list(parameter.shape)}")
        parameter.copy_(weights[name])


def save_model(folder: Path, model: Model, status: str, **details: Any) -> None:
    """Write a model. Its record comes last, and says that the folder is whole."""
    assert isinstance(model.network, Network)
    write_bytes(folder / WEIGHTS, safetensors.torch.save(copy_weights(model.network)))
    model.vocabulary.save(folder)
    files = [*(folder / name for name in MODEL_FILES[:-1]), *snapshot_files(folder)]
    software = {"simreader": simreader.__version__, "python": platform.python_version()}
    software |= {"torch": torch.__version__, "numpy": np.__version__}
    record: dict[str, Any] = {"status": status, "shape": asdict(model.network.shape)}
    record |= {"tokeniser": asdict(model.tokeniser), "vocabulary_size": len(model.vocabulary)}
    checksums = {path.name: sha256(path) for path in sorted(files)}
    write_json(folder / RECORD, {**record, **details, "sha256": checksums, "software": software})


def as_model(pretrained: Pretrained, device: torch.device | str) -> Model:
    return Model(pretrained.to(device).eval(), pretrained.vocabulary, Tokeniser())


def load_model(
    folder: Path, device: torch.device | str = "cpu", language: str | None = None
) -> Model:
    """`language` is that of what it will read, which a model with separate entries must know."""
    record = read_record(folder)
    if record["status"] == "diverged":
        raise SimreaderError(f"The model {folder} diverged in training, so it cannot be used.")
    memory = Memory(**record["memory"]) if "memory" in record else None
    if "huggingface" in record:
        start = record["huggingface"].get("start_token")
        pretrained = Pretrained(
            folder / "pretrained", record["space_correction"], start_token=start
        )
        return replace(as_model(pretrained, device), memory=memory)
    vocabulary = Vocabulary.for_reading(folder, language)
    network: Network | Counted
    try:
        if record["shape"]["type"] == "ngram":
            network = Counted(safetensors.numpy.load_file(folder / WEIGHTS), len(vocabulary))
        else:
            with torch.random.fork_rng(devices=[]):
                network = build_network(NetworkSpec(**record["shape"]), len(vocabulary))
            set_weights(network, safetensors.torch.load_file(folder / WEIGHTS))
    except (SafetensorError, KeyError, ValueError) as error:
        raise SimreaderError(
            f"{folder / WEIGHTS} is damaged, or is another model's: {error}"
        ) from error
    tokeniser = Tokeniser(**record["tokeniser"])
    return Model(network.to(device).eval(), vocabulary, tokeniser, folder, memory)
