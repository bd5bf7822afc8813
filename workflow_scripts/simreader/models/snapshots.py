"""The weights that a model had during training, kept in its folder."""

import json
from collections.abc import Iterator
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError, safe_open

from simreader.core import Frozen, SimreaderError, write_bytes
from simreader.core.files import FORMAT_VERSION, check_format
from simreader.models.networks import Network
from simreader.models.record import read_record, snapshot_files
from simreader.models.store import Model, copy_weights, set_weights


class Snapshot(Frozen):
    tokens: int  # read so far, over all epochs
    epoch: int
    phase: int  # which text of an `order` was read last, from 1


def save_snapshot(folder: Path, snapshot: Snapshot, network: Network) -> None:
    # One entry, since several would be written in a different order each time.
    header = {"snapshot": json.dumps({"format": FORMAT_VERSION, **vars(snapshot)})}
    content = safetensors.torch.save(copy_weights(network), header)
    write_bytes(folder / f"snapshot-{snapshot.tokens:012}.safetensors", content)


def replay(model: Model) -> Iterator[Snapshot]:
    """Give a stored model the weights of each snapshot in turn, from the earliest."""
    folder, network = model.folder, model.network
    assert isinstance(network, Network)
    paths = snapshot_files(folder)
    saved = {name for name in read_record(folder).get("sha256", ()) if name.startswith("snapshot")}
    if not paths or saved - {path.name for path in paths}:
        raise SimreaderError(f"{folder} has lost snapshots. Delete it to train it again.")
    for path in paths:
        try:
            with safe_open(path, "pt") as file:
                header = json.loads((file.metadata() or {})["snapshot"])
            check_format(header.pop("format"), path)
            set_weights(network, safetensors.torch.load_file(path))
        except (SafetensorError, KeyError, ValueError) as error:
            raise SimreaderError(f"{path} is damaged, or is another model's: {error}") from error
        if network.lead_in is not None:
            network.start_after(network.lead_in)
        yield Snapshot(**header)
