"""A model's weights during training: our snapshots, or a Hugging Face model's revisions."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError, safe_open

from simreader.core import Frozen, SimreaderError, write_bytes
from simreader.core.files import FORMAT_VERSION, check_format
from simreader.models.huggingface.fetch import open_pretrained
from simreader.models.huggingface.network import HuggingFaceNetwork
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
    if isinstance(network, HuggingFaceNetwork):
        yield from _replay_revisions(model.folder, network)
        return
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


def _replay_revisions(folder: Path, network: HuggingFaceNetwork) -> Iterator[Snapshot]:
    """Give a Hugging Face network the weights of each revision in turn. All are of one epoch."""
    record = ModelRecord.load(folder)
    assert record.huggingface is not None
    start_token = record.huggingface.start_token
    for revision in record.revisions:
        files = folder / revision.folder_name
        if not files.is_dir():
            raise SimreaderError(f"{folder} has lost revisions. Delete it to fetch them again.")
        earlier = open_pretrained(files, space_correction=False, start_token=start_token)
        if earlier.token_names != network.token_names:
            raise SimreaderError(
                f"The revision at {revision.tokens:,} tokens has another tokenizer than the last "
                f"one of {folder}, so they are not stages of one model."
            )
        network.model = earlier.model.to(network.device)
        yield Snapshot(tokens=revision.tokens, epoch=1, phase=1)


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
