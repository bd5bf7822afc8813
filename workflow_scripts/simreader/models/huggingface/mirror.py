"""Takes a Hugging Face model from `SIMREADER_MIRROR`, where a run with internet has left it."""

import os
import shutil
from pathlib import Path

from simreader.core import SimreaderError, read_json, sha256, write_bytes
from simreader.core.files import writing_folder
from simreader.core.model_specs import RECORD
from simreader.core.specs import DOWNLOADS


def copy_from_mirror(folder: Path) -> bool:
    """Fill a model's folder from the mirror, and return whether the mirror had that model."""
    if not (mirror := os.environ.get("SIMREADER_MIRROR")):
        return False
    source = mirror / folder.relative_to(DOWNLOADS)
    receipt = source / ".receipt.json"
    if not (receipt.is_file() and read_json(receipt)["key"]):
        return False
    with writing_folder(folder / "pretrained") as scratch:
        for path, checksum in read_json(receipt)["outputs"].items():
            name = Path(path).name
            file = (
                source / RECORD if Path(path) == folder / RECORD else source / "pretrained" / name
            )
            if sha256(file) != checksum:
                raise SimreaderError(f"{file} is not the file that was fetched. Copy it again.")
            if file.parent != source:
                shutil.copyfile(file, scratch / name)
    write_bytes(folder / RECORD, (source / RECORD).read_bytes())
    return True
