"""Receipts: what a job read and wrote, by checksum."""

from pathlib import Path
from typing import Any

from simreader.core import RESULTS, read_json
from simreader.core.files import is_whole
from simreader.planning.plan import Job, Plan


def receipt_path(plan: Plan, job: Job) -> Path:
    if job.folder:
        return Path(job.folder, ".receipt.json")
    return RESULTS / plan.study / ".receipts" / f"{job.step}.{job.name}.json"


def read_receipt(path: Path) -> dict[str, Any] | None:
    return read_json(path) if is_whole(path) else None


def products(job: Job) -> list[str]:
    """Return a job's outputs, with the files that are now in any folder among them."""
    paths = map(Path, [*job.outputs, *job.other_outputs])
    return [str(each) for p in paths for each in (sorted(p.glob("[!.]*")) if p.is_dir() else [p])]


def is_lasting(job: Job) -> bool:
    """Say whether a job makes a model or a download, which stays until a new one is ready."""
    return job.step in ("train", "trial", "import", "download")
