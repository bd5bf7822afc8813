"""The models under results/: listing them, and removing those that no study uses."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from simreader.core import RESULTS, SimreaderError
from simreader.core.model_specs import RECORD, Import, RateCandidate, Training
from simreader.models.record import read_record
from simreader.runner.planning import plan_study


def stored_folders() -> list[Path]:
    places = (RESULTS / kind.results_folder for kind in (Training, RateCandidate, Import))
    return [folder for place in places for folder in sorted(place.glob("[!.]*/"))]


def unused_folders(studies: Iterable[Path]) -> list[Path]:
    used = set()
    for plan in map(plan_study, studies):
        # A study can also name a stored model by its folder.
        paths = (path for job in plan.jobs.values() for path in [*job.outputs, *job.files])
        used |= {Path(path).parent.resolve() for path in paths}
    return [folder for folder in stored_folders() if folder.resolve() not in used]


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


def remove_model(folder: Path) -> None:
    """The folder is renamed first, so that a model is never left half there."""
    try:
        with FileLock(folder / ".lock", blocking=False):
            doomed = folder.rename(folder.with_name(f".removing-{folder.name}"))
    except Timeout as error:
        raise SimreaderError(f"{folder} is being trained, and was not removed.") from error
    shutil.rmtree(doomed)
