"""Checksums, which tell one file's content from another's."""

import hashlib
from pathlib import Path

SHA256_LENGTH = 64  # in hexadecimal digits


def sha256(path: Path) -> str:
    """Read a whole file, and return its SHA-256 checksum in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(path: Path) -> str:
    """Return a file's checksum, or where a link leads. The link's target is not read."""
    if path.is_symlink():
        return f"link to {path.readlink()}"
    return sha256(path)
