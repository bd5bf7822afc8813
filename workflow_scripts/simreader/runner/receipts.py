"""Receipts: what a job read and wrote, by checksum. They say what a study's folder should lose."""

import shutil
from pathlib import Path
from typing import Any

from simreader.core import RESULTS, read_json
from simreader.core.files import is_whole
from simreader.study.plan import Job, Plan

# What followed a job's name in the tables of format 1, which had key files and no receipts
_OLD_TABLES = "effects dropped surprisals perplexity words penalties audit counts side-by-side"


def receipt_path(plan: Plan, job: Job) -> Path:
    if job.folder:
        return Path(job.folder, ".receipt.json")
    return RESULTS / plan.study / ".receipts" / f"{job.step}.{job.name}.json"


def read_receipt(path: Path) -> dict[str, Any] | None:
    return read_json(path) if is_whole(path) else None


def products(job: Job) -> list[str]:
    """Its outputs, with the files that are now in any folder among them."""
    paths = map(Path, [*job.outputs, *job.other_outputs])
    return [str(each) for p in paths for each in (sorted(p.glob("[!.]*")) if p.is_dir() else [p])]


def leftovers(plan: Plan) -> list[Path]:
    """The files that simreader made in the study's folder, and that the study no longer makes."""
    folder = RESULTS / plan.study
    receipts, made = list(folder.glob(".receipts/*.json")), set()
    for receipt in filter(None, map(read_receipt, receipts)):
        # The folder may have had another name then.
        made |= {folder.joinpath(*Path(path).parts[2:]) for path in receipt["outputs"]}
    for name in (key.name.partition(".")[2] for key in folder.glob(".keys/*")):
        stems = [name, *(f"{name}.{part}" for part in _OLD_TABLES.split())]
        made |= {folder / "tables" / f"{stem}.tsv" for stem in stems}
        made |= {
            folder / "figures" / f"{name}.{end}" for end in ("pdf", "png", "tsv", "svg", "txt")
        }
    made |= {path.with_suffix(".tex") for path in made if path.parent.name == "tables"}
    wanted = {Path(path) for job in plan.jobs.values() for path in job.outputs}
    wanted |= {receipt_path(plan, job) for job in plan.jobs.values()}
    return [path for path in [*sorted(made), *receipts] if path not in wanted and path.is_file()]


def remove_leftovers(plan: Plan) -> None:
    for path in leftovers(plan):
        path.unlink()
    shutil.rmtree(RESULTS / plan.study / ".keys", ignore_errors=True)
