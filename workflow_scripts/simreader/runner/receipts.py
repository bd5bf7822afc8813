"""A receipt records what a job read and wrote, by checksum.

`step.py` writes one as a job ends, and `freshness.py` compares it with the files. A trained model
has none, since its own record holds its checksums.
"""

from dataclasses import field
from pathlib import Path

from simreader.core import RESULTS, Frozen, migration, read_json, write_json
from simreader.core.files import is_whole
from simreader.planning.plan import Job, Plan


class Receipt(Frozen):
    """A receipt gives each file's checksum by its path."""

    key: str | None  # the hash of the job's spec, or None if the job has not finished
    outputs: dict[str, str | None]
    inputs: dict[str, str] = field(default_factory=dict)
    r_versions: dict[str, str] = field(default_factory=dict)  # of R and its packages, if used


def receipt_path(plan: Plan, job: Job) -> Path:
    """Return the place of a job's receipt, which is beside its outputs."""
    if job.folder:
        return Path(job.folder, ".receipt.json")
    return _receipts_folder(plan) / f"{job.step}.{job.name}.json"


def receipts_of_study(plan: Plan) -> list[Path]:
    """Return the receipts in a study's folder, with those of jobs that it no longer has."""
    return list(_receipts_folder(plan).glob("*.json"))


def _receipts_folder(plan: Plan) -> Path:
    return RESULTS / plan.study / ".receipts"


def read_receipt(path: Path) -> Receipt | None:
    """Read a receipt, or return None if it is missing or cut short."""
    if not is_whole(path):
        return None
    content = read_json(path)
    return Receipt(
        key=content["key"],
        outputs=migration.outputs_of(content),
        inputs=content.get("inputs", {}),
        r_versions=content.get("r", {}),
    )


def write_receipt(path: Path, receipt: Receipt) -> None:
    """Write a receipt in the place of any earlier one."""
    content = {
        "key": receipt.key,
        "inputs": receipt.inputs,
        "outputs": receipt.outputs,
        "r": receipt.r_versions,
    }
    write_json(path, content)


def mark_unfinished(path: Path, job: Job) -> None:
    """Void the receipt of a job that is starting.

    The receipt goes on listing the job's files, so that they can be removed if the job never ends.
    """
    outputs: dict[str, str | None] = dict.fromkeys(job.outputs)
    if earlier := read_receipt(path):
        outputs |= earlier.outputs
    write_receipt(path, Receipt(key=None, outputs=outputs))


def products_of(job: Job) -> list[str]:
    """Return a job's outputs, with the files that are now in any folder among them."""
    products = []
    for output in [*job.outputs, *job.other_outputs]:
        if Path(output).is_dir():
            products += [str(path) for path in sorted(Path(output).glob("[!.]*"))]
        else:
            products.append(output)
    return products
