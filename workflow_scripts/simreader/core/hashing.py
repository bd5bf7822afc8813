"""The hashes that decide what reruns."""

import dataclasses
import hashlib
import json
import re
from typing import Any

# Raise a step's version when a change to the code alters its output, and the later steps follow.
# Scores, effects and figures have theirs in their kind of experiment.
METHOD_VERSIONS = {
    "download": 1, "text": 1, "corpus": 1, "train": 1, "pick": 1, "import": 1, "summary": 3,
    "pack": 1, "audit": 2, "fit": 5, "scorecard": 3, "report": 1,
}  # fmt: skip


def hashed_fields(value: Any) -> Any:
    """What of a value determines a result.

    A dataclass field is left out if it is declared with `compare=False` (where a file lies, say),
    or if it has its default. So a new field whose default gives the old behaviour keeps every hash.
    """
    if dataclasses.is_dataclass(value):
        return {
            field.name: hashed_fields(getattr(value, field.name))
            for field in dataclasses.fields(value)
            if field.compare and getattr(value, field.name) != field.default
        }
    if isinstance(value, dict):
        return {key: hashed_fields(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [hashed_fields(each) for each in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def digest(value: Any, length: int = 8) -> str:
    text = json.dumps(hashed_fields(value), sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def slug(*parts: object) -> str:
    """A label that is safe in a path and in a Snakemake wildcard."""
    return re.sub(r"[^a-z0-9]+", "-", "-".join(map(str, parts)).lower()).strip("-")[:80]
