"""The models under results/, as `simreader models` lists them."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from simreader.core import RESULTS, SimreaderError
from simreader.core.model_specs import RECORD, Import, RateCandidate, Training
from simreader.models.record import read_record


def shelves() -> list[Path]:
    """Return the folders that hold a folder for each model."""
    return [RESULTS / kind.results_folder for kind in (Training, RateCandidate, Import)]


def has_stored_name(folder: Path) -> bool:
    """Say whether a folder is named as a run names it, by a label and a hash."""
    return bool(re.fullmatch(r"[a-z0-9-]+-[0-9a-f]{8}", folder.name))


def stored_folders() -> list[Path]:
    """Return the folders of finished and unfinished models, and not the user's other folders."""
    folders = (folder for shelf in shelves() for folder in sorted(shelf.glob("[!.]*/")))
    return [folder for folder in folders if has_stored_name(folder) or (folder / RECORD).exists()]


def describe_models(folders: Iterable[Path]) -> pd.DataFrame:
    return pd.DataFrame([_row(folder) for folder in folders], dtype=object)


def _row(folder: Path) -> dict[str, Any]:
    size = sum(path.lstat().st_size for path in folder.glob("[!.]*"))
    row: dict[str, Any] = {"folder": str(folder), "MB": round(size / 1e6, 1)}
    if not (folder / RECORD).exists():
        return row | {"status": "unfinished"}
    try:
        record = read_record(folder)
    except SimreaderError:
        return row | {"status": "unreadable"}
    settings = record["shape"] | record.get("schedule", {})
    shown = ("type", "layers", "size", "dropout", "learning_rate", "bptt", "batch_size", "epochs")
    perplexity = record.get("valid_perplexity")
    row |= {"status": record["status"], **{key: settings[key] for key in shown if key in settings}}
    row["vocabulary"] = record["vocabulary_size"]
    row["valid_perplexity"] = perplexity and round(perplexity, 2)
    return row | {"data": "; ".join(record.get("notes", ()))}
