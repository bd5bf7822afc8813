"""The models under results/: listing them, and removing those that no study uses."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from simreader.errors import SimreaderError
from simreader.models.record import RECORD, read_record
from simreader.study.planner import plan_study
from simreader.study.specs import RESULTS, Import, Training, Trial


def stored_folders() -> list[Path]:
    shelves = (RESULTS / kind.shelf for kind in (Training, Trial, Import))
    return [folder for shelf in shelves for folder in sorted(shelf.glob("[!.]*/"))]


def unused_folders(studies: Iterable[Path]) -> list[Path]:
    used = set()
    for plan in map(plan_study, studies):
        used |= {Path(marker).parent.resolve() for marker in plan.jobs}
        # A study can also name a stored model by its folder.
        copies = (job.spec["files"][0]["path"] for job in plan.jobs.values() if job.kind == "Copy")
        used |= {Path(path).parent.resolve() for path in copies}
    return [folder for folder in stored_folders() if folder.resolve() not in used]


def describe_models(folders: Iterable[Path]) -> pd.DataFrame:
    return pd.DataFrame([_row(folder) for folder in folders], dtype=object)


def _row(folder: Path) -> dict[str, Any]:
    size = sum(path.stat().st_size for path in folder.iterdir() if path.is_file())
    row = {"folder": str(folder), "MB": round(size / 1e6, 1)}
    if not (folder / RECORD).exists():
        return row | {"status": "unfinished"}
    try:
        record = read_record(folder)
    except SimreaderError:
        return row | {"status": "unreadable"}
    settings = record["shape"] | record.get("schedule", {})
    shown = ("type", "layers", "size", "dropout", "learning_rate", "bptt", "batch_size", "epochs")
    perplexity = record.get("valid_perplexity")
    return row | {
        "status": record["status"],
        **{key: settings[key] for key in shown if key in settings},
        "vocabulary": record["vocabulary_size"],
        "valid_perplexity": round(perplexity, 2) if perplexity else None,
        "data": "; ".join(record.get("notes", ())),
    }


def remove_model(folder: Path) -> None:
    """The folder is renamed first, so that a model is never left half there."""
    try:
        with FileLock(folder / ".lock", blocking=False):
            doomed = folder.rename(folder.with_name(f".removing-{folder.name}"))
    except Timeout as error:
        raise SimreaderError(f"{folder} is being trained, and was not removed.") from error
    shutil.rmtree(doomed)
