"""Find and describe the models under results/, as `simreader models` lists them."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from simreader.core import RESULTS, SimreaderError
from simreader.core.model_specs import RECORD, ImportSpec, RateTrialSpec, TrainingSpec
from simreader.models.record import ModelRecord, stored_settings

_SETTINGS_SHOWN = "type layers size dropout learning_rate bptt batch_size epochs".split()


def model_stores() -> list[Path]:
    """Return the folders that hold a folder for each model."""
    return [
        RESULTS / spec_class.results_folder
        for spec_class in (TrainingSpec, RateTrialSpec, ImportSpec)
    ]


def has_stored_name(folder: Path) -> bool:
    """Say whether a folder is named as a run names it. One that the user has renamed is theirs."""
    return bool(re.fullmatch(r"[a-z0-9-]+-[0-9a-f]{8}", folder.name))


def stored_folders() -> list[Path]:
    """Return the folders of finished and unfinished models, and not the user's other folders."""
    folders = []
    for store in model_stores():
        folders += sorted(store.glob("[!.]*/"))
    return [folder for folder in folders if has_stored_name(folder) or (folder / RECORD).exists()]


def models_table(folders: Sequence[Path]) -> str:
    """Return a table to print, with each model's size on disk, settings and perplexity."""
    if not folders:
        return "No models."
    table = pd.DataFrame([_describe(folder) for folder in folders], dtype=object)
    return str(table.fillna("").to_string(index=False))


def _describe(folder: Path) -> dict[str, Any]:
    size = sum(path.lstat().st_size for path in folder.glob("[!.]*"))
    row: dict[str, Any] = {"folder": str(folder), "MB": round(size / 1e6, 1)}
    if not (folder / RECORD).exists():
        return row | {"status": "unfinished"}
    try:
        record = ModelRecord.load(folder)
    except SimreaderError:
        return row | {"status": "unreadable"}

    row["status"] = record.status
    settings = stored_settings(folder)
    row |= {name: settings[name] for name in _SETTINGS_SHOWN if name in settings}
    row["vocabulary"] = record.vocabulary_size
    perplexity = record.valid_perplexity
    row["valid_perplexity"] = None if perplexity is None else round(perplexity, 2)
    row["data"] = "; ".join(record.notes)
    return row
