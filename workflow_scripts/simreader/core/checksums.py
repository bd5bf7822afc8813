"""What tells one file's content from another's."""

import hashlib
from pathlib import Path


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(path: Path) -> str:
    """Return a file's checksum, or where a link leads. The link's target is not read."""
    return f"link to {path.readlink()}" if path.is_symlink() else sha256(path)
