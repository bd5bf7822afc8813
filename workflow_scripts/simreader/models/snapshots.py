"""The weights that a model had during training, kept in its folder."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError, safe_open

from simreader.core import Frozen, SimreaderError, write_bytes
from simreader.core.files import FORMAT_VERSION, check_format
from simreader.models.networks import Network
from simreader.models.record import DATA_FILES, ModelRecord, snapshot_files
from simreader.models.store import Model, copy_weights, set_weights


class Snapshot(Frozen):
    """The moment of training at which weights were saved."""

    tokens: int  # read so far, over all epochs
    epoch: int
    phase: int  # which text of an `order` was read last, from 1


def save_snapshot(folder: Path, snapshot: Snapshot, network: Network) -> None:
    """Write a network's present weights into its folder, under the number of tokens read."""
    # The header has one entry, since several would be written in a different order each time.
    header = {"snapshot": json.dumps({"format": FORMAT_VERSION, **asdict(snapshot)})}
    content = safetensors.torch.save(copy_weights(network), header)
    write_bytes(folder / f"snapshot-{snapshot.tokens:012}.safetensors", content)


def replay_snapshots(model: Model) -> Iterator[Snapshot]:
    """Give a stored model the weights of each snapshot in turn, from the earliest."""
    network = model.network
    assert isinstance(network, Network)
    paths = snapshot_files(model.folder)
    recorded = set(ModelRecord.load(model.folder).sha256) - set(DATA_FILES)
    missing = recorded - {path.name for path in paths}
    if missing or not paths:
        raise SimreaderError(f"{model.folder} has lost snapshots. Delete it to train it again.")
    for path in paths:
        snapshot = _load_snapshot(path, network)
        if network.lead_in is not None:  # which must be read again with these weights
            network.start_after(network.lead_in)
        yield snapshot


def _load_snapshot(path: Path, network: Network) -> Snapshot:
    """Copy a snapshot's weights into the network, and return the moment that they are from."""
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
        header = json.loads(metadata["snapshot"])
        check_format(header.pop("format"), path)
        set_weights(network, safetensors.torch.load_file(path))
    except (SafetensorError, KeyError, ValueError) as error:
        raise SimreaderError(f"{path} is damaged, or is another model's: {error}") from error
    return Snapshot(**header)
