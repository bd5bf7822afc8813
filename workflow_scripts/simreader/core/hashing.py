"""The hashes that name stored results and decide what reruns."""

import dataclasses
import hashlib
import json
import re
from typing import Any

# Raise a step's version when a change to the code alters its output. All later steps then rerun
# too. An experiment's scores, effects and figures have their versions in its kind's `Versions`.
METHOD_VERSIONS = {
    "download": 1,
    "text": 1,
    "corpus": 1,
    "train": 1,
    "pick": 1,
    "import": 1,
    "summary": 3,
    "pack": 1,
    "audit": 2,
    "fit": 6,
    "estimates": 1,
    "scorecard": 4,
    "report": 1,
}

_LONGEST_SLUG = 80  # characters


def hashed_fields(settings: Any) -> Any:
    """Return the part of some settings that determines a result, as data that JSON can hold.

    A dataclass's field is left out if it is declared with `compare=False`, as a file's path is, or
    if it has its default. So a new field whose default gives the old behaviour changes no hash.
    """
    if dataclasses.is_dataclass(settings):
        return _hashed_fields_of_dataclass(settings)
    if isinstance(settings, dict):
        return {name: hashed_fields(setting) for name, setting in settings.items()}
    if isinstance(settings, list | tuple):
        return [hashed_fields(setting) for setting in settings]
    # A study that says 20.0 must share its results with one that says 20.
    if isinstance(settings, float) and settings.is_integer():
        return int(settings)
    return settings


def _hashed_fields_of_dataclass(settings: Any) -> dict[str, Any]:
    hashed = {}
    for field in dataclasses.fields(settings):
        setting = getattr(settings, field.name)
        if field.compare and setting != field.default:
            hashed[field.name] = hashed_fields(setting)
    return hashed


def digest(settings: Any, length: int = 8) -> str:
    """Return a hash of the settings' `hashed_fields`, in `length` hexadecimal digits."""
    text = json.dumps(hashed_fields(settings), sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def slug(*parts: object) -> str:
    """Join the parts into a label that is safe in a path and in a Snakemake wildcard."""
    label = "-".join(str(part) for part in parts).lower()
    safe_label = re.sub(r"[^a-z0-9]+", "-", label).strip("-")
    return safe_label[:_LONGEST_SLUG]
