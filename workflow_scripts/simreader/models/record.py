"""What a model's folder says about the model. Reading it needs no torch."""

from pathlib import Path
from typing import Any

from simreader.errors import SimreaderError
from simreader.files import read_json

RECORD = "model.json"


def read_record(folder: Path) -> dict[str, Any]:
    if not (folder / RECORD).is_file():
        raise SimreaderError(f"{folder} is not a model's folder: it has no {RECORD}.")
    return read_json(folder / RECORD)


def has_diverged(folder: Path | str) -> bool:
    return bool(read_record(Path(folder))["status"] == "diverged")
