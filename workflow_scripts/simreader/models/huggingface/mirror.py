"""Takes a Hugging Face model from `SIMREADER_MIRROR`, where a run with internet has left it."""

import os
import shutil
from pathlib import Path

from simreader.core import SimreaderError, read_json, sha256, write_bytes
from simreader.core.files import writing_folder
from simreader.core.model_specs import RECORD
from simreader.core.specs import DOWNLOADS
from simreader.models.record import PRETRAINED_FOLDER


def copy_from_mirror(folder: Path) -> bool:
    """Fill a model's folder from the mirror, and return whether the mirror had that model."""
    mirror = os.environ.get("SIMREADER_MIRROR")
    if not mirror:
        return False
    source = mirror / folder.relative_to(DOWNLOADS)
    receipt_path = source / ".receipt.json"
    if not receipt_path.is_file():
        return False
    receipt = read_json(receipt_path)
    if not receipt["key"]:  # the job that fetched it did not finish
        return False
    with writing_folder(folder / PRETRAINED_FOLDER) as scratch:
        for output, checksum in receipt["outputs"].items():
            if Path(output) == folder / RECORD:
                _check_unchanged(source / RECORD, checksum)
            else:
                file = source / PRETRAINED_FOLDER / Path(output).name
                _check_unchanged(file, checksum)
                shutil.copyfile(file, scratch / file.name)
    write_bytes(folder / RECORD, (source / RECORD).read_bytes())
    return True


def _check_unchanged(file: Path, checksum: str) -> None:
    if sha256(file) != checksum:
        raise SimreaderError(f"{file} is not the file that was fetched. Copy it again.")
