"""The versions of R and its packages that made a study's results."""

from collections import defaultdict
from pathlib import Path

from simreader.core import read_json


def r_versions_used(study_folder: Path) -> dict[str, str]:
    """Return them from the jobs' receipts, since a fit outlives an update of its packages."""
    versions = defaultdict[str, set[str]](set)
    for receipt in sorted(study_folder.glob(".receipts/*.json")):
        for name, version in read_json(receipt).get("r", {}).items():
            versions[name].add(version)
    return {name: " and ".join(sorted(used)) for name, used in versions.items()}
