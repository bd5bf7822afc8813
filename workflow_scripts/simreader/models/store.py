"""A model's folder. It holds all that scoring needs, so it can be copied anywhere."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import field, replace
from pathlib import Path

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor, nn

import simreader
from simreader.core import Frozen, SimreaderError, sha256, write_bytes
from simreader.core.model_specs import WEIGHTS, MemoryLimit, NetworkSpec, Tokeniser
from simreader.corpora.vocabulary import Vocabulary
from simreader.models.huggingface.fetch import open_pretrained
from simreader.models.huggingface.masked import MaskedNetwork
from simreader.models.huggingface.model import PretrainedNetwork
from simreader.models.networks import Network, build_network
from simreader.models.ngram import KneserNey
from simreader.models.record import DATA_FILES, PRETRAINED_FOLDER, ModelRecord, snapshot_files


class Model(Frozen):
    """A language model, with all that it needs to read typed sentences."""

    network: Network | PretrainedNetwork | MaskedNetwork | KneserNey
    vocabulary: Vocabulary
    tokeniser: Tokeniser
    folder: Path = field(default=Path(), compare=False)
    memory: MemoryLimit | None = None  # how it loses context, if it does

    @property
    def is_masked(self) -> bool:
        """Say whether it sees the words after the one that it predicts, as BERT does."""
        return isinstance(self.network, MaskedNetwork)

    @property
    def surprisal_column(self) -> str:
        """Return the name of the column that has its words' scores."""
        return "pseudo_surprisal" if self.is_masked else "surprisal"


def copy_weights(network: nn.Module) -> dict[str, Tensor]:
    """Return the weights as they are now, on the CPU. A tied matrix appears once."""
    return {
        name: parameter.detach().to("cpu", copy=True)
        for name, parameter in network.named_parameters()
    }


@torch.no_grad()
def set_weights(network: nn.Module, weights: dict[str, Tensor]) -> None:
    """Copy weights into a network. Raise KeyError or ValueError if they are another network's."""
    for name, parameter in network.named_parameters():
        if weights[name].shape != parameter.shape:
            raise ValueError(f"{name} is {list(weights[name].shape)}, not {list(parameter.shape)}")
        parameter.copy_(weights[name])


def save_model(folder: Path, model: Model, record: ModelRecord) -> None:
    """Write a network and its record, which gains the files' checksums and the software's versions.

    The record comes last, and says that the folder is whole.
    """
    assert isinstance(model.network, Network)
    write_bytes(folder / WEIGHTS, safetensors.torch.save(copy_weights(model.network)))
    model.vocabulary.save(folder)
    files = [folder / name for name in DATA_FILES] + snapshot_files(folder)
    checksums = {path.name: sha256(path) for path in sorted(files)}
    software = {
        "simreader": simreader.__version__,
        "python": platform.python_version(),
        "torch": str(torch.__version__),
        "numpy": np.__version__,
    }
    replace(record, sha256=checksums, software=software).save(folder)


def model_from_pretrained(
    pretrained: PretrainedNetwork | MaskedNetwork, device: torch.device | str
) -> Model:
    """Move a Hugging Face network to a device, and return it as a model that is ready to score."""
    return Model(
        network=pretrained.to(device).eval(),
        vocabulary=pretrained.vocabulary,
        tokeniser=Tokeniser(),
    )


def load_model(
    folder: Path, device: torch.device | str = "cpu", language: str | None = None
) -> Model:
    """Load any stored model, ready to score.

    `language` is that of what it will read, which a model with separate entries must know.
    """
    record = ModelRecord.load(folder)
    if record.has_diverged:
        raise SimreaderError(f"The model {folder} diverged in training, so it cannot be used.")
    if record.huggingface:
        pretrained = open_pretrained(
            folder / PRETRAINED_FOLDER,
            space_correction=record.space_correction or False,
            start_token=record.huggingface.start_token,
        )
        if record.adapted:
            with _naming_damage(folder / WEIGHTS):
                set_weights(pretrained, safetensors.torch.load_file(folder / WEIGHTS))
        return replace(
            model_from_pretrained(pretrained, device), folder=folder, memory=record.memory
        )
    vocabulary = Vocabulary.for_reading(folder, language)
    with _naming_damage(folder / WEIGHTS):
        network = _load_network(folder / WEIGHTS, record, len(vocabulary))
    assert record.tokeniser, "only a Hugging Face model has none"
    return Model(
        network=network.to(device).eval(),
        vocabulary=vocabulary,
        tokeniser=record.tokeniser,
        folder=folder,
        memory=record.memory,
    )


@contextmanager
def _naming_damage(weights: Path) -> Iterator[None]:
    try:
        yield
    except (SafetensorError, KeyError, ValueError) as error:
        raise SimreaderError(f"{weights} is damaged, or is another model's: {error}") from error


def _load_network(path: Path, record: ModelRecord, vocabulary_size: int) -> Network | KneserNey:
    if record.is_ngram:
        return KneserNey(safetensors.numpy.load_file(path), vocabulary_size)
    assert isinstance(record.shape, NetworkSpec)
    # A new network draws random weights, which must not shift the draws of a model in training.
    with torch.random.fork_rng(devices=[]):
        network = build_network(record.shape, vocabulary_size)
    set_weights(network, safetensors.torch.load_file(path))
    return network
