"""What a model's folder says about the model. Reading it needs no torch."""

import shutil
from pathlib import Path
from typing import Any

from simreader.core import SimreaderError, read_json, sha256, write_json
from simreader.core.files import write_link, writing
from simreader.core.model_specs import MODEL_FILES, RECORD, CopiedModel, Forgetful, ModelEntry

_OF_WHOLE_MEMORY = ("curve", "best_epoch", "valid_perplexity", "evaluation", "device")


def read_record(folder: Path) -> dict[str, Any]:
    if not (folder / RECORD).is_file():
        raise SimreaderError(f"{folder} is not a model's folder: it has no {RECORD}.")
    return read_json(folder / RECORD)


def has_diverged(folder: Path | str) -> bool:
    return bool(read_record(Path(folder))["status"] == "diverged")


def copy_model(spec: CopiedModel) -> None:
    for name, file in zip(MODEL_FILES, spec.files, strict=True):
        with writing(spec.folder / name) as partial:
            shutil.copyfile(file.path, partial)


def limit_memory(spec: Forgetful) -> None:
    """What was measured of the model with its whole memory is left out of the record."""
    base = Path(spec.model)
    record = {k: v for k, v in read_record(base).items() if k not in _OF_WHOLE_MEMORY}
    for name in (each for each in (*MODEL_FILES[:-1], "pretrained") if (base / each).exists()):
        write_link(spec.folder / name, base / name)
    # With these, the record changes when the model does, and so its scores are made again.
    record["sha256"] = {
        p.name: sha256(p) for p in map(base.joinpath, MODEL_FILES[:-1]) if p.exists()
    }
    write_json(spec.folder / RECORD, record | {"memory": vars(spec.memory), "like": base.name})


def describe_entry(entry: ModelEntry) -> dict[str, Any]:
    """The columns that say which model a row comes from."""
    columns = {key: value for key, value in vars(entry).items() if key != "folder"}
    size = entry.size or read_record(Path(entry.folder))["shape"]["size"]
    return columns | {"size": size, "model": entry.name}


def snapshot_files(folder: Path) -> list[Path]:
    """Return a model's snapshots from the earliest, without any copies that a user has made."""
    return sorted(folder.glob(f"snapshot-{'[0-9]' * 12}.safetensors"))
