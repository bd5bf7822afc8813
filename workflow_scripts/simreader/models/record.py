"""What a model's folder says about the model. Reading it needs no torch."""

import shutil
from pathlib import Path
from typing import Any

from simreader.core import SimreaderError, read_json
from simreader.core.files import writing
from simreader.core.model_specs import MODEL_FILES, RECORD, CopiedModel, ModelEntry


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


def describe_entry(entry: ModelEntry) -> dict[str, Any]:
    """The columns that say which model a row comes from."""
    columns = {key: value for key, value in vars(entry).items() if key != "folder"}
    size = entry.size or read_record(Path(entry.folder))["shape"]["size"]
    return columns | {"size": size, "model": entry.name}


def remove_spares(folder: Path) -> None:
    """Of the second names that keep a new model's files safe until its run has ended."""
    for path in folder.glob(".*.spare"):
        path.unlink()
