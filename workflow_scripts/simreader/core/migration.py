"""Reads the bookkeeping that earlier releases left in results/. No other module knows of it.

| Release | What it left |
|---|---|
| 2c69319 | `.done` in a finished folder, and `.keys/` in a study's folder. No checksums. |
| b2ce311 | Checksums in receipts and in models' records, but no notes in `.made/`. |

Models, checkpoints and archives have kept their format, and need nothing here.
"""

import json
import re
import shutil
import zlib
from pathlib import Path
from typing import Any

from simreader.core.checksums import fingerprint, sha256

_TABLES_OF_2C69319 = (
    "effects dropped surprisals perplexity words penalties audit counts side-by-side".split()
)
_FIGURE_FORMATS_OF_2C69319 = ("pdf", "png", "tsv", "svg", "txt")


def recorded_fingerprint(path: Path) -> str | None:
    """Return what b2ce311 recorded of a file that it made, or None."""
    record = _read_leniently(path.parent / "model.json")
    # A model with less memory links to the files of the model that its record names.
    if path.is_symlink() and path.readlink().parts[-2:] == (record.get("like"), path.name):
        return fingerprint(path)
    if path.name in record.get("sha256", {}):
        return str(record["sha256"][path.name])
    if re.fullmatch(r"checkpoint-\d{5}-\d{10}\.safetensors", path.name):
        return sha256(path) if _is_intact_checkpoint(path) else None
    return _checksum_in_receipts(path)


def _checksum_in_receipts(path: Path) -> str | None:
    """Look for a file in the receipts of its own folder and of the folder above."""
    for folder in (path.parent, path.parent.parent):
        # The folder may have been renamed since, so only the end of the path is compared.
        ending = path.relative_to(folder).parts
        for receipt in [folder / ".receipt.json", *folder.glob(".receipts/*.json")]:
            for output, checksum in outputs_of(_read_leniently(receipt)).items():
                if checksum and Path(output).parts[-len(ending) :] == ending:
                    return checksum
    return None


def outputs_of(receipt: dict[str, Any]) -> dict[str, str | None]:
    """Return a receipt's files with their checksums. b2ce311 only listed an unfinished job's."""
    outputs = receipt.get("outputs", {})
    if isinstance(outputs, list):
        return dict.fromkeys(outputs)
    return dict(outputs)


def _read_leniently(path: Path) -> dict[str, Any]:
    """Return a JSON file's content. One that is missing or damaged vouches for nothing."""
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def _is_intact_checkpoint(path: Path) -> bool:
    """Say whether a checkpoint still has the checksum that its own header gives."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "numpy") as file:
            header = file.metadata() or {}
            checksum = zlib.crc32(header["progress"].encode())
            for name in sorted(file.keys()):
                checksum = zlib.crc32(file.get_tensor(name).data, checksum)
        return bool(f"{checksum:08x}" == header["crc32"])
    except (SafetensorError, KeyError, OSError):
        return False


def restore_spares(folder: Path) -> None:
    """Give a model's files back their names. b2ce311 could leave only a hidden spare of each."""
    for spare in folder.glob(".*.spare"):
        path = folder / spare.name.removeprefix(".").removesuffix(".spare")
        if not path.exists():
            spare.rename(path)
        elif sha256(path) == sha256(spare):
            spare.unlink()


def is_marked_done(folder: Path) -> bool:
    """Say whether 2c69319 finished the job of this folder."""
    return (folder / ".done").exists()


def unreceipted_products(study_folder: Path) -> set[Path]:
    """Return the names that 2c69319 may have given to the tables and figures of a study."""
    paths = set()
    for key_file in study_folder.glob(".keys/*"):
        _step, _, job_name = key_file.name.partition(".")
        table_stems = [job_name, *(f"{job_name}.{table}" for table in _TABLES_OF_2C69319)]
        for stem in table_stems:
            paths.add(study_folder / "tables" / f"{stem}.tsv")
            paths.add(study_folder / "tables" / f"{stem}.tex")
        for suffix in _FIGURE_FORMATS_OF_2C69319:
            paths.add(study_folder / "figures" / f"{job_name}.{suffix}")
    return paths


def remove_keys(study_folder: Path) -> None:
    """Remove the folder in which 2c69319 listed a study's jobs."""
    shutil.rmtree(study_folder / ".keys", ignore_errors=True)
